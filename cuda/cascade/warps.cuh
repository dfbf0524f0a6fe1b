#pragma once

#include "cuda/launch.cuh"

namespace cudacam::cuda {

/// Before Hopper or CUDA 13, the same code takes a few more registers. Loops hold less at once
/// there, since the scan would otherwise spill.
#if __CUDA_ARCH__ >= 900 && __CUDACC_VER_MAJOR__ >= 13
inline constexpr bool kHasSpareRegisters = true;
#else
inline constexpr bool kHasSpareRegisters = false;
#endif

__device__ inline int lane() { return threadIdx.x % kWarpSize; }
__device__ inline int warp_count() { return blockDim.x / kWarpSize; }

/// Hides how a value was computed. nvcc would otherwise spread the parts of an address over several
/// additions for each read.
__device__ inline uint32_t opaque(uint32_t value) {
  asm("" : "+r"(value));
  return value;
}

/// Exact for operands under 2^20, at a quarter of the cost of an integer division.
__device__ inline int small_quotient(int dividend, int divisor) {
  float reciprocal = 0;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(reciprocal) : "f"(static_cast<float>(divisor)));
  return static_cast<int>((dividend + 0.5F) * reciprocal);
}

}  // namespace cudacam::cuda
