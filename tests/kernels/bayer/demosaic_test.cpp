#include <algorithm>
#include <cmath>
#include <deque>

#include "core/bayer/settings.h"
#include "core/error.h"
#include "tests/kernels/bayer/bayer_test.h"

namespace cudacam::test {
namespace {

class Demosaic : public BayerTest {
 protected:
  /// Mostly small, where the borders are; sometimes wider or taller than any tile or strip.
  ImageInfo random_mosaic(const std::string& format) {
    const int shape = random_int(0, 5);
    return image_info(format,
                      random_int(2, shape == 0  ? 1200
                                    : shape < 3 ? 12
                                                : 140),
                      random_int(2, shape == 1       ? 200
                                    : shape % 2 == 0 ? 12
                                                     : 70));
  }

  BayerSettings random_color(DemosaicMethod method, int max_code) {
    BayerSettings settings{.method = method};
    settings.black_level = random_real(0, max_code / 8.0);
    settings.white_level = random_int(0, 1) * random_real(0.7, 1.2) * max_code;
    settings.gain = random_real(0.5, 1.5);
    settings.red_gain = random_real(0.5, 2.5);
    settings.blue_gain = random_real(0.5, 2.5);
    for (double& coefficient : settings.color_matrix) coefficient += random_real(-0.5, 0.5);
    settings.transfer = static_cast<Transfer>(random_int(0, 2));
    return settings;
  }

  void expect_reference(Backend& on, const ImageInfo& info, PixelFormat format,
                        const BayerSettings& settings) {
    HostImage mosaic(info, Placement::random(random()));
    random_int(0, 2) == 0 ? mosaic.fill_extremes(random()) : mosaic.fill_random(random());
    ImageInfo output{format, info.width, info.height};
    if (output.layout().model == ColorModel::Yuv)
      output.encoding = pick(std::array{ColorEncoding{}, ColorEncoding{0.299, 0.114},
                                        ColorEncoding{0.2627, 0.0593, Range::Full}});
    const HostImage result =
        convert_on(on, mosaic, HostImage(output, Placement::random(random())), settings);
    EXPECT_LE(max_difference(result, reference::convert(mosaic, output, settings)),
              reference::tolerance(info, output, settings))
        << concat(info.width, "x", info.height, ", ", info.bayer.bits, " bits, packing ",
                  static_cast<int>(info.bayer.packing), ", pattern ",
                  static_cast<int>(info.bayer.pattern), ", to ", output.layout().name, ", method ",
                  static_cast<int>(settings.method));
  }

  void expect_flat(const char* pattern, int width, int height, std::string_view format,
                   DemosaicMethod method) {
    const HostImage mosaic = flat_mosaic(pattern, width, height, {200, 100, 50});
    EXPECT_TRUE(is_flat(convert(mosaic, format, {.method = method}), {200, 100, 50}))
        << concat(width, "x", height, " ", pattern, " to ", format);
  }

