#include "core/bayer/curve_table.h"

#include <algorithm>
#include <cmath>

namespace cudacam {
namespace {

CurveTable tabulate(const auto& curve) {
  CurveTable table{};
  for (int step = 0; step < kCurveSteps; ++step) {
    table[step] = std::lround(curve(step / (kCurveSteps - 1.0)));
  }
  return table;
}

}  // namespace

const CurveTable& curve_table(Transfer transfer) {
  static const CurveTable srgb = tabulate(curve_of(Transfer::Srgb, 255));
  static const CurveTable bt709 = tabulate(curve_of(Transfer::Bt709, 255));
  return transfer == Transfer::Srgb ? srgb : bt709;
}

std::vector<float> lines_through(const std::vector<double>& values) {
  std::vector<float> lines;
  for (size_t step = 0; step + 1 < values.size(); ++step) {
    const double rise = values[step + 1] - values[step];
    lines.push_back(static_cast<float>(values[step] - rise * step));
    lines.push_back(static_cast<float>(rise * kToneCurveSteps));
  }
  return lines;
}

std::optional<CurveTable> codes_through(const std::vector<double>& values) {
  constexpr double kMostRise = 0.2 / 255 * 2 * kCurveSteps / kToneCurveSteps;
  const auto is_steep = [](double from, double to) { return std::abs(to - from) > kMostRise; };
  if (std::ranges::adjacent_find(values, is_steep) != values.end()) return std::nullopt;
  return tabulate([&](double light) {
    const double place = light * kToneCurveSteps;
    const int step = static_cast<int>(place);
    return 255 * std::clamp(std::lerp(values[step], values[step + 1], place - step), 0.0, 1.0);
  });
}

}  // namespace cudacam
