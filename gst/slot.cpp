#include "gst/slot.h"

#include <algorithm>
#include <utility>

#include "cpu/streaming_copy.h"
#include "gst/host_allocator.h"
#include "gst/trace.h"

namespace cudacam::gst {
namespace {

using Clock = std::chrono::steady_clock;

// In 32nds of the frame. The first band is small, because the workers take a while to wake.
constexpr int kBandEnds[] = {1, 4, 12, 32};
constexpr size_t kLeastBytesForBands = 2'000'000;
constexpr int kLongestBandReach = 14;

/// Metas need a writable buffer. A copy shares the memory, and keeps the original out of its pool.
BufferRef with_writable_metas(BufferRef buffer) {
  if (gst_buffer_is_writable(buffer.get())) return buffer;
  BufferRef copy(gst_buffer_copy(buffer.get()));
  gst_buffer_add_parent_buffer_meta(copy.get(), buffer.get());
  return copy;
}

/// Whether a buffer's memory is passed here for the first time.
bool is_first_use(GstBuffer* buffer) {
  static const GQuark mark = g_quark_from_static_string("cudacam-used");
  auto* memory = GST_MINI_OBJECT(gst_buffer_peek_memory(buffer, 0));
  if (gst_mini_object_get_qdata(memory, mark)) return false;
  gst_mini_object_set_qdata(memory, mark, memory, nullptr);
  return true;
}

bool is_worth_bands(const ImageInfo& input) {
  return input.bytes() >= kLeastBytesForBands && input.height > 32 * kLongestBandReach;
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
      staging_memory_(backend, MemoryKind::Host),
      source_memory_(backend, *queue_),
      canvas_memory_(backend, MemoryKind::Device) {}

void Slot::begin(FrameUse use, Frame input, Frame output, bool is_alone) try {
  const auto start = Clock::now();
  use_ = use;
  const bool is_passed_on = !output.buffer;
  if (is_passed_on) input.buffer = with_writable_metas(std::move(input.buffer));

  if (!is_passed_on || use != FrameUse::Ignore) {
    open_input(input, is_passed_on);
    if (!is_passed_on) open_output(output);
    // Made with the slot's first such frame, whether or not that one is alone.
    if (suits_bands() && !band_downloads_) band_downloads_ = backend_.create_queue();
    if (is_alone && suits_bands()) {
      enqueue_in_bands();
    } else {
      enqueue_whole();
    }
    if (needs_staging_) input_mapping_.reset();
  }

  if (is_passed_on) {
    output_ = std::move(input.buffer);
  } else {
    output_ = std::move(output.buffer);
    if (!needs_staging_) input_ = std::move(input.buffer);
  }
  busy_time_ = Clock::now() - start;
} catch (...) {
  abandon();
  throw;
}

void Slot::open_input(const Frame& input, bool is_passed_on) {
  GstBuffer* buffer = input.buffer.get();
  const int on_device = gpu_ ? gpu_->device_map_flag(buffer) : 0;
  const ImageView mapped =
      input_mapping_.emplace(buffer, input.image, input.layout, GST_MAP_READ | on_device).view();
  if (on_device) gpu_->wait_for_other_users(*queue_, buffer);

  // The CPU could read any memory later, but a camera wants its buffer back, and aravissrc
  // reuses it as soon as the push returns.
  const MemoryOrigin origin = origin_of(buffer);
  const bool is_camera_buffer = input.image.is_bayer() && origin == MemoryOrigin::Foreign;
  const bool is_out_of_reach =
      gpu_ ? origin != MemoryOrigin::Pinned : is_camera_buffer && !is_passed_on;
  needs_upload_ = gpu_ && !on_device;
  needs_staging_ = !on_device && (is_out_of_reach || !is_top_down(input.layout));
  staged_ = needs_staging_ ? staging_memory_.reserve_image(input.image) : mapped;
  source_ = needs_upload_ ? source_memory_.reserve(input.image) : staged_;
  if (needs_staging_) stats_.staged_bytes += input.image.bytes();
  if (needs_upload_) stats_.uploaded_bytes += input.image.bytes();
}

void Slot::open_output(const Frame& output) {
  GstBuffer* buffer = output.buffer.get();
  const int on_device = gpu_ ? gpu_->device_map_flag(buffer) : 0;
  const ImageView mapped =
      output_mapping_.emplace(buffer, output.image, output.layout, GST_MAP_WRITE | on_device)
          .view();
  // Upstream's converters give a buffer back to its pool while they are still reading it.
  if (on_device) gpu_->wait_for_other_users(*queue_, buffer);
  if (on_device && is_first_use(buffer)) queue_->clear_padding(mapped);

  needs_download_ = gpu_ && !on_device;
  canvas_ = needs_download_ && use_ >= FrameUse::Draw ? reserve_canvas(output.image) : mapped;
  if (needs_download_) stats_.downloaded_bytes += output.image.bytes();
}

/// With spare rows below it, so that each band can have its margins to itself.
ImageView Slot::reserve_canvas(ImageInfo image) {
  const int height = image.height;
  constexpr int kSpareRows = 2 * kLongestBandReach * (std::ssize(kBandEnds) - 1);
  if (is_worth_bands(source_.info)) image.height += kSpareRows;
  return canvas_memory_.reserve_image(image).band(0, height);
}

void Slot::bring_rows(int begin, int end) {
  if (needs_staging_ && input_mapping_) {
    const TraceRange range("stage");
    cpu::stream_image(backend_.workers(), input_mapping_->view().band(begin, end),
                      staged_.band(begin, end));
  }
  if (needs_upload_) {
    const TraceRange range("upload");
    queue_->copy(staged_.band(begin, end), source_.band(begin, end));
  }
}

void Slot::enqueue_job(const ImageView& from, const ImageView& to) {
  const TraceRange range("enqueue");
  job_->enqueue(from, to);
}

void Slot::download(Queue& queue, const ImageView& rows, int first_row) {
  if (!needs_download_ || !output_mapping_) return;
  const TraceRange range("download");
  queue.copy(rows, output_mapping_->view().band(first_row, first_row + rows.info.height));
}

void Slot::enqueue_whole() {
  bring_rows(0, source_.info.height);
  if (use_ == FrameUse::Produce) {
    enqueue_job(source_, canvas_);
    download(*queue_, canvas_, 0);
    return;
  }
  if (use_ != FrameUse::Ignore) enqueue_job(source_, {});
  if (output_mapping_) queue_->copy(source_, canvas_);
}

bool Slot::suits_bands() const {
  const std::optional<int> reach = job_->reach();
  return use_ == FrameUse::Produce && needs_upload_ && needs_download_ &&
         is_worth_bands(source_.info) && reach && *reach <= kLongestBandReach;
}

/// Overlaps one frame's staging, upload and download. The job spoils `reach` rows on either side
/// of a band, so each band lies that much further down the canvas than the last.
void Slot::enqueue_in_bands() {
  const int height = source_.info.height;
  const int reach = job_->reach().value_or(0);
  int begin = 0;
  int brought = 0;
  int shift = 0;
  for (const int parts : kBandEnds) {
    const int end = std::min(round_up(height * parts / 32, 2), height);
    const int top = std::max(begin - reach, 0);
    const int bottom = std::min(end + reach, height);
    bring_rows(std::exchange(brought, bottom), bottom);
    enqueue_job(source_.band(top, bottom), canvas_.band(top + shift, bottom + shift));
    band_downloads_->follow(*queue_);
    download(*band_downloads_, canvas_.band(begin + shift, end + shift), begin);
    begin = end;
    shift += 2 * reach;
  }
  queue_->follow(*band_downloads_);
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
    download(*queue_, canvas_, 0);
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
  if (band_downloads_) band_downloads_->abandon();
  release_buffers();
  output_.reset();
}

void Slot::release_buffers() noexcept {
  input_mapping_.reset();
  output_mapping_.reset();
  input_.reset();
}

}  // namespace cudacam::gst
