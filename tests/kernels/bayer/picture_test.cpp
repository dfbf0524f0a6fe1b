// How good cudaisp's pictures are, on made-up scenes and on real ones.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <nlohmann/json.hpp>

#include "core/error.h"
#include "tests/kernels/bayer/bayer_test.h"

namespace cudacam::test {
namespace {

constexpr Size kSize{256, 176};
constexpr SimulatedSensor kGreenishSensor{
    .sensitivity = {0.5, 1, 0.6}, .noise_slope = 0.0004, .noise_floor = 1e-6};

BayerSettings with_denoising(double spatial, double temporal) {
  return {.method = DemosaicMethod::Adaptive,
          .black_level = 256,
          .transfer = Transfer::Srgb,
          .denoise = spatial,
          .temporal_denoise = temporal};
}

HostImage portrait() { return load_picture(source_file("examples/sample/astronaut.png")); }

class Picture : public BayerTest {
 protected:
  HostImage film(const Light& light, const SimulatedSensor& sensor = kGreenishSensor,
                 Size size = kSize) {
    return sensor.film(light, size, random());
  }

  /// What `denoise` adds to the PSNR.
  double denoising_gain(const HostImage& photo, const SimulatedSensor& sensor) {
    const HostImage frame = film(light_of(photo), sensor, photo.info().size());
    return psnr(convert(frame, "RGB", with_denoising(1, 0)), light_of(photo)) -
           psnr(convert(frame, "RGB", with_denoising(0, 0)), light_of(photo));
  }

  struct Corrections {
    int defects = 0;
    int gone = 0;
    int samples = 0;
    int altered = 0;
  };

  /// Bilinear interpolation leaves each sample as it is.
  void count_corrections(const HostImage& photo, Corrections& counts) {
    const BayerSettings plain{.method = DemosaicMethod::Bilinear, .black_level = 256};
    BayerSettings correcting = plain;
    correcting.corrects_defects = true;
    const Size size = photo.info().size();
    HostImage frame = film(light_of(photo), SimulatedSensor{}, size);
    const HostImage truth = convert(frame, "RGBA64_LE", plain);
    const HostImage kept = convert(frame, "RGBA64_LE", correcting);
    const auto root = [](const HostImage& picture, int x, int y) {
      return std::sqrt(picture.sample(x % 2 + y % 2, x, y) / 65535.0);
    };
    for (int y = 0; y < size.height; ++y) {
      for (int x = 0; x < size.width; ++x, ++counts.samples) {
        counts.altered += root(kept, x, y) != root(truth, x, y);
      }
    }
    const std::vector<Defect> defects = plant_defects(frame, 256, random());
    const HostImage broken = convert(frame, "RGBA64_LE", plain);
    const HostImage mended = convert(frame, "RGBA64_LE", correcting);
    for (const auto& [x, y] : defects) {
      const double error = std::abs(root(broken, x, y) - root(truth, x, y));
      if (error < 0.3) continue;
      ++counts.defects;
      counts.gone += std::abs(root(mended, x, y) - root(truth, x, y)) <= error / 2;
    }
  }

  static void expect_corrections(const Corrections& counts) {
    std::printf("%.1f%% of defects gone, %.3f%% of clean samples altered\n",
                100.0 * counts.gone / counts.defects, 100.0 * counts.altered / counts.samples);
    EXPECT_GE(counts.gone, 0.97 * counts.defects);
    EXPECT_LE(counts.altered, 0.001 * counts.samples);
  }

  /// The last picture of a noisy clip with temporal denoising, and without.
  std::array<HostImage, 2> last_of(int frames, const std::function<Light(int)>& scene_at) {
    RawVideo video(backend());
    for (int i = 0; i < frames - 1; ++i) {
      video.next(film(scene_at(i), kNoisySensor), with_denoising(0, 1));
    }
    const HostImage last = film(scene_at(frames - 1), kNoisySensor);
    return {video.next(last, with_denoising(0, 1)), convert(last, "RGB", with_denoising(0, 0))};
  }

