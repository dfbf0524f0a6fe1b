// The steps of local tone mapping: splat, blur, find the range, compress, and map each cell.
#pragma once

#include "core/tone/grid.h"
#include "core/tone/mapper.h"

namespace cudacam::tone {

/// One frame's numbers for all steps.
struct Plan {
  LightMosaic mosaic;
  /// The grid is made from single cells this far apart. Means over several would blend the two
  /// sides of an edge.
  int step;
  Size samples;
  int zone_side;  ///< samples
  Grid grid;
  /// Of the way to this frame's own range.
  float middle_share;
  float extent_share;
};

/// One row of a cell.
struct alignas(8) SamplePair {
  float left;
  float right;
};

CUDACAM_INLINE SamplePair& pair_at(const LightMosaic& mosaic, int x, int row) {
  return reinterpret_cast<SamplePair*>(mosaic.plane.row(row))[x];
}

/// Red, twice green and blue, whatever the pattern.
CUDACAM_INLINE float cell_luminance(SamplePair upper, SamplePair lower) {
  return 0.25F * ((upper.left + upper.right) + (lower.left + lower.right));
}

/// A sample is shared between two levels, and a node between two bins, in this many parts.
inline constexpr int kParts = 256;

/// What a node has gathered. Integers do not depend on the order of the additions.
struct alignas(8) Sums {
  int weight;
  int moment;  ///< the weights times their distance from the node's level, in parts
};

/// Calls `add(level, sums)` for the levels on both sides of the sample at (`x`, `y`).
template <class Add>
CUDACAM_INLINE void splat(const Plan& plan, int x, int y, const Add& add) {
  const LightMosaic& mosaic = plan.mosaic;
  const float luminance = cell_luminance(pair_at(mosaic, x * plan.step, 2 * y * plan.step),
                                         pair_at(mosaic, x * plan.step, 2 * y * plan.step + 1));
  // Black says nothing about the light.
  if (!(luminance > 0.2F * *mosaic.code_light)) return;
  const Place level = level_of(luminance);
  const int upper = static_cast<int>(level.share * kParts);
  const int lower = kParts - upper;
  add(level.lower, Sums{lower, lower * upper});
  add(level.lower + 1, Sums{upper, -lower * upper});
}

inline constexpr int kBlurRadius = 2;

CUDACAM_INLINE constexpr float blur_tap(int distance) {
  return distance == 0 ? 6 : distance == 1 || distance == -1 ? 4 : 1;
}

struct Blurred {
  float weight = 0;
  float moment = 0;  ///< in levels
};

CUDACAM_INLINE Blurred blur_in_space(const Plan& plan, const Sums* sums, int column, int row,
                                     int level) {
  Blurred total;
  CUDACAM_UNROLL
  for (int dy = -kBlurRadius; dy <= kBlurRadius; ++dy) {
    CUDACAM_UNROLL
    for (int dx = -kBlurRadius; dx <= kBlurRadius; ++dx) {
      const int x = column + dx;
      const int y = row + dy;
      const bool is_inside = x >= 0 && x < plan.grid.columns && y >= 0 && y < plan.grid.rows;
      const Sums node = is_inside ? sums[node_at(x, y, level)] : Sums{};
      total.weight += blur_tap(dx) * blur_tap(dy) * node.weight;
      total.moment += blur_tap(dx) * blur_tap(dy) / kParts * node.moment;
    }
  }
  return total;
}

/// A node's base, in stops above the lowest level. `blurred(other)` is its zone's `blur_in_space`
/// at another level.
template <class BlurredAt>
CUDACAM_INLINE float base_of(int level, const BlurredAt& blurred) {
  // One imagined sample at the node itself makes an empty node its own base.
  float weight = blur_tap(0) * blur_tap(0) * blur_tap(0) * kParts;
  float moment = 0;
  CUDACAM_UNROLL
  for (int distance = -kBlurRadius; distance <= kBlurRadius; ++distance) {
    const int other = level + distance;
    const Blurred node = blurred(other & (kLevels - 1));
    const float tap = other >= 0 && other < kLevels ? blur_tap(distance) : 0;
    weight += tap * node.weight;
    moment += tap * (node.moment + distance * node.weight);
  }
  // Between two levels the scale is linear in the luminance, not in stops.
  const float mean = level + moment / weight;
  const float whole = floorf(mean);
  return whole + log2f(1 + (mean - whole));
}

inline constexpr int kBinsPerStop = 32;
inline constexpr int kBins = kLevels * kBinsPerStop;

/// Calls `add(bin, weight)` to count a node in the histogram of the base.
template <class Add>
CUDACAM_INLINE void count_node(float base, int weight, const Add& add) {
  if (weight == 0) return;
  const float place = fminf(fmaxf(base * kBinsPerStop, 0), kBins - 2);
  const int bin = static_cast<int>(place);
  const int upper = static_cast<int>((place - bin) * weight);
  add(bin, weight - upper);
  add(bin + 1, upper);
}

/// The base's 2nd percentile, its 99th, and its mean between the two.
struct Percentiles {
  float low = 0;
  float middle = 0;
  float high = 0;

