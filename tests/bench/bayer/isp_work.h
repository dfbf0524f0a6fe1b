// What the benchmarks of cudaisp work on, and the check of their results.
#pragma once

#include "core/workers.h"
#include "tests/bench/bench.h"
#include "tests/reference/bayer/raw_stage.h"
#include "tests/reference/bayer/scenes.h"
#include "tests/support/environment.h"

namespace cudacam::bench {

/// Two frames of a still scene, the sample photo side by side, through a noisy sensor.
inline std::array<test::HostImage, 2> noisy_photos(Size size, const char* format = "rggb12le") {
  const test::HostImage photo =
      test::load_picture(test::source_file("examples/sample/astronaut.png"));
  test::SimulatedSensor sensor = test::kNoisySensor;
  sensor.format = format;
  sensor.black = (reference::top_code(test::image_info(format, 2, 2)) + 1) / 16.0;
  sensor.sensitivity = {0.2, 0.4, 0.28};
  test::Random random(test::random_seed());
  const auto film = [&] { return sensor.film(test::light_of(photo), size, random); };
  return {film(), film()};
}

/// Holds the top of a stream's pictures against the reference, which is too slow for all of them.
class TopRowsCheck {
 public:
  explicit TopRowsCheck(const reference::TunedCamera* camera = nullptr) : expected_(camera) {}

  void require_next(const test::HostImage& frame, const test::HostImage& picture,
                    BayerSettings settings, const BayerReport& report) {
    constexpr int kRows = 40;
    constexpr int kReach = 32;
    settings.crop.bottom = frame.info().height - kRows - kReach;
    std::vector<reference::Rgb> pixels = expected_.develop(frame, settings, report);
    pixels.resize(static_cast<size_t>(frame.info().width) * kRows);
    const ImageView rows = picture.view().band(0, kRows);
    test::HostImage top(rows.info);
    Workers(1).copy(rows, top.view());
    require(max_difference(top, reference::store(pixels, rows.info)) <=
                reference::tolerance(frame.info(), rows.info, settings),
            "the picture differs from the reference");
  }

 private:
  reference::RawStream expected_;
};

}  // namespace cudacam::bench