  static void expect_neutral(const Rgb& codes, double tolerance) {
    EXPECT_NEAR(codes[0], codes[1], tolerance);
    EXPECT_NEAR(codes[2], codes[1], tolerance);
  }
};

TEST_P(Picture, NoiseIsMeasuredInAnOrdinaryScene) {
  for (const auto& [slope, floor] : {std::pair{0.0035, 8.8e-6}, {0.0002, 2e-6}, {0.0, 1e-4}}) {
    RawVideo video(backend());
    video.next(film(still_life(3), {.noise_slope = slope, .noise_floor = floor}, {512, 384}),
               {.black_level = 256, .denoise = 1});
    const Noise found = video.report().noise;
    constexpr double kSpan = 4095 - 256;
    for (const double level : {0.03, 0.3}) {
      const double variance = (found.slope * level * kSpan + found.floor) / (kSpan * kSpan);
      EXPECT_NEAR(variance / (slope * level + floor), 1, 0.15) << slope << " at " << level;
    }
  }
}

TEST_P(Picture, DenoisingHelpsANoisyPhotoAndSparesACleanOne) {
  EXPECT_GE(denoising_gain(portrait(), kNoisySensor), 2);
  EXPECT_GE(denoising_gain(portrait(), SimulatedSensor{}), -0.7);
}

TEST_P(Picture, LargeKodakSetGainsFromDenoisingAndLosesItsDefects) {
  REQUIRE_DATA(folder, "kodak");
  double noisy = 0;
  double clean = 0;
  Corrections counts;
  for (int number = 1; number <= 24; ++number) {
    const HostImage photo =
        load_picture(folder / concat("kodim", number / 10, number % 10, ".png"));
    noisy += denoising_gain(photo, kNoisySensor) / 24;
    clean += denoising_gain(photo, SimulatedSensor{}) / 24;
    count_corrections(photo, counts);
  }
  std::printf("Kodak: denoising gives %+.2f dB with noise, and %+.2f without\n", noisy, clean);
  EXPECT_GE(noisy, 2.5);
  EXPECT_GE(clean, -0.7);
  expect_corrections(counts);
}

TEST_P(Picture, DefectsGoAndDetailStays) {
  Corrections counts;
  count_corrections(portrait(), counts);
  expect_corrections(counts);
}

TEST_P(Picture, AStillSceneLosesItsNoiseOverTime) {
  Light room = [](int x, int y) {
    // Soft and grey, so that the demosaic's own error does not hide the gain.
    const double level = 0.2 + 0.15 * std::sin(x / 9.0) * std::cos(y / 13.0);
    return Rgb{level, level, level};
  };
  const auto [with, without] = last_of(30, [&](int) { return room; });
  std::printf("A still scene gains %.1f dB\n", psnr(with, room) - psnr(without, room));
  EXPECT_GE(psnr(with, room) - psnr(without, room), 8);
}

TEST_P(Picture, AStillPhotoLosesItsNoiseOverTime) {
  const HostImage photo = portrait();
  Light face = [light = light_of(photo)](int x, int y) { return light(x + 100, y + 40); };
  const auto [with, without] = last_of(30, [&](int) { return face; });
  // In fine detail the demosaic has an error of its own, which no denoising can take away.
  const HostImage noiseless = convert(film(face, SimulatedSensor{}), "RGB", with_denoising(0, 0));
  const double gain = psnr(with, light_of(noiseless)) - psnr(without, light_of(noiseless));
  std::printf("A still photo gains %.1f dB, and its noise falls by %.1f\n",
              psnr(with, face) - psnr(without, face), gain);
  EXPECT_GE(gain, 10);
}

TEST_P(Picture, APanIsNoWorseForTemporalDenoising) {
  const HostImage photo = portrait();
  for (const int speed : {1, 4}) {
    const auto scene_at = [&](int frame) -> Light {
      return [=, light = light_of(photo)](int x, int y) {
        return light(x + 100 + speed * frame, y + 40);
      };
    };
    const auto [with, without] = last_of(10, scene_at);
    EXPECT_GE(psnr(with, scene_at(9)), psnr(without, scene_at(9))) << speed;
  }
}

TEST_P(Picture, ACutAndALeavingShadowLeaveNoGhost) {
  const Light after = still_life(4);
  for (const Light& before : {still_life(5), scaled(after, 0.5)}) {
    const auto [with, without] =
        last_of(11, [&](int frame) { return frame < 10 ? before : after; });
    EXPECT_GE(psnr(with, after), psnr(without, after) - 0.01);
    // The part of the difference that denoising makes which looks like the old scene.
    double left = 0;
    double went = 0;
    for (int y = 0; y < kSize.height; ++y) {
      for (int x = 0; x < kSize.width; ++x) {
        const double change = encode_srgb(before(x, y)[1]) - encode_srgb(after(x, y)[1]);
        left += change * (with.sample(1, x, y) - without.sample(1, x, y)) / 255;
        went += change * change;
      }
    }
    EXPECT_LE(left / went, 0.05);
  }
}

TEST_P(Picture, ExposureIsRightFromTheFirstFrameAndSteady) {
  for (const double level : {0.25, 0.7}) {
    RawVideo video(backend());
    std::vector<double> means(8);
    for (double& mean : means) {
      mean = luminance(
          mean_light(video.next(film(scaled(still_life(6), level)), automatic_settings())));
    }
    const auto [least, most] = std::ranges::minmax(means);
    EXPECT_GE(least, 0.13);
    EXPECT_LE(most, 0.18);
    EXPECT_LT(most / least, 1.01);
  }
}

TEST_P(Picture, SettlesWithinASecondOfAChangeOfLight) {
  SimulatedSensor warm = kGreenishSensor;
  warm.sensitivity = {0.8, 1, 0.35};
  for (const auto& [from, to] : {std::pair{0.2, 0.8}, {0.8, 0.2}}) {
    RawVideo video(backend());
    video.next(film(scaled(still_life(7), from)), automatic_settings());
    const HostImage changed = film(scaled(still_life(7), to), warm);
    // In fewer and longer steps than a camera's, which come to the same.
    for (int i = 0; i < 4; ++i) video.next(changed, automatic_settings(), 0.2);
    const Rgb soon = mean_light(video.next(changed, automatic_settings(), 0.2));
    const Rgb end = mean_light(video.next(changed, automatic_settings(), 5));
    for (int c = 0; c < 3; ++c) EXPECT_NEAR(soon[c] / end[c], 1, 0.05) << from << " " << c;
  }
}

TEST_P(Picture, ThereIsNoFlashWhenTheSensorTakesOverFromTheGain) {
  BayerSettings settings = automatic_settings();
  settings.drives_sensor = true;
  RawVideo video(backend());
  for (const double level : {0.2, 0.8}) {
    const HostImage picture = video.next(film(scaled(still_life(6), level)), settings);
    EXPECT_NEAR(luminance(mean_light(picture)), 0.155, 0.025) << level;
  }
}

TEST_P(Picture, AnEmptyFirstBufferDoesNotSetTheBlackLevel) {
  RawVideo video(backend());
  video.next(film(uniform_light(0), {.black = 0}), automatic_settings());
  video.next(film(still_life(6)), automatic_settings());
  EXPECT_NEAR(video.report().black_levels[0], 256, 3);
}

TEST_P(Picture, AStrongColorAllOverDoesNotLowerTheBlackLevelIfThereIsAShadow) {
  for (const Rgb paint : {Rgb{0.5, 0.02, 0.01}, {0.02, 0.3, 0.02}, {0.01, 0.03, 0.5}}) {
    const Light door = [&](int x, int /*y*/) {
      const double lit = x < 32 ? 0.03 : 1;
      return Rgb{lit * paint[0], lit * paint[1], lit * paint[2]};
    };
    RawVideo video(backend());
    video.next(film(door), automatic_settings());
    EXPECT_NEAR(video.report().black_levels[0], 256, 3) << paint[0];
  }
}

TEST_P(Picture, AFingerOverTheLensLeavesNoFog) {
  RawVideo video(backend());
  const HostImage room = film(scaled(still_life(6), 0.3));
  const Rgb before = mean_light(video.next(room, automatic_settings()));
  video.next(film([](int, int) { return Rgb{0.3, 0.01, 0.005}; }), automatic_settings(), 2);
  const Rgb after = mean_light(video.next(room, automatic_settings(), 1));
  EXPECT_NEAR(video.report().black_levels[0], 256, 6);
  for (int c = 0; c < 3; ++c) EXPECT_NEAR(after[c] / before[c], 1, 0.05) << c;
}

TEST_P(Picture, TheNoiseOfADarkSpellIsNotKeptAsTheBlackLevel) {
  const HostImage room = film(still_life(6));
  RawVideo fresh(backend());
  fresh.next(room, automatic_settings());
  RawVideo video(backend());
  video.next(film(uniform_light(0), kNoisySensor), automatic_settings());
  video.next(room, automatic_settings(), 1);
  EXPECT_NEAR(video.report().black_levels[0], fresh.report().black_levels[0], 0.5);
}

TEST_P(Picture, AWindowIsWhiteAndDoesNotDarkenTheRoom) {
  BayerSettings settings = automatic_settings();
  settings.black_level = 0;
  const SimulatedSensor sensor{.format = "rggb10le", .black = 0};
  const Light room = uniform_light(20.0 / 1023);
  const Light lit = [&](int x, int y) { return x < 51 && y < 38 ? Rgb{1, 1, 1} : room(x, y); };
  const HostImage with = convert(film(lit, sensor, {160, 120}), "RGB", settings);
  const HostImage without = convert(film(room, sensor, {160, 120}), "RGB", settings);
  constexpr Rect kRoom{80, 60, 80, 60};
  EXPECT_NEAR(std::log2(mean_light(with, kRoom)[1] / mean_light(without, kRoom)[1]), 0, 0.5);
  EXPECT_GE(std::ranges::min(mean_codes(with, {0, 0, 40, 30})), 254);
}

BayerSettings only_exposure() { return {.black_level = 256, .auto_exposure = true}; }

constexpr Size kWide{640, 64};

/// Grey light by the share of `kWide`'s width that lies to the left.
Light across(const std::function<double(double)>& level_at) {
  return [=](int x, int /*y*/) {
    const double level = level_at(1.0 * x / kWide.width);
    return Rgb{level, level, level};
  };
}

TEST_P(Picture, AWindowThatSwaysAroundAFifthOfTheFrameDoesNotPumpTheExposure) {
  for (const double window : {0.2, 0.9}) {
    RawVideo video(backend());
    const auto gain_with = [&](double share) {
      const Light lit = across([&](double place) { return place < share ? window : 0.04; });
      video.next(film(lit, SimulatedSensor{}, kWide), only_exposure(), 2);
      return video.report().gain;
    };
    // The dimmer window counts in part, and so for a little more as it grows.
    const double first = gain_with(0.175);
    for (const double share : {0.225, 0.175, 0.2}) {
      EXPECT_NEAR(gain_with(share) / first, 1, 0.1) << window << " over " << share;
    }
    if (window < 0.9) continue;
    EXPECT_NEAR(gain_with(0.275), 4, 0.02);
    // Once it has become the scene, it stays that just as firmly.
    for (const double share : {0.35, 0.225, 0.275}) EXPECT_LT(gain_with(share), 1.01) << share;
    EXPECT_NEAR(gain_with(0.175), 4, 0.02);
  }
}

TEST_P(Picture, AStillRoomWithAWindowKeepsItsFirstGain) {
  const Light room = across([](double place) {
    return place < 0.175 ? 0.9 : place < 0.275 ? 0.12 : 0.02;
  });
  const HostImage frame = film(room, SimulatedSensor{}, kWide);
  RawVideo video(backend());
  video.next(frame, only_exposure());
  const double first = video.report().gain;
  video.next(frame, only_exposure(), 2);
  EXPECT_EQ(video.report().gain, first);
}

BayerSettings automatic_settings_with(ToneMapping mapping) {
  BayerSettings settings = automatic_settings();
  settings.tone_mapping = mapping;
  return settings;
}

TEST_P(Picture, ACappedLensStaysBlack) {
  for (const ToneMapping mapping : {ToneMapping::Global, ToneMapping::Local}) {
    RawVideo video(backend());
    for (int i = 0; i < 5; ++i) {
      const HostImage picture =
          video.next(film(uniform_light(0), kNoisySensor), automatic_settings_with(mapping), 1);
      EXPECT_LT(std::ranges::max(mean_codes(picture)), 8) << static_cast<int>(mapping);
      EXPECT_EQ(video.report().gain, 1);
    }
  }
}

TEST_P(Picture, LocalTonesLeaveALensCapBlackAtAnyDepthAndAtOnce) {
  for (const auto& [format, black] :
       {std::pair{"rggb10le", 64}, {"rggb14le", 1024}, {"rggb16le", 4096}}) {
    SimulatedSensor sensor = kNoisySensor;
    sensor.format = format;
    sensor.black = black;
    RawVideo video(backend());
    const BayerSettings settings = automatic_settings_with(ToneMapping::Local);
    EXPECT_GT(mean_codes(video.next(film(scaled(still_life(6), 0.3), sensor), settings))[1], 80);
    for (int i = 0; i < 5; ++i) {
      const HostImage picture = video.next(film(uniform_light(0), sensor), settings, 0.1);
      EXPECT_LT(std::ranges::max(mean_codes(picture)), 8) << format << ", frame " << i;
    }
  }
}

TEST_P(Picture, LocalTonesShowADimSceneThatADeepSensorStillResolves) {
  const SimulatedSensor sensor{.format = "rggb16le", .black = 4096, .noise_floor = 1e-9};
  const HostImage picture = convert(film(scaled(still_life(6), 0.003), sensor), "RGB",
                                    automatic_settings_with(ToneMapping::Local));
  EXPECT_GT(mean_codes(picture)[1], 80);
}

TEST_P(Picture, AWhiteWallStaysNeutralAtAnyBrightness) {
  for (const double black : {0, 256}) {
    for (const double level : {0.03, 0.08, 0.2, 0.8, 1.3, 4.0}) {
      SimulatedSensor sensor = kGreenishSensor;
      sensor.black = black;
      SCOPED_TRACE(concat("black ", black, ", level ", level));
      const Rgb codes = mean_codes(
          convert(film(uniform_light(level), sensor, {96, 64}), "RGB", automatic_settings()));
      expect_neutral(codes, 2.5);
      EXPECT_GT(codes[1], 80);
    }
  }
}

TEST_P(Picture, SomethingWhiteOutweighsALawnOrABrickWall) {
  for (const Rgb ground : {Rgb{0.12, 0.2, 0.06}, {0.3, 0.12, 0.07}}) {
    const Light scene = [&](int x, int y) {
      return x < 64 && y < 64 ? Rgb{0.6, 0.6, 0.6} : ground;
    };
    RawVideo video(backend());
    video.next(film(scene),
               {.black_level = 256, .auto_white_balance = true, .auto_exposure = true});
    EXPECT_NEAR(video.report().red_gain * kGreenishSensor.sensitivity[0], 1, 0.1) << ground[0];
    EXPECT_NEAR(video.report().blue_gain * kGreenishSensor.sensitivity[2], 1, 0.1) << ground[0];
  }
}

TEST_P(Picture, LargeChartsHaveGoodColorsWithNothingSet) {
  REQUIRE_DATA(folder, "raw");
  const auto charts = nlohmann::json::parse(std::ifstream(folder / "charts.json"));
  double mean_error = 0;
  for (const auto& [name, chart] : charts.items()) {
    // Files are named SCENE_WIDTHxHEIGHT_FORMAT.raw.
    const std::string size = name.substr(name.find('_') + 1);
    std::string format = std::filesystem::path(size.substr(size.find('_') + 1)).stem();
    if (format.ends_with('8')) format.pop_back();
    const ImageInfo info =
        image_info(format, std::stoi(size), std::stoi(size.substr(size.find('x') + 1)));
    const HostImage picture = convert(load_raw(folder / name, info), "RGB", automatic_settings());
    const int half = chart["half_size"];
    std::vector<Rgb> patches;
    for (const std::array<int, 2> centre : chart["patch_centres"]) {
      patches.push_back(
          mean_codes(picture, {centre[0] - half, centre[1] - half, 2 * half, 2 * half}));
    }
    const Rgb codes = mean_codes(picture);
    const double mean_code = (codes[0] + codes[1] + codes[2]) / 3;
    const double blown = 1.0 * std::ranges::count(picture.bytes(), 255) / picture.info().bytes();
    std::printf("%s: CIEDE2000 %.2f, mean code %.0f, %.2f%% blown\n", name.c_str(),
                chart_error(patches), mean_code, 100 * blown);
    EXPECT_LE(chart_error(patches), 14);
    EXPECT_NEAR(mean_code, 125, 45);
    EXPECT_LE(blown, 0.05);
    mean_error += chart_error(patches) / charts.size();
  }
  EXPECT_LE(mean_error, 10.5);
}

TEST_P(Picture, LargeFrameOfACappedLensIsBlack) {
  REQUIRE_DATA(file, "raw/dark_1920x1080_bggr12le.raw");
  const HostImage frame = load_raw(file, image_info("bggr12le", 1920, 1080));
  for (const ToneMapping mapping : {ToneMapping::Global, ToneMapping::Local}) {
    const HostImage picture = convert(frame, "RGB", automatic_settings_with(mapping));
    EXPECT_LT(std::ranges::max(mean_codes(picture)), 8) << static_cast<int>(mapping);
  }
}

INSTANTIATE_ON_BEST_TARGETS(Picture);

}  // namespace
}  // namespace cudacam::test
