// The tables for contrast and tone curves stand in for the formula, and must agree with it.
#include <algorithm>
#include <cmath>
#include <vector>

#include "cpu/bayer/encode.h"
#include "tests/support/environment.h"
#include "tests/support/gtest.h"
#include "tests/support/host_image.h"

namespace cudacam::test {
namespace {

using cpu::bayer::kDoubtfulCode;

/// The share of lights that the table has a code for.
double expect_formulas_codes(const ColorPlan& plan) {
  constexpr int kLights = 1 << 16;
  Random random(random_seed());
  std::vector<float> lights(kLights);
  for (float& light : lights) light = std::pow(std::generate_canonical<float, 24>(random), 2.0F);
  std::vector<float> codes = lights;
  cpu::bayer::encode_light(plan, codes.data(), kLights);

  const CurveTable table = cpu::bayer::shaped_table(plan);
  int known = 0;
  int wrong = 0;
  for (int i = 0; i < kLights; ++i) {
    const int code = table[std::lrint(lights[i] * (kCurveSteps - 1))];
    if (code == kDoubtfulCode) continue;
    ++known;
    if (code != std::lrint(codes[i])) ++wrong;
  }
  EXPECT_EQ(wrong, 0);
  return 1.0 * known / kLights;
}

TEST(ShapedTable, GivesTheFormulasCodeForMostLightsAtAnyContrast) {
  for (const Transfer transfer : {Transfer::None, Transfer::Srgb, Transfer::Bt709}) {
    for (const float contrast : {0.25F, 1.3F, 4.0F}) {
      EXPECT_GT(expect_formulas_codes({{}, curve_of(transfer, 255), false, contrast, nullptr}), 0.8)
          << contrast;
    }
  }
}

TEST(ShapedTable, FollowsAToneCurveThatTurnsBack) {
  std::vector<double> zigzag(kToneCurveSteps + 2);
  for (size_t i = 0; i < zigzag.size(); i += 2) zigzag[i] = 0.05;
  const std::vector<float> lines = lines_through(zigzag);
  EXPECT_GT(expect_formulas_codes({{}, curve_of(Transfer::Srgb, 255), false, 1, lines.data()}),
            0.05);
}

TEST(ShapedTable, AToneCurveHasCodesForAllLightOnlyIfTheyAreNearlyAsRounded) {
  const auto ramp = [](double slope) {
    std::vector<double> values;
    for (int step = 0; step <= kToneCurveSteps + 1; ++step) {
      values.push_back(slope * step / kToneCurveSteps);
    }
    return codes_through(values);
  };
  for (const double slope : {0.7, 5.0, 25.0}) {
    const CurveTable table = ramp(slope).value_or(CurveTable{});
    double worst = 0;
    for (int i = 0; i <= 100'000; ++i) {
      const double light = i / 100'000.0;
      const int code = table[std::lrint(light * (kCurveSteps - 1))];
      worst = std::max(worst, std::abs(code - 255 * std::min(slope * light, 1.0)));
    }
    EXPECT_LT(worst, 0.7) << slope;
  }
  EXPECT_FALSE(ramp(26));
  EXPECT_FALSE(ramp(-26));
}

}  // namespace
}  // namespace cudacam::test
