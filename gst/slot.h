#pragma once

#include <chrono>
#include <optional>

#include "core/scratch.h"
#include "gst/gpu.h"
#include "gst/mapped_frame.h"
#include "gst/operation.h"
#include "gst/stats.h"

namespace cudacam::gst {

/// A buffer, with what is needed to map it.
struct Frame {
  BufferRef buffer;
  ImageInfo image;
  FrameLayout layout;
};

/// The queue, the memory and the buffers of one frame in flight. It moves the pixels to where the
/// job needs them and back.
class Slot {
 public:
  /// `gpu` is null on the CPU back end.
  Slot(Backend& backend, const Gpu* gpu, Operation& operation, Stats& stats);
  ~Slot() { abandon(); }
  Slot(const Slot&) = delete;
  Slot& operator=(const Slot&) = delete;

  Job& job() const { return *job_; }

  /// Enqueues a frame's whole way. Without an output buffer, the input is passed on.
  void begin(FrameUse use, Frame input, Frame output);
  /// Waits for the frame, and gives up the buffer to push.
  BufferRef finish();
  /// Lets go of a frame that will not be pushed.
  void abandon() noexcept;

  /// What `begin` and `finish` took for the last frame.
  std::chrono::nanoseconds busy_time() const { return busy_time_; }

 private:
  ImageView bring_to_device(const Frame& input, bool is_passed_on);
  int device_map_flag(GstBuffer* buffer) const;
  void enqueue_output(const ImageView& source, const Frame& output);
  void deliver(const ImageView& result);
  void release_buffers() noexcept;

  Backend& backend_;
  const Gpu* gpu_;
  Stats& stats_;
  std::unique_ptr<Queue> queue_;
  std::unique_ptr<Job> job_;
  Scratch staging_;
  Scratch uploaded_;
  Scratch produced_;

  FrameUse use_ = FrameUse::Ignore;
  BufferRef input_;
  BufferRef output_;
  std::optional<MappedFrame> input_mapping_;
  std::optional<MappedFrame> output_mapping_;
  bool needs_download_ = false;
  ImageView canvas_;  ///< Where the job writes: the output itself, unless that needs a download.
  std::chrono::nanoseconds busy_time_{};
};

}  // namespace cudacam::gst
