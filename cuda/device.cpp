#include "cuda/device.h"

#include "core/error.h"
#include "cuda/probe.h"
#include "cuda/stream.h"

namespace cudacam::cuda {
namespace {

constexpr int kOldestComputeCapability = 75;

int attribute(cudaDeviceAttr name, int device_id) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, name, device_id), "query the GPU");
  return value;
}

int compute_capability(int device_id) {
  return 10 * attribute(cudaDevAttrComputeCapabilityMajor, device_id) +
         attribute(cudaDevAttrComputeCapabilityMinor, device_id);
}

}  // namespace

void require_usable_device(int device_id) {
  int driver_version = 0;
  check(cudaDriverGetVersion(&driver_version), "query the NVIDIA driver");
  if (driver_version == 0) throw Error(ErrorKind::Device, "No NVIDIA driver is installed");
  // The detector's launches use the larger parameters that came with this version.
  constexpr int kLargeParameters = 12010;
  if (CUDART_VERSION >= kLargeParameters && driver_version < kLargeParameters) {
    throw Error(ErrorKind::Device, "The NVIDIA driver supports only CUDA ", driver_version / 1000,
                ".", driver_version % 1000 / 10, ", which is too old for this build");
  }

  int count = 0;
  check(cudaGetDeviceCount(&count), "use CUDA");
  if (device_id >= count) {
    throw Error(ErrorKind::Device, "cuda-device-id is ", device_id, ", but the last GPU is ",
                count - 1);
  }
  if (const int found = compute_capability(device_id); found < kOldestComputeCapability) {
    throw Error(ErrorKind::Device, "GPU ", device_id, " is sm_", found, ", but cudacam needs sm_",
                kOldestComputeCapability, " or newer");
  }
}

Device::Device(std::shared_ptr<const Context> context, int thread_count)
    : Backend(thread_count), context_(std::move(context)) {
  const ContextScope scope(*context_);
  int id = 0;
  check(cudaGetDevice(&id), "query the GPU");
  limits_ = {compute_capability(id), attribute(cudaDevAttrMultiProcessorCount, id),
             attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin, id)};
  cudaFuncAttributes code{};
  check(load_probe_kernel(code), concat("run this build on GPU ", id, ", which may need gpu_archs=",
                                        limits_.compute_capability, " or a newer driver"));
  limits_.code_capability = code.ptxVersion;
}

Block Device::allocate(MemoryKind kind, size_t bytes) {
  const ContextScope scope(*context_);
  void* data = nullptr;
  if (kind == MemoryKind::Host) {
    // Portable, because a downstream element may upload it from another context.
    check(cudaHostAlloc(&data, bytes, cudaHostAllocPortable),
          concat("allocate ", bytes, " bytes of pinned memory"));
    return {static_cast<uint8_t*>(data), [context = context_](uint8_t* block) {
              const ContextScope free_scope(*context);
              check_release(cudaFreeHost(block));
            }};
  }
  check(cudaMalloc(&data, bytes), concat("allocate ", bytes, " bytes of GPU memory"));
  *device_bytes_ += bytes;
  return {static_cast<uint8_t*>(data),
          [context = context_, total = device_bytes_, bytes](uint8_t* block) {
            const ContextScope free_scope(*context);
            check_release(cudaFree(block));
            *total -= bytes;
          }};
}

Block Device::pin(uint8_t* data, size_t bytes) const {
  const ContextScope scope(*context_);
  const cudaError_t status = cudaHostRegister(data, bytes, cudaHostRegisterPortable);
  check_release(status);
  if (status != cudaSuccess) return nullptr;
  return {data, [context = context_](uint8_t* pinned) {
            const ContextScope unpin_scope(*context);
            check_release(cudaHostUnregister(pinned));
          }};
}

std::unique_ptr<Queue> Device::create_queue() { return std::make_unique<Stream>(*this); }

}  // namespace cudacam::cuda
