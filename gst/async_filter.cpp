// A frame's way, and what keeps it in order:
//
//   streaming thread: receive -> admit -> submit -> Slot::begin (stage, upload, kernels, download)
//   output thread:    push_oldest_frame -> Slot::finish (wait, attach metadata) -> push
//
// Anything that must not overtake a frame drains the ring first.
#include "gst/async_filter.h"

#include <utility>

#include "core/error.h"
#include "gst/bus.h"
#include "gst/trace.h"

#define GST_CAT_DEFAULT category_

namespace cudacam::gst {
namespace {

GstBaseTransformClass& base_class() {
  return *GST_BASE_TRANSFORM_CLASS(g_type_class_peek(GST_TYPE_BASE_TRANSFORM));
}

class StreamLock {
 public:
  explicit StreamLock(GstPad* pad) : pad_(pad) { GST_PAD_STREAM_LOCK(pad_); }
  ~StreamLock() { GST_PAD_STREAM_UNLOCK(pad_); }
  StreamLock(const StreamLock&) = delete;
  StreamLock& operator=(const StreamLock&) = delete;

 private:
  GstPad* pad_;
};

/// Pausing or stopping a pad's task does not wait for one that another thread is stopping.
void await_idle_task(GstPad* pad) { const StreamLock lock(pad); }

BufferRef marked_discont(BufferRef buffer) {
  buffer.reset(gst_buffer_make_writable(buffer.release()));
  GST_BUFFER_FLAG_SET(buffer.get(), GST_BUFFER_FLAG_DISCONT);
  return buffer;
}

}  // namespace

// ---- Starting and stopping

AsyncFilter::Session::Session(AsyncFilter& filter, const PropertyValues& values)
    : choice(choose_backend(filter.element(), values)),
      pools(filter.transform_, choice.gpu.get(), choice.backend, filter.first_error_,
            values.get<int>("frames-in-flight"), filter.description_.passes_input_on) {
  for (int i = 0; i < values.get<int>("frames-in-flight"); ++i) {
    slots.emplace_back(*choice.backend, choice.gpu.get(), *filter.operation_, filter.stats_);
  }
}

void AsyncFilter::start() try {
  // The sink pad is open already, so a running upstream may be at the door.
  const StreamLock streaming(transform_->sinkpad);
  stats_.reset();
  first_error_->forget();
  properties_.apply_all([&](const PropertyValues& values) { configure(values, std::nullopt); });
  auto session = std::make_unique<Session>(*this, properties_.applied());
  operation_->start(properties_.applied());
  active_backend_ = session->choice.gpu ? BackendKind::Cuda : BackendKind::Cpu;
  GST_INFO_OBJECT(transform_, "running on the %s with %zu frames in flight",
                  session->choice.gpu ? "GPU" : "CPU", session->slots.size());
  {
    const std::scoped_lock lock(session_mutex_);
    session_ = std::move(session);
  }
  g_object_notify(G_OBJECT(transform_), "active-backend");
  start_output();
} catch (...) {
  stop();
  throw;
}

void AsyncFilter::stop() {
  stop_output();
  const StreamLock streaming(transform_->sinkpad);
  std::unique_ptr<Session> session;
  {
    const std::scoped_lock lock(session_mutex_);
    session = std::move(session_);
  }
  session.reset();
  stream_.reset();
  caps_refusal_.clear();
  operation_->stop();
  stats_.device_bytes = 0;
}

void AsyncFilter::start_output() {
  operation_->reset();
  follows_dropped_frame_ = follows_lost_frame_ = false;
  uncounted_losses_ = 0;
  flow_told_upstream_ = GST_FLOW_OK;
  ring_.restart(session_->slots.size());
  const auto loop = [](gpointer self) { static_cast<AsyncFilter*>(self)->push_oldest_frame(); };
  if (!gst_pad_start_task(transform_->srcpad, loop, this, nullptr)) {
    throw Error(ErrorKind::Memory, "Cannot start the output thread");
  }
}

void AsyncFilter::stop_output() {
  ring_.start_flushing();
  gst_pad_stop_task(transform_->srcpad);
  await_idle_task(transform_->srcpad);
}

// ---- The streaming thread

GstFlowReturn AsyncFilter::receive(BufferRef buffer, bool is_discont) {
  if (!session_) return GST_FLOW_FLUSHING;
  const GstClockTime stream_time = gst_segment_to_stream_time(
      &transform_->segment, transform_->segment.format, GST_BUFFER_PTS(buffer.get()));
  if (GST_CLOCK_TIME_IS_VALID(stream_time)) {
    gst_object_sync_values(GST_OBJECT(transform_), stream_time);
  }
  apply_changed_settings();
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
  if (!stream_) return GST_FLOW_NOT_NEGOTIATED;
  return submit(std::move(input), *stream_);
}

GstFlowReturn AsyncFilter::submit(BufferRef input, Stream& stream) {
  const auto layout = stream.layouts.find(input.get(), properties_.applied().get<int>("stride"));
  if (!layout) return drop_frame();
  stats_.stride = layout->strides[0];

  const std::optional<size_t> index = ring_.await_free_slot();
  if (!index) return GST_FLOW_FLUSHING;
  if (first_error_->has_happened()) return GST_FLOW_ERROR;
  const GstFlowReturn earlier_flow = ring_.flow();
  if (FrameRing::is_fatal(earlier_flow)) return earlier_flow;
  Slot& slot = session_->slots[*index];

  if (std::exchange(follows_dropped_frame_, false)) input = marked_discont(std::move(input));
  try {
    const FrameUse use = slot.job().prepare(input.get());
    Frame output{nullptr, stream.output.image, {}};
    if (use >= FrameUse::Draw || stream.input.on_device != stream.output.on_device) {
      const GstFlowReturn acquired = session_->pools.acquire_output(output.buffer);
      if (acquired == GST_FLOW_FLUSHING && !is_flushing()) drop_frame();
      if (acquired != GST_FLOW_OK) return acquired;
      output.layout = declared_layout(output.buffer.get(), stream.output);
      base_class().copy_metadata(transform_, input.get(), output.buffer.get());
    }
    slot.begin(use, {std::move(input), stream.input.image, *layout}, std::move(output),
               ring_.is_empty());
  } catch (const std::exception& error) {
    first_error_->post(error);
    return GST_FLOW_ERROR;
  }
  stats_.device_bytes = session_->choice.backend->device_bytes();
  ring_.submit();
  return earlier_flow;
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

// ---- Events and queries

/// The source pad closes before the sink pad does. What fails in between is no error.
bool AsyncFilter::is_flushing() const {
  if (ring_.flow() == GST_FLOW_FLUSHING) return true;
  GST_OBJECT_LOCK(transform_->srcpad);
  const bool is_closed = GST_PAD_IS_FLUSHING(transform_->srcpad);
  GST_OBJECT_UNLOCK(transform_->srcpad);
  return is_closed;
}

GstFlowReturn AsyncFilter::handle_sink_event(GstEvent* event) {
  if (GST_EVENT_IS_SERIALIZED(event) && !session_) {
    gst_event_unref(event);
    return GST_FLOW_FLUSHING;
  }
  const bool is_caps = GST_EVENT_TYPE(event) == GST_EVENT_CAPS;
  if (take_sink_event(event) && (!is_caps || stream_ || resume_current_caps())) return GST_FLOW_OK;
  if (is_flushing()) return GST_FLOW_FLUSHING;
  return is_caps ? GST_FLOW_NOT_NEGOTIATED : GST_FLOW_ERROR;
}

bool AsyncFilter::take_sink_event(GstEvent* event) {
  switch (GST_EVENT_TYPE(event)) {
    case GST_EVENT_FLUSH_START: {
      ring_.start_flushing();
      // Forwarding it frees the output thread from a blocked push.
      const bool forwarded = base_class().sink_event(transform_, event);
      gst_pad_pause_task(transform_->srcpad);
      return forwarded;
    }
    case GST_EVENT_FLUSH_STOP: {
      discard_frames();
      const bool forwarded = base_class().sink_event(transform_, event);
      if (gst_pad_is_active(transform_->srcpad)) start_output();
      return forwarded;
    }
    case GST_EVENT_STREAM_START:
    case GST_EVENT_CAPS:
    case GST_EVENT_SEGMENT:
      drain();
      ring_.forget_flow();
      break;
    case GST_EVENT_EOS:
      drain();
      report_unseen_failure();
      break;
    default:
      if (GST_EVENT_IS_SERIALIZED(event)) drain();
  }
  return base_class().sink_event(transform_, event);
}

bool AsyncFilter::handle_source_event(GstEvent* event) {
  if (GST_EVENT_TYPE(event) == GST_EVENT_RECONFIGURE) ring_.excuse_frames_in_flight();
  return base_class().src_event(transform_, event);
}

/// Afterwards no frame is in flight: those that a flush kept from being pushed are discarded.
void AsyncFilter::drain() {
  if (!ring_.drain()) discard_frames();
}

void AsyncFilter::discard_frames() {
  ring_.start_flushing();
  gst_pad_pause_task(transform_->srcpad);
  await_idle_task(transform_->srcpad);
  for (Slot& slot : session_->slots) slot.abandon();
}

/// Upstream learns of a failed push from the next frame, and the last frames have none.
void AsyncFilter::report_unseen_failure() const {
  const GstFlowReturn flow = ring_.flow();
  if (first_error_->has_happened() || flow == flow_told_upstream_) return;
  if (FrameRing::is_fatal(flow)) GST_ELEMENT_FLOW_ERROR(transform_, flow);
  // No error, since a branch of a tee may be left open on purpose.
  if (flow == GST_FLOW_NOT_LINKED) {
    post_warning(element(), Error(ErrorKind::Setting,
                                  "The last frames were dropped: a pad downstream is not linked"));
  }
}

bool AsyncFilter::handle_query(GstPadDirection pad, GstQuery* query) {
  // DRAIN and ALLOCATION can both mean "give my buffers back".
  if (pad == GST_PAD_SINK && GST_QUERY_IS_SERIALIZED(query)) {
    if (!session_) return false;
    drain();
  }
  if (GST_QUERY_TYPE(query) == GST_QUERY_CONTEXT && answer_context_query(query)) return true;
  if (pad == GST_PAD_SRC) {
    switch (GST_QUERY_TYPE(query)) {
      case GST_QUERY_LATENCY: return answer_latency_query(query);
      // The base class follows the position only in its own pushes.
      case GST_QUERY_POSITION: return gst_pad_peer_query(transform_->sinkpad, query);
      case GST_QUERY_SCHEDULING:
        gst_query_add_scheduling_mode(query, GST_PAD_MODE_PUSH);
        return true;
      default: break;
    }
  }
  return base_class().query(transform_, pad, query);
}

bool AsyncFilter::answer_context_query(GstQuery* query) const {
  const std::scoped_lock lock(session_mutex_);
  return session_ && session_->choice.gpu &&
         session_->choice.gpu->answer_context_query(element(), query);
}

bool AsyncFilter::answer_latency_query(GstQuery* query) {
  if (!gst_pad_peer_query(transform_->sinkpad, query)) return false;
  gboolean is_live = FALSE;
  GstClockTime least = 0;
  GstClockTime most = 0;
  gst_query_parse_latency(query, &is_live, &least, &most);
  is_live_ = is_live;

  // No frame waits for the next, so only the work delays it; the slots can buffer, though.
  const GstClockTime work = stats_.latency();
  const GstClockTime duration = frame_duration_;
  const GstClockTime buffering =
      GST_CLOCK_TIME_IS_VALID(duration)
          ? duration * properties_.snapshot().get<int>("frames-in-flight")
          : 0;
  if (GST_CLOCK_TIME_IS_VALID(most)) most += std::max(work, buffering);
  gst_query_set_latency(query, is_live, least + work, most);
  return true;
}

}  // namespace cudacam::gst
