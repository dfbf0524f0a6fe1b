// The SIMD loops of the convolve operation, over rows of floats.
#pragma once

#include <span>

#include "core/convolve/pass.h"

namespace cudacam::cpu {

/// Rows of floats are read and written in whole blocks of this many.
inline constexpr int kRowBlock = 128;

struct Tap {
  const float* samples;
  float weight;
};

/// For the best instruction set of this machine. None touches a frame beyond `count` samples.
struct RowLoops {
  void (*widen)(const Pass& pass, const uint8_t* samples, int count, float* row);
  void (*weighted_sum)(std::span<const Tap> taps, int count, float* sums);
  /// Takes a kernel's sums into a bank's running maximum or sum of squares.
  void (*combine)(Combine combine, bool first, const float* sums, int count, float* results);
  /// Finishes `results`, and takes the channels that are not filtered from `originals`.
  void (*narrow)(const Pass& pass, const float* results, const float* originals, int count,
                 uint8_t* samples);
};

RowLoops row_loops();

}  // namespace cudacam::cpu