  /// One row of `bytes`, twice, read back through the sites that keep their samples.
  std::vector<int> samples_in(const char* format, const std::vector<uint8_t>& bytes, int count) {
    HostImage mosaic(image_info(format, count, 2));
    for (int y = 0; y < 2; ++y) std::ranges::copy(bytes, mosaic.view().planes[0].row(y));
    const HostImage picture = convert(mosaic, "RGBA64_LE");
    std::vector<int> samples(count);
    for (int x = 0; x < count; ++x) {
      samples[x] =
          std::lround(picture.sample(x % 2, x, 0) / 65535.0 * mosaic.info().bayer.max_code());
    }
    return samples;
  }
};

TEST_P(Demosaic, EightBitsMatchTheReferenceInEveryOutputFormat) {
  for (const DemosaicMethod method : kMethods) {
    for (const PixelFormat format : picture_formats()) {
      for (const char* pattern : kPatterns) {
        expect_reference(backend(), random_mosaic(pattern), format, {.method = method});
      }
    }
  }
}

TEST_P(Demosaic, EverySmallSizeMatchesTheReference) {
  for (int width = 2; width <= 13; ++width) {
    for (int height = 2; height <= 11; ++height) {
      for (const char* depth : {"", "12le"}) {
        expect_reference(backend(), image_info(concat(pick(kPatterns), depth), width, height),
                         pick(picture_formats()), {.method = pick(kMethods)});
      }
    }
  }
}

TEST_P(Demosaic, Yuy2RepeatsTheLastLumaOfAnOddWidth) {
  for (const DemosaicMethod method : kMethods) {
    for (const int width : {3, 5, 129, 131}) {
      HostImage mosaic(image_info("grbg", width, 6));
      mosaic.fill_random(random());
      const HostImage picture = convert(mosaic, "YUY2", {.method = method});
      for (int y = 0; y < 6; ++y) {
        const uint8_t* last_pair = picture.view().planes[0].row(y) + 2 * (width - 1);
        EXPECT_EQ(last_pair[2], last_pair[0]) << "row " << y << " of width " << width;
      }
    }
  }
}

TEST_P(Demosaic, EveryInputFormatMatchesTheReference) {
  for (const std::string& name : bayer_format_names()) {
    for (const DemosaicMethod method : kMethods) {
      const ImageInfo info = random_mosaic(name);
      // Shifting by less than this leaves samples that must be clamped.
      const int shift = 16 - info.bayer.bits - random_int(0, info.bayer.bits < 16 ? 1 : 0);
      expect_reference(backend(), info, pick(picture_formats()),
                       {.method = method, .bit_shift = shift});
    }
  }
}

TEST_P(Demosaic, AlignedRowsOfWholeQuadsMatchTheReferenceInEveryPacking) {
  for (const std::string& name : bayer_format_names()) {
    if (!image_info(name, 4, 4).bayer.packed()) continue;
    for (const int width : {4, 8, 252}) {
      HostImage mosaic(image_info(name, width, random_int(2, 9)), Placement::aligned());
      mosaic.fill_random(random());
      const DemosaicMethod method = width == 8 ? DemosaicMethod::Bilinear : DemosaicMethod::Malvar;
      BayerSettings settings = random_color(method, mosaic.info().bayer.max_code());
      settings.gather_statistics = true;
      RawVideo video(backend());
      for (const char* format : {"RGBx", "RGBA64_LE"}) {
        const ImageInfo output = image_info(format, width, mosaic.info().height);
        EXPECT_LE(reference::difference(mosaic, video.next(mosaic, output, settings), settings),
                  reference::tolerance(mosaic.info(), output, settings))
            << name << " " << width << " to " << format;
      }
      EXPECT_NEAR(video.statistics().green_mean, reference::statistics(mosaic, settings).green_mean,
                  1e-5)
          << name << " " << width;
    }
  }
}

TEST_P(Demosaic, RowsMayGoFromTheBottomUp) {
  const auto bottom_up = [](ImageView view) {
    Plane& rows = view.planes[0];
    rows = {rows.row(view.info.height - 1), -rows.stride};
    return view;
  };
  const auto flipped = [&](const HostImage& image) {
    HostImage result(image.info(), Placement::aligned());
    Workers(1).copy(image.view(), bottom_up(result.view()));
    return result;
  };
  for (const char* format : {"rggb", "rggb12le", "rggb12m"}) {
    HostImage mosaic(image_info(format, 64, 10));
    mosaic.fill_random(random());
    const HostImage expected = flipped(convert(mosaic, "RGBx"));

    const DeviceImage input(backend(), flipped(mosaic));
    DeviceImage output(backend(), HostImage(expected.info(), Placement::aligned()));
    const auto queue = backend().create_queue();
    const auto converter = create<RawConverter>(*queue);
    converter->enqueue(bottom_up(input.view()), bottom_up(output.view()));
    queue->wait();
    EXPECT_EQ(max_difference(output.fetch(), expected), 0) << format;
  }
}

TEST_P(Demosaic, OneConfigurationServesFramesOfAnyPlaceSizeAndFormat) {
  for (const BayerSettings& settings :
       {BayerSettings{}, {.crop = {5, 1, 3, 0}}, {.direction = Direction::Half}}) {
    const auto converter = create<RawConverter>(queue());
    converter->configure(settings);
    // Each frame stays, so that the next lies elsewhere.
    std::deque<DeviceImage> frames;
    for (const auto& [from, width, to] : {std::tuple{"bggr", 64, "RGBP"},
                                          {"bggr", 64, "RGBx"},
                                          {"bggr", 72, "RGBx"},
                                          {"grbg10m", 72, "RGBx"}}) {
      for (const Placement& placement : {Placement::aligned(), {1, 2}, Placement::aligned()}) {
        HostImage mosaic(image_info(from, width, 20), placement);
        mosaic.fill_random(random());
        const Rect kept = settings.crop.of(mosaic.info().size());
        const HostImage blank(image_info(to, kept.width, kept.height), placement);
        const ImageView input = frames.emplace_back(backend(), mosaic).view();
        converter->enqueue(input, frames.emplace_back(backend(), blank).view());
        queue().wait();
        const HostImage expected = convert_on(backend(), mosaic, blank, settings);
        EXPECT_EQ(max_difference(frames.back().fetch(), expected), 0) << from << width << to;
      }
    }
  }
}

TEST_P(Demosaic, ColorStepsMatchTheReferenceInEveryOutputFormat) {
  const std::vector<std::string> names = bayer_format_names();
  for (const DemosaicMethod method : kMethods) {
    for (const PixelFormat format : picture_formats()) {
      for (int i = 0; i < 3; ++i) {
        const ImageInfo info = random_mosaic(pick(names));
        BayerSettings settings = random_color(method, info.bayer.max_code());
        settings.bit_shift = 16 - info.bayer.bits;
        expect_reference(backend(), info, format, settings);
      }
    }
  }
}

TEST_P(Demosaic, SeveralTilesMatchTheReference) {
  for (const DemosaicMethod method : kMethods) {
    expect_reference(backend(), image_info("grbg", 131, 50), PixelFormat::BGRx, {.method = method});
    for (const PixelFormat format : {PixelFormat::RGBx, PixelFormat::NV12}) {
      BayerSettings settings = random_color(method, 1023);
      settings.transfer = Transfer::Srgb;
      expect_reference(backend(), image_info("bggr10m", 131, 50), format, settings);
    }
  }
}

TEST_P(Demosaic, RowsOfWholePixelsMayStartAtAnyByte) {
  // The widths end on either side of a GPU's warp and of its block.
  for (const int width : {2, 5, 119, 120, 123, 124, 125, 247, 248, 249}) {
    HostImage mosaic(image_info(pick(kPatterns), width, 17));
    mosaic.fill_random(random());
    const ImageInfo output{PixelFormat::xBGR, width, 17};
    // An odd stride takes the rows through all 16 offsets.
    const HostImage blank(output, {.offset = random_int(0, 15), .padding = 1});
    EXPECT_EQ(max_difference(convert_on(backend(), mosaic, blank, {}),
                             reference::convert(mosaic, output, {})),
              0)
        << width;
  }
}

TEST_P(Demosaic, AnAlignedRowOfColourMayEndAnywhereInAQuad) {
  for (const DemosaicMethod method : {DemosaicMethod::Bilinear, DemosaicMethod::Malvar}) {
    // Around the end of a GPU's strip.
    for (int width = 117; width <= 124; ++width) {
      HostImage mosaic(image_info(concat(pick(kPatterns), "12le"), width, random_int(6, 21)));
      mosaic.fill_random(random());
      const ImageInfo output{PixelFormat::BGRx, width, mosaic.info().height};
      BayerSettings settings = random_color(method, 4095);
      for (const Transfer transfer : {Transfer::None, Transfer::Srgb}) {
        settings.transfer = transfer;
        const HostImage blank(output, Placement::aligned());
        EXPECT_LE(max_difference(convert_on(backend(), mosaic, blank, settings),
                                 reference::convert(mosaic, output, settings)),
                  reference::tolerance(mosaic.info(), output, settings))
            << width;
      }
    }
  }
}

TEST_P(Demosaic, LargeFramesMatchTheReference) {
  for (const DemosaicMethod method : kMethods) {
    const int height = method == DemosaicMethod::Adaptive ? 150 : 403;
    expect_reference(backend(), image_info("gbrg", 2532, height), PixelFormat::NV12,
                     {.method = method});
    expect_reference(backend(), image_info("grbg12m", 1366, height), PixelFormat::RGBA64_LE,
                     random_color(method, 4095));
  }
  expect_reference(backend(), image_info("rggb", kMaxDimension, 3), PixelFormat::BGRx, {});
  expect_reference(backend(), image_info("grbg10sp", 3, kMaxDimension), PixelFormat::I420, {});
  expect_reference(backend(), image_info("gbrg", 5, kMaxDimension), PixelFormat::RGB,
                   {.method = DemosaicMethod::Adaptive});
}

TEST_P(Demosaic, FlatColorComesOutExactlyEverywhere) {
  for (const auto& [width, height] : {std::pair{2, 2}, {3, 3}, {7, 5}, {16, 2}}) {
    for (const char* pattern : kPatterns) {
      for (const PixelFormat format : picture_formats().first(11)) {
        for (const DemosaicMethod method : kMethods) {
          expect_flat(pattern, width, height, layout_of(format).name, method);
        }
      }
    }
  }
}

TEST_P(Demosaic, LargeFlatColorShowsNoSeam) {
  for (const char* pattern : kPatterns) {
    for (const DemosaicMethod method : kMethods) expect_flat(pattern, 641, 481, "RGBx", method);
  }
}

TEST_P(Demosaic, TransferCurvesAddATenthOfACodeAtMost) {
  // Flat blocks of 8x8 samples, which step through the shadows code by code and then up to white.
  HostImage mosaic(image_info("rggb16le", 512, 128));
  for (int y = 0; y < 128; ++y) {
    for (int x = 0; x < 512; ++x) {
      const int block = y / 8 * 64 + x / 8;
      mosaic.set_sample(0, x, y, block < 512 ? block : (block - 511) * 128 - 1);
    }
  }
  const auto bayer = create<RawConverter>(queue());
  const DeviceImage input(backend(), mosaic);
  DeviceImage output(backend(), HostImage(image_info("RGBx", 512, 128)));
  for (const Transfer transfer : {Transfer::Srgb, Transfer::Bt709, Transfer::Srgb}) {
    bayer->configure({.transfer = transfer});
    bayer->enqueue(input.view(), output.view());
    queue().wait();
    const HostImage& picture = output.fetch();
    const HostImage exact =
        reference::convert(mosaic, image_info("RGBA64_LE", 512, 128), {.transfer = transfer});
    double worst = 0;
    for (int y = 4; y < 128; y += 8) {
      for (int x = 4; x < 512; x += 8) {
        worst = std::max(worst, std::abs(picture.sample(1, x, y) - exact.sample(1, x, y) / 257.0));
      }
    }
    EXPECT_LT(worst, 0.61);
  }
}

TEST_P(Demosaic, OneLitRowReachesNoFurtherThanTheRadius) {
  for (const auto& [method, radius] :
       {std::pair{DemosaicMethod::Bilinear, 1}, {DemosaicMethod::Malvar, 2}}) {
    for (int lit = 0; lit < 16; ++lit) {
      HostImage mosaic = flat_mosaic("rggb", 16, 16, {60, 60, 60});
      for (int x = 0; x < 16; ++x) mosaic.set_sample(0, x, lit, 255);
      const HostImage picture = convert(mosaic, "RGB", {.method = method});
      for (int y = 0; y < 16; ++y) {
        const uint8_t* row = picture.view().planes[0].row(y);
        EXPECT_EQ(std::count(row, row + 48, 60) != 48, std::abs(y - lit) <= radius)
            << lit << " " << y;
      }
    }
  }
}

TEST_P(Demosaic, FullScaleStaysFullScale) {
  const HostImage blown = flat_mosaic("rggb10le", 9, 7, {1023, 1023, 1023});
  for (const DemosaicMethod method : kMethods) {
    const BayerSettings developed{.method = method,
                                  .black_level = 64,
                                  .red_gain = 2,
                                  .blue_gain = 1.6,
                                  .color_matrix = {1.5, -0.4, -0.1, -0.3, 1.4, -0.1, 0, -0.7, 1.7},
                                  .transfer = Transfer::Srgb};
    for (const BayerSettings& settings : {BayerSettings{.method = method}, developed}) {
      EXPECT_TRUE(is_flat(convert(blown, "RGBA", settings), {255, 255, 255, 255}));
      EXPECT_TRUE(is_flat(convert(blown, "RGBA64_LE", settings), {65535, 65535, 65535, 65535}));
      EXPECT_TRUE(is_flat(convert(blown, "GRAY16_LE", settings), {65535}));
    }
  }
}

TEST_P(Demosaic, BitShiftReadsMsbAlignedWords) {
  const HostImage high = flat_mosaic("rggb10le", 8, 4, {0x8020, 0x8020, 0x8020});
  EXPECT_TRUE(is_flat(convert(high, "RGB", {.bit_shift = 6}), {128, 128, 128}));
  EXPECT_TRUE(is_flat(convert(high, "RGB"), {255, 255, 255}));
  EXPECT_TRUE(
      is_flat(convert(flat_mosaic("rggb10le", 8, 4, {512, 512, 512}), "RGB"), {128, 128, 128}));
}

TEST_P(Demosaic, UnpacksKnownBytes) {
  EXPECT_EQ(samples_in("rggb10m", {0x12, 0x34, 0x56, 0x78, 0xE4}, 4),
            std::vector({72, 209, 346, 483}));
  EXPECT_EQ(samples_in("rggb12m", {0xAB, 0xCD, 0x21}, 2), std::vector({0xAB1, 0xCD2}));
  EXPECT_EQ(samples_in("rggb12p", {0xAB, 0xCD, 0x21}, 2), std::vector({0xABD, 0x21C}));
  EXPECT_EQ(samples_in("rggb12sp", {0xAB, 0xCD, 0x21}, 2), std::vector({0xDAB, 0x21C}));
}

TEST_P(Demosaic, LevelsAndGainsMakeAGreenishFrameGrey) {
  const HostImage mosaic = flat_mosaic("rggb10le", 10, 6, {164, 264, 189});
  BayerSettings settings{.black_level = 64, .red_gain = 2, .blue_gain = 1.6};
  EXPECT_TRUE(is_flat(convert(mosaic, "RGB", settings), {53, 53, 53}));
  settings.transfer = Transfer::Srgb;
  EXPECT_TRUE(is_flat(convert(mosaic, "RGB", settings), {126, 126, 126}));
}

TEST_P(Demosaic, AdaptiveFitsCardsWithLessSharedMemory) {
  for (const int kilobytes : {64, 99}) {
    const auto smaller = GetParam() == "cuda" ? create_gpu_backend(kilobytes << 10) : nullptr;
    for (const char* pattern : {"rggb", "grbg"}) {
      expect_reference(smaller ? *smaller : backend(), image_info(concat(pattern, "16be"), 131, 77),
                       PixelFormat::RGBA64_LE, random_color(DemosaicMethod::Adaptive, 65535));
    }
  }
}

INSTANTIATE_KERNEL_TESTS(Demosaic);

}  // namespace
}  // namespace cudacam::test
