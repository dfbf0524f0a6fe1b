// The steps of cudaisp against the reference.
#include "tests/reference/bayer/raw_stage.h"

#include "core/error.h"
#include "core/tuning/tuning.h"
#include "tests/kernels/bayer/bayer_test.h"
#include "tests/reference/resample/resample.h"

namespace cudacam::test {
namespace {

class RawStage : public BayerTest {
 protected:
  bool toss() { return random_int(0, 1) == 0; }

  Crop random_crop(Size size) {
    const int left = random_int(0, std::min(size.width - 2, 9));
    const int top = random_int(0, std::min(size.height - 2, 9));
    return {left, random_int(0, std::min(size.width - 2 - left, 9)), top,
            random_int(0, std::min(size.height - 2 - top, 9))};
  }

  /// Each step is on half of the time.
  BayerSettings random_steps(Size size) {
    BayerSettings settings{.method = pick(kMethods)};
    settings.black_level = toss() ? kAutomaticBlackLevel : 10.5;
    if (toss()) settings.black_levels = {9, 12.25, 11, 7.5};
    settings.gain = random_real(0.5, 4);
    settings.red_gain = random_real(0.7, 2.5);
    settings.saturation = toss() ? 1 : random_real(0, 2);
    settings.contrast = toss() ? 1 : random_real(0.8, 2);
    settings.tone_mapping = toss() ? ToneMapping::None : ToneMapping::Global;
    settings.transfer = static_cast<Transfer>(random_int(0, 2));
    for (bool* step : {&settings.auto_white_balance, &settings.auto_color_matrix,
                       &settings.auto_exposure, &settings.corrects_defects}) {
      *step = toss();
    }
    settings.denoise = toss() ? 0 : random_real(0.5, 2);
    settings.temporal_denoise = toss() ? 0 : random_real(0.8, 2);
    if (toss()) settings.crop = random_crop(size);
    return settings;
  }

  /// Half of the scene stands still, and half of it moves.
  std::vector<HostImage> clip_of(const char* format, Size size) {
    SimulatedSensor sensor = kNoisySensor;
    sensor.format = format;
    sensor.black = 10;
    sensor.sensitivity = {0.9, 1.7, 1.1};
    std::vector<HostImage> clip;
    for (int frame = 0; frame < 3; ++frame) {
      const Light light = [&, scene = still_life(1)](int x, int y) {
        return scene(x + (2 * x > size.width ? frame : 0), y);
      };
      clip.push_back(sensor.film(light, size, random()).placed(Placement::random(random())));
      plant_defects(clip.back(), 0, random());
    }
    return clip;
  }

