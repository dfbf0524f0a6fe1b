// The CPU's table for contrast and tone curves stands in for the formula, and must agree with it.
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

}  // namespace
}  // namespace cudacam::test
