// Known values, photographs and real sensor frames.
#include <algorithm>
#include <cmath>
#include <cstdio>

#include "core/bayer/settings.h"
#include "tests/kernels/bayer/bayer_test.h"

namespace cudacam::test {
namespace {

class Quality : public BayerTest {
 protected:
  /// Over all channels, without the ten pixels at each edge.
  double psnr(const HostImage& original, DemosaicMethod method) {
    const HostImage result = convert(mosaic_of(original, "rggb"), "RGB", {.method = method});
    const int row_bytes = original.info().row_bytes(0);
    double sum = 0;
    int count = 0;
    for (int y = 10; y < original.info().height - 10; ++y) {
      const uint8_t* a = original.view().planes[0].row(y);
      const uint8_t* b = result.view().planes[0].row(y);
      for (int i = 30; i < row_bytes - 30; ++i, ++count) sum += (a[i] - b[i]) * (a[i] - b[i]);
    }
    return 10 * std::log10(255.0 * 255 * count / sum);
  }
};

TEST_P(Quality, MatchesWorkedValues) {
  struct Known {
    int x;
    int y;
    double adaptive[3];
    double malvar[3];
  };
  constexpr Known kKnown[] = {
      {16, 16, {176, 183.57, 195.93}, {176, 204, 220}},
      {17, 16, {138.77, 142, 144.88}, {140.5, 142, 139.5}},
      {16, 17, {200.01, 197, 190.53}, {210.5, 197, 211.5}},
      {17, 17, {167.47, 169.64, 170}, {214, 198, 170}},
      {0, 0, {0, 0, 1.44}, {0, 0, 5.75}},
      {31, 31, {150.23, 153.73, 164}, {27.75, 96, 164}},
  };
  HostImage mosaic(image_info("rggb", 32, 32));
  for (int y = 0; y < 32; ++y) {
    for (int x = 0; x < 32; ++x)
      mosaic.set_sample(0, x, y, (3 * x * x + 5 * y * y + 7 * x * y + 11 * x) % 256);
  }
  const HostImage adaptive = convert(mosaic, "RGBA64_LE", {.method = DemosaicMethod::Adaptive});
  const HostImage malvar = convert(mosaic, "RGBA64_LE");
  for (const Known& known : kKnown) {
    for (int c = 0; c < 3; ++c) {
      EXPECT_NEAR(adaptive.sample(c, known.x, known.y) / 257.0, known.adaptive[c], 0.01);
      EXPECT_NEAR(malvar.sample(c, known.x, known.y) / 257.0, known.malvar[c], 0.01);
    }
  }
}

TEST_P(Quality, EachMethodImprovesOnTheLastOnTheSample) {
  const HostImage portrait = load_picture(source_file("examples/sample/astronaut.png"));
  EXPECT_GT(psnr(portrait, DemosaicMethod::Malvar), psnr(portrait, DemosaicMethod::Bilinear) + 3);
  EXPECT_GT(psnr(portrait, DemosaicMethod::Adaptive), psnr(portrait, DemosaicMethod::Malvar) + 2);
}

TEST_P(Quality, LargeKodakSetReachesItsPsnr) {
  REQUIRE_DATA(folder, "kodak");
  double means[3] = {};
  for (const auto& file : std::filesystem::directory_iterator(folder)) {
    const HostImage original = load_picture(file);
    for (int i = 0; i < 3; ++i) means[i] += psnr(original, kMethods[i]) / 24;
  }
  std::printf("Kodak: bilinear %.3f dB, malvar %.3f, adaptive %.3f\n", means[0], means[1],
              means[2]);
  EXPECT_NEAR(means[0], 30.2, 0.05);
  EXPECT_NEAR(means[1], 35.78, 0.005);
  EXPECT_NEAR(means[2], 41.014, 0.005);
}

TEST_P(Quality, LargeSensorFramesMatchTheReference) {
  REQUIRE_DATA(folder, "raw");
  struct Frame {
    const char* file;
    ImageInfo info;
    BayerSettings settings;
  };
  const Frame frames[] = {
      {"outdoor1_2592x1536_grbg8.raw",
       image_info("grbg", 2592, 1536),
       {.black_level = 12.5,
        .red_gain = 1.769,
        .blue_gain = 1.641,
        .color_matrix = parse_color_matrix("1921/1024 -608/1024 -84/1024; -248/1024 1544/1024 "
                                           "-272/1024; -8/1024 -460/1024 1390/1024")}},
      {"colorchecker_1920x1080_bggr12le.raw",
       image_info("bggr12le", 1920, 1080),
       {.red_gain = 1.54,
        .blue_gain = 1.165,
        .color_matrix = {1.51, -0.52, 0.004, -0.41, 1.55, -0.14, -0.11, -0.93, 2.04}}},
      {"chart_1920x1080_rggb10le.raw",
       image_info("rggb10le", 1920, 1080),
       {.red_gain = 1.816, .blue_gain = 1.25}},
  };
  for (const Frame& frame : frames) {
    const HostImage mosaic = load_raw(folder / frame.file, frame.info);
    const ImageInfo output{PixelFormat::RGB, frame.info.width, frame.info.height};
    for (const DemosaicMethod method : kMethods) {
      // The reference takes seconds for each, so lesser instruction sets check one method.
      if (method != DemosaicMethod::Malvar && !is_primary_target()) continue;
      BayerSettings developed = frame.settings;
      developed.method = method;
      developed.transfer = Transfer::Srgb;
      for (const BayerSettings& settings : {BayerSettings{.method = method}, developed}) {
        EXPECT_LE(reference::difference(mosaic, convert(mosaic, "RGB", settings), settings),
                  reference::tolerance(frame.info, output, settings))
            << frame.file << ", method " << static_cast<int>(method);
      }
    }
  }
}

TEST_P(Quality, LargeChartHasNeutralGreysWithAutomaticBalance) {
  REQUIRE_DATA(file, "raw/colorchecker_1920x1080_bggr12le.raw");
  const HostImage picture = convert(load_raw(file, image_info("bggr12le", 1920, 1080)), "RGBA64_LE",
                                    {.auto_white_balance = true});
  double worst = 0;
  for (const int center : {590, 720, 850, 978, 1104, 1230}) {
    double sums[3] = {};
    for (int i = 0; i < 60 * 60; ++i) {
      for (int c = 0; c < 3; ++c) sums[c] += picture.sample(c, center - 30 + i % 60, 820 + i / 60);
    }
    worst = std::max({worst, std::abs(sums[0] / sums[1] - 1), std::abs(sums[2] / sums[1] - 1)});
  }
  std::printf("Grey patches: red and blue within %.1f%% of green\n", 100 * worst);
  EXPECT_LT(worst, 0.06);
}

INSTANTIATE_KERNEL_TESTS(Quality);

}  // namespace
}  // namespace cudacam::test
