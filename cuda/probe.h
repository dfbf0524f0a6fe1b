#pragma once

#include <cuda_runtime_api.h>

namespace cudacam::cuda {

/// Loads an empty kernel in the current context. Every kernel is built for the same architectures,
/// so the others have code for this GPU if that one has.
cudaError_t load_probe_kernel(cudaFuncAttributes& attributes);

}  // namespace cudacam::cuda
