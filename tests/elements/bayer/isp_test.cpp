// cudaisp: that its properties reach the picture, and its state across frames.
#include <gst/video/video.h>

#include "core/error.h"
#include "core/tuning/tuning.h"
#include "tests/elements/scenarios.h"
#include "tests/reference/bayer/raw_stage.h"
#include "tests/reference/bayer/scenes.h"
#include "tests/support/temporary_file.h"

namespace cudacam::test {
namespace {

// The scenarios hold each frame against the same frame alone, so nothing may follow the scene.
INSTANTIATE_SCENARIOS(Isp,
                      "cudaisp method=bilinear black-level=8 exposure=manual white-balance=manual "
                      "defect-correction=false denoise=0 temporal-denoise=0",
                      "grbg", "gain", {"1", "2"});

constexpr const char* kManual =
    "exposure=manual white-balance=manual defect-correction=false denoise=0 temporal-denoise=0 ";

class Isp : public ElementTest {
 protected:
  HostImage film(int scene, double level = 0.5, Size size = {96, 64}) {
    SimulatedSensor sensor = kNoisySensor;
    sensor.sensitivity = {0.5, 1, 0.6};
    return sensor.film(scaled(still_life(scene), level), size, random());
  }

  static double number(const Rig& rig, const char* name) {
    double value = 0;
    g_object_get(rig.subject(), name, &value, nullptr);
    return value;
  }

  static BayerReport readouts_of(const Rig& rig) {
    BayerReport report;
    report.red_gain = number(rig, "active-red-gain");
    report.blue_gain = number(rig, "active-blue-gain");
    report.gain = number(rig, "active-gain");
    report.black_levels.fill(number(rig, "active-black-level"));
    report.kelvin = number(rig, "active-color-temperature");
    return report;
  }

