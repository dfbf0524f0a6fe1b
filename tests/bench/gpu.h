// Timing on the GPU.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cuda/stream.h"
#include "tests/support/device_image.h"

#if CUDACAM_HAVE_NPP
#include <nppdefs.h>
#endif

namespace cudacam::bench {

/// Frames that a timed loop goes round, so that together they exceed the L2 cache.
inline constexpr int kRingSize = 12;

/// The card, the driver and the CUDA version.
std::string describe_gpu();

class Gpu {
 public:
  Gpu();

  Backend& backend() const { return *backend_; }
  cuda::Stream& stream() const { return static_cast<cuda::Stream&>(*queue_); }

  /// `count` copies of an image on the device.
  std::vector<test::DeviceImage> ring_of(const test::HostImage& image, int count = kRingSize) const;

  /// Microseconds per call of `enqueue(i)`, with i going round [0, ring_size): the median of
  /// several batches of back-to-back calls between two events, after a warm-up.
  double time(const std::function<void(int)>& enqueue, int ring_size = kRingSize) const;

#if CUDACAM_HAVE_NPP
  NppStreamContext npp_context() const;
#endif

 private:
  std::shared_ptr<Backend> backend_;
  std::unique_ptr<Queue> queue_;
};

#if CUDACAM_HAVE_NPP
void check_npp(NppStatus status);
#endif

}  // namespace cudacam::bench
