#include "tests/reference/tone/tone.h"

#include <opencv2/imgproc.hpp>

#include "core/scratch.h"
#include "core/tone/mapper.h"
#include "tests/kernels/kernel_test.h"

namespace cudacam::test {
namespace {

using reference::room_with_window;

constexpr float kCodes = 1 << 24;
constexpr double kFrameSeconds = 1 / 30.0;

class LocalTone : public KernelTest {
 protected:
  /// Without an elapsed time, the mosaic starts a stream.
  cv::Mat1f mapped_mosaic(const cv::Mat1f& mosaic, std::optional<double> elapsed, float codes,
                          bool takes_roots) {
    if (!mapper_) {
      mapper_ = create<ToneMapper>(queue());
      stream_ = backend().allocate(MemoryKind::Device, sizeof(Stream));
    }
    Scratch staging(backend(), MemoryKind::Host);
    if (!elapsed) {
      auto* fresh = new (staging.reserve<Stream>(1)) Stream{{}, 1 / codes};
      const ImageInfo bytes = {PixelFormat::GRAY8, sizeof(Stream), 1};
      queue().copy({bytes, {{reinterpret_cast<uint8_t*>(fresh), sizeof(Stream)}}},
                   {bytes, {{stream_.get(), sizeof(Stream)}}});
    }
    Scratch host(backend(), MemoryKind::Host);
    Scratch device(backend(), MemoryKind::Device);
    const ImageView floats = host.reserve_image({PixelFormat::RGBx, mosaic.cols, mosaic.rows});
    const ImageView on_device = device.reserve_image(floats.info);
    cv::Mat result(mosaic.size(), CV_32F, floats.planes[0].data, floats.planes[0].stride);
    mosaic.copyTo(result);
    queue().copy(floats, on_device);
    auto* stream = reinterpret_cast<Stream*>(stream_.get());
    mapper_->enqueue({on_device.planes[0],
                      {mosaic.cols / 2, mosaic.rows / 2},
                      &stream->code_light,
                      &stream->dark_variance,
                      takes_roots},
                     &stream->range, elapsed.value_or(0));
    queue().copy(on_device, floats);
    queue().wait();
    return result.clone();
  }

  /// For grey cells.
  cv::Mat1f mapped(const cv::Mat1f& luminance, std::optional<double> elapsed = {},
                   float codes = kCodes) {
    cv::Mat1f cells;
    cv::resize(mapped_mosaic(doubled(luminance), elapsed, codes, false), cells, luminance.size(), 0,
               0, cv::INTER_NEAREST);
    return cells;
  }

  static cv::Mat1f doubled(const cv::Mat1f& cells) {
    cv::Mat1f samples;
    cv::resize(cells, samples, {}, 2, 2, cv::INTER_NEAREST);
    return samples;
  }

  static cv::Mat1b srgb(const cv::Mat1f& light) {
    cv::Mat1b codes(light.size());
    std::transform(light.begin(), light.end(), codes.begin(), [](double x) {
      return cv::saturate_cast<uint8_t>(
          255 * (x <= 0.0031308 ? 12.92 * x : 1.055 * std::pow(x, 1 / 2.4) - 0.055));
    });
    return codes;
  }

  void TearDown() override {
    mapper_.reset();
    KernelTest::TearDown();
  }

 private:
  struct Stream {
    ToneRange range;
    float code_light;
    float dark_variance = 0;
  };

