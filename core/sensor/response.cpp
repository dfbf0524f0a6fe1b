#include "core/sensor/response.h"

#include <algorithm>
#include <cmath>

namespace cudacam {

Response::Response(const Control& control, bool is_time)
    : minimum_(control.minimum),
      maximum_(control.maximum),
      // The steepest likely law, since a blown frame would teach nothing.
      law_(is_time || control.minimum > 0 ? kProportional
           : control.maximum < 256        ? kThirdDecibels
                                          : kExponential) {}

double Response::stops_by(Law law, int64_t code) const {
  const double lift = std::max(-minimum_, 0.0);  // The laws are for codes from 0 up.
  const double at = code + lift;
  const double share = (code - minimum_) / std::max(maximum_ - minimum_, 1.0);
  switch (law) {
    case kProportional: return std::log2(std::max(at, 0.5));
    // As 1024 / (1024 - code), with the power of two above the largest code.
    case kReciprocal:
      return -std::log2(std::max(std::exp2(std::ceil(std::log2(maximum_ + lift + 1))) - at, 1.0));
    case kThirdDecibels: return at * 0.3 / 6.02;
    case kExponential: return 8 * share;
    case kLinearToFour: return std::log2(1 + 3 * share);
    case kLinearToEight: return std::log2(1 + 7 * share);
    default: return std::log2(1 + 15 * share);
  }
}

void Response::learn(int64_t from, int64_t to, double seen_stops) {
  // Otherwise the scene has changed, or the noise is all that was seen.
  if (seen_stops * (to - from) <= 0 || std::abs(seen_stops) < 0.01) return;
  const auto predicted = [&](int law) {
    return stops_by(static_cast<Law>(law), to) - stops_by(static_cast<Law>(law), from);
  };
  for (int law = 0; law < kLawCount; ++law) {
    errors_[law] = 0.8 * errors_[law] + std::abs(seen_stops - predicted(law));
  }
  // A step of one code would otherwise let the noise choose the law for a leap.
  constexpr double kNoise = 0.02;
  if (std::abs(seen_stops - scale_ * predicted(law_)) < kNoise) return;
  law_ = static_cast<Law>(std::ranges::min_element(errors_) - errors_.begin());
  scale_ = std::clamp(seen_stops / predicted(law_), 0.2, 2.5);
}

}  // namespace cudacam
