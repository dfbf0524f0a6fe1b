#include "gst/slot.h"

#include <algorithm>

#include "gst/host_allocator.h"
#include "gst/trace.h"

namespace cudacam::gst {
namespace {

using Clock = std::chrono::steady_clock;

/// Metas need a writable buffer. A copy shares the memory, and keeps the original out of its pool.
BufferRef with_writable_metas(BufferRef buffer) {
  if (gst_buffer_is_writable(buffer.get())) return buffer;
  BufferRef copy(gst_buffer_copy(buffer.get()));
  gst_buffer_add_parent_buffer_meta(copy.get(), buffer.get());
  return copy;
}

bool is_top_down(const FrameLayout& layout) {
  return std::ranges::none_of(layout.strides, [](ptrdiff_t stride) { return stride < 0; });
}

}  // namespace

Slot::Slot(Backend& backend, const Gpu* gpu, Operation& operation, Stats& stats)
    : backend_(backend),
      gpu_(gpu),
      stats_(stats),
      queue_(backend.create_queue()),
      job_(operation.create_job(*queue_, backend)),
      staging_(backend, MemoryKind::Host),
      uploaded_(backend, MemoryKind::Device),
      produced_(backend, MemoryKind::Device) {}

void Slot::begin(FrameUse use, Frame input, Frame output) try {
  const auto start = Clock::now();
  use_ = use;
  if (output.buffer) {
    input_.reset(gst_buffer_ref(input.buffer.get()));
    enqueue_output(bring_to_device(input, false), output);
    output_ = std::move(output.buffer);
  } else {
    input.buffer = with_writable_metas(std::move(input.buffer));
    if (use == FrameUse::Read) {
      const ImageView source = bring_to_device(input, true);
      const TraceRange range("enqueue");
      job_->enqueue(source, {});
    }
    output_ = std::move(input.buffer);
  }
  busy_time_ = Clock::now() - start;
} catch (...) {
  abandon();
  throw;
}

int Slot::device_map_flag(GstBuffer* buffer) const {
  return gpu_ ? gpu_->device_map_flag(buffer) : 0;
}

ImageView Slot::bring_to_device(const Frame& input, bool is_passed_on) {
  GstBuffer* buffer = input.buffer.get();
  const int on_device = device_map_flag(buffer);
  ImageView view =
      input_mapping_.emplace(buffer, input.image, input.layout, GST_MAP_READ | on_device).view();
  if (on_device) {
    gpu_->wait_for_other_users(*queue_, buffer);
    return view;
  }

  // The CPU could read any memory later, but a camera wants its buffer back, and aravissrc
  // reuses it as soon as the push returns.
  const MemoryOrigin origin = origin_of(buffer);
  const bool is_camera_buffer = input.image.is_bayer() && origin == MemoryOrigin::Foreign;
  if (!is_top_down(input.layout) ||
      (gpu_ ? origin != MemoryOrigin::Pinned : is_camera_buffer && !is_passed_on)) {
    const TraceRange range("stage");
    const ImageView staged = staging_.reserve_image(input.image);
    backend_.workers().copy(view, staged);
    stats_.staged_bytes += input.image.bytes();
    view = staged;
    input_mapping_.reset();
    input_.reset();
  }
  if (!gpu_) return view;

  const TraceRange range("upload");
  const ImageView uploaded = uploaded_.reserve_image(input.image);
  queue_->copy(view, uploaded);
  stats_.uploaded_bytes += input.image.bytes();
  return uploaded;
}

void Slot::enqueue_output(const ImageView& source, const Frame& output) {
  const TraceRange range("enqueue");
  GstBuffer* buffer = output.buffer.get();
  const int on_device = device_map_flag(buffer);
  canvas_ = output_mapping_.emplace(buffer, output.image, output.layout, GST_MAP_WRITE | on_device)
                .view();
  // Upstream's converters give a buffer back to its pool while they are still reading it.
  if (on_device) gpu_->wait_for_other_users(*queue_, buffer);
  needs_download_ = gpu_ && !on_device;
  if (needs_download_ && use_ >= FrameUse::Draw) canvas_ = produced_.reserve_image(output.image);

  if (use_ == FrameUse::Produce) {
    job_->enqueue(source, canvas_);
    deliver(canvas_);
    return;
  }
  if (use_ != FrameUse::Ignore) job_->enqueue(source, {});
  queue_->copy(source, canvas_);
  if (needs_download_ && use_ != FrameUse::Draw) stats_.downloaded_bytes += output.image.bytes();
}

void Slot::deliver(const ImageView& result) {
  if (!needs_download_ || !output_mapping_) return;
  const TraceRange range("download");
  queue_->copy(result, output_mapping_->view());
  stats_.downloaded_bytes += result.info.bytes();
}

BufferRef Slot::finish() try {
  const auto start = Clock::now();
  {
    const TraceRange range("wait");
    queue_->wait();
  }
  const TraceRange range("finish");
  job_->finish(output_.get());
  if (use_ == FrameUse::Draw) {
    job_->draw(canvas_);
    deliver(canvas_);
    queue_->wait();
  }
  release_buffers();
  busy_time_ += Clock::now() - start;
  return std::move(output_);
} catch (...) {
  abandon();
  throw;
}

void Slot::abandon() noexcept {
  queue_->abandon();
  release_buffers();
  output_.reset();
}

void Slot::release_buffers() noexcept {
  input_mapping_.reset();
  output_mapping_.reset();
  input_.reset();
}

}  // namespace cudacam::gst
