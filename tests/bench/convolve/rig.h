#pragma once

#include <optional>

#include "core/convolve/kernel_text.h"
#include "core/scratch.h"
#include "tests/bench/gpu.h"
#include "tests/support/environment.h"

namespace cudacam::bench {

/// Rings of frames to filter from and into, with random pixels.
class ConvolveRig {
 public:
  explicit ConvolveRig(const ImageInfo& info, int ring_size = kRingSize,
                       const test::Placement& placement = test::Placement::aligned())
      : picture_(info, placement) {
    test::Random random(test::random_seed());
    picture_.fill_random(random);
    inputs_ = gpu_.ring_of(picture_, ring_size);
    outputs_ = gpu_.ring_of(picture_, ring_size);
  }

  const Gpu& gpu() const { return gpu_; }
  const test::HostImage& picture() const { return picture_; }
  const test::HostImage& result() { return outputs_[0].fetch(); }

  /// Times `enqueue(input, output)`. The result starts as a copy, so that none is left over.
  template <class Enqueue>
  double time(Enqueue enqueue) const {
    gpu_.stream().copy(inputs_[0].view(), outputs_[0].view());
    return gpu_.time([&](int i) { enqueue(inputs_[i].view(), outputs_[i].view()); },
                     inputs_.size());
  }

  template <class T>
  const T* upload(Scratch& scratch, const std::vector<T>& values) const {
    T* copy = scratch.reserve<T>(values.size());
    cuda::check(cudaMemcpyAsync(copy, values.data(), values.size() * sizeof(T), cudaMemcpyDefault,
                                gpu_.stream().handle()),
                "upload a kernel");
    gpu_.stream().wait();
    return copy;
  }

 private:
  Gpu gpu_;
  test::HostImage picture_;
  std::vector<test::DeviceImage> inputs_;
  std::vector<test::DeviceImage> outputs_;
};

// The fastest of NPP's functions for the job, on RGBx or GRAY8; nothing in a build without NPP.
std::optional<double> time_npp_filter(const ConvolveRig& rig, const Kernel& kernel);
std::optional<double> time_npp_gaussian(const ConvolveRig& rig, const std::vector<double>& taps);

/// The textbook's kernel for RGBx: a thread for each pixel, with or without a tile in shared
/// memory.
void enqueue_textbook(cuda::Stream& stream, const ImageView& input, const ImageView& output,
                      const Kernel& kernel, bool shared_tile);

}  // namespace cudacam::bench
