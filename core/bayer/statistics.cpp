#include "core/bayer/statistics.h"

#include <algorithm>
#include <cmath>

namespace cudacam {
namespace {

// After a second, 2% of a change of light is left.
constexpr double kBalanceTimeConstantSeconds = 0.25;

unsigned long long cell_count(const ImageInfo& mosaic) {
  return static_cast<unsigned long long>(mosaic.width / 2) * (mosaic.height / 2);
}

}  // namespace

BalanceStep plan_balance_step(const ImageInfo& mosaic, const BayerPlan& plan,
                              const BalanceHistory& history) {
  const double elapsed = history.elapsed_seconds.value_or(0);
  return {plan.blue_first, ceil_div(cell_count(mosaic), 100),
          static_cast<float>(1 - std::exp(-elapsed / kBalanceTimeConstantSeconds))};
}

BayerReport FrameRecord::report(const MosaicSums* sums, const Balance* balance) const {
  BayerReport result{settings.red_gain, settings.blue_gain, std::nullopt};
  if (settings.auto_white_balance) {
    result.red_gain = balance->gains.red;
    result.blue_gain = balance->gains.blue;
  }
  if (settings.gather_statistics) {
    const double cells = cell_count(mosaic);
    const auto mean = [&](int channel) {
      return sums->cells[kChannelSums + channel] / (cells * kStatisticsWhite);
    };
    BayerStatistics& statistics = result.statistics.emplace();
    statistics.red_mean = mean(blue_first ? 2 : 0);
    statistics.green_mean = mean(1) / 2;
    statistics.blue_mean = mean(blue_first ? 0 : 2);
    statistics.clipped = sums->cells[kClippedSamples] / (4 * cells);
    std::ranges::copy(sums->histogram, statistics.histogram.begin());
  }
  return result;
}

}  // namespace cudacam
