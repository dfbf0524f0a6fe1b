// Storing 32-bit pixels in rows of any alignment, with aligned stores.
#pragma once

#include "cuda/output/store.cuh"

namespace cudacam::cuda {

/// A warp's lanes have neighbouring quads, and each stores the aligned 16 bytes in which its quad
/// starts. The first lane is there only to be a neighbour, and a row needs one lane past its end.
class ShiftedWriter {
 public:
  static constexpr int kQuadsPerWarp = kWarpSize - 1;

  __device__ ShiftedWriter(const OutputPlan& plan, int x) : plan_(plan), x_(x) {}

  /// The whole warp calls this.
  __device__ __forceinline__ void store(const QuadPair& pair) const {
#pragma unroll
    for (int r = 0; r < 2; ++r) {
      if (pair.y[r] < plan_.height)
        store_row(QuadWriter(plan_, x_).packed32(pair.rows[r]), pair.y[r]);
    }
  }

 private:
  static constexpr int kRunBytes = sizeof(uint4);

  /// The last `early` bytes of the lane before, and then the lane's own.
  __device__ __forceinline__ static uint4 shifted(uint4 own, unsigned early) {
    const auto before = [](uint32_t word) { return __shfl_up_sync(kWholeWarp, word, 1); };
    uint32_t words[] = {before(own.x), before(own.y), before(own.z), before(own.w),
                        own.x,         own.y,         own.z,         own.w};
#pragma unroll
    for (int i = 0; i < 6; ++i) words[i] = (early & 8) != 0 ? words[i] : words[i + 2];
#pragma unroll
    for (int i = 0; i < 5; ++i) words[i] = (early & 4) != 0 ? words[i] : words[i + 1];
    const auto word = [&](int i) { return __funnelshift_l(words[i], words[i + 1], 8 * early); };
    return {word(0), word(1), word(2), word(3)};
  }

  __device__ __forceinline__ void store_row(uint4 quad, int y) const {
    uint8_t* row = in_row(plan_.planes[0].data, plan_.planes[0], y);
    const int early = reinterpret_cast<uintptr_t>(row) % kRunBytes;
    const uint4 run = shifted(quad, early);
    if (threadIdx.x % kWarpSize == 0) return;
    const int first = 4 * x_ - early;
    const int row_bytes = 4 * plan_.width;
    if (first >= 0 && first + kRunBytes <= row_bytes) {
      *reinterpret_cast<uint4*>(row + first) = run;
    } else if (first < row_bytes) {
      const uint32_t words[] = {run.x, run.y, run.z, run.w};
#pragma unroll
      for (int i = 0; i < kRunBytes; ++i) {
        if (first + i >= 0 && first + i < row_bytes) row[first + i] = words[i / 4] >> i % 4 * 8;
      }
    }
  }

  const OutputPlan& plan_;
  int x_;
};

}  // namespace cudacam::cuda
