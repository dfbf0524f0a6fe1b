#pragma once

#include "core/backend.h"

namespace cudacam {

/// Working memory that only grows, so that a steady stream allocates nothing.
/// Growing loses the content, and no enqueued work may be using it then.
class Scratch {
 public:
  Scratch(Backend& backend, MemoryKind kind) : backend_(&backend), kind_(kind) {}

  template <class T = uint8_t>
  T* reserve(size_t count) {
    return reinterpret_cast<T*>(reserve_bytes(count * sizeof(T)));
  }

  /// Room for a frame whose rows start on multiples of `kRowAlignment`.
  ImageView reserve_image(const ImageInfo& info);

  static constexpr int kRowAlignment = 128;

 private:
  uint8_t* reserve_bytes(size_t bytes);

  Backend* backend_;
  MemoryKind kind_;
  Block block_;
  size_t capacity_ = 0;
};

/// A frame of device memory for kernels to read, with its padding cleared.
class ScratchFrame {
 public:
  explicit ScratchFrame(Queue& queue) : queue_(queue) {}

  ImageView reserve(const ImageInfo& info);

 private:
  Queue& queue_;
  Scratch memory_{queue_.backend(), MemoryKind::Device};
  ImageInfo cleared_for_;
};

}  // namespace cudacam
