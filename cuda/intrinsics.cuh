// Single instructions that CUDA offers with extra work attached, or not for every card.
#pragma once

#include <cuda_runtime.h>

#include "cuda/device.h"

namespace cudacam::cuda {

inline constexpr unsigned kWholeWarp = 0xffffffff;

/// `__byte_perm`, without the masking that it adds to a selector that is not constant.
__device__ __forceinline__ uint32_t permute(uint32_t low, uint32_t high, uint32_t selector) {
  uint32_t result = 0;
  asm("prmt.b32 %0, %1, %2, %3;" : "=r"(result) : "r"(low), "r"(high), "r"(selector));
  return result;
}

/// Tells the compiler that all lanes hold the same value, so that it may use uniform registers.
__device__ inline int uniform(int value) { return __shfl_sync(kWholeWarp, value, 0); }

template <class Integer>
__device__ Integer warp_sum(Integer value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_add_sync(kWholeWarp, value);
#else
  for (int i = 1; i < kWarpSize; i *= 2) value += __shfl_xor_sync(kWholeWarp, value, i);
  return uniform(value);
#endif
}

__device__ inline int warp_max(int value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_max_sync(kWholeWarp, value);
#else
  for (int i = 1; i < kWarpSize; i *= 2) value = max(value, __shfl_xor_sync(kWholeWarp, value, i));
  return uniform(value);
#endif
}

}  // namespace cudacam::cuda
