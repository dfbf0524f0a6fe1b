// rawbayerparse
#include <gst/base/gstbaseparse.h>
#include <gst/video/video.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "core/error.h"
#include "gst/caps/caps.h"
#include "gst/elements/rawparse/framing.h"
#include "gst/properties/object.h"
#include "gst/support/bus.h"

GST_DEBUG_CATEGORY_STATIC(category);
#define GST_CAT_DEFAULT category

namespace cudacam::gst {
namespace {

struct State {
  explicit State(GstElement* element) : properties(element, table_of<Framing>) {}

  PropertyStore properties;
  std::mutex mutex;
  Framing active;  ///< As resolved when the element started.
  bool upstream_has_time = false;
  guint64 segment_start = 0;  ///< in bytes, until the segment's first frame
  guint64 frames_of_earlier_files = 0;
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

gboolean start(GstBaseParse* parse) try {
  State& state = state_of(parse);
  state.properties.start([&](const PropertyValues& values) {
    const std::scoped_lock lock(state.mutex);
    state.active = resolve(values.as<Framing>());
  });
  state.upstream_has_time = false;
  state.segment_start = state.frames_of_earlier_files = 0;
  const Framing framing = framing_of(parse);
  GST_INFO_OBJECT(parse, "%s, %dx%d, %d bytes to a row and %d to a frame", framing.format.c_str(),
                  framing.width, framing.height, framing.stride, framing.frame_size);
  gst_base_parse_set_min_frame_size(parse, framing.frame_size);
  gst_base_parse_set_frame_rate(parse, framing.rate.numerator, framing.rate.denominator, 0, 0);
  return TRUE;
} catch (...) {
  state_of(parse).properties.stop();
  throw;
}

gboolean stop(GstBaseParse* parse) {
  state_of(parse).properties.stop();
  return TRUE;
}

gboolean sink_event(GstBaseParse* parse, GstEvent* event) {
  if (GST_EVENT_TYPE(event) == GST_EVENT_SEGMENT) {
    const GstSegment* segment = nullptr;
    gst_event_parse_segment(event, &segment);
    State& state = state_of(parse);
    state.upstream_has_time = segment->format == GST_FORMAT_TIME;
    state.segment_start = segment->format == GST_FORMAT_BYTES ? segment->start : 0;
    state.frames_of_earlier_files = 0;
  }
  return base_class().sink_event(parse, event);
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
  const guint64 frame = from == GST_FORMAT_BYTES  ? framing.frames_before(value)
                        : from == GST_FORMAT_TIME ? framing.frame_at(value)
                                                  : value;
  *result = to == GST_FORMAT_BYTES  ? framing.position_of(frame)
            : to == GST_FORMAT_TIME ? framing.time_of(frame)
                                    : frame;
  return TRUE;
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
    gint64 frame = 0;
    if (start > 0 && convert(parse, format, start, GST_FORMAT_DEFAULT, &frame)) {
      const Framing framing = framing_of(parse);
      gst_base_parse_add_index_entry(parse, framing.position_of(frame), framing.time_of(frame),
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
    gst_base_parse_set_duration(parse, GST_FORMAT_TIME, framing.time_of(framing.frames_in(bytes)),
                                0);
  }
  // clang-format off
  const CapsRef caps(gst_caps_new_simple("video/x-bayer",
      "format", G_TYPE_STRING, framing.format.c_str(),
      "width", G_TYPE_INT, framing.width,
      "height", G_TYPE_INT, framing.height,
      "framerate", GST_TYPE_FRACTION, framing.rate.numerator, framing.rate.denominator,
      nullptr));
  // clang-format on
  return gst_pad_set_caps(parse->srcpad, caps.get());
}

GstFlowReturn handle_frame(GstBaseParse* parse, GstBaseParseFrame* frame, gint* skip) {
  const Framing framing = framing_of(parse);
  const gsize available = gst_buffer_get_size(frame->buffer);
  State& state = state_of(parse);
  // Behind concat, a file's segment starts after the earlier files, but its offsets start at 0.
  if (const guint64 start = std::exchange(state.segment_start, 0); frame->offset < start) {
    state.frames_of_earlier_files = framing.frames_in(start);
  }
  if (std::cmp_less(frame->offset, framing.offset)) {
    *skip = framing.offset - frame->offset;
    return GST_FLOW_OK;
  }
  const bool is_short = std::cmp_less(available, framing.frame_size);
  if (is_short && !GST_BASE_PARSE_DRAINING(parse)) return GST_FLOW_OK;
  // Where each frame has a header, nothing follows the last one's rows.
  if (is_short && std::cmp_not_equal(available, framing.rows_size())) {
    // A seek with a stop can end inside a frame too.
    if (frame->offset + available >= dump_size(parse)) {
      post_warning(GST_ELEMENT(parse),
                   Error(ErrorKind::Format, "The last ", available,
                         " bytes are less than a frame of ", framing.frame_size,
                         "; check format, width, height, stride, frame-size and offset"));
    }
    *skip = available;
    return GST_FLOW_OK;
  }
  if (!gst_pad_has_current_caps(parse->srcpad) && !announce_stream(parse, framing)) {
    return GST_FLOW_NOT_NEGOTIATED;
  }

  GstBuffer* output =
      gst_buffer_copy_region(frame->buffer, GST_BUFFER_COPY_ALL, 0, framing.rows_size());
  const guint64 index = state.frames_of_earlier_files + framing.frames_before(frame->offset);
  const bool is_timed = state.upstream_has_time && GST_BUFFER_PTS_IS_VALID(frame->buffer);
  GST_BUFFER_PTS(output) = is_timed ? GST_BUFFER_PTS(frame->buffer) : framing.time_of(index);
  GST_LOG_OBJECT(parse, "frame %" G_GUINT64_FORMAT " at %" GST_TIME_FORMAT, index,
                 GST_TIME_ARGS(GST_BUFFER_PTS(output)));
  GST_BUFFER_DTS(output) = GST_BUFFER_PTS(output);
  GST_BUFFER_DURATION(output) = framing.time_of(index + 1) - framing.time_of(index);

  if (GstVideoMeta* stale = gst_buffer_get_video_meta(output)) {
    gst_buffer_remove_meta(output, &stale->meta);
  }
  gsize offsets[GST_VIDEO_MAX_PLANES] = {};
  gint strides[GST_VIDEO_MAX_PLANES] = {framing.stride};
  gst_buffer_add_video_meta_full(output, GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_FORMAT_ENCODED,
                                 framing.width, framing.height, 1, offsets, strides);
  frame->out_buffer = output;
  return gst_base_parse_finish_frame(parse, frame, std::min<gsize>(available, framing.frame_size));
}

void init_class(gpointer type_class, gpointer /*data*/) {
  GST_DEBUG_CATEGORY_INIT(category, "rawbayerparse", 0, "Raw Bayer parser");
  GObjectClass* object_class = G_OBJECT_CLASS(type_class);
  object_class->finalize = [](GObject* object) {
    std::destroy_at(&state_of(object));
    G_OBJECT_CLASS(&base_class())->finalize(object);
  };
  install_properties(object_class, table_of<Framing>);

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
      [](GTypeInstance* instance, gpointer) {
        std::construct_at(&state_of(instance), GST_ELEMENT_CAST(instance));
      },
      G_TYPE_FLAG_FINAL);
  add_preset_interface(type);
  return gst_element_register(plugin, "rawbayerparse", GST_RANK_NONE, type);
}

}  // namespace cudacam::gst
