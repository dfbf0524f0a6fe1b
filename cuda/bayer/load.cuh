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

__device__ __forceinline__ uint32_t load_word(const uint8_t* at) {
  return __ldg(reinterpret_cast<const uint32_t*>(at));
}

/// Reads the four samples from column `x` in any row, each from the aligned word that holds it.
/// Depth, byte order and mirroring only change the offsets and the byte selectors, so no thread
/// takes a slower path. Fetching and decoding are apart, so that a thread can work while its next
/// rows are on their way.
class QuadReader {
 public:
  struct Fetched {
    uint32_t words[4];
  };

  __device__ QuadReader(const Mosaic& mosaic, const Levels& levels, int x)
      : plane_(mosaic.plane), levels_(levels) {
    const bool has_bytes = mosaic.packing == BayerPacking::Byte;
    const uint32_t byte_order = has_bytes                             ? 0x00
                                : mosaic.packing == BayerPacking::Big ? 0x01
                                                                      : 0x10;
    const bool is_inside = x >= 0 && x + 4 <= mosaic.width;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const int column = is_inside ? x + i : mirror(x + i, mosaic.width);
      const uint32_t offset = has_bytes ? column : 2 * column;
      words_[i] = plane_.data + (offset & ~3U);
      selectors_[i / 2] |= (byte_order + 0x11 * (offset % 4 + i % 2 * 4)) << i % 2 * 8;
    }
    mask_ = ((has_bytes ? 0xFFU : 0xFFFFU) >> levels.shift) * 0x10001U;
  }

  __device__ __forceinline__ Fetched fetch(int y) const {
    Fetched fetched;
#pragma unroll
    for (int i = 0; i < 4; ++i) fetched.words[i] = load_word(in_row(words_[i], plane_, y));
    return fetched;
  }

  __device__ __forceinline__ int code(const Fetched& fetched, int index) const {
    const uint32_t both = pair(fetched, index / 2);
    return min(static_cast<int>(index % 2 == 0 ? both & 0xFFFF : both >> 16), levels_.max_code);
  }

  /// The code, not yet clamped, less the whole part of the black level.
  __device__ __forceinline__ float above_black(const Fetched& fetched, int index) const {
    const uint32_t biased =
        __byte_perm(pair(fetched, index / 2), kIntegerBiasBits, index % 2 == 0 ? 0x7610 : 0x7632);
    return __uint_as_float(biased) - __uint_as_float(kIntegerBiasBits | levels_.black_whole);
  }

 private:
  /// Samples 0 and 1, or 2 and 3, in the halves of a word.
  __device__ __forceinline__ uint32_t pair(const Fetched& fetched, int half) const {
    return __byte_perm(fetched.words[2 * half], fetched.words[2 * half + 1], selectors_[half]) >>
               levels_.shift &
           mask_;
  }

  const Plane& plane_;
  const Levels& levels_;
  uint8_t* words_[4];  ///< in the first row
  uint32_t selectors_[2] = {};
  uint32_t mask_;
};

__device__ __forceinline__ CellAmplifiers amplifiers_of(const Conversion& conversion) {
  const BayerPlan& plan = conversion.plan;
  return cell_amplifiers(plan, conversion.balance ? conversion.balance->gains : plan.manual_gains);
}

}  // namespace cudacam::cuda::bayer
