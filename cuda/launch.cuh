#pragma once

#include <cuda_runtime.h>

#include "cuda/intrinsics.cuh"
#include "cuda/stream.h"

namespace cudacam::cuda {

struct LaunchShape {
  dim3 grid;
  dim3 block;
  int shared_bytes = 0;
};

/// Enqueues a kernel in the stream's context, and throws if it cannot be launched.
template <class... Parameters, class... Arguments>
void launch(Stream& stream, void (*kernel)(Parameters...), const LaunchShape& shape,
            const Arguments&... arguments) {
  // The default limit of 48 KB includes the static memory, which is small in every kernel here.
  constexpr int kSurelyAllowedBytes = 32 << 10;
  const ContextScope scope(stream.context());
  if (shape.shared_bytes > kSurelyAllowedBytes) {
    // The limit belongs to the kernel, which other elements launch too: all set the same value.
    cudaFuncAttributes attributes{};
    check(cudaFuncGetAttributes(&attributes, kernel), "load a kernel");
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               stream.device().limits().shared_bytes_per_block -
                                   static_cast<int>(attributes.sharedSizeBytes)),
          "reserve shared memory");
  }
  const cudaLaunchConfig_t config{
      shape.grid,      shape.block, static_cast<size_t>(shape.shared_bytes),
      stream.handle(), nullptr,     0};
  check(cudaLaunchKernelEx(&config, kernel, arguments...), "launch a kernel");
}

}  // namespace cudacam::cuda
