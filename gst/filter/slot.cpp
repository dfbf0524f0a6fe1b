#include "gst/filter/slot.h"

#include <algorithm>
#include <utility>

#include "gst/support/trace.h"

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

bool is_worth_bands(const ImageInfo& input) {
  return input.bytes() >= kLeastBytesForBands && input.height > 32 * kLongestBandReach;
}

}  // namespace

Slot::Slot(Backend& backend, const Gpu* gpu, Operation& operation, TransferCounts& counts)
    : queue_(backend.create_queue()),
      job_(operation.create_job(*queue_)),
      input_(*queue_, gpu, counts),
      output_(*queue_, gpu, counts) {}

// ---- The streaming thread

void Slot::begin(FrameUse use, Frame input, Frame output, bool wants_bands) try {
  const auto start = Clock::now();
  use_ = use;
  const bool is_passed_on = !output.buffer;
  if (is_passed_on) input.buffer = with_writable_metas(std::move(input.buffer));

  if (!is_passed_on || use != FrameUse::Ignore) {
    input_.open(input, is_passed_on);
    if (!is_passed_on) output_.open(output);
    use == FrameUse::Produce ? produce(wants_bands) : read(is_passed_on);
    if (!input_.close_early() && !is_passed_on) input_buffer_ = std::move(input.buffer);
  }

  output_buffer_ = std::move(is_passed_on ? input.buffer : output.buffer);
  busy_time_ = Clock::now() - start;
} catch (...) {
  abandon();
  throw;
}

void Slot::produce(bool wants_bands) {
  const ImageInfo& image = input_.view().info;
  // Spare rows let each band have its margins to itself.
  constexpr int kSpareRows = 2 * kLongestBandReach * (std::ssize(kBandEnds) - 1);
  canvas_ = output_.canvas(is_worth_bands(image) ? kSpareRows : 0);

  const std::optional<int> reach = job_->reach();
  if (input_.is_uploaded() && output_.is_downloaded() && is_worth_bands(image) && reach &&
      *reach <= kLongestBandReach) {
    make_band_downloads();
    if (wants_bands) return produce_in_bands(*reach);
  }
  input_.bring(0, image.height);
  enqueue_job({input_.view(), canvas_});
  output_.deliver(*queue_, canvas_);
}

/// The job spoils `reach` rows on either side of a band, so each band lies that much further down
/// the canvas than the last.
void Slot::produce_in_bands(int reach) {
  const int height = canvas_.info.height;
  int begin = 0;
  int brought = 0;
  int shift = 0;
  for (const int parts : kBandEnds) {
    const int end = std::min(round_up(height * parts / 32, 2), height);
    const int top = std::max(begin - reach, 0);
    const int bottom = std::min(end + reach, height);
    input_.bring(std::exchange(brought, bottom), bottom);
    enqueue_job({input_.view().band(top, bottom), canvas_.band(top + shift, bottom + shift), top});
    band_downloads_->follow(*queue_);
    output_.deliver(*band_downloads_, canvas_.band(begin + shift, end + shift), begin);
    begin = end;
    shift += 2 * reach;
  }
  queue_->follow(*band_downloads_);
}

void Slot::read(bool is_passed_on) {
  input_.bring(0, input_.view().info.height);
  if (use_ != FrameUse::Ignore) enqueue_job({input_.view(), {}});
  if (use_ == FrameUse::Draw) {
    canvas_ = output_.canvas();
    queue_->copy(input_.view(), canvas_);
    if (output_.is_downloaded()) make_band_downloads();
  } else if (!is_passed_on) {
    output_.deliver(*queue_, input_.view());
  }
}

/// With the slot's first frame that may need it, so that no later one allocates.
void Slot::make_band_downloads() {
  if (!band_downloads_) band_downloads_ = queue_->backend().create_queue();
}

void Slot::enqueue_job(const FrameViews& views) {
  const TraceRange range("enqueue");
  job_->enqueue(views);
}

// ---- The output thread

BufferRef Slot::finish() try {
  const auto start = Clock::now();
  {
    const TraceRange range("wait");
    queue_->wait();
  }
  const TraceRange range("finish");
  if (use_ == FrameUse::Draw) enqueue_drawing();
  job_->finish(output_buffer_.get());
  if (use_ == FrameUse::Draw) queue_->wait();
  release_buffers();
  busy_time_ += Clock::now() - start;
  return std::move(output_buffer_);
} catch (...) {
  abandon();
  throw;
}

/// The rows above and below the drawing come down while it is being done.
void Slot::enqueue_drawing() {
  const Band changed = job_->draw(output_buffer_.get(), canvas_);
  if (!output_.is_downloaded()) return;
  const auto deliver = [&](Queue& queue, int begin, int end) {
    if (begin < end) output_.deliver(queue, canvas_.band(begin, end), begin);
  };
  // Whole pairs of rows, which share their chroma.
  const int height = canvas_.info.height;
  const int begin = std::clamp(changed.begin, 0, height) / 2 * 2;
  const int end = std::clamp(round_up(changed.end, 2), begin, height);
  deliver(*band_downloads_, 0, begin);
  deliver(*band_downloads_, end, height);
  deliver(*queue_, begin, end);
  queue_->follow(*band_downloads_);
}

void Slot::abandon() noexcept {
  queue_->abandon();
  if (band_downloads_) band_downloads_->abandon();
  release_buffers();
  output_buffer_.reset();
}

void Slot::release_buffers() noexcept {
  input_.close();
  output_.close();
  input_buffer_.reset();
}

}  // namespace cudacam::gst