  std::unique_ptr<ToneMapper> mapper_;
  Block stream_;
};

TEST_P(LocalTone, MatchesTheReference) {
  for (const cv::Size size : {cv::Size(151, 97), {37, 170}, {9, 5}, {1, 1}, {1100, 9}}) {
    SCOPED_TRACE(size);
    cv::Mat1f scene = room_with_window(size.width, size.height);
    for (int i = 0; i < size.area() / 50; ++i) {
      const float extremes[] = {0, 1e-12, 100};
      scene(random_int(0, size.area() - 1)) = extremes[i % 3];
    }
    const cv::Mat1f color = (cv::Mat1f(2, 2) << 1.75, 1, 1.125, 0.125);
    const cv::Mat1f mosaic = doubled(scene).mul(cv::repeat(color, size.height, size.width));
    const cv::Mat1f expected = mosaic.mul(doubled(reference::local_tone_gains(scene, kCodes, 0)));
    const cv::Mat1f light = mapped_mosaic(mosaic, {}, kCodes, false);
    const cv::Mat1f roots = mapped_mosaic(mosaic, {}, kCodes, true);
    for (int i = 0; i < 4 * size.area(); ++i) {
      // Rounding may move a percentile into the next bin, which is 2.2% away.
      ASSERT_NEAR(light(i), expected(i), 0.022 * expected(i)) << i;
      ASSERT_NEAR(4 * roots(i) * roots(i), light(i), 1e-5 * light(i)) << i;
    }
  }
}

TEST_P(LocalTone, ShadowsAndHighlightsBothShow) {
  for (const double exposure : {1.0, 1 / 64.0}) {
    const cv::Mat1f scene = room_with_window(200, 120) * exposure;
    cv::Mat3b picture;
    cv::merge(std::vector(3, srgb(mapped(scene))), picture);
    EXPECT_EQ(reference::judge_tone(scene, picture).shortfalls(), "");
  }
}

TEST_P(LocalTone, AStepHasNoHalo) {
  for (const int stops : {4, 7, 10}) {
    for (const float bright : {1.0F, 0.7F, 0.011F}) {
      cv::Mat1f scene(48, 320, std::ldexp(bright, -stops));
      scene.colRange(143, 320) = bright;
      const cv::Mat1f picture = mapped(scene);
      for (const cv::Range side : {cv::Range(0, 143), cv::Range(143, 320)}) {
        double least = 0;
        double most = 0;
        cv::minMaxLoc(picture.colRange(side), &least, &most);
        EXPECT_LT(std::log2(most / least), 0.05) << stops << " stops under " << bright;
      }
      EXPECT_GT(picture(0, 319) / picture(0, 0), 1.5);
    }
  }
}

TEST_P(LocalTone, ABlinkingLampLeavesTheRestAlone) {
  const cv::Mat1f dark = room_with_window(160, 100) / 64;
  cv::Mat1f lit = dark.clone();
  lit(cv::Rect(10, 10, 8, 8)) = 1;
  const cv::Rect elsewhere(30, 0, 130, 100);
  const double first = cv::mean(srgb(mapped(dark)(elsewhere)))[0];
  for (int frame = 0; frame < 12; ++frame) {
    const cv::Mat1f picture = mapped(frame / 4 % 2 == 0 ? lit : dark, kFrameSeconds);
    EXPECT_NEAR(cv::mean(srgb(picture(elsewhere)))[0], first, 1.5);
  }
}

TEST_P(LocalTone, FollowsTheLightInStreamTime) {
  const cv::Mat1f before = room_with_window(80, 50);
  const cv::Mat1f after = before / 4;
  const double settled = cv::mean(mapped(after))[0];
  mapped(before);
  EXPECT_LT(cv::mean(mapped(after, kFrameSeconds))[0], 0.8 * settled);
  const double in_two_steps = cv::mean(mapped(after, kFrameSeconds))[0];
  mapped(before);
  EXPECT_NEAR(cv::mean(mapped(after, 2 * kFrameSeconds))[0] / in_two_steps, 1, 1e-4);
  EXPECT_NEAR(cv::mean(mapped(after, 0.9))[0] / settled, 1, 0.05);
}

TEST_P(LocalTone, BlackStaysBlackAndAWallIsGrey) {
  EXPECT_LE(mapped(cv::Mat1f(20, 20, 1 / 4095.0F), {}, 4095)(0), 1 / 127.0);
  EXPECT_EQ(cv::norm(mapped(cv::Mat1f(20, 20, 0.0F))), 0);
  // The black frame has left no mark.
  EXPECT_NEAR(mapped(cv::Mat1f(64, 64, 0.003F), kFrameSeconds)(0), 0.16, 0.01);
}

INSTANTIATE_KERNEL_TESTS(LocalTone);

}  // namespace
}  // namespace cudacam::test
