#pragma once

#include <cuda_runtime.h>

#include "cuda/intrinsics.cuh"
#include "cuda/stream.h"

namespace cudacam::cuda {

struct LaunchShape {
  dim3 grid;
  dim3 block;
  int shared_bytes = 0;
  /// For a short kernel that a frame is waiting for: its blocks start ahead of those that later
  /// frames have queued, and not behind a whole search.
  bool is_urgent = false;
  /// From Hopper on, it starts while the kernel before is ending. It must `await_earlier_kernel`.
  bool overlaps = false;
};

/// Lets a kernel that overlaps this one start, once all blocks of this one have come here.
__device__ __forceinline__ void admit_next_kernel() {
#if __CUDA_ARCH__ >= 900
  cudaTriggerProgrammaticLaunchCompletion();
#endif
}

/// What the kernel before has written may be read after this, but not by `__ldg`, which the
/// compiler is free to move.
__device__ __forceinline__ void await_earlier_kernel() {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
#endif
}

/// Enqueues a kernel in the stream's context, and throws if it cannot be launched.
template <class... Parameters, class... Arguments>
void launch(Stream& stream, void (*kernel)(Parameters...), const LaunchShape& shape,
            const Arguments&... arguments) {
  // The default limit of 48 KB includes the static memory, which is small in every kernel here.
  constexpr int kSurelyAllowedBytes = 32 << 10;
  const ContextScope scope(stream.context());
  const DeviceLimits& limits = stream.device().limits();
  if (shape.shared_bytes > kSurelyAllowedBytes) {
    // The limit belongs to the kernel, which other elements launch too: all set the same value.
    cudaFuncAttributes attributes{};
    check(cudaFuncGetAttributes(&attributes, kernel), "load a kernel");
    check(cudaFuncSetAttribute(
              kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
              limits.shared_bytes_per_block - static_cast<int>(attributes.sharedSizeBytes)),
          "reserve shared memory");
  }

  cudaLaunchAttribute attributes[2] = {};
  cudaLaunchConfig_t config{shape.grid,      shape.block, static_cast<size_t>(shape.shared_bytes),
                            stream.handle(), attributes,  0};
  const auto add = [&](cudaLaunchAttributeID id) -> cudaLaunchAttributeValue& {
    attributes[config.numAttrs].id = id;
    return attributes[config.numAttrs++].val;
  };
  // Streams have 0, and lower numbers come first.
  if (shape.is_urgent) add(cudaLaunchAttributePriority).priority = -1;
  if (shape.overlaps && limits.code_capability >= 90) {
    add(cudaLaunchAttributeProgrammaticStreamSerialization).programmaticStreamSerializationAllowed =
        1;
  }
  check(cudaLaunchKernelEx(&config, kernel, arguments...), "launch a kernel");
}

}  // namespace cudacam::cuda
