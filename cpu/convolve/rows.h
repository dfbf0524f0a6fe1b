// The SIMD loops of the convolve operation, over rows of floats or of fixed-point numbers.
#pragma once

#include <span>

#include "core/convolve/pass.h"

namespace cudacam::cpu {

/// Rows are read and written in whole blocks of this many values.
inline constexpr int kRowBlock = 128;

/// Twice as many of these fit in a vector. They hold 8-bit samples, and weights up to 1.
using Fixed = int16_t;
inline constexpr int kSampleFractionBits = 7;
inline constexpr int kWeightFractionBits = 15;

template <class Value>
struct Tap {
  const Value* samples;
  Value weight;
};

/// For two rows of results, one above the other.
template <class Value>
struct SharedTap {
  const Value* samples;
  Value upper_weight;
  Value lower_weight;
};

/// Most taps' loads straddle two cache lines and cost more than their arithmetic, so two rows share
/// them. A kernel's first row and its last serve only one.
template <class Value>
struct PairTaps {
  std::span<const SharedTap<Value>> upper;
  std::span<const SharedTap<Value>> both;
  std::span<const SharedTap<Value>> lower;
};

/// None touches a frame beyond `count` samples.
template <class Value>
struct RowLoops {
  void (*widen)(const Pass& pass, const uint8_t* samples, int count, Value* row);
  void (*weighted_sum)(std::span<const Tap<Value>> taps, int count, Value* sums);
  void (*sum_pair)(const PairTaps<Value>& taps, int count, Value* upper, Value* lower);
  /// Takes a kernel's sums into a bank's running maximum or sum of squares. Only floats have it.
  void (*combine)(Combine combine, bool first, const Value* sums, int count, Value* results);
  /// Finishes `results`, and takes the channels that are not filtered from `originals`.
  void (*narrow)(const Pass& pass, const Value* results, const Value* originals, int count,
                 uint8_t* samples);
};

// For the best instruction set of this machine.
RowLoops<float> float_loops();
RowLoops<Fixed> fixed_loops();

}  // namespace cudacam::cpu
