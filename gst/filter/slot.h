#pragma once

#include <chrono>

#include "gst/filter/operation.h"
#include "gst/memory/transfers.h"

namespace cudacam::gst {

/// The queue, the job and the buffers of one frame in flight. It puts their steps in order.
class Slot {
 public:
  /// `gpu` is null on the CPU back end.
  Slot(Backend& backend, const Gpu* gpu, Operation& operation, TransferCounts& counts);
  ~Slot() { abandon(); }
  Slot(const Slot&) = delete;
  Slot& operator=(const Slot&) = delete;

  Job& job() const { return *job_; }

  /// Enqueues a frame's whole way. Without an output buffer, the input is passed on. A large frame
  /// that `wants_bands` is cut into them, so that its own transfers overlap.
  void begin(FrameUse use, Frame input, Frame output, bool wants_bands);
  /// Waits for the frame, and gives up the buffer to push.
  BufferRef finish();
  /// Lets go of a frame that will not be pushed.
  void abandon() noexcept;

  /// What `begin` and `finish` took for the last frame.
  std::chrono::nanoseconds busy_time() const { return busy_time_; }

 private:
  void produce(bool wants_bands);
  void produce_in_bands(int reach);
  void read(bool is_passed_on);
  void enqueue_drawing();
  void make_band_downloads();
  void enqueue_job(const FrameViews& views);
  void release_buffers() noexcept;

  std::unique_ptr<Queue> queue_;
  std::unique_ptr<Job> job_;
  /// On a GPU, so that some rows come down while others go up or are drawn on.
  std::unique_ptr<Queue> band_downloads_;

  BufferRef input_buffer_;
  BufferRef output_buffer_;
  InputTransfer input_;
  OutputTransfer output_;
  ImageView canvas_;
  FrameUse use_ = FrameUse::Ignore;
  std::chrono::nanoseconds busy_time_{};
};

}  // namespace cudacam::gst
