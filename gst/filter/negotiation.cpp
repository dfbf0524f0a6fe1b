// Settling the caps of both pads, and handing them to the operation.
#include <utility>

#include "core/error.h"
#include "gst/caps/conversion.h"
#include "gst/caps/downstream.h"
#include "gst/filter/filter.h"

#define GST_CAT_DEFAULT category_

namespace cudacam::gst {
namespace {

CapsRef prefer_memory(CapsRef candidates, bool on_device) {
  CapsRef preferred = select_memory(candidates.get(), on_device);
  return gst_caps_is_empty(preferred.get()) ? std::move(candidates) : std::move(preferred);
}

/// Writable caps with the first candidate alone, and its format fixed. In system memory our order
/// of formats decides within it, so a peer that lists RGB beside YUV gets RGB, as from bayer2rgb.
CapsRef choose_format(GstCaps* candidates, GstCaps* ours) {
  CapsRef first(gst_caps_copy_nth(candidates, 0));
  if (gst_caps_is_empty(select_memory(first.get(), true).get())) {
    first.reset(gst_caps_copy_nth(intersect(ours, first.get()).get(), 0));
  }
  gst_structure_fixate_field(gst_caps_get_structure(first.get(), 0), "format");
  return first;
}

/// Fixes the rest of a converter's output caps, whose format and size are settled.
CapsRef with_encoding(GstCaps* chosen, GstVideoTransferFunction transfer, GstPad* source) {
  const auto fixed = [&](bool is_for_jpeg) {
    GstCaps* caps = gst_caps_copy(chosen);
    fixate_encoding(gst_caps_get_structure(caps, 0), transfer, is_for_jpeg);
    return CapsRef(gst_caps_fixate(caps));
  };
  const Encoders encoders = encoders_after(source);
  // Muxers refuse new caps, so a JPEG branch that comes or goes would end a recording.
  CapsRef current(encoders.of_video ? gst_pad_get_current_caps(source) : nullptr);
  if (current && gst_caps_is_equal(current.get(), fixed(!encoders.of_jpeg).get())) return current;
  return fixed(encoders.of_jpeg);
}

bool is_fed_live(GstPad* sink_pad) {
  const MiniObjectRef<GstQuery> query(gst_query_new_latency());
  gboolean is_live = FALSE;
  if (gst_pad_peer_query(sink_pad, query.get())) {
    gst_query_parse_latency(query.get(), &is_live, nullptr, nullptr);
  }
  return is_live;
}

}  // namespace

bool AsyncFilter::offers_device_memory() const {
  {
    const std::scoped_lock lock(session_mutex_);
    if (session_) return session_->choice.gpu != nullptr;
  }
  return expects_gpu(properties_.current().as<CommonSettings>().backend);
}

CapsRef AsyncFilter::transform_caps(GstPadDirection from, GstCaps* caps) const {
  const bool device_memory = offers_device_memory();
  const auto supported_on = [&](GstPadDirection pad) {
    return pad == GST_PAD_SINK ? description_.sink_caps() : description_.source_caps();
  };
  const CapsRef given = intersect(caps, in_any_memory(supported_on(from), device_memory).get());
  CapsRef other = in_system_memory(given.get());
  if (description_.kind == ElementKind::Converter) other = convert_caps(other.get(), from);
  other = reshape_caps(std::move(other), from, reshaping(properties_.current()));
  const GstPadDirection to = from == GST_PAD_SINK ? GST_PAD_SRC : GST_PAD_SINK;
  return in_any_memory(intersect(other.get(), supported_on(to).get()), device_memory);
}

CapsRef AsyncFilter::fixate_caps(GstPadDirection from, GstCaps* caps, CapsRef candidates) const {
  if (from != GST_PAD_SINK) return CapsRef(gst_caps_fixate(candidates.release()));
  const CapsRef possible = transform_caps(from, caps);
  // Without a peer, the base class offers the input's caps.
  if (!gst_caps_can_intersect(candidates.get(), possible.get())) {
    candidates.reset(gst_caps_ref(possible.get()));
  }
  if (gst_caps_is_empty(candidates.get())) return candidates;

  const PropertyValues values = properties_.current();
  const Reshaping shape = reshaping(values);
  candidates = prefer_own_size(std::move(candidates), caps, shape);
  candidates = prefer_memory(std::move(candidates), all_take_device_memory(transform_->srcpad));
  CapsRef chosen = choose_format(candidates.get(), possible.get());
  GstStructure* fields = gst_caps_get_structure(chosen.get(), 0);
  fixate_size(fields, caps, shape);
  if (description_.kind != ElementKind::Converter)
    return CapsRef(gst_caps_fixate(chosen.release()));
  return with_encoding(chosen.get(), description_.transfer(values), transform_->srcpad);
}

/// Settings that were made for new caps are negotiated with those, not checked against the old.
void AsyncFilter::expect_caps(GstEvent* event) {
  GstCaps* input = nullptr;
  gst_event_parse_caps(event, &input);
  if (negotiated_ && gst_caps_is_equal(negotiated_->input_caps.get(), input)) return;
  negotiated_.reset();
  apply_changed_settings();
}

bool AsyncFilter::set_caps(GstCaps* input, GstCaps* output) try {
  adopt_caps(input, output);
  caps_refusal_.clear();
  return true;
} catch (const Error& refusal) {
  negotiated_.reset();
  // A pad offers refused caps again with whatever follows them.
  if (std::exchange(caps_refusal_, refusal.what()) != refusal.what())
    post_error(element(), refusal);
  return false;
}

void AsyncFilter::adopt_caps(GstCaps* input, GstCaps* output) {
  // A request from downstream gets here without an event, so nothing has drained yet.
  drain();
  // A new output format alone is no reason to forget what the camera has shown so far.
  const bool is_new_input =
      !negotiated_ || !gst_caps_is_equal(negotiated_->input_caps.get(), input);
  const Formats formats{parse_caps(input), parse_caps(output), {}};
  GST_INFO_OBJECT(transform_, "%" GST_PTR_FORMAT " -> %" GST_PTR_FORMAT, input, output);
  negotiated_.emplace(Negotiated{CapsRef(gst_caps_ref(input)), CapsRef(gst_caps_ref(output)),
                                 formats, LayoutFinder(element(), formats.input)});
  wanted_output_ = {reshaping(properties_.applied()), description_.transfer(properties_.applied())};
  if (description_.kind == ElementKind::Converter)
    require_convertible(output, wanted_output_.second);
  if (is_new_input) {
    configure(properties_.applied());
    forget_earlier_frames();
    ring_.set_sparing(is_fed_live(transform_->sinkpad));
  }
  frame_duration_ = formats.input.frame_duration;
}

void AsyncFilter::hand_formats_over(Negotiated& negotiated) {
  Formats& formats = negotiated.formats;
  const Reshaping& shape = wanted_output_.first;
  const Geometry geometry{shape.crop.of(formats.input.image.size()), shape.direction,
                          formats.output.image.size()};
  // State of the old size may go, so no frame may still be using it.
  if (std::exchange(formats.geometry, geometry) != geometry) drain();
  session_->operation->set_formats(formats);
  negotiated.is_handed_over = true;
}

/// For caps that return after others were refused. The base class sees no change in them.
bool AsyncFilter::resume_current_caps() {
  const CapsRef input(gst_pad_get_current_caps(transform_->sinkpad));
  const CapsRef output(gst_pad_get_current_caps(transform_->srcpad));
  return input && output && set_caps(input.get(), output.get());
}

bool AsyncFilter::propose_allocation(GstQuery* /*decided*/, GstQuery* query) const {
  return session_->pools.propose(query, ring_.slots_in_use());
}

bool AsyncFilter::decide_allocation(GstQuery* query) {
  drain();
  session_->pools.decide(query, ring_.slots_in_use());
  return true;
}

}  // namespace cudacam::gst
