#pragma once

#include <atomic>
#include <deque>
#include <mutex>

#include "gst/filter/frame_ring.h"
#include "gst/filter/operation.h"
#include "gst/filter/settings.h"
#include "gst/filter/slot.h"
#include "gst/filter/stats.h"
#include "gst/memory/layout.h"
#include "gst/memory/pools.h"
#include "gst/meta/orientation.h"

namespace cudacam::gst {

/// The behaviour that the elements share: frames go in on the streaming thread, several are
/// in flight at once, and a task on the source pad pushes each the moment it is done.
///
/// GstBaseTransform negotiates and does QoS; element.cpp routes its virtual methods here and turns
/// exceptions into bus errors. The methods are in setup.cpp, changes.cpp, negotiation.cpp,
/// frames.cpp and events.cpp, in the order in which a stream meets them.
class AsyncFilter {
 public:
  AsyncFilter(GstBaseTransform* element, const ElementDescription& description,
              PropertyTable properties, GstDebugCategory* category);

  /// With the sink pad's stream lock.
  bool start();
  bool stop();
  /// Wakes both threads and ends the output task, so that the pads can be deactivated.
  void stop_output() { end_output(gst_pad_stop_task); }

  CapsRef transform_caps(GstPadDirection from, GstCaps* caps) const;
  CapsRef fixate_caps(GstPadDirection from, GstCaps* caps, CapsRef candidates) const;
  bool set_caps(GstCaps* input, GstCaps* output);
  bool propose_allocation(GstQuery* decided, GstQuery* query) const;
  bool decide_allocation(GstQuery* query);

  GstFlowReturn receive(BufferRef buffer, bool is_discont);
  GstFlowReturn handle_sink_event(GstEvent* event);
  bool handle_source_event(GstEvent* event);
  bool handle_query(GstPadDirection pad, GstQuery* query);
  /// Completes a message that the element is about to post, and says whether it may.
  bool admit_message(GstMessage* message);
  const Stats& stats() const { return stats_; }

 private:
  /// What exists from `start` to `stop`.
  struct Session {
    Session(AsyncFilter& filter, const PropertyValues& values);

    BackendChoice choice;
    Pools pools;
    std::unique_ptr<Operation> operation;
    std::deque<Slot> slots;
  };

  /// What exists once caps are set.
  struct Negotiated {
    CapsRef input_caps;
    CapsRef output_caps;
    Formats formats;
    LayoutFinder layouts;
    bool is_handed_over = false;  ///< Whether the operation has had `formats` since any change.
  };

  GstElement* element() const { return GST_ELEMENT_CAST(transform_); }
  static GstBaseTransformClass& base_class() {
    return *GST_BASE_TRANSFORM_CLASS(g_type_class_peek(GST_TYPE_BASE_TRANSFORM));
  }

  void start_output();
  void end_output(gboolean (*stop_or_pause)(GstPad*));
  void start_flushing();
  void forget_earlier_frames();

  void apply_changed_settings();
  void adopt_orientation();
  void configure(const PropertyValues& values);
  void ask_for_output(const PropertyValues& values);
  Reshaping reshaping(const PropertyValues& values) const;

  bool offers_device_memory() const;
  void expect_caps(GstEvent* event);
  void adopt_caps(GstCaps* input, GstCaps* output);
  void hand_formats_over(Negotiated& negotiated);
  bool resume_current_caps();

  GstFlowReturn admit(BufferRef buffer, bool is_discont);
  GstFlowReturn submit(BufferRef input, Negotiated& negotiated);
  GstFlowReturn begin_frame(Slot& slot, Frame input, const Formats& formats);
  std::optional<double> seconds_until(GstClockTime timestamp);
  GstFlowReturn drop_frame();
  void push_oldest_frame();
  BufferRef finish_frame(Slot& slot);

  bool is_flushing() const;
  bool take_sink_event(GstEvent* event);
  GstEvent* follow_orientation(GstEvent* event);
  void drain();
  void discard_frames();
  void report_unseen_failure() const;
  bool answer_context_query(GstQuery* query) const;
  bool answer_latency_query(GstQuery* query);

  GstBaseTransform* transform_;
  const ElementDescription& description_;
  GstDebugCategory* category_;
  PropertyStore properties_;
  std::any kept_;
  Stats stats_;
  UnreadMessages unread_;
  FrameRing ring_;
  std::shared_ptr<FirstError> first_error_;  ///< Shared with allocators, which may outlive this.

  std::atomic<GstClockTime> frame_duration_ = GST_CLOCK_TIME_NONE;
  std::atomic<Direction> shown_ = Direction::Identity;
  std::atomic<bool> is_live_ = false;

  /// Replacing `session_` takes the sink pad's stream lock and then this, so reading it takes
  /// either. The output task runs only while there is one.
  mutable std::mutex session_mutex_;
  std::unique_ptr<Session> session_;

  // For the streaming thread.
  std::optional<Negotiated> negotiated_;
  std::string caps_refusal_;
  Orientation orientation_;
  int stride_ = 0;
  /// What the output caps were asked to follow.
  std::pair<Reshaping, GstVideoTransferFunction> wanted_output_;
  std::optional<GstClockTime> last_timestamp_;
  guint64 frames_submitted_ = 0;
  bool follows_dropped_frame_ = false;
  GstFlowReturn flow_told_upstream_ = GST_FLOW_OK;

  // For the output thread.
  bool follows_lost_frame_ = false;
  guint64 uncounted_losses_ = 0;
};

}  // namespace cudacam::gst
