#pragma once

#include "cuda/device.h"
#include "cuda/handle.h"

namespace cudacam::cuda {

/// The CUDA back end's queue. It does not synchronise with the default stream.
class Stream : public Queue {
 public:
  explicit Stream(Device& device);

  Backend& backend() const override { return device_; }
  Device& device() const { return device_; }
  const Context& context() const { return device_.context(); }
  cudaStream_t handle() const { return stream_.get(); }

  /// Holds later work back until what `other` has been given so far is done.
  void order_after(cudaStream_t other);
  /// These two enqueue, and name the `action` if they fail.
  void copy_bytes(void* to, const void* from, size_t bytes, std::string_view action,
                  SourceLocation caller = SourceLocation::here());
  void clear_bytes(void* at, size_t bytes, std::string_view action,
                   SourceLocation caller = SourceLocation::here());

  void copy(const ImageView& from, const ImageView& to) override;
  void clear_padding(const ImageView& frame) override;
  void follow(Queue& other) override { order_after(static_cast<Stream&>(other).handle()); }
  void mark(std::unique_ptr<Marker>& marker) override;
  void follow(const Marker& marker) override;
  void wait() override;
  void abandon() noexcept override;

 private:
  Device& device_;
  Handle<cudaStream_t, cudaStreamDestroy> stream_;
  Event done_;
  Event other_done_;
};

}  // namespace cudacam::cuda
