#include "core/bayer/curve_table.h"

#include <cmath>

namespace cudacam {
namespace {

CurveTable tabulate(const TransferCurve& curve) {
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

}  // namespace cudacam