  static HostImage expected(const HostImage& frame, const ImageInfo& picture,
                            const BayerSettings& settings, const BayerReport& report,
                            const reference::TunedCamera* camera = nullptr) {
    return reference::store(reference::RawStream(camera).develop(frame, settings, report), picture);
  }
};

TEST_P(Isp, WithNothingSetItChoosesLevelsBalanceAndGain) {
  const HostImage frame = film(1);
  Rig rig(backend(), "cudaisp");
  const Output& output = rig.process(frame);
  const BayerReport found = readouts_of(rig);
  const BayerReport wanted = reference::measure_scene(frame, automatic_settings());
  EXPECT_NEAR(found.black_levels[0], wanted.black_levels[0], 0.01);
  EXPECT_NEAR(found.red_gain, wanted.red_gain, 0.01);
  EXPECT_NEAR(found.blue_gain, wanted.blue_gain, 0.01);
  EXPECT_NEAR(found.gain, wanted.gain, 0.01);
  EXPECT_EQ(found.kelvin, 0);
  EXPECT_NEAR(luminance(mean_light(output.image)), 0.155, 0.025);
  EXPECT_TRUE(rig.warnings().empty());
}

TEST_P(Isp, TheTwoElementsDifferOnlyInTheirDefaults) {
  const HostImage frame = film(1);
  EXPECT_TRUE(
      process_alone(backend(), "cudaisp", frame)
          .same_result(process_alone(
              backend(),
              "cudabayer2rgb method=adaptive black-level=-1 exposure=auto white-balance=auto "
              "color-matrix=auto tone-mapping=global transfer=srgb defect-correction=true "
              "denoise=1 temporal-denoise=1",
              frame)));
}

TEST_P(Isp, ManualPropertiesReachThePicture) {
  const HostImage frame = film(2);
  Rig rig(backend(), concat("cudaisp ", kManual,
                            "black-levels=\"250 255 260 265\" gain=3 red-gain=2 saturation=1.3 "
                            "contrast=1.2 crop-left=3 crop-right=4 crop-top=1 crop-bottom=6"));
  const HostImage& picture = rig.process(frame).image;
  ASSERT_EQ(picture.info().size(), (Size{89, 57}));
  EXPECT_EQ(number(rig, "active-black-level"), 257.5);
  BayerSettings settings{.method = DemosaicMethod::Adaptive,
                         .saturation = 1.3,
                         .contrast = 1.2,
                         .tone_mapping = ToneMapping::Global,
                         .transfer = Transfer::Srgb,
                         .auto_color_matrix = true,
                         .crop = {3, 4, 1, 6}};
  BayerReport report = readouts_of(rig);
  report.black_levels = {265, 260, 255, 250};
  report.white_level = 4095;
  EXPECT_EQ(report.gain, 3);
  EXPECT_LE(max_difference(picture, expected(frame, picture.info(), settings, report)), 1);
}

TEST_P(Isp, ExposureHasATargetAndALimit) {
  Rig rig(backend(), "cudaisp");
  rig.process(film(3));
  const double gain = number(rig, "active-gain");
  for (const auto& [setting, wanted] :
       {std::pair{"exposure-target=0.2", gain * 1.25}, {"max-gain=1.25", 1.25}}) {
    Rig other(backend(), concat("cudaisp ", setting));
    other.process(film(3));
    EXPECT_NEAR(number(other, "active-gain") / wanted, 1, 0.02) << setting;
  }
}

TEST_P(Isp, ATuningFileAppliesWholeOrNotAtAll) {
  const std::string text = reference::invented_tuning();
  const reference::TunedCamera camera(text);
  const TemporaryFile good(text);
  const TemporaryFile broken(R"({"rpi.black_level": {"black_level": 0}, "rpi.ccm": {"ccms": 5}})");
  const HostImage frame = film(4);
  Rig rig(backend(), concat("cudaisp ", kManual, "red-gain=1.8 blue-gain=1.7 shading=0.5 ",
                            "shading-area=\"0.2 0 0.6 0.9\" tuning-file=", good.path()));
  const Output& tuned = rig.process(frame);
  BayerReport report = readouts_of(rig);
  EXPECT_EQ(report.black_levels[0], camera.black_level / 16);
  EXPECT_NEAR(report.kelvin, 4600, 200);
  report.white_level = 4095;
  const BayerSettings settings{.method = DemosaicMethod::Adaptive,
                               .tone_mapping = ToneMapping::Global,
                               .transfer = Transfer::Srgb,
                               .auto_color_matrix = true,
                               .shading = 0.5,
                               .shading_area = {0.2, 0, 0.6, 0.9}};
  EXPECT_LE(
      max_difference(tuned.image, expected(frame, tuned.image.info(), settings, report, &camera)),
      1);

  set_property(rig.subject(), "tuning-file", broken.path());
  EXPECT_TRUE(rig.process(frame).same_result(tuned));
  ASSERT_EQ(rig.warnings().size(), 1);
  EXPECT_TRUE(mentions(rig.warnings()[0], {"tuning-file", "ccms"}));
}

TEST_P(Isp, DecompandingSetsTheWhiteLevel) {
  const Output frame = process_alone(
      backend(), "cudabayer2rgb decompand=\"0 0; 2048 2048; 4095 1000000\" black-level=48 gain=100",
      flat_mosaic("rggb12le", 8, 8, {48, 2048, 2058}));
  EXPECT_TRUE(is_flat(frame.image, {0, 51, 175}));
}

TEST_P(Isp, TheGeometryCanChangeWhilePlaying) {
  Rig rig(backend(), "cudaisp");
  const HostImage frame = film(6);
  rig.process(frame);
  set_property(rig.subject(), "crop-top", "9");
  EXPECT_EQ(rig.process(frame).image.info().size(), (Size{96, 55}));
  set_property(rig.subject(), "video-direction", "90l");
  EXPECT_EQ(rig.process(frame).image.info().size(), (Size{55, 96}));
  EXPECT_TRUE(rig.warnings().empty());

  set_property(rig.subject(), "crop-bottom", "54");
  EXPECT_EQ(rig.process(frame).image.info().size(), (Size{55, 96}));
  ASSERT_EQ(rig.warnings().size(), 1);
  EXPECT_TRUE(mentions(rig.warnings()[0], {"crop-bottom"}));
}

TEST_P(Isp, MonochromeSensorsGiveGrey) {
  const SimulatedSensor twelve_bits{
      .format = "GRAY16_LE", .black = 0, .sensitivity = {0, 1.0 / 16, 0}};
  const HostImage grey = twelve_bits.film(still_life(7), {64, 48}, random());
  HostImage labelled(image_info("bggr12le", 64, 48));
  for (int i = 0; i < 64 * 48; ++i)
    labelled.set_sample(0, i % 64, i / 64, grey.sample(0, i % 64, i / 64));
  const Output picture = process_alone(backend(), "cudaisp ! video/x-raw,format=GRAY8", grey);
  EXPECT_TRUE(picture.same_result(
      process_alone(backend(), "cudaisp pattern=mono ! video/x-raw,format=GRAY8", labelled)));
  const HostImage rgb = process_alone(backend(), "cudaisp ! video/x-raw,format=RGB", grey).image;
  for (int c = 0; c < 3; ++c) EXPECT_EQ(rgb.sample(c, 30, 20), picture.image.sample(0, 30, 20));
}

TEST_P(Isp, GreyCapsWithAPatternAreAMosaic) {
  const HostImage mosaic = flat_mosaic("gbrg", 64, 48, {200, 100, 50});
  Rig rig(backend(), concat("cudaisp pattern=gbrg ", kManual,
                            "black-level=0 color-matrix=\"1 0 0 0 1 0 0 0 1\" transfer=none"));
  rig.push(buffer_of(mosaic), caps_text("GRAY8", 64, 48));
  EXPECT_TRUE(is_flat(rig.finish().at(0).image, {200, 100, 50}));
}

TEST_P(Isp, AStreamDoesNotDependOnFramesInFlight) {
  std::deque<HostImage> clip;
  for (int n = 0; n < 12; ++n) clip.push_back(film(n / 8, n < 4 ? 0.3 : 0.8));
  std::deque<Rig> rigs;
  for (const int depth : {1, 3, 8}) {
    Rig& rig = rigs.emplace_back(backend(), concat("cudaisp frames-in-flight=", depth));
    for (const HostImage& frame : clip) rig.push(frame);
  }
  const auto& wanted = rigs[0].finish();
  EXPECT_FALSE(wanted.at(3).same_result(process_alone(backend(), "cudaisp", clip[3])));
  for (const int other : {1, 2}) {
    const auto& frames = rigs[other].finish();
    for (int n = 0; n < 12; ++n) EXPECT_TRUE(frames.at(n).same_result(wanted.at(n))) << n;
  }
}

TEST_P(Isp, AFlushANewStreamAndNewCapsStartAfresh) {
  const HostImage frame = film(1);
  const Output alone = process_alone(backend(), "cudaisp", frame);
  Rig rig(backend(), "cudaisp");
  rig.process(film(1, 0.4));
  rig.flush();
  EXPECT_TRUE(rig.process(frame).same_result(alone)) << "after a flush";

  rig.process(film(1, 0.4));
  gst_pad_send_event(GST_BASE_TRANSFORM_SINK_PAD(rig.subject()),
                     gst_event_new_stream_start("other"));
  EXPECT_TRUE(rig.process(frame).same_result(alone)) << "in a new stream";

  rig.process(film(1, 0.4, {200, 120}));
  EXPECT_TRUE(rig.process(frame).same_result(alone)) << "after new caps";
}

TEST_P(Isp, EveryStepCanBeSwitchedWhilePlaying) {
  const HostImage frame = film(2);
  Rig rig(backend(), "cudaisp");
  rig.process(frame);
  const std::array<const char*, 2> kOff[] = {
      {"temporal-denoise", "0"}, {"denoise", "0"},         {"defect-correction", "false"},
      {"exposure", "manual"},    {"black-level", "0"},     {"white-balance", "manual"},
      {"color-matrix", ""},      {"tone-mapping", "none"}, {"transfer", "none"},
      {"method", "malvar"}};
  for (const auto& [name, value] : kOff) {
    set_property(rig.subject(), name, value);
    rig.process(frame);
  }
  EXPECT_TRUE(rig.process(frame).same_result(process_alone(backend(), "cudabayer2rgb", frame)));
  for (const auto& [name, value] : kOff) {
    GParamSpec* spec = g_object_class_find_property(G_OBJECT_GET_CLASS(rig.subject()), name);
    g_object_set_property(G_OBJECT(rig.subject()), name, g_param_spec_get_default_value(spec));
  }
  EXPECT_TRUE(rig.process(frame).same_result(process_alone(backend(), "cudaisp", frame)));
  EXPECT_TRUE(rig.warnings().empty());
}

TEST_P(Isp, ABadSettingIsAnErrorThatNamesIt) {
  for (const auto& [setting, name, cause] :
       {std::tuple{"crop-left=90 crop-right=6", "crop-left", "96"},
        {"crop-top=63", "crop-top", "64"},
        {"black-levels=\"1 2 3\"", "black-levels", "4 numbers"},
        {"black-levels=\"1 2 3 x\"", "black-levels", "x"},
        {"black-levels=\"1 2 3 -4\"", "black-levels", "negative"},
        {"black-levels=\"1 2 3 900\" white-level=800", "black-levels", "white-level"},
        {"black-level=-0.5", "black-level", "-1"},
        {"decompand=\"0 0; 5 9; 4 20\"", "decompand", "knee 3"},
        {"video-direction=custom", "video-direction", "custom"},
        {"tuning-file=/absent.json", "tuning-file", "/absent.json"}}) {
    Rig rig(backend(), concat("cudaisp ", setting));
    rig.push(film(1));
    EXPECT_TRUE(mentions(rig.first_error(), {name, cause})) << setting;
  }
}

TEST_P(Isp, AVoidSettingGetsOneWarningThatNamesBoth) {
  for (const auto& [element, name, other] :
       {std::tuple{"cudaisp red-gain=2", "red-gain", "white-balance=auto"},
        {"cudaisp gain=2", "gain", "exposure=auto"},
        {"cudaisp shading=0.5", "shading", "tuning-file"},
        {"cudaisp pattern=mono saturation=2", "saturation", "pattern=mono"},
        {"cudaisp tone-mapping=local exposure-target=0.3", "exposure-target", "tone-mapping=local"},
        {"cudabayer2rgb max-gain=2", "max-gain", "exposure=manual"},
        {"cudabayer2rgb black-level=1 black-levels=2,2,2,2", "black-level ", "black-levels"}}) {
    Rig rig(backend(), element);
    for (int n = 0; n < 2; ++n) rig.process(film(1));
    ASSERT_EQ(rig.warnings().size(), 1) << element;
    EXPECT_TRUE(mentions(rig.warnings()[0], {name, other}));
  }
}

TEST_P(Isp, SoDoesOneThatTheFormatMakesVoid) {
  for (const auto& [setting, format, name, other] :
       {std::tuple{"saturation=2", "GRAY8", "saturation", "grey caps"},
        {"red-gain=2", "GRAY16_LE", "red-gain", "white-balance=auto"},
        {"bit-shift=2", "rggb10m", "bit-shift", "packed"}}) {
    HostImage frame(image_info(format, 32, 16));
    frame.fill_random(random());
    Rig rig(backend(), concat("cudaisp ", setting));
    rig.process(frame);
    set_property(rig.subject(), "contrast", "2");
    rig.process(frame);
    ASSERT_EQ(rig.warnings().size(), 1) << setting;
    EXPECT_TRUE(mentions(rig.warnings()[0], {name, other}));
  }
}

INSTANTIATE_ELEMENT_TESTS(Isp);

}  // namespace
}  // namespace cudacam::test
