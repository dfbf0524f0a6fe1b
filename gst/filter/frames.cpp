// A frame's way:
//
//   streaming thread: receive -> admit -> submit -> Slot::begin (stage, upload, kernels, download)
//   output thread:    push_oldest_frame -> Slot::finish (wait, attach metadata) -> push
#include <utility>

#include "gst/filter/filter.h"
#include "gst/meta/following.h"
#include "gst/support/trace.h"

#define GST_CAT_DEFAULT category_

namespace cudacam::gst {
namespace {

constexpr GstClockTime kAssumedFrameDuration = GST_SECOND / 30;

BufferRef marked_discont(BufferRef buffer) {
  buffer.reset(gst_buffer_make_writable(buffer.release()));
  GST_BUFFER_FLAG_SET(buffer.get(), GST_BUFFER_FLAG_DISCONT);
  return buffer;
}

}  // namespace

// ---- The streaming thread

GstFlowReturn AsyncFilter::receive(BufferRef buffer, bool is_discont) {
  if (!session_) return GST_FLOW_FLUSHING;
  const GstClockTime stream_time = gst_segment_to_stream_time(
      &transform_->segment, transform_->segment.format, GST_BUFFER_PTS(buffer.get()));
  if (GST_CLOCK_TIME_IS_VALID(stream_time)) {
    gst_object_sync_values(GST_OBJECT(transform_), stream_time);
  }
  apply_changed_settings();
  adopt_orientation();
  const GstFlowReturn flow = admit(std::move(buffer), is_discont);
  if (flow == GST_FLOW_NOT_NEGOTIATED && is_flushing()) return GST_FLOW_FLUSHING;
  return flow_told_upstream_ = flow;
}

GstFlowReturn AsyncFilter::admit(BufferRef buffer, bool is_discont) {
  // The base class renegotiates if asked to, drops a late frame, or leaves it in queued_buf.
  const GstFlowReturn admitted =
      base_class().submit_input_buffer(transform_, is_discont, buffer.release());
  if (admitted == GST_BASE_TRANSFORM_FLOW_DROPPED) return drop_frame();
  if (admitted != GST_FLOW_OK) return admitted;
  BufferRef input(std::exchange(transform_->queued_buf, nullptr));
  if (!negotiated_) return GST_FLOW_NOT_NEGOTIATED;
  return submit(std::move(input), *negotiated_);
}

GstFlowReturn AsyncFilter::submit(BufferRef input, Negotiated& negotiated) {
  if (!negotiated.is_handed_over) hand_formats_over(negotiated);
  const auto layout = negotiated.layouts.find(input.get(), stride_);
  if (!layout) return drop_frame();
  stats_.stride = layout->strides[0];

  const std::optional<size_t> index = ring_.await_free_slot();
  if (!index) return GST_FLOW_FLUSHING;
  if (first_error_->has_happened()) return GST_FLOW_ERROR;
  const GstFlowReturn earlier_flow = ring_.flow();
  if (FrameRing::is_fatal(earlier_flow)) return earlier_flow;

  if (std::exchange(follows_dropped_frame_, false)) input = marked_discont(std::move(input));
  const Formats& formats = negotiated.formats;
  const GstFlowReturn begun = begin_frame(
      session_->slots[*index], {std::move(input), formats.input.image, *layout}, formats);
  if (begun != GST_FLOW_OK) return begun;
  stats_.device_bytes = session_->choice.backend->device_bytes();
  ++frames_submitted_;
  ring_.submit();
  return earlier_flow;
}

GstFlowReturn AsyncFilter::begin_frame(Slot& slot, Frame input, const Formats& formats) try {
  GstBuffer* given = input.buffer.get();
  const FrameUse use = slot.job().prepare({given, seconds_until(GST_BUFFER_PTS(given)), shown_});
  const bool keeps_shape = formats.geometry == Geometry::identity(input.image.size());
  Frame output{nullptr, formats.output.image, {}};
  if (use >= FrameUse::Draw || formats.input.on_device != formats.output.on_device) {
    const GstFlowReturn acquired = session_->pools.acquire_output(output.buffer);
    if (acquired == GST_FLOW_FLUSHING && !is_flushing()) drop_frame();
    if (acquired != GST_FLOW_OK) return acquired;
    output.layout = declared_layout(output.buffer.get(), formats.output);
    base_class().copy_metadata(transform_, given, output.buffer.get());
    if (!keeps_shape) move_metas(given, output.buffer.get(), input.image.size(), formats.geometry);
  }
  slot.begin(use, std::move(input), std::move(output), keeps_shape && ring_.is_empty());
  return GST_FLOW_OK;
} catch (const std::exception& error) {
  first_error_->post(error);
  return GST_FLOW_ERROR;
}

/// Time comes from the stream, not from a clock, so that a replay gives the same pictures.
std::optional<double> AsyncFilter::seconds_until(GstClockTime timestamp) {
  const std::optional<GstClockTime> before = std::exchange(last_timestamp_, timestamp);
  if (!before) return std::nullopt;
  GstClockTime elapsed = frame_duration_;
  if (!GST_CLOCK_TIME_IS_VALID(elapsed)) elapsed = kAssumedFrameDuration;
  if (GST_CLOCK_TIME_IS_VALID(timestamp) && timestamp > *before) elapsed = timestamp - *before;
  return static_cast<double>(elapsed) / GST_SECOND;
}

GstFlowReturn AsyncFilter::drop_frame() {
  ++stats_.dropped;
  follows_dropped_frame_ = true;
  return ring_.flow();
}

// ---- The output thread

void AsyncFilter::push_oldest_frame() {
  const std::optional<size_t> index = ring_.await_oldest_slot();
  if (!index) {
    gst_pad_pause_task(transform_->srcpad);
    return;
  }
  BufferRef frame = finish_frame(session_->slots[*index]);
  ring_.release();
  const bool is_pushed = frame != nullptr;
  GstFlowReturn flow = first_error_->has_happened() ? GST_FLOW_ERROR : ring_.flow();
  if (is_pushed) {
    const TraceRange range("push");
    if (follows_lost_frame_) frame = marked_discont(std::move(frame));
    flow = gst_pad_push(transform_->srcpad, frame.release());
  }
  follows_lost_frame_ = !is_pushed || FrameRing::is_refusal(flow);
  if (follows_lost_frame_) ++uncounted_losses_;
  // Frames that meet a stop or the end are lost only if the stream goes on after all.
  if (flow != GST_FLOW_FLUSHING && flow != GST_FLOW_EOS) {
    stats_.dropped += std::exchange(uncounted_losses_, 0);
  }
  ring_.finish_push(flow);
}

BufferRef AsyncFilter::finish_frame(Slot& slot) try {
  if (FrameRing::is_fatal(ring_.flow())) {
    slot.abandon();
    return nullptr;
  }
  BufferRef frame = slot.finish();
  GST_LOG_OBJECT(transform_, "frame %" GST_TIME_FORMAT " took %" G_GINT64_FORMAT " ns",
                 GST_TIME_ARGS(GST_BUFFER_PTS(frame.get())), gint64{slot.busy_time().count()});
  if (stats_.count_frame(slot.busy_time()) && is_live_) {
    gst_element_post_message(element(), gst_message_new_latency(GST_OBJECT(transform_)));
  }
  return frame;
} catch (const std::exception& error) {
  first_error_->post(error);
  return nullptr;
}

}  // namespace cudacam::gst
