// Moves one frame's pixels between its buffers and the memory that kernels work in:
//
//   input buffer -> staging -> upload -> [kernels] -> canvas -> download -> output buffer
//
// A copy that is not needed is left out, and the views on its two sides are then the same.
#pragma once

#include <atomic>
#include <optional>

#include "core/scratch.h"
#include "gst/memory/gpu.h"
#include "gst/memory/mapped_frame.h"

namespace cudacam::gst {

/// A buffer, with what is needed to map it.
struct Frame {
  BufferRef buffer;
  ImageInfo image;
  FrameLayout layout;
};

struct TransferCounts {
  std::atomic<guint64> staged_bytes = 0;
  std::atomic<guint64> uploaded_bytes = 0;
  std::atomic<guint64> downloaded_bytes = 0;
};

/// What both directions have.
class FrameTransfer {
 public:
  /// `gpu` is null on the CPU back end.
  FrameTransfer(Queue& queue, const Gpu* gpu, TransferCounts& counts)
      : queue_(queue), gpu_(gpu), counts_(counts) {}

 protected:
  /// The buffer must live for as long as it is mapped. Returns whether it is in device memory.
  bool map(const Frame& frame, GstMapFlags access);

  Queue& queue_;
  const Gpu* gpu_;
  TransferCounts& counts_;
  std::optional<MappedFrame> mapping_;
  ImageView mapped_;
};

class InputTransfer : public FrameTransfer {
 public:
  using FrameTransfer::FrameTransfer;

  void open(const Frame& frame, bool is_passed_on);
  /// Stages rows now, and enqueues their upload.
  void bring(int begin, int end);
  /// Once all rows are brought: unmaps a camera's buffer, and says whether it has done so.
  bool close_early();
  void close() noexcept;

  /// In device memory.
  const ImageView& view() const { return view_; }
  bool is_uploaded() const { return is_uploaded_; }

 private:
  bool borrow(const Frame& frame);

  /// For a borrowed buffer, so that its upload can be waited for without the kernels.
  std::unique_ptr<Queue> borrowed_uploads_;
  Scratch staging_memory_{queue_.backend(), MemoryKind::Host};
  ScratchFrame device_memory_{queue_};
  ImageView staged_;
  ImageView view_;
  bool is_staged_ = false;
  bool is_borrowed_ = false;  ///< A camera's own buffer, which is uploaded from where it is.
  bool is_uploaded_ = false;
};

class OutputTransfer : public FrameTransfer {
 public:
  using FrameTransfer::FrameTransfer;

  void open(const Frame& frame);
  /// Device memory for kernels to write the frame in. If that is not the buffer itself, it has
  /// `spare_rows` more below it.
  ImageView canvas(int spare_rows = 0);
  /// Enqueues copying rows in device memory to the buffer, unless that is where they are.
  void deliver(Queue& queue, const ImageView& rows, int first_row = 0);
  void close() noexcept { mapping_.reset(); }

  bool is_downloaded() const { return is_downloaded_; }

 private:
  Scratch canvas_memory_{queue_.backend(), MemoryKind::Device};
  bool is_downloaded_ = false;
};

}  // namespace cudacam::gst
