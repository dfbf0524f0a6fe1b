#pragma once

#include <atomic>
#include <memory>

#include "core/backend.h"
#include "cuda/context.h"

namespace cudacam::cuda {

inline constexpr int kWarpSize = 32;

/// Throws, with the reason, unless this build can run on the GPU with that index.
void require_usable_device(int device_id);

/// What kernels choose their launch shapes by.
struct DeviceLimits {
  int compute_capability = 0;  ///< 90 for sm_90
  int multiprocessors = 0;
  int shared_bytes_per_block = 0;  ///< with `cudaFuncAttributeMaxDynamicSharedMemorySize` raised
  int code_capability = 0;  ///< The kernels' own: a new card may be running an older one's code.
};

/// The CUDA back end.
class Device final : public Backend {
 public:
  Device(std::shared_ptr<const Context> context, int thread_count);

  const Context& context() const { return *context_; }
  const DeviceLimits& limits() const { return limits_; }

  /// Pins memory that was allocated elsewhere, for every context, until the block is destroyed.
  /// The block is null if the driver refuses, as it does for many devices' own memory.
  Block pin(uint8_t* data, size_t bytes) const;

  /// Lets a large card run the code that a smaller one would.
  void limit_shared_memory(int bytes) { limits_.shared_bytes_per_block = bytes; }

  bool is_gpu() const override { return true; }
  Block allocate(MemoryKind kind, size_t bytes) override;
  size_t device_bytes() const override { return *device_bytes_; }
  std::unique_ptr<Queue> create_queue() override;

 private:
  // Blocks share both, since they may outlive the back end.
  std::shared_ptr<const Context> context_;
  std::shared_ptr<std::atomic<size_t>> device_bytes_ = std::make_shared<std::atomic<size_t>>(0);
  DeviceLimits limits_;
};

}  // namespace cudacam::cuda
