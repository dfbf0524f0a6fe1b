// The threads that work on one table together: a block for a tile, a warp for a window.
#pragma once

#include "cuda/launch.cuh"

namespace cudacam::cuda {

struct BlockTeam {
  __device__ static int rank() { return threadIdx.x; }
  __device__ static int size() { return blockDim.x; }
  __device__ static void sync() { __syncthreads(); }

  __device__ static int warp() { return threadIdx.x / kWarpSize; }
  __device__ static int warps() { return blockDim.x / kWarpSize; }
};

struct WarpTeam {
  __device__ static int rank() { return threadIdx.x % kWarpSize; }
  __device__ static int size() { return kWarpSize; }
  __device__ static void sync() { __syncwarp(); }

  __device__ static int sum(int value) {
#if __CUDA_ARCH__ >= 800
    return __reduce_add_sync(kWholeWarp, value);
#else
    for (int i = 1; i < kWarpSize; i *= 2) value += __shfl_xor_sync(kWholeWarp, value, i);
    return value;
#endif
  }

  __device__ static int largest(int value) {
#if __CUDA_ARCH__ >= 800
    return __reduce_max_sync(kWholeWarp, value);
#else
    for (int i = 1; i < kWarpSize; i *= 2)
      value = max(value, __shfl_xor_sync(kWholeWarp, value, i));
    return value;
#endif
  }
};

}  // namespace cudacam::cuda
