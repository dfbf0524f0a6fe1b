#include "cuda/context.h"

#include "core/error.h"

namespace cudacam::cuda {

void check(cudaError_t status, std::string_view action, SourceLocation location) {
  if (status == cudaSuccess) return;
  check_release(status);
  throw Error(
      {status == cudaErrorMemoryAllocation ? ErrorKind::Memory : ErrorKind::Device, location},
      "Cannot ", action, ": ", cudaGetErrorString(status));
}

void check_release(cudaError_t status) noexcept {
  if (status != cudaSuccess) static_cast<void>(cudaGetLastError());
}

}  // namespace cudacam::cuda
