// Tuning files and HDR sensors, through all the steps of cudaisp.
#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "core/file.h"
#include "core/tuning/tuning.h"
#include "tests/kernels/bayer/bayer_test.h"
#include "tests/reference/bayer/raw_stage.h"
#include "tests/reference/tone/tone.h"

namespace cudacam::test {
namespace {

/// Fourteen bits for 24, in steps of under 2%.
constexpr const char* kKnees = "0 0; 2048 2048; 4096 16384; 8192 262144; 16383 16777215";

class Calibrated : public BayerTest {
 protected:
  /// A grey wall, through the file's own lens in light of that temperature.
  void expect_flat_field(const std::string& text, double kelvin, const ShadingArea& area = {},
                         const Crop& crop = {}) {
    constexpr Size kSize{320, 240};
    const reference::TunedCamera camera(text);
    const auto shading = camera.shading(kelvin);
    const auto [red, blue] = camera.grey(kelvin);
    const Light wall = [&](int x, int y) {
      Rgb light{};
      for (int c = 0; c < 3; ++c) {
        light[c] = 0.12 / camera.gain_at(shading[c], area.x + area.width * (x + 0.5) / kSize.width,
                                         area.y + area.height * (y + 0.5) / kSize.height);
      }
      return light;
    };
    const SimulatedSensor sensor{"grbg16le", camera.black_level, {red, 1, blue}};
    BayerSettings settings = automatic_settings();
    settings.method = DemosaicMethod::Malvar;
    settings.tone_mapping = ToneMapping::None;
    settings.tuning = parse_tuning(text);
    settings.shading_area = area;
    settings.crop = crop;
    const Rect kept = crop.of(kSize);
    RawVideo video(backend());
    const HostImage picture =
        video.next(sensor.film(wall, kSize, random()),
                   {PixelFormat::RGBA64_LE, kept.width, kept.height}, settings);
    EXPECT_NEAR(video.report().kelvin / kelvin, 1, 0.05);
    std::vector<double> levels;
    for (int y = 0; y + 16 <= kept.height; y += 16) {
      for (int x = 0; x + 16 <= kept.width; x += 16) {
        const Rgb light = mean_light(picture, {x, y, 16, 16});
        ASSERT_LT(std::ranges::max(light) / std::ranges::min(light), 1.02) << x << " " << y;
        levels.push_back(luminance(light));
      }
    }
    EXPECT_LT(std::ranges::max(levels) / std::ranges::min(levels), 1.01);
  }

  static BayerSettings hdr_settings() {
    BayerSettings settings = automatic_settings();
    settings.black_level = 0;
    settings.tone_mapping = ToneMapping::Local;
    settings.decompanding = parse_decompanding(kKnees);
    return settings;
  }

