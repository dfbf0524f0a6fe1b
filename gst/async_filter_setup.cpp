// The part of AsyncFilter that settles what frames are and what is done to them: properties and
// negotiation.
#include <utility>

#include "core/error.h"
#include "gst/async_filter.h"
#include "gst/bus.h"

#define GST_CAT_DEFAULT category_

namespace cudacam::gst {

AsyncFilter::AsyncFilter(GstBaseTransform* element, const ElementDescription& description,
                         std::span<GParamSpec* const> specs, GstDebugCategory* category)
    : transform_(element),
      description_(description),
      category_(category),
      properties_(specs),
      operation_(description.create_operation(element)),
      first_error_(std::make_shared<FirstError>(this->element())) {}

// ---- Properties

void AsyncFilter::set_property(const GParamSpec* spec, const GValue* value) {
  // A live setting may read a file, and caps queries must not wait for that.
  const bool is_live = spec->flags & GST_PARAM_MUTABLE_PLAYING;
  std::unique_lock lock(session_mutex_, std::defer_lock);
  if (!is_live) lock.lock();
  if (is_live || !session_) {
    properties_.set(spec, value);
    return;
  }
  GValue current = G_VALUE_INIT;
  properties_.get(spec, g_value_init(&current, spec->value_type));
  const bool differs = g_param_values_cmp(const_cast<GParamSpec*>(spec), &current, value) != 0;
  g_value_unset(&current);
  lock.unlock();
  if (differs) {
    post_warning(element(), Error(ErrorKind::Setting, spec->name,
                                  " can change only in the NULL and READY states"));
  }
}

void AsyncFilter::get_property(const GParamSpec* spec, GValue* value) const {
  const std::string_view name = spec->name;
  if (spec->flags & G_PARAM_WRITABLE) {
    properties_.get(spec, value);
  } else if (name == "active-backend") {
    g_value_set_enum(value, static_cast<int>(active_backend_.load()));
  } else if (name == "stats") {
    g_value_take_boxed(value, stats_.to_structure().release());
  } else {
    operation_->read_property(name, value);
  }
}

void AsyncFilter::configure(const PropertyValues& values,
                            const std::optional<StreamFormat>& input) {
  if (input) check_stride(values.get<int>("stride"), input->image);
  operation_->configure(values, input);
}

void AsyncFilter::apply_changed_settings() {
  properties_.apply_changes(
      [&](const PropertyValues& values) {
        configure(values, stream_ ? std::optional(stream_->input) : std::nullopt);
      },
      [&](const std::exception& refusal) { post_warning(element(), refusal); });
}

// ---- Negotiation

bool AsyncFilter::offers_device_memory() const {
  {
    const std::scoped_lock lock(session_mutex_);
    if (session_) return session_->choice.gpu != nullptr;
  }
  return expects_gpu(properties_.snapshot());
}

CapsRef AsyncFilter::transform_caps(GstPadDirection from, GstCaps* caps) const {
  const bool device_memory = offers_device_memory();
  const auto supported_on = [&](GstPadDirection pad) {
    return pad == GST_PAD_SINK ? description_.sink_caps() : description_.source_caps();
  };
  const auto in_any_memory = [&](CapsRef plain) {
    return device_memory ? with_device_memory(std::move(plain)) : std::move(plain);
  };
  const CapsRef given = intersect(caps, in_any_memory(supported_on(from)).get());
  const CapsRef other = operation_->transform_caps(from, in_system_memory(given.get()));
  const GstPadDirection to = from == GST_PAD_SINK ? GST_PAD_SRC : GST_PAD_SINK;
  return in_any_memory(intersect(other.get(), supported_on(to).get()));
}

CapsRef AsyncFilter::fixate_caps(GstPadDirection from, GstCaps* caps, CapsRef candidates) const {
  if (from != GST_PAD_SINK) return CapsRef(gst_caps_fixate(candidates.release()));
  const CapsRef possible = transform_caps(from, caps);
  // Without a peer, the base class offers the input's caps.
  if (!gst_caps_can_intersect(candidates.get(), possible.get())) {
    candidates.reset(gst_caps_ref(possible.get()));
  }
  const CapsRef peer_caps(gst_pad_peer_query_caps(transform_->srcpad, nullptr));
  CapsRef chosen =
      choose_format(choose_memory(std::move(candidates), peer_caps.get()), possible.get());
  if (gst_caps_is_empty(chosen.get())) return chosen;

  GstStructure* fields = gst_caps_get_structure(chosen.get(), 0);
  if (gst_structure_has_field(fields, "pixel-aspect-ratio")) {
    gst_structure_fixate_field_nearest_fraction(fields, "pixel-aspect-ratio", 1, 1);
  }
  operation_->complete_output_caps(fields);
  return CapsRef(gst_caps_fixate(chosen.release()));
}

bool AsyncFilter::set_caps(GstCaps* input, GstCaps* output) try {
  adopt_caps(input, output);
  caps_refusal_.clear();
  return true;
} catch (const Error& refusal) {
  // A pad offers refused caps again with whatever follows them.
  if (std::exchange(caps_refusal_, refusal.what()) != refusal.what())
    post_error(element(), refusal);
  return false;
}

void AsyncFilter::adopt_caps(GstCaps* input, GstCaps* output) {
  // A request from downstream gets here without an event, so nothing has drained yet.
  drain();
  const StreamFormat input_format = parse_caps(input);
  const StreamFormat output_format = parse_caps(output);
  GST_INFO_OBJECT(transform_, "%" GST_PTR_FORMAT " -> %" GST_PTR_FORMAT, input, output);

  // A new output format alone is no reason to forget what the camera has shown so far.
  if (stream_ && gst_caps_is_equal(stream_->input_caps.get(), input)) {
    stream_->output = output_format;
    return;
  }
  // Settings made for the new caps are checked against those, not against the old ones.
  stream_.reset();
  apply_changed_settings();
  configure(properties_.applied(), input_format);
  operation_->reset();
  stream_.emplace(Stream{CapsRef(gst_caps_ref(input)), input_format, output_format,
                         LayoutFinder(element(), input_format)});
  frame_duration_ = input_format.frame_duration;
}

/// For caps that return after others were refused. The base class sees no change in them.
bool AsyncFilter::resume_current_caps() {
  const CapsRef input(gst_pad_get_current_caps(transform_->sinkpad));
  const CapsRef output(gst_pad_get_current_caps(transform_->srcpad));
  return input && output && set_caps(input.get(), output.get());
}

void AsyncFilter::decide_allocation(GstQuery* query) {
  drain();
  session_->pools.decide(query);
}

}  // namespace cudacam::gst
