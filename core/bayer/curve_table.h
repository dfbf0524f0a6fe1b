// Transfer curves to 8 bits. Looking a code up costs a fraction of the power that it replaces.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "core/bayer/plan.h"

namespace cudacam {

/// Half a step is a tenth of a code where sRGB is steepest.
inline constexpr int kCurveSteps = 1 << 14;

/// The code for light from 0 to 1 is at light * (kCurveSteps - 1), rounded.
using CurveTable = std::array<uint8_t, kCurveSteps>;

/// `transfer` is not `None`.
const CurveTable& curve_table(Transfer transfer);

/// A `ColorPlan::tone_curve` from its values at each step and at one beyond white.
std::vector<float> lines_through(const std::vector<double>& values);

/// The codes of the same curve, unless it is so steep that half a step is over a fifth of a code.
std::optional<CurveTable> codes_through(const std::vector<double>& values);

}  // namespace cudacam