  CUDACAM_INLINE Percentiles operator+(const Percentiles& other) const {
    return {low + other.low, middle + other.middle, high + other.high};
  }
};

/// What one bin adds to them. It follows a weight of `before`, out of `total`.
CUDACAM_INLINE Percentiles bin_percentiles(int bin, unsigned before, unsigned weight,
                                           unsigned total) {
  if (weight == 0) return {};
  const float from = static_cast<float>(before) / total;
  const float to = static_cast<float>(before + weight) / total;
  const auto part_of_mean = [&](float first, float last) {
    return fmaxf(fminf(to, last) - fmaxf(from, first), 0) / (last - first) * bin / kBinsPerStop;
  };
  return {part_of_mean(0.019F, 0.021F), part_of_mean(0.02F, 0.99F), part_of_mean(0.989F, 0.991F)};
}

/// A frame that has no light keeps the range.
CUDACAM_INLINE ToneRange next_range(const Plan& plan, const ToneRange& last,
                                    const Percentiles& found, bool has_light) {
  if (!has_light) return last;
  const ToneRange own = {found.middle + kLowestStop, found.middle - found.low,
                         found.high - found.middle, found.high + kLowestStop, true};
  if (!last.has_seen_light) return own;
  return {last.middle + plan.middle_share * (own.middle - last.middle),
          last.below + plan.extent_share * (own.below - last.below),
          last.above + plan.extent_share * (own.above - last.above), own.brightest, true};
}

/// From a node's base to its divisor.
class Compression {
 public:
  CUDACAM_INLINE Compression(const Plan& plan, const ToneRange& range)
      : least_divisor_(1 / most_gain(plan.mosaic, exp2f(range.brightest))),
        low_(range.middle - range.below - kLowestStop),
        high_(range.middle + range.above - kLowestStop) {
    constexpr float kShownStops = 5;
    constexpr float kTop = -0.6215F;     // 0.65, which leaves room for the detail
    constexpr float kFlatTop = -2.644F;  // 0.16: a blank wall is mid-grey
    const float extent = high_ - low_;
    squeeze_ = 1 - kShownStops / fmaxf(extent, kShownStops);
    const float top = kFlatTop + (kTop - kFlatTop) * fminf(extent / kShownStops, 1);
    stops_at_high_ = high_ + kLowestStop - top;
  }

  CUDACAM_INLINE float operator()(float base) const {
    // What lies below the range is mostly noise, and gets no further gain.
    return fmaxf(exp2f(stops_at_high_ + squeeze_ * (fmaxf(base, low_) - high_)), least_divisor_);
  }

 private:
  /// One code of the sensor stays nearly black. A dark frame whose brightest part is no more than a
  /// few codes, or than its noise, is taken for a capped lens and gets no gain.
  CUDACAM_INLINE static float most_gain(const LightMosaic& mosaic, float brightest) {
    const float code_light = *mosaic.code_light;
    const float capped = fminf(fmaxf(sqrtf(*mosaic.dark_variance), 12) * code_light, 0.003F);
    return 1 + (fmaxf(1 / (128 * code_light), 8) - 1) * ramp(brightest, capped, 2 * capped);
  }

  float least_divisor_;
  float low_;
  float high_;
  float squeeze_;  ///< the share of the base's contrast that goes
  float stops_at_high_;
};

/// Stores the cell at (`x`, `y`), whose samples were these, with its gain.
CUDACAM_INLINE void map_cell(const LightMosaic& mosaic, const Grid& grid, int x, int y,
                             SamplePair upper, SamplePair lower) {
  const float gain = 1 / grid.divisor(x, y, cell_luminance(upper, lower));
  const auto mapped = [&](float light) {
    return mosaic.takes_roots ? 0.5F * sqrtf(light * gain) : light * gain;
  };
  pair_at(mosaic, x, 2 * y) = {mapped(upper.left), mapped(upper.right)};
  pair_at(mosaic, x, 2 * y + 1) = {mapped(lower.left), mapped(lower.right)};
}

/// One frame's working memory.
struct Workspace {
  Sums sums[kNodes];
  float nodes[kNodes];  ///< First the base, then the divisors.
  unsigned histogram[kBins];
};

Plan plan_tone(const LightMosaic& mosaic, const Workspace* work, double elapsed_seconds);

}  // namespace cudacam::tone
