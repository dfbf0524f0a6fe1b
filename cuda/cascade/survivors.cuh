#pragma once

#include "cuda/cascade/teams.cuh"

namespace cudacam::cuda {

/// A tile's windows that are still in the running, in shared memory, compacted after each stage.
///
/// One packed list would fill the warps, but scatter their reads over the banks of shared memory.
/// So there are 32 lists, one for the windows whose origin lies in each bank, and a lane works on
/// its own list only. A warp takes a row, which is the nth entry of every list, and reads any
/// corner of those windows without a conflict.
class Survivors {
 public:
  static constexpr int kCounterSets = 3;

  /// `entries` holds two generations of `capacity`. A barrier must precede the first `push`.
  __device__ Survivors(uint16_t* entries, int capacity, int* counters)
      : entries_(entries), capacity_(capacity), counters_(counters) {
    for (int i = BlockTeam::rank(); i < kCounterSets * kWarpSize; i += BlockTeam::size()) {
      counters_[i] = 0;
    }
  }

  /// Adds a window to the next generation.
  __device__ void push(int bank, int window) const {
    const int row = atomicAdd(&counters(generation_ + 1)[bank], 1);
    entries(generation_ + 1)[row * kWarpSize + bank] = window;
  }

  /// Makes the next generation the current one. The whole block calls this.
  __device__ void advance() {
    __syncthreads();
    ++generation_;
    length_ = counters(generation_)[WarpTeam::rank()];
    rows_ = WarpTeam::largest(length_);
    // Other warps may be pushing to the next set already, but none is using the third.
    if (BlockTeam::warp() == 0) counters(generation_ + 2)[WarpTeam::rank()] = 0;
  }

  __device__ int rows() const { return rows_; }
  __device__ int count() const { return WarpTeam::sum(length_); }
  /// Whether this lane's list reaches a row.
  __device__ bool has(int row) const { return row < length_; }
  __device__ static int slot(int row) { return row * kWarpSize + WarpTeam::rank(); }
  __device__ int at(int row) const { return entries(generation_)[slot(row)]; }

  /// Shares calls of `visit(window, slot)` out over the block.
  template <class Visit>
  __device__ __forceinline__ void for_each(Visit visit) const {
    for (int row = BlockTeam::warp(); has(row); row += BlockTeam::warps())
      visit(at(row), slot(row));
  }

  template <class Keep>
  __device__ __forceinline__ void keep_if(Keep keep) {
    for_each([&](int window, int slot) {
      if (keep(window, slot)) push(WarpTeam::rank(), window);
    });
    advance();
  }

 private:
  __device__ uint16_t* entries(unsigned generation) const {
    return entries_ + generation % 2 * capacity_;
  }
  __device__ int* counters(unsigned generation) const {
    return counters_ + generation % kCounterSets * kWarpSize;
  }

  uint16_t* entries_;
  int capacity_;
  int* counters_;
  unsigned generation_ = 0;
  int length_ = 0;
  int rows_ = 0;
};

}  // namespace cudacam::cuda
