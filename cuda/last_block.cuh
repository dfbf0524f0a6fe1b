#pragma once

#include <cuda_runtime.h>

namespace cudacam::cuda {

/// Whether all other blocks of the launch have come here, so that this one can read what they
/// wrote. The whole block calls it. It leaves the count at 0 for the next launch.
__device__ __forceinline__ bool is_last_block(unsigned& finished_blocks) {
  __syncthreads();
  bool is_last = false;
  // The barriers extend this one thread's fences to its block.
  if (threadIdx.x == 0 && threadIdx.y == 0) {
    const unsigned last = gridDim.x * gridDim.y - 1;
    __threadfence();
    is_last = atomicInc(&finished_blocks, last) == last;
    if (is_last) __threadfence();
  }
  return __syncthreads_or(is_last);
}

}  // namespace cudacam::cuda
