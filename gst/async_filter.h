#pragma once

#include <atomic>
#include <deque>
#include <mutex>

#include "gst/backend_choice.h"
#include "gst/frame_ring.h"
#include "gst/layout.h"
#include "gst/operation.h"
#include "gst/pools.h"
#include "gst/slot.h"

namespace cudacam::gst {

/// The behaviour that all three elements share: frames go in on the streaming thread, several are
/// in flight at once, and a task on the source pad pushes each the moment it is done.
///
/// GstBaseTransform negotiates and does QoS; element.cpp routes its virtual methods here and turns
/// exceptions into bus errors.
class AsyncFilter {
 public:
  AsyncFilter(GstBaseTransform* element, const ElementDescription& description,
              std::span<GParamSpec* const> specs, GstDebugCategory* category);

  void set_property(const GParamSpec* spec, const GValue* value);
  void get_property(const GParamSpec* spec, GValue* value) const;

  void start();
  void stop();
  /// Wakes both threads and ends the output task, so that the pads can be deactivated.
  void stop_output();

  CapsRef transform_caps(GstPadDirection from, GstCaps* caps) const;
  CapsRef fixate_caps(GstPadDirection from, GstCaps* caps, CapsRef candidates) const;
  bool set_caps(GstCaps* input, GstCaps* output);
  bool propose_allocation(GstQuery* query) const { return session_->pools.propose(query); }
  void decide_allocation(GstQuery* query);

  GstFlowReturn receive(BufferRef buffer, bool is_discont);
  GstFlowReturn handle_sink_event(GstEvent* event);
  bool handle_source_event(GstEvent* event);
  bool handle_query(GstPadDirection pad, GstQuery* query);

 private:
  /// What exists from `start` to `stop`.
  struct Session {
    Session(AsyncFilter& filter, const PropertyValues& values);

    BackendChoice choice;
    Pools pools;
    std::deque<Slot> slots;
  };

  /// What exists once caps are set.
  struct Stream {
    CapsRef input_caps;
    StreamFormat input;
    StreamFormat output;
    LayoutFinder layouts;
  };

  GstElement* element() const { return GST_ELEMENT_CAST(transform_); }
  void configure(const PropertyValues& values, const std::optional<StreamFormat>& input);
  void apply_changed_settings();
  bool offers_device_memory() const;
  void adopt_caps(GstCaps* input, GstCaps* output);
  bool resume_current_caps();

  GstFlowReturn admit(BufferRef buffer, bool is_discont);
  GstFlowReturn submit(BufferRef input, Stream& stream);
  GstFlowReturn drop_frame();
  void push_oldest_frame();
  BufferRef finish_frame(Slot& slot);

  void start_output();
  bool is_flushing() const;
  bool take_sink_event(GstEvent* event);
  void drain();
  void discard_frames();
  void report_unseen_failure() const;
  bool answer_context_query(GstQuery* query) const;
  bool answer_latency_query(GstQuery* query);

  GstBaseTransform* transform_;
  const ElementDescription& description_;
  GstDebugCategory* category_;
  PropertyStore properties_;
  std::unique_ptr<Operation> operation_;
  Stats stats_;
  FrameRing ring_;
  std::shared_ptr<FirstError> first_error_;  ///< Shared with allocators, which may outlive this.

  std::atomic<BackendKind> active_backend_ = BackendKind::Auto;
  std::atomic<GstClockTime> frame_duration_ = GST_CLOCK_TIME_NONE;
  std::atomic<bool> is_live_ = false;

  /// Replacing `session_` takes the sink pad's stream lock and then this, so reading it takes
  /// either. The output task runs only while there is one.
  mutable std::mutex session_mutex_;
  std::unique_ptr<Session> session_;

  // For the streaming thread.
  std::optional<Stream> stream_;
  std::string caps_refusal_;
  bool follows_dropped_frame_ = false;
  GstFlowReturn flow_told_upstream_ = GST_FLOW_OK;

  // For the output thread.
  bool follows_lost_frame_ = false;
  guint64 uncounted_losses_ = 0;
};

}  // namespace cudacam::gst
