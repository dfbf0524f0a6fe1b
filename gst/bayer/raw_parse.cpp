// rawbayerparse
#include <gst/base/gstbaseparse.h>
#include <gst/video/video.h>

#include <mutex>

#include "core/error.h"
#include "gst/bayer/framing.h"
#include "gst/bus.h"
#include "gst/caps.h"
#include "gst/elements.h"
#include "gst/presets.h"
#include "gst/properties.h"

GST_DEBUG_CATEGORY_STATIC(category);
#define GST_CAT_DEFAULT category

namespace cudacam::gst {
namespace {

struct State {
  std::mutex mutex;
  Framing wanted;  ///< The properties.
  Framing active;  ///< As resolved when the element started.
  bool is_started = false;
  bool upstream_has_time = false;
};

struct RawBayerParse {
  GstBaseParse parent;
  State state;
};

State& state_of(void* element) { return static_cast<RawBayerParse*>(element)->state; }

Framing framing_of(void* element) {
  const std::scoped_lock lock(state_of(element).mutex);
  return state_of(element).active;
}

GstBaseParseClass& base_class() {
  return *GST_BASE_PARSE_CLASS(g_type_class_peek(GST_TYPE_BASE_PARSE));
}

enum Property : guint { kFormat = 1, kWidth, kHeight, kStride, kFrameSize, kFramerate };

void set_property(GObject* object, guint id, const GValue* value, GParamSpec* spec) {
  State& state = state_of(object);
  std::unique_lock lock(state.mutex);
  if (state.is_started) {
    lock.unlock();
    post_warning(GST_ELEMENT(object), Error(ErrorKind::Setting, spec->name,
                                            " can change only in the NULL and READY states"));
    return;
  }
  Framing& framing = state.wanted;
  switch (id) {
    case kFormat:
      framing.format = g_value_get_string(value) ? g_value_get_string(value) : "";
      break;
    case kWidth: framing.width = g_value_get_int(value); break;
    case kHeight: framing.height = g_value_get_int(value); break;
    case kStride: framing.stride = g_value_get_uint(value); break;
    case kFrameSize: framing.frame_size = g_value_get_uint(value); break;
    default:
      framing.frames = gst_value_get_fraction_numerator(value);
      framing.seconds = gst_value_get_fraction_denominator(value);
  }
}

void get_property(GObject* object, guint id, GValue* value, GParamSpec* /*spec*/) {
  const std::scoped_lock lock(state_of(object).mutex);
  const Framing& framing = state_of(object).wanted;
  switch (id) {
    case kFormat: g_value_set_string(value, framing.format.c_str()); break;
    case kWidth: g_value_set_int(value, framing.width); break;
    case kHeight: g_value_set_int(value, framing.height); break;
    case kStride: g_value_set_uint(value, framing.stride); break;
    case kFrameSize: g_value_set_uint(value, framing.frame_size); break;
    default: gst_value_set_fraction(value, framing.frames, framing.seconds);
  }
}

gboolean start(GstBaseParse* parse) {
  State& state = state_of(parse);
  std::unique_lock lock(state.mutex);
  const Framing framing = state.active = resolve(state.wanted);
  state.is_started = true;
  state.upstream_has_time = false;
  lock.unlock();
  GST_INFO_OBJECT(parse, "%s, %dx%d, %u bytes to a row and %u to a frame", framing.format.c_str(),
                  framing.width, framing.height, framing.stride, framing.frame_size);
  gst_base_parse_set_min_frame_size(parse, framing.frame_size);
  gst_base_parse_set_frame_rate(parse, framing.frames, framing.seconds, 0, 0);
  return TRUE;
}

gboolean stop(GstBaseParse* parse) {
  const std::scoped_lock lock(state_of(parse).mutex);
  state_of(parse).is_started = false;
  return TRUE;
}

gboolean sink_event(GstBaseParse* parse, GstEvent* event) {
  if (GST_EVENT_TYPE(event) == GST_EVENT_SEGMENT) {
    const GstSegment* segment = nullptr;
    gst_event_parse_segment(event, &segment);
    state_of(parse).upstream_has_time = segment->format == GST_FORMAT_TIME;
  }
  return base_class().sink_event(parse, event);
}

gboolean source_event(GstBaseParse* parse, GstEvent* event) {
  if (GST_EVENT_TYPE(event) == GST_EVENT_SEEK) {
    gdouble rate = 0;
    GstFormat format{};
    gint64 start = 0;
    gst_event_parse_seek(event, &rate, &format, nullptr, nullptr, &start, nullptr, nullptr);
    if (rate < 0) {
      // The base class would hold the whole range in memory, and then play it forwards.
      gst_event_unref(event);
      return FALSE;
    }
    // The base class reads on from the last frame in its index, so give it the one that is wanted.
    if (const Framing framing = framing_of(parse); format == GST_FORMAT_TIME && start > 0) {
      const guint64 frame = framing.frame_at(start);
      gst_base_parse_add_index_entry(parse, frame * framing.frame_size, framing.time_of(frame),
                                     TRUE, TRUE);
    }
  }
  return base_class().src_event(parse, event);
}

/// 0 if upstream does not know.
guint64 dump_size(GstBaseParse* parse) {
  gint64 bytes = 0;
  return gst_pad_peer_query_duration(parse->sinkpad, GST_FORMAT_BYTES, &bytes) && bytes > 0 ? bytes
                                                                                            : 0;
}

bool announce_stream(GstBaseParse* parse, const Framing& framing) {
  if (const guint64 bytes = dump_size(parse)) {
    gst_base_parse_set_duration(parse, GST_FORMAT_TIME, framing.time_of(bytes / framing.frame_size),
                                0);
  }
  // clang-format off
  const CapsRef caps(gst_caps_new_simple("video/x-bayer",
      "format", G_TYPE_STRING, framing.format.c_str(),
      "width", G_TYPE_INT, framing.width,
      "height", G_TYPE_INT, framing.height,
      "framerate", GST_TYPE_FRACTION, framing.frames, framing.seconds,
      nullptr));
  // clang-format on
  return gst_pad_set_caps(parse->srcpad, caps.get());
}

GstFlowReturn handle_frame(GstBaseParse* parse, GstBaseParseFrame* frame, gint* skip) {
  const Framing framing = framing_of(parse);
  const gsize available = gst_buffer_get_size(frame->buffer);
  if (available < framing.frame_size) {
    if (!GST_BASE_PARSE_DRAINING(parse)) return GST_FLOW_OK;
    // A seek with a stop can end inside a frame too.
    if (frame->offset + available >= dump_size(parse)) {
      post_warning(
          GST_ELEMENT(parse),
          Error(ErrorKind::Format, "The last ", available, " bytes are less than a frame of ",
                framing.frame_size, "; check format, width, height, stride and frame-size"));
    }
    *skip = available;
    return GST_FLOW_OK;
  }
  if (!gst_pad_has_current_caps(parse->srcpad) && !announce_stream(parse, framing)) {
    return GST_FLOW_NOT_NEGOTIATED;
  }

  GstBuffer* output = gst_buffer_copy_region(frame->buffer, GST_BUFFER_COPY_ALL, 0,
                                             gsize{framing.stride} * framing.height);
  const guint64 index = frame->offset / framing.frame_size;
  if (!state_of(parse).upstream_has_time || !GST_BUFFER_PTS_IS_VALID(frame->buffer)) {
    GST_BUFFER_PTS(output) = framing.time_of(index);
  } else {
    GST_BUFFER_PTS(output) = GST_BUFFER_PTS(frame->buffer);
  }
  GST_LOG_OBJECT(parse, "frame %" G_GUINT64_FORMAT " at %" GST_TIME_FORMAT, index,
                 GST_TIME_ARGS(GST_BUFFER_PTS(output)));
  GST_BUFFER_DTS(output) = GST_BUFFER_PTS(output);
  GST_BUFFER_DURATION(output) = framing.time_of(index + 1) - framing.time_of(index);

  if (GstVideoMeta* stale = gst_buffer_get_video_meta(output)) {
    gst_buffer_remove_meta(output, &stale->meta);
  }
  gsize offsets[GST_VIDEO_MAX_PLANES] = {};
  gint strides[GST_VIDEO_MAX_PLANES] = {static_cast<gint>(framing.stride)};
  gst_buffer_add_video_meta_full(output, GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_FORMAT_ENCODED,
                                 framing.width, framing.height, 1, offsets, strides);
  frame->out_buffer = output;
  return gst_base_parse_finish_frame(parse, frame, framing.frame_size);
}

/// Goes through whole frames, so that a seek lands on the start of one.
gboolean convert(GstBaseParse* parse, GstFormat from, gint64 value, GstFormat to, gint64* result) {
  if (from == to || value == -1) {
    *result = value;
    return TRUE;
  }
  const Framing framing = framing_of(parse);
  const auto is_known = [](GstFormat format) {
    return format == GST_FORMAT_BYTES || format == GST_FORMAT_TIME || format == GST_FORMAT_DEFAULT;
  };
  if (framing.frame_size == 0 || !is_known(from) || !is_known(to)) return FALSE;
  const guint64 frame = from == GST_FORMAT_BYTES  ? value / framing.frame_size
                        : from == GST_FORMAT_TIME ? framing.frame_at(value)
                                                  : value;
  *result = to == GST_FORMAT_BYTES  ? frame * framing.frame_size
            : to == GST_FORMAT_TIME ? framing.time_of(frame)
                                    : frame;
  return TRUE;
}

void install_properties(GObjectClass* object_class) {
  const Framing initial;
  const auto named = [](const char* name, const char* nick, const char* blurb) {
    return PropertyName{name, nick, blurb, Access::Stopped};
  };
  GParamSpec* specs[] = {
      nullptr,
      string_property(named("format", "Format", "Bayer format, such as rggb, bggr12le or grbg10m"),
                      "bggr"),
      int_property(named("width", "Width", "Pixels in a row"), initial.width, 2, kMaxDimension),
      int_property(named("height", "Height", "Rows in a frame"), initial.height, 2, kMaxDimension),
      uint_property(named("stride", "Stride", "Bytes from one row to the next (0 = tight rows)"), 0,
                    0, G_MAXINT),
      uint_property(named("frame-size", "Frame size",
                          "Bytes from one frame to the next (0 = stride x height)"),
                    0, 0, G_MAXINT),
      gst_param_spec_fraction("framerate", "Frame rate", "Frames per second", 1, G_MAXINT, G_MAXINT,
                              1, initial.frames, initial.seconds,
                              static_cast<GParamFlags>(G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS |
                                                       GST_PARAM_MUTABLE_READY)),
  };
  g_object_class_install_properties(object_class, std::size(specs), specs);
}

void init_class(gpointer type_class, gpointer /*data*/) {
  GST_DEBUG_CATEGORY_INIT(category, "rawbayerparse", 0, "Raw Bayer parser");
  GObjectClass* object_class = G_OBJECT_CLASS(type_class);
  object_class->set_property = kGuarded<set_property>;
  object_class->get_property = get_property;
  object_class->finalize = [](GObject* object) {
    std::destroy_at(&state_of(object));
    G_OBJECT_CLASS(&base_class())->finalize(object);
  };
  install_properties(object_class);

  GstElementClass* element_class = GST_ELEMENT_CLASS(type_class);
  gst_element_class_set_static_metadata(element_class, "Raw Bayer parser", "Codec/Parser/Video",
                                        "Cuts a headerless sensor dump into timestamped frames",
                                        "The cudacam contributors");
  add_pad_template(element_class, GST_PAD_SINK, CapsRef(gst_caps_new_any()));
  add_pad_template(element_class, GST_PAD_SRC, bayer_caps(BayerFormats::All));

  GstBaseParseClass* parse_class = GST_BASE_PARSE_CLASS(type_class);
  parse_class->start = kGuarded<start>;
  parse_class->stop = stop;
  parse_class->sink_event = sink_event;
  parse_class->src_event = kGuarded<source_event>;
  parse_class->handle_frame = kGuarded<handle_frame>;
  parse_class->convert = kGuarded<convert>;
}

}  // namespace

bool register_raw_bayer_parse(GstPlugin* plugin) {
  const GType type = g_type_register_static_simple(
      GST_TYPE_BASE_PARSE, "GstRawBayerParse", sizeof(GstBaseParseClass), init_class,
      sizeof(RawBayerParse),
      [](GTypeInstance* instance, gpointer) { std::construct_at(&state_of(instance)); },
      G_TYPE_FLAG_FINAL);
  add_preset_interface(type);
  return gst_element_register(plugin, "rawbayerparse", GST_RANK_NONE, type);
}

}  // namespace cudacam::gst