  /// A grey scene through a greenish sensor with those knees.
  static HostImage companded(const cv::Mat1f& scene) {
    const Decompanding knees = parse_decompanding(kKnees);
    Decompanding inverse;
    for (int i = 0; i < knees.count; ++i) inverse.append(knees.y[i], knees.x[i]);
    HostImage mosaic(image_info("rggb14le", scene.cols, scene.rows));
    for (int y = 0; y < scene.rows; ++y) {
      for (int x = 0; x < scene.cols; ++x) {
        const float sensitivity = (x + y) % 2 == 0 ? 0.6F : 1;
        mosaic.set_sample(0, x, y,
                          std::lround(inverse(sensitivity * scene(y, x) * knees.last_value())));
      }
    }
    return mosaic;
  }
};

TEST_P(Calibrated, AFlatFieldComesOutFlatAndNeutral) {
  for (const double kelvin : {2900, 4600, 7000}) {
    SCOPED_TRACE(kelvin);
    expect_flat_field(reference::invented_tuning({.is_pisp = kelvin != 4600}), kelvin);
  }
  expect_flat_field(reference::invented_tuning(), 3600, {0.3, 0.1, 0.6, 0.5}, {101, 8, 33, 0});
}

TEST_P(Calibrated, SoItDoesWhereShadingChangesSteeplyWithTheLight) {
  const auto table = [](int kelvin, double rise) {
    std::string gains = "1";
    for (int cell = 1; cell < 16 * 12; ++cell) gains += concat(",", 1 + rise * (cell % 16) / 15);
    return concat(R"({"ct": )", kelvin, R"(, "table": [)", gains, "]}");
  };
  expect_flat_field(concat(R"({"rpi.black_level": {}, "rpi.awb": {
      "ct_curve": [3000, 0.8, 0.4, 6500, 0.6, 0.75], "modes": {"auto": {"lo": 0, "hi": 9000}}},
      "rpi.alsc": {"calibrations_Cr": [)",
                           table(5000, 0), R"(], "calibrations_Cb": [)", table(5000, 0.8), ",",
                           table(6500, 0.2), "]}}"),
                    5800);
}

TEST_P(Calibrated, LargeSetOfPublishedFilesGivesFlatFields) {
  REQUIRE_DATA(folder, "tuning");
  int count = 0;
  for (const auto& file : std::filesystem::recursive_directory_iterator(folder)) {
    if (file.path().extension() != ".json") continue;
    const std::string text = read_file(file, kMaxTuningBytes);
    const reference::TunedCamera camera(text);
    if (camera.curve.empty()) continue;
    for (const double share : {0.1, 0.4, 0.8}) {
      SCOPED_TRACE(file.path().string() + " " + std::to_string(share));
      expect_flat_field(text, std::lerp(camera.lowest_kelvin, camera.highest_kelvin, share));
    }
    ++count;
  }
  EXPECT_GT(count, 0);
}

TEST_P(Calibrated, TheFilesBlackLevelIsScaledToTheSensorsDepth) {
  BayerSettings settings{.black_level = kAutomaticBlackLevel,
                         .tuning = parse_tuning(R"({"rpi.black_level": {"black_level": 4096}})")};
  for (const auto& [format, white, black] : {std::tuple{"rggb", 0, 16},
                                             {"rggb12le", 0, 256},
                                             {"rggb12le", 1000, 256},
                                             {"rggb16le", 0, 4096},
                                             {"rggb16le", 4000, 256},
                                             {"GRAY16_LE", 0, 64}}) {
    settings.white_level = white;
    RawVideo video(backend());
    video.next(SimulatedSensor{format, 100}.film(uniform_light(0), {8, 8}, random()), settings);
    EXPECT_EQ(video.report().black_levels[0], black) << format << " " << white;
  }
  settings.white_level = 200;
  EXPECT_THROW(check_settings(settings, image_info("rggb12le", 8, 8)), Error);
}

TEST_P(Calibrated, ALawnStaysGreen) {
  const std::string text = reference::invented_tuning();
  const reference::TunedCamera camera(text);
  const auto [red, blue] = camera.grey(5000);
  const SimulatedSensor sensor{"rggb16le", camera.black_level, {0.6 * red, 1, 0.6 * blue}};
  BayerSettings settings = automatic_settings();
  settings.tuning = parse_tuning(text);
  settings.shading = 0;
  const Rgb light =
      mean_light(convert(sensor.film(uniform_light(0.1), {64, 48}, random()), "RGB", settings));
  EXPECT_GT(light[1], 1.5 * std::max(light[0], light[2]));
}

TEST_P(Calibrated, LocalToneMappingMatchesTheReference) {
  const HostImage frame = companded(reference::room_with_window(151, 97));
  for (const Transfer transfer : {Transfer::Srgb, Transfer::None}) {
    BayerSettings settings = hdr_settings();
    settings.transfer = transfer;
    settings.method = DemosaicMethod::Malvar;
    RawVideo video(backend());
    const HostImage picture = video.next(frame, settings);
    const auto wanted = reference::RawStream().develop(frame, settings, video.report());
    EXPECT_LE(max_difference(picture, reference::store(wanted, picture.info())),
              reference::tolerance(frame.info(), picture.info(), settings));
  }
}

TEST_P(Calibrated, AnHdrSensorShowsShadowsAndHighlightsWithoutFlicker) {
  for (const double exposure : {1.0, 1 / 64.0}) {
    const cv::Mat1f scene = reference::room_with_window(400, 240) * exposure;
    RawVideo video(backend());
    const HostImage picture = video.next(companded(scene), hdr_settings());
    const Plane rows = picture.view().planes[0];
    EXPECT_EQ(reference::judge_tone(scene, cv::Mat(scene.size(), CV_8UC3, rows.data, rows.stride))
                  .shortfalls(),
              "");
    EXPECT_NEAR(video.report().red_gain, 1 / 0.6, 0.03);
    EXPECT_NEAR(mean_codes(video.next(companded(scene), hdr_settings()))[1], mean_codes(picture)[1],
                0.1);
  }
}

TEST_P(Calibrated, AStepOfManyStopsHasNoHalo) {
  for (const int stops : {4, 7, 10}) {
    for (const int edge : {286, 287}) {
      cv::Mat1f scene(64, 640, std::ldexp(0.7F, -stops));
      scene.colRange(edge, 640) = 0.7F;
      const HostImage picture = convert(companded(scene), "RGBA64_LE", hdr_settings());
      const auto stops_at = [&](int x) {
        return std::log2(luminance(mean_light(picture, {x, 30, 1, 2})));
      };
      for (int x = 0; x < 640; ++x) {
        if (std::abs(x - edge) < 8) continue;
        ASSERT_NEAR(stops_at(x), stops_at(x < edge ? 0 : 639), 0.05) << stops << " stops at " << x;
      }
      EXPECT_GT(stops_at(639) - stops_at(0), std::log2(1.5));
    }
  }
}

INSTANTIATE_ON_BEST_TARGETS(Calibrated);

}  // namespace
}  // namespace cudacam::test
