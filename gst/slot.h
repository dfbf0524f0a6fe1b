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
  /// `is_alone` says that no other frame is in flight to keep the GPU busy meanwhile.
  void begin(FrameUse use, Frame input, Frame output, bool is_alone);
  /// Waits for the frame, and gives up the buffer to push.
  BufferRef finish();
  /// Lets go of a frame that will not be pushed.
  void abandon() noexcept;

  /// What `begin` and `finish` took for the last frame.
  std::chrono::nanoseconds busy_time() const { return busy_time_; }

 private:
  void open_input(const Frame& input, bool is_passed_on);
  void open_output(const Frame& output);
  ImageView reserve_canvas(ImageInfo image);
  void bring_rows(int begin, int end);
  void enqueue_job(const ImageView& from, const ImageView& to);
  void download(Queue& queue, const ImageView& rows, int first_row);
  void enqueue_whole();
  bool suits_bands() const;
  void enqueue_in_bands();
  void release_buffers() noexcept;

  Backend& backend_;
  const Gpu* gpu_;
  Stats& stats_;
  std::unique_ptr<Queue> queue_;
  std::unique_ptr<Job> job_;
  /// On a GPU, so that a band comes down while the next goes up.
  std::unique_ptr<Queue> band_downloads_;
  Scratch staging_memory_;
  ScratchFrame source_memory_;
  Scratch canvas_memory_;

  FrameUse use_ = FrameUse::Ignore;
  BufferRef input_;
  BufferRef output_;
  std::optional<MappedFrame> input_mapping_;
  std::optional<MappedFrame> output_mapping_;
  // The frame's way is input -> staged_ -> source_ -> job -> canvas_ -> output. Where a copy is
  // not needed, the views on its two sides are the same.
  bool needs_staging_ = false;
  bool needs_upload_ = false;
  bool needs_download_ = false;
  ImageView staged_;
  ImageView source_;
  ImageView canvas_;
  std::chrono::nanoseconds busy_time_{};
};

}  // namespace cudacam::gst
