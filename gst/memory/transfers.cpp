#include "gst/memory/transfers.h"

#include <algorithm>
#include <utility>

#include "cpu/streaming_copy.h"
#include "gst/memory/host_allocator.h"
#include "gst/memory/pinning.h"
#include "gst/support/trace.h"

namespace cudacam::gst {
namespace {

/// Whether a buffer's memory is passed here for the first time.
bool is_first_use(GstBuffer* buffer) {
  static const GQuark mark = g_quark_from_static_string("cudacam-used");
  auto* memory = GST_MINI_OBJECT(gst_buffer_peek_memory(buffer, 0));
  if (gst_mini_object_get_qdata(memory, mark)) return false;
  gst_mini_object_set_qdata(memory, mark, memory, nullptr);
  return true;
}

bool is_top_down(const FrameLayout& layout) {
  return std::ranges::none_of(layout.strides, [](ptrdiff_t stride) { return stride < 0; });
}

bool is_raw_sensor_format(const ImageInfo& image) {
  return image.is_bayer() || image.layout().model == ColorModel::Gray;
}

}  // namespace

bool FrameTransfer::map(const Frame& frame, GstMapFlags access) {
  GstBuffer* buffer = frame.buffer.get();
  const int on_device = gpu_ ? gpu_->device_map_flag(buffer) : 0;
  mapped_ = mapping_.emplace(buffer, frame.image, frame.layout, access | on_device).view();
  // Also for writing: upstream's converters give a buffer back to its pool while still reading it.
  if (on_device) gpu_->wait_for_other_users(queue_, buffer);
  return on_device != 0;
}

void InputTransfer::open(const Frame& frame, bool is_passed_on) {
  const bool on_device = map(frame, GST_MAP_READ);
  // The CPU could read any memory later, but a camera wants its buffer back, and aravissrc
  // reuses it as soon as the push returns.
  const MemoryOrigin origin = origin_of(frame.buffer.get());
  const bool is_camera_buffer =
      is_raw_sensor_format(frame.image) && origin == MemoryOrigin::Foreign;
  const bool is_out_of_reach =
      gpu_ ? origin != MemoryOrigin::Pinned : is_camera_buffer && !is_passed_on;
  is_uploaded_ = gpu_ && !on_device;
  is_borrowed_ = is_uploaded_ && is_out_of_reach && is_top_down(frame.layout) && borrow(frame);
  is_staged_ = !on_device && !is_borrowed_ && (is_out_of_reach || !is_top_down(frame.layout));
  staged_ = is_staged_ ? staging_memory_.reserve_image(frame.image) : mapped_;
  view_ = is_uploaded_ ? device_memory_.reserve(frame.image) : staged_;
  if (is_staged_) counts_.staged_bytes += frame.image.bytes();
  if (is_uploaded_) counts_.uploaded_bytes += frame.image.bytes();
}

bool InputTransfer::borrow(const Frame& frame) {
  const auto pin = [&](uint8_t* data, size_t bytes) { return gpu_->pin(data, bytes); };
  uint8_t* pinned = pin_if_recycled(frame.buffer.get(), gpu_, pin);
  if (!pinned) return false;
  if (!borrowed_uploads_) borrowed_uploads_ = queue_.backend().create_queue();
  for (int plane = 0; plane < frame.image.plane_count(); ++plane) {
    mapped_.planes[plane].data = pinned + frame.layout.offsets[plane];
  }
  return true;
}

void InputTransfer::bring(int begin, int end) {
  if (is_staged_) {
    const TraceRange range("stage");
    cpu::stream_image(queue_.backend().workers(), mapped_.band(begin, end),
                      staged_.band(begin, end));
  }
  if (is_uploaded_) {
    const TraceRange range("upload");
    Queue& uploads = is_borrowed_ ? *borrowed_uploads_ : queue_;
    uploads.copy(staged_.band(begin, end), view_.band(begin, end));
    if (is_borrowed_) queue_.follow(uploads);
  }
}

bool InputTransfer::close_early() {
  if (!is_staged_ && !is_borrowed_) return false;
  if (is_borrowed_) borrowed_uploads_->wait();
  close();
  return true;
}

void InputTransfer::close() noexcept {
  if (std::exchange(is_borrowed_, false)) borrowed_uploads_->abandon();
  mapping_.reset();
}

void OutputTransfer::open(const Frame& frame) {
  const bool on_device = map(frame, GST_MAP_WRITE);
  if (on_device && is_first_use(frame.buffer.get())) queue_.clear_padding(mapped_);
  is_downloaded_ = gpu_ && !on_device;
}

ImageView OutputTransfer::canvas(int spare_rows) {
  if (!is_downloaded_) return mapped_;
  ImageInfo image = mapped_.info;
  image.height += spare_rows;
  return canvas_memory_.reserve_image(image).band(0, mapped_.info.height);
}

void OutputTransfer::deliver(Queue& queue, const ImageView& rows, int first_row) {
  const ImageView target = mapped_.band(first_row, first_row + rows.info.height);
  if (target.planes[0].data == rows.planes[0].data) return;
  if (!is_downloaded_) return queue.copy(rows, target);
  const TraceRange range("download");
  queue.copy(rows, target);
  counts_.downloaded_bytes += rows.info.bytes();
}

}  // namespace cudacam::gst
