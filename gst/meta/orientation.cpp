#include "gst/meta/orientation.h"

#include <gst/video/video.h>

#include <utility>

namespace cudacam::gst {
namespace {

GstTagList* tags_of(GstEvent* event) {
  GstTagList* tags = nullptr;
  if (GST_EVENT_TYPE(event) == GST_EVENT_TAG) gst_event_parse_tag(event, &tags);
  return tags;
}

std::optional<Direction> direction_in(GstTagList* tags) {
  GstVideoOrientationMethod method{};
  if (!tags || !gst_video_orientation_from_tag(tags, &method)) return std::nullopt;
  return static_cast<Direction>(method);
}

/// The pad from which a source pad's element, or its bin, gets its frames, if there is just one.
ObjectRef<GstPad> pad_feeding(GstPad* source) {
  GstIterator* links = gst_pad_iterate_internal_links(source);
  if (!links) return nullptr;
  ObjectRef<GstPad> sink;
  int count = 0;
  for (GValue link = G_VALUE_INIT; gst_iterator_next(links, &link) == GST_ITERATOR_OK; ++count) {
    sink.reset(GST_PAD(g_value_dup_object(&link)));
    g_value_unset(&link);
  }
  gst_iterator_free(links);
  return ObjectRef<GstPad>(count == 1 ? gst_pad_get_peer(sink.get()) : nullptr);
}

/// `vapostproc` has the property without the `GstVideoDirection` interface.
bool has_video_direction(GstObject* object) {
  const GParamSpec* spec =
      g_object_class_find_property(G_OBJECT_GET_CLASS(object), "video-direction");
  return spec && spec->value_type == GST_TYPE_VIDEO_ORIENTATION_METHOD;
}

bool has_sent_tag(GstPad* source, Direction direction) {
  for (guint i = 0;; ++i) {
    const MiniObjectRef<GstEvent> event(gst_pad_get_sticky_event(source, GST_EVENT_TAG, i));
    if (!event || direction_in(tags_of(event.get())) == direction) return event != nullptr;
  }
}

/// Any other element may have kept the tag back until the pads before it had forgotten it.
bool has_injected_tag(GstObject* element, GstPad* source, Direction direction) {
  if (!g_str_equal(G_OBJECT_TYPE_NAME(element), "GstTagInject")) return false;
  const ObjectRef<GstPad> before = pad_feeding(source);
  return before && !has_sent_tag(before.get(), direction) && has_sent_tag(source, direction);
}

}  // namespace

Orientation::Tag Orientation::trace(GstPad* sink, Direction direction) {
  Tag tag{direction, {}};
  for (ObjectRef<GstPad> pad(gst_pad_get_peer(sink)); pad; pad = pad_feeding(pad.get())) {
    ObjectRef<GstObject> parent(gst_pad_get_parent(pad.get()));
    if (parent && has_injected_tag(parent.get(), pad.get(), direction)) break;
    if (parent && has_video_direction(parent.get())) {
      tag.turners.push_back({std::move(parent), has_sent_tag(pad.get(), direction)});
    }
  }
  return tag;
}

Direction Orientation::shown() const {
  const std::optional<Tag>& tag = of_stream_ ? of_stream_ : of_file_;
  if (!tag) return Direction::Identity;
  bool is_turned_further = false;
  for (const Turner& turner : tag->turners) {
    GstVideoOrientationMethod method{};
    g_object_get(turner.element.get(), "video-direction", &method, nullptr);
    const bool matches = turner.has_sent_tag && static_cast<Direction>(method) == tag->direction;
    if (method == GST_VIDEO_ORIENTATION_AUTO || (matches && !is_turned_further))
      return Direction::Identity;
    // A mirror leaves the picture upright.
    is_turned_further |=
        method != GST_VIDEO_ORIENTATION_IDENTITY && method != GST_VIDEO_ORIENTATION_HORIZ;
  }
  return tag->direction;
}

void Orientation::follow(GstPad* sink, GstEvent* event) {
  if (GST_EVENT_TYPE(event) == GST_EVENT_STREAM_START) {
    const char* id = nullptr;
    gst_event_parse_stream_start(event, &id);
    // A stream that only starts again keeps its tags.
    if (std::exchange(stream_id_, id) != id) {
      of_stream_.reset();
      of_file_.reset();
    }
  }
  GstTagList* tags = tags_of(event);
  std::optional<Tag> tag;
  if (const auto direction = direction_in(tags)) tag = trace(sink, *direction);
  // Global tags come whole, while several elements may each send some of a stream's.
  if (tags && gst_tag_list_get_scope(tags) == GST_TAG_SCOPE_GLOBAL) {
    of_file_ = std::move(tag);
  } else if (tag) {
    of_stream_ = std::move(tag);
  }
}

GstEvent* with_upright_tag(GstEvent* event) {
  if (!direction_in(tags_of(event))) return event;
  const MiniObjectRef<GstEvent> original(event);
  GstTagList* tags = gst_tag_list_copy(tags_of(event));
  gst_tag_list_add(tags, GST_TAG_MERGE_REPLACE, GST_TAG_IMAGE_ORIENTATION, "rotate-0", nullptr);
  return gst_event_new_tag(tags);
}

}  // namespace cudacam::gst
