// Loading a mosaic of any depth, four samples at a time.
#pragma once

#include "cuda/bayer/formulas.cuh"
#include "cuda/bayer/kernels.h"

namespace cudacam::cuda::bayer {

/// `mirror` without its division: right within two samples of the frame, and in range beyond.
__device__ __forceinline__ int mirror_nearby(int index, int size) {
  const int folded = abs(index);
  return min(abs(min(folded, 2 * size - 2 - folded)), size - 1);
}

/// Reads the four samples from column `x`, a multiple of 4, in any row. Fetching and decoding are
/// apart, so that a thread can work while its next rows are on their way.
class QuadReader {
 public:
  __device__ QuadReader(const Mosaic& mosaic, const Levels& levels, int x)
      : mosaic_(mosaic), levels_(levels), x_(x), is_inside_(x >= 0 && x + 4 <= mosaic.width) {}

  __device__ __forceinline__ uint2 fetch(int y) const {
    const uint8_t* row = mosaic_.plane.row(y);
    const auto* words = reinterpret_cast<const uint16_t*>(row);
    if (is_inside_) {
      return has_bytes() ? make_uint2(__ldg(reinterpret_cast<const uint32_t*>(row + x_)), 0)
                         : __ldg(reinterpret_cast<const uint2*>(words + x_));
    }
    uint64_t samples = 0;
#pragma unroll 1
    for (int i = 3; i >= 0; --i) {
      const int column = mirror(x_ + i, mosaic_.width);
      samples = has_bytes() ? samples << 8 | row[column] : samples << 16 | words[column];
    }
    return make_uint2(samples, samples >> 32);
  }

  /// Samples 0 and 1, or 2 and 3, in the halves of a word: shifted, but not yet clamped.
  __device__ __forceinline__ uint32_t pair(uint2 fetched, int half) const {
    const uint32_t words = mosaic_.packing == BayerPacking::Big ? 0x2301 : 0x3210;
    const uint32_t selector = has_bytes() ? 0x4140 + half * 0x0202 : words + half * 0x4444;
    return __byte_perm(fetched.x, fetched.y, selector) >> levels_.shift &
           (0xFFFFU >> levels_.shift) * 0x10001U;
  }

  __device__ __forceinline__ int code(uint2 fetched, int index) const {
    const uint32_t both = pair(fetched, index / 2);
    return min(static_cast<int>(index % 2 == 0 ? both & 0xFFFF : both >> 16), levels_.max_code);
  }

  /// The code less the whole part of the black level.
  __device__ __forceinline__ float above_black(uint2 fetched, int index) const {
    const float biased = __uint_as_float(
        __byte_perm(pair(fetched, index / 2), kIntegerBiasBits, index % 2 == 0 ? 0x7610 : 0x7632));
    return fminf(biased, __uint_as_float(kIntegerBiasBits | levels_.max_code)) -
           __uint_as_float(kIntegerBiasBits | levels_.black_whole);
  }

 private:
  __device__ __forceinline__ bool has_bytes() const {
    return mosaic_.packing == BayerPacking::Byte;
  }

  const Mosaic& mosaic_;
  const Levels& levels_;
  int x_;
  bool is_inside_;
};

/// The amplifiers of a cell's four sites, as [row][column].
struct CellAmplifiers {
  __device__ explicit CellAmplifiers(const Conversion& conversion) {
    const BayerPlan& plan = conversion.plan;
    const Gains gains =
        plan.gains_for(conversion.balance ? conversion.balance->gains : plan.manual_gains);
    sites[0][0] = amplifier(plan.levels, gains.first);
    sites[0][1] = sites[1][0] = amplifier(plan.levels, plan.gain);
    sites[1][1] = amplifier(plan.levels, gains.second);
  }

  Amplifier sites[2][2];
};

}  // namespace cudacam::cuda::bayer