  void expect_reference(const std::vector<HostImage>& clip, PixelFormat format,
                        const BayerSettings& settings,
                        const reference::TunedCamera* camera = nullptr) {
    const ImageInfo& input = clip.front().info();
    const Rect area = settings.crop.of(input.size());
    const ImageInfo output{format, area.width, area.height};
    RawVideo video(backend());
    reference::RawStream expected(camera);
    for (const HostImage& frame : clip) {
      const HostImage picture = video.next(frame, output, settings);
      const HostImage wanted =
          reference::store(expected.develop(frame, settings, video.report()), output);
      EXPECT_LE(max_difference(picture, wanted), reference::tolerance(input, output, settings))
          << concat("frame ", &frame - clip.data(), " of ", input.width, "x", input.height, ", ",
                    input.bayer.bits, " bits to ", output.layout().name, ", method ",
                    static_cast<int>(settings.method), ", transfer ",
                    static_cast<int>(settings.transfer), ", contrast ", settings.contrast,
                    ", denoising ", settings.denoise, " and ", settings.temporal_denoise);
    }
  }
};

TEST_P(RawStage, AnyChoiceOfStepsMatchesTheReference) {
  for (const PixelFormat format : picture_formats()) {
    const Size size{random_int(24, 90), random_int(24, 60)};
    const char* input = pick(std::array{"rggb", "bggr10le", "grbg12be", "gbrg16le", "GRAY8"});
    expect_reference(clip_of(input, size), format, random_steps(size));
  }
}

TEST_P(RawStage, TheSlightestStrengthIsNoDenoising) {
  RawVideo video(backend());
  for (const HostImage& frame : clip_of("rggb12le", {40, 30})) {
    EXPECT_LE(max_difference(video.next(frame, {.denoise = 1e-60, .temporal_denoise = 1e-60}),
                             convert(frame, "RGB")),
              1);
  }
}

TEST_P(RawStage, SeveralTilesMatchTheReference) {
  BayerSettings settings = automatic_settings();
  settings.method = DemosaicMethod::Malvar;
  expect_reference(clip_of("grbg12le", {277, 83}), PixelFormat::NV12, settings);
  // A GPU has kernels of their own for whole quads.
  expect_reference(clip_of("rggb10le", {132, 21}), PixelFormat::NV12, settings);
  settings.method = DemosaicMethod::Bilinear;
  expect_reference(clip_of("gbrg", {128, 13}), PixelFormat::I420, settings);
}

TEST_P(RawStage, EverySmallSizeMatchesTheReference) {
  for (int width = 2; width <= 9; ++width) {
    for (int height = 2; height <= 7; ++height) {
      BayerSettings settings = automatic_settings();
      settings.method = DemosaicMethod::Bilinear;
      expect_reference(clip_of(pick(kPatterns), {width, height}), PixelFormat::RGB, settings);
    }
  }
}

TEST_P(RawStage, EveryInputFormatCanBeCroppedAnywhere) {
  for (const std::string& name : bayer_format_names()) {
    HostImage mosaic(image_info(name, random_int(2, 40), random_int(2, 16)),
                     Placement::random(random()));
    mosaic.fill_random(random());
    BayerSettings settings{.bit_shift = 16 - mosaic.info().bayer.bits};
    settings.pattern = static_cast<PatternChoice>(random_int(0, 5));
    settings.crop = random_crop(mosaic.info().size());
    settings.corrects_defects = toss();
    expect_reference({mosaic}, PixelFormat::RGBx, settings);
  }
}

TEST_P(RawStage, WhatIsCroppedAffectsNothing) {
  HostImage frame = clip_of("gbrg12le", {96, 64}).front();
  BayerSettings settings = automatic_settings();
  settings.crop = {3, 4, 5, 1};
  settings.gather_statistics = true;
  const ImageInfo output{PixelFormat::RGB, 89, 58};
  RawVideo clean(backend());
  const HostImage wanted = clean.next(frame, output, settings);
  for (int i = 0; i < 96 * 64; ++i) {
    const int x = i % 96;
    const int y = i / 96;
    if (x < 3 || x >= 92 || y < 5 || y >= 63) frame.set_sample(0, x, y, random_int(0, 4095));
  }
  RawVideo littered(backend());
  EXPECT_EQ(max_difference(littered.next(frame, output, settings), wanted), 0);
  EXPECT_EQ(littered.statistics().histogram, clean.statistics().histogram);
}

TEST_P(RawStage, TurnsAndScalesTheFinishedPicture) {
  const HostImage frame = clip_of("rggb10le", {70, 46}).front();
  BayerSettings settings = automatic_settings();
  settings.crop = {1, 2, 3, 0};
  const HostImage upright = RawVideo(backend()).next(frame, {PixelFormat::RGBx, 67, 43}, settings);
  for (int direction = 0; direction < 8; ++direction) {
    settings.direction = static_cast<Direction>(direction);
    const ImageInfo output{PixelFormat::NV12, random_int(20, 90), random_int(20, 90)};
    EXPECT_LE(max_difference(RawVideo(backend()).next(frame, output, settings),
                             reference::resample(upright, settings.direction, output)),
              1)
        << direction;
  }
}

TEST_P(RawStage, TuningFilesAndDecompandingMatchTheReference) {
  for (int i = 0; i < 6; ++i) {
    const std::string text =
        reference::invented_tuning({.is_pisp = i % 2 == 0, .has_tone_curve = i < 4});
    const reference::TunedCamera camera(text);
    const Size size{random_int(40, 90), random_int(30, 50)};
    BayerSettings settings = random_steps(size);
    settings.tuning = parse_tuning(text);
    settings.auto_color_matrix = true;
    settings.tone_mapping = ToneMapping::Global;
    settings.shading = random_real(0.3, 1);
    settings.shading_area = {0.1, 0.25, 0.8, i < 3 ? 0.5 : 0.08};
    if (i % 3 == 0)
      settings.decompanding = parse_decompanding("0 0; 1024 1024; 3000 9000; 4000 50000");
    expect_reference(clip_of(i == 5 ? "GRAY8" : "grbg12le", size), PixelFormat::RGB, settings,
                     &camera);
  }
}

TEST_P(RawStage, AToneCurveMatchesTheReferenceAsTheTransferChanges) {
  const std::string text = reference::invented_tuning();
  const reference::TunedCamera camera(text);
  const HostImage frame = clip_of("rggb12le", {128, 40}).front();
  BayerSettings settings{.tone_mapping = ToneMapping::Global, .tuning = parse_tuning(text)};
  for (const DemosaicMethod method : kMethods) {
    settings.method = method;
    for (const PixelFormat format : {PixelFormat::RGBx, PixelFormat::NV12}) {
      const ImageInfo output{format, 128, 40};
      RawVideo video(backend());
      using enum Transfer;
      // Two converters take turns, and each has its own copy of a table.
      for (const Transfer transfer : {Srgb, Srgb, Bt709, Bt709, None}) {
        settings.transfer = transfer;
        const HostImage picture = video.next(frame, output, settings);
        const auto wanted = reference::RawStream(&camera).develop(frame, settings, video.report());
        EXPECT_LE(max_difference(picture, reference::store(wanted, output)),
                  reference::tolerance(frame.info(), output, settings))
            << output.layout().name << ", transfer " << static_cast<int>(transfer);
      }
    }
  }
}

TEST_P(RawStage, LevelsBalanceAndGainMatchTheReference) {
  for (int seed = 0; seed < 8; ++seed) {
    SimulatedSensor sensor = kNoisySensor;
    sensor.format = pick(std::array{"rggb12le", "bggr12le", "grbg12le", "gbrg12le"});
    sensor.black = random_int(0, 300);
    sensor.sensitivity = {random_real(0.4, 1.2), 1, random_real(0.4, 1.2)};
    const Light room = scaled(still_life(seed), random_real(0.1, 1));
    const HostImage frame = sensor.film(
        [&](int x, int y) { return x < 40 && y < 40 ? Rgb{0.5, 0.6, 0.9} : room(x, y); },
        {208, 112}, random());
    RawVideo video(backend());
    video.next(frame, automatic_settings());
    const BayerReport found = video.report();
    const BayerReport wanted = reference::measure_scene(frame, automatic_settings());
    EXPECT_NEAR(found.black_levels[3], wanted.black_levels[3], 0.01);
    EXPECT_NEAR(found.red_gain / wanted.red_gain, 1, 1e-3);
    EXPECT_NEAR(found.blue_gain / wanted.blue_gain, 1, 1e-3);
    EXPECT_NEAR(found.wanted_gain / wanted.wanted_gain, 1, 1e-3);
    EXPECT_NEAR(found.gain / wanted.gain, 1, 1e-3);
  }
}

TEST_P(RawStage, BlackLevelsGoToTheirColorsInEveryPatternAndCrop) {
  for (const char* pattern : kPatterns) {
    HostImage mosaic = flat_mosaic(pattern, 12, 10, {10, 20, 40});
    const BayerPattern colors = mosaic.info().bayer.pattern;
    for (int i = 0; i < 120; ++i) {
      // Green beside blue.
      if (reference::color_at(colors, (i + 1) % 2, i / 12) == 2)
        mosaic.set_sample(0, i % 12, i / 12, 30);
    }
    for (int corner = 0; corner < 4; ++corner) {
      const BayerSettings settings{.black_levels = parse_black_levels("10, 20, 30, 40"),
                                   .gain = 8,
                                   .crop = {corner % 2, 0, corner / 2, 0}};
      EXPECT_TRUE(is_flat(convert(mosaic, "RGB", settings), {0, 0, 0})) << pattern << corner;
    }
  }
}

TEST_P(RawStage, StatisticsAreAfterTheLevelsThatItChose) {
  const HostImage frame = clip_of("gbrg12le", {65, 49}).front();
  BayerSettings settings = automatic_settings();
  settings.gather_statistics = true;
  RawVideo video(backend());
  video.next(frame, settings);
  const BayerStatistics wanted =
      reference::statistics(frame, {.black_level = video.report().black_levels[0]});
  EXPECT_NEAR(video.statistics().red_mean, wanted.red_mean, 1e-5);
  EXPECT_NEAR(video.statistics().green_mean, wanted.green_mean, 1e-5);
  EXPECT_NEAR(video.statistics().clipped, wanted.clipped, 1e-9);
}

TEST_P(RawStage, SixteenBitGreyTakesTheLeastDepthThatHasHeldEverySample) {
  HostImage frame(image_info("GRAY16_LE", 300, 70));
  for (int i = 0; i < 300 * 70; ++i) frame.set_sample(0, i % 300, i / 300, 512);
  RawVideo video(backend());
  for (const auto& [peak, white] :
       {std::pair{1023, 1023}, {1024, 4095}, {512, 4095}, {16383, 16383}, {16384, 65535}}) {
    HostImage lit = frame;
    lit.set_sample(0, 299, 69, peak);
    EXPECT_EQ(video.next(lit, {}).sample(1, 0, 0), std::lround(255.0 * 512 / white)) << peak;
  }
  video.reset();
  EXPECT_TRUE(is_flat(video.next(frame, {}), {128, 128, 128}));
}

TEST_P(RawStage, BayerUnderAGreyLabelGivesTheSamePicture) {
  for (const auto& [format, label] : {std::pair{"gbrg", "GRAY8"}, {"gbrg12le", "GRAY16_LE"}}) {
    const HostImage mosaic = clip_of(format, {64, 48}).front();
    HostImage grey(image_info(label, 64, 48));
    for (int i = 0; i < 64 * 48; ++i)
      grey.set_sample(0, i % 64, i / 64, mosaic.sample(0, i % 64, i / 64));
    BayerSettings settings = automatic_settings();
    const HostImage wanted = convert(mosaic, "RGB", settings);
    settings.pattern = PatternChoice::Gbrg;
    EXPECT_EQ(max_difference(convert(grey, "RGB", settings), wanted), 0) << label;
  }
}

INSTANTIATE_KERNEL_TESTS(RawStage);

}  // namespace
}  // namespace cudacam::test
