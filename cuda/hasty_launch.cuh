// Starting a kernel sooner than its place in the queue would.
#pragma once

#include "cuda/launch.cuh"

namespace cudacam::cuda {

struct Haste {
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

template <class... Parameters, class... Arguments>
void launch(Stream& stream, Haste haste, void (*kernel)(Parameters...), dim3 grid, dim3 block,
            const Arguments&... arguments) {
  const ContextScope scope(stream.context());
  cudaLaunchAttribute attributes[2] = {};
  cudaLaunchConfig_t config{grid, block, 0, stream.handle(), attributes, 0};
  const auto add = [&](cudaLaunchAttributeID id) -> cudaLaunchAttributeValue& {
    attributes[config.numAttrs].id = id;
    return attributes[config.numAttrs++].val;
  };
  // Streams have 0, and lower numbers come first.
  if (haste.is_urgent) add(cudaLaunchAttributePriority).priority = -1;
  if (haste.overlaps) {
    // A new card may be running an older one's code, which does not wait.
    cudaFuncAttributes code{};
    check(cudaFuncGetAttributes(&code, kernel), "load a kernel");
    if (code.ptxVersion >= 90) {
      add(cudaLaunchAttributeProgrammaticStreamSerialization)
          .programmaticStreamSerializationAllowed = 1;
    }
  }
  check(cudaLaunchKernelEx(&config, kernel, arguments...), "launch a kernel");
}

}  // namespace cudacam::cuda
