#include "core/tuning/tuning.h"

#include "core/error.h"
#include "core/file.h"
#include "core/tuning/decompand.h"
#include "tests/reference/tuning/camera.h"
#include "tests/support/gtest.h"
#include "tests/support/host_image.h"
#include "tests/support/temporary_file.h"
#include "tests/support/text.h"

namespace cudacam::test {
namespace {

using reference::invented_tuning;
using reference::TunedCamera;

template <class Read>
void expect_error(const Read& read, const std::string& text, const std::string& cause) {
  try {
    read(text);
    ADD_FAILURE() << "no error for " << text.substr(0, 200);
  } catch (const Error& error) {
    EXPECT_NE(std::string(error.what()).find(cause), std::string::npos) << error.what();
  }
}

std::string file_with(const std::string& blocks) {
  return R"({"version": 2.0, "algorithms": [{)" + blocks + "}]}";
}

void expect_shading(const Tuning& tuning, const TunedCamera& camera, double kelvin) {
  // A frame of 400x300 on a part of the sensor, cropped by 7 and 12.
  const ShadingPlacement placement =
      place_shading(tuning.shading, {0.1, 0, 0.9, 0.75}, 400, 300, 7, 12);
  const Shading shading(tuning.shading, kelvin, 0.5);
  const auto tables = camera.shading(kelvin);
  for (int y = 0; y < 288; y += 41) {
    for (int x = 0; x < 393; x += 28) {
      const Blend column = placement.x(x);
      const Blend row = placement.y(y);
      for (int color = 0; color < 3; ++color) {
        const auto gain = [&](int cell) {
          const auto [red, green, blue] = shading(cell);
          return std::array{red, green, blue}[color];
        };
        const auto along = [&](int cell_row) {
          const int first = cell_row * tuning.shading.columns;
          return column.mix(gain(first + column.lower), gain(first + column.upper));
        };
        const double whole =
            camera.gain_at(tables[color], 0.1 + 0.9 * (x + 7.5) / 400, 0.75 * (y + 12.5) / 300);
        ASSERT_NEAR(row.mix(along(row.lower), along(row.upper)), (1 + whole) / 2, 1e-3 * whole)
            << x << "," << y;
      }
    }
  }
}

void expect_as_reference(const std::string& text) {
  const auto tuning = parse_tuning(text);
  const TunedCamera camera(text);
  EXPECT_EQ(tuning->black.code(1, 12), camera.black_level / 16);
  ASSERT_EQ(tuning->tone_curve.count, camera.gamma.size());
  for (int step = -1; step < 80 && !camera.gamma.empty(); ++step) {
    const double light = 0.013 * step;
    ASSERT_NEAR(tuning->tone_curve(light), camera.tone(light), 1e-5);
  }
  ASSERT_EQ(tuning->matrices.count, camera.matrices.size());
  ASSERT_EQ(tuning->temperature_curve.count, camera.curve.size());
  ASSERT_EQ(tuning->shading.empty(), camera.luminance.empty());
  for (int kelvin = 2000; kelvin < 10000; kelvin += 370) {
    SCOPED_TRACE(kelvin);
    if (!camera.matrices.empty()) {
      float matrix[3][3];
      tuning->matrices.at(kelvin, matrix);
      for (int i = 0; i < 9; ++i) ASSERT_NEAR(matrix[i / 3][i % 3], camera.matrix(kelvin)[i], 1e-5);
    }
    if (!camera.luminance.empty()) expect_shading(*tuning, camera, kelvin);
    if (kelvin >= camera.lowest_kelvin && kelvin <= camera.highest_kelvin) {
      const auto [red, blue] = camera.grey(kelvin);
      const GreyRatios grey = {static_cast<float>(red), static_cast<float>(blue)};
      const Illuminant light = likely_illuminant(tuning->temperature_curve, grey);
      EXPECT_NEAR(light.kelvin, kelvin, 1);
      EXPECT_NEAR(light.grey.red, red, 1e-5);
      EXPECT_NEAR(light.grey.blue, blue, 1e-5);
      EXPECT_NEAR(kelvin_of_gains(tuning->temperature_curve, 1 / red, 1 / blue), kelvin, 1);
    }
  }
}

TEST(TuningFile, EveryFormGivesTheReferencesValues) {
  expect_as_reference(invented_tuning());
  expect_as_reference(invented_tuning({.is_pisp = false}));
  expect_as_reference(invented_tuning({.version = 1, .is_pisp = false}));
  expect_as_reference(file_with(R"("rpi.black_level": {},
      "rpi.alsc": {"corner_strength": 1.8, "asymmetry": 1.3, "luminance_strength": 0.9})"));
}

TEST(TuningFile, PublishedFilesGiveTheReferencesValues) {
  REQUIRE_DATA(folder, "tuning");
  int files = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.path().extension() != ".json") continue;
    SCOPED_TRACE(entry.path());
    expect_as_reference(read_file(entry.path(), kMaxTuningBytes));
    ++files;
  }
  EXPECT_GT(files, 0);
  RecordProperty("files", files);
}

TEST(TuningFile, TheWayItWasSavedChangesNothing) {
  const std::string text = invented_tuning();
  const auto clean = parse_tuning(text);
  for (const std::string& variant :
       {"\xEF\xBB\xBF" + replaced(text, "\n", "\r\n"),
        replaced(text, "\n    ]", ", // a \"comment\",]\n    ]"),
        replaced(text, "\n ]", ", /* ,] */ ]"), replaced(text, "rpi.agc", R"(odd \",] name)")}) {
    ASSERT_NE(variant, text);
    const auto tuning = parse_tuning(variant);
    EXPECT_EQ(tuning->tone_curve, clean->tone_curve);
    EXPECT_EQ(tuning->shading.blue.least_gain, clean->shading.blue.least_gain);
    EXPECT_EQ(tuning->matrices.count, 2);
  }
}

TEST(TuningFile, ABlockThatIsOffLeavesItsPartEmpty) {
  const std::string text = invented_tuning();
  EXPECT_TRUE(parse_tuning(replaced(text, "rpi.alsc", "x.rpi.alsc"))->shading.empty());
  EXPECT_TRUE(
      parse_tuning(replaced(text, "\"ccms\"", R"("enabled": false, "ccms")"))->matrices.empty());
  const auto grey_world = parse_tuning(replaced(text, "\"modes\"", R"("bayes": 0, "modes")"));
  const Illuminant light = likely_illuminant(grey_world->temperature_curve, {0.2, 3});
  EXPECT_EQ(light.kelvin, 4500);
  EXPECT_EQ(light.grey.blue, 3);
  EXPECT_FALSE(parse_tuning(file_with(""))->black.is_known);
}

TEST(TuningFile, EachColorMayHaveItsBlackLevel) {
  const auto tuning =
      parse_tuning(file_with(R"("rpi.black_level": {"black_level": 3200, "black_level_b": 3264})"));
  EXPECT_EQ(tuning->black.code(0, 10), 50);
  EXPECT_EQ(tuning->black.code(2, 10), 51);
}

TEST(TuningFile, ABlackLevelThatFollowsTheGainIsTakenAtAGainOf1) {
  const auto tuning = parse_tuning(file_with(R"("rpi.black_level": {"black_level_g": 4096,
      "black_level_func_r": [1, 3136],
      "black_level_func": [4, 3200, 512, 3072], "black_level_func_b": [0, 3200, 2, 3328]})"));
  EXPECT_EQ(tuning->black.code(0, 10), 49);
  EXPECT_EQ(tuning->black.code(1, 10), 50);
  EXPECT_EQ(tuning->black.code(2, 10), 51);
}

TEST(TuningFile, AMatrixThatNearlyKeepsGreyNeutralDoesSoExactly) {
  const auto tuning = parse_tuning(file_with(
      R"("rpi.ccm": {"ccms": [{"ct": 4000, "ccm": [1.68, -0.42, -0.21, 0, 1, 0, 0, 0, 0.5]}]})"));
  const auto& matrix = tuning->matrices.matrices[0];
  EXPECT_NEAR(matrix[0][0], 1.6, 1e-6);
  EXPECT_NEAR(matrix[0][1], -0.4, 1e-6);
  EXPECT_EQ(matrix[2][2], 0.5);
}

TEST(TuningFile, AFaultIsNamedByItsKey) {
  const std::pair<std::string, std::string> cases[] = {
      {"", "not JSON"},
      {"{\n\"version\": 2,, }", "line 2"},
      {"[1]", "the file must be an object"},
      {R"({"name": "another file"})", "no camera tuning file"},
      {std::string(1 << 20, '['), "nested"},
      {R"({"version": 3})", "version is 3"},
      {R"({"version": 2})", "algorithms is missing"},
      {R"({"algorithms": []})", "algorithms needs"},
      {R"({"version": 2, "target": "x", "algorithms": []})", "target must be"},
      {file_with(R"("rpi.black_level": {}}, {"rpi.black_level": {})"), "rpi.black_level is there"},
      {file_with(R"("rpi.black_level": {"black_level": "4096"})"), "rpi.black_level.black_level"},
      {file_with(R"("rpi.black_level": {"black_level_r": 1e99})"), "black_level_r is 1e+99"},
      {file_with(R"("rpi.black_level": {"black_level_func": [1]})"), "black_level_func has 1"},
      {file_with(R"("rpi.awb": {"ct_curve": [3000, 1, 1]})"), "rpi.awb.ct_curve has 3"},
      {file_with(R"("rpi.awb": {"ct_curve": [3000, 1, 1, 3000, 1, 1]})"), "ct_curve[3] is 3000"},
      {file_with(R"("rpi.awb": {"ct_curve": [3000, 1, 0, 4000, 1, 1]})"), "ct_curve[2] is 0"},
      {file_with(R"("rpi.ccm": {"ccms": []})"), "rpi.ccm.ccms is empty"},
      {file_with(R"("rpi.ccm": {"ccms": [{"ct": 4000, "ccm": [1]}]})"), "ccms[0].ccm has 1"},
      {file_with(R"("rpi.ccm": {"ccms": [{"ccm": []}]})"), "ccms[0].ct is missing"},
      {file_with(R"("rpi.contrast": {"gamma_curve": [0, 0, 9]})"), "gamma_curve has 3"},
      {replaced(invented_tuning(), "pisp", "bcm2835"), "luminance_lut has 1024 numbers"},
      {replaced(invented_tuning(), "6500.0", "10"), "rpi.alsc.calibrations_Cr[1].ct is 10"},
      {replaced(invented_tuning(), R"("hi": 9000)", R"("hi": 10)"), "rpi.awb.modes.auto.hi"},
  };
  for (const auto& [text, cause] : cases) expect_error(parse_tuning, text, cause);

  expect_error(load_tuning, "/no/such.json", "tuning-file /no/such.json");
  expect_error(load_tuning, TemporaryFile(std::string(kMaxTuningBytes + 1, ' ')).path(), "limit");
}

TEST(TuningFile, DamageIsAnErrorOrGivesFiniteValues) {
  const std::string text = invented_tuning({.is_pisp = false});
  Random random(random_seed());
  int loaded = 0;
  for (int trial = 0; trial < 100; ++trial) {
    std::string damaged = text;
    damaged[random_int(random, 0, text.size() - 1)] = "0-e.,]}\"/ "[trial % 10];
    try {
      const auto tuning = parse_tuning(damaged);
      ++loaded;
      for (int cell = 0; cell < tuning->shading.cells(); ++cell) {
        const ShadingGains gains = Shading(tuning->shading, 3500, 1)(cell);
        ASSERT_TRUE(std::isnormal(gains.red * gains.green * gains.blue));
      }
    } catch (const Error& error) {
      EXPECT_EQ(error.kind(), ErrorKind::Setting);
    }
  }
  EXPECT_GT(loaded, 0);
}

TEST(TemperatureCurve, ALightStaysWithinItsLimits) {
  const auto tuning = parse_tuning(invented_tuning());
  const TunedCamera camera(invented_tuning());
  Random random(random_seed());
  for (int trial = 0; trial < 100; ++trial) {
    const GreyRatios measured = {random_int(random, 20, 130) / 100.0F,
                                 random_int(random, 20, 110) / 100.0F};
    const auto distance = [&](GreyRatios grey, double kelvin) {
      const auto [red, blue] = camera.grey(kelvin);
      return std::hypot((grey.red - red) * 1.05, (grey.blue - blue) * 0.97);
    };
    double least = INFINITY;
    for (int kelvin = 2600; kelvin <= 8500; kelvin += 10) {
      least = std::min(least, distance(measured, kelvin));
    }
    const Illuminant light = likely_illuminant(tuning->temperature_curve, measured);
    ASSERT_GE(light.kelvin, 2600);
    ASSERT_LE(light.kelvin, 8500);
    EXPECT_LE(distance(measured, light.kelvin), least + 1e-5);
    if (light.kelvin == 2600 || light.kelvin == 8500) {
      EXPECT_LE(distance(light.grey, light.kelvin), 0.04 + 1e-5);
    } else {
      const bool is_magenta = measured.red > camera.grey(light.kelvin)[0];
      EXPECT_NEAR(distance(light.grey, light.kelvin),
                  std::min(distance(measured, light.kelvin), is_magenta ? 0.02 : 0.04), 1e-5);
    }
  }
}

TEST(Decompanding, JoinsItsKneesAndHoldsItsEnds) {
  const Decompanding knees = parse_decompanding("64 0; 1088 1024; 2112 65536; 4095 16777215");
  EXPECT_EQ(knees(0), 0);
  EXPECT_EQ(knees(65), 1);
  EXPECT_EQ(knees(1600), 33280);
  EXPECT_EQ(knees(5000), 16777215);
  EXPECT_EQ(knees.last_value(), 16777215);
  EXPECT_EQ(parse_decompanding("[[64, 0], [1088, 1024], [2112, 65536], [4095, 16777215]]"), knees);
  EXPECT_TRUE(parse_decompanding(" ").empty());
  for (const char* text : {"0 0", "0 0 1 1", "0 0; 5", "0 0; 0 5", "0 5; 5 5", "-1 0; 5 5",
                           "0 0; 5 2e7", "0 0; 5 nan", "0 0; 1 1 | 2 2; 3 3"}) {
    expect_error(parse_decompanding, text, "decompand");
  }
}

TEST(ShadingArea, IsFourFractionsWithinTheSensor) {
  EXPECT_EQ(parse_shading_area(""), ShadingArea{});
  EXPECT_EQ(parse_shading_area("1/4, 0, 0.5, 1"), (ShadingArea{0.25, 0, 0.5, 1}));
  for (const char* text : {"0 0 1", "0 0 0 1", "0.5 0 0.6 1", "0 -0.1 1 1", "0 0 1920 1080", "x"}) {
    expect_error(parse_shading_area, text, "shading-area");
  }
}

}  // namespace
}  // namespace cudacam::test
