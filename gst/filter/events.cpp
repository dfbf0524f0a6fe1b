// Events, queries and messages. Whatever must not overtake a frame drains the ring first.
#include "core/error.h"
#include "gst/filter/filter.h"
#include "gst/meta/regions.h"

namespace cudacam::gst {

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
  if (take_sink_event(event) && (!is_caps || negotiated_ || resume_current_caps()))
    return GST_FLOW_OK;
  if (is_flushing()) return GST_FLOW_FLUSHING;
  return is_caps ? GST_FLOW_NOT_NEGOTIATED : GST_FLOW_ERROR;
}

bool AsyncFilter::take_sink_event(GstEvent* event) {
  const GstEventType type = GST_EVENT_TYPE(event);
  if (type == GST_EVENT_FLUSH_START) {
    start_flushing();
    // Forwarding it frees the output thread from a blocked push.
    const bool forwarded = base_class().sink_event(transform_, event);
    gst_pad_pause_task(transform_->srcpad);
    return forwarded;
  }
  if (type == GST_EVENT_FLUSH_STOP) {
    discard_frames();
    const bool forwarded = base_class().sink_event(transform_, event);
    if (gst_pad_is_active(transform_->srcpad)) start_output();
    return forwarded;
  }
  if (GST_EVENT_IS_SERIALIZED(event)) drain();
  if (type == GST_EVENT_STREAM_START || type == GST_EVENT_CAPS || type == GST_EVENT_SEGMENT) {
    ring_.forget_flow();
  }
  if (type == GST_EVENT_STREAM_START) forget_earlier_frames();
  if (type == GST_EVENT_STREAM_START || type == GST_EVENT_TAG) event = follow_orientation(event);
  if (type == GST_EVENT_CAPS) expect_caps(event);
  if (type == GST_EVENT_EOS) report_unseen_failure();
  return base_class().sink_event(transform_, event);
}

/// Returns the event to pass on.
GstEvent* AsyncFilter::follow_orientation(GstEvent* event) {
  orientation_.follow(transform_->sinkpad, event);
  adopt_orientation();
  return reshaping(properties_.applied()).obeys_tag ? with_upright_tag(event) : event;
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
  end_output(gst_pad_pause_task);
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
      case GST_QUERY_CUSTOM:
        if (description_.kind == ElementKind::Detector) announce_detector(query, element());
        break;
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
          ? duration * properties_.current().as<CommonSettings>().frames_in_flight
          : 0;
  if (GST_CLOCK_TIME_IS_VALID(most)) most += std::max(work, buffering);
  gst_query_set_latency(query, is_live, least + work, most);
  return true;
}

bool AsyncFilter::admit_message(GstMessage* message) {
  // The base class counts only the frames that it pushes itself.
  if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_QOS) {
    guint64 dropped = 0;
    gst_message_parse_qos_stats(message, nullptr, nullptr, &dropped);
    gst_message_set_qos_stats(message, GST_FORMAT_BUFFERS, frames_submitted_, dropped);
  }
  return unread_.admit(element(), message);
}

}  // namespace cudacam::gst
