// Results as region metas and as a bus message, which describe an object in the same fields.
#include <functional>

#include "gst/detector/regions.h"
#include "gst/detector/writers.h"
#include "gst/support/name.h"

namespace cudacam::gst {
namespace {

/// Gives a structure a field that lists a structure for each item.
template <class Items, class Describe>
void set_list(GstStructure* owner, const char* field, const Items& items, Describe describe) {
  GValue list = G_VALUE_INIT;
  gst_value_list_init(&list, items.size());
  for (const auto& item : items) {
    GValue value = G_VALUE_INIT;
    g_value_take_boxed(g_value_init(&value, GST_TYPE_STRUCTURE), describe(item));
    gst_value_list_append_and_take_value(&list, &value);
  }
  gst_structure_take_value(owner, field, &list);
}

template <class Content, class Setter>
void set(GstStructure* owner, const Name& field, GType type, Setter setter, Content content) {
  GValue value = G_VALUE_INIT;
  setter(g_value_init(&value, type), content);
  field.take_value(owner, &value);
}

GstStructure* box_structure(const Name& name, const Rect& box) {
  static const Name sides[] = {Name("x"), Name("y"), Name("width"), Name("height")};
  GstStructure* fields = name.new_structure();
  const Name* side = sides;
  for (const guint value : {box.x, box.y, box.width, box.height}) {
    set(fields, *side++, G_TYPE_UINT, g_value_set_uint, value);
  }
  return fields;
}

bool has_details(const Detection& object) {
  return object.confidence || object.id || object.parent;
}

const Name& landmarks_name() {
  static const Name name("landmarks");
  return name;
}

GstStructure* landmarks_structure(const Landmarks& landmarks) {
  static const Name coordinates[] = {Name("x0"), Name("y0"), Name("x1"), Name("y1"), Name("x2"),
                                     Name("y2"), Name("x3"), Name("y3"), Name("x4"), Name("y4")};
  static_assert(std::size(coordinates) == 2 * std::tuple_size_v<Landmarks>);
  GstStructure* fields = landmarks_name().new_structure();
  const Name* coordinate = coordinates;
  for (const Point& point : landmarks) {
    set(fields, *coordinate++, G_TYPE_DOUBLE, g_value_set_double, point.x);
    set(fields, *coordinate++, G_TYPE_DOUBLE, g_value_set_double, point.y);
  }
  return fields;
}

GstStructure* with_details(GstStructure* fields, const Detection& object) {
  static const Name confidence("confidence");
  static const Name id("id");
  static const Name parent("parent");
  if (object.confidence)
    set(fields, confidence, G_TYPE_DOUBLE, g_value_set_double, *object.confidence);
  if (object.id) set(fields, id, G_TYPE_INT, g_value_set_int, *object.id);
  if (object.parent) set(fields, parent, G_TYPE_INT, g_value_set_int, *object.parent);
  return fields;
}

}  // namespace

void attach_region_metas(GstBuffer* frame, const FrameResults& results) {
  static const Name detection("detection");
  const GQuark label = g_quark_from_string(results.label.c_str());
  int64_t next_id = next_region_id(frame);
  for (const Detection& object : results.objects) {
    const auto [x, y, width, height] = object.box;
    auto* region =
        gst_buffer_add_video_region_of_interest_meta_id(frame, label, x, y, width, height);
    region->id = object.id.value_or(static_cast<int>(next_id++));
    if (object.parent) region->parent_id = *object.parent;
    const auto add = std::bind_front(gst_video_region_of_interest_meta_add_param, region);
    if (has_details(object)) add(with_details(detection.new_structure(), object));
    if (object.landmarks) add(landmarks_structure(*object.landmarks));
  }
}

OwnedStructure facedetect_message(GstBuffer* frame, const GstSegment& segment,
                                  const FrameResults& results) {
  static const Name face("face");
  static const Name mask("mask");
  const GstClockTime pts = GST_BUFFER_PTS(frame);
  const auto converted = [&](auto convert) {
    return segment.format == GST_FORMAT_TIME ? convert(&segment, GST_FORMAT_TIME, pts)
                                             : GST_CLOCK_TIME_NONE;
  };
  // clang-format off
  OwnedStructure content(gst_structure_new("facedetect",
      "timestamp", G_TYPE_UINT64, pts,
      "stream-time", G_TYPE_UINT64, converted(gst_segment_to_stream_time),
      "running-time", G_TYPE_UINT64, converted(gst_segment_to_running_time),
      "duration", G_TYPE_UINT64, GST_BUFFER_DURATION(frame),
      nullptr));
  // clang-format on
  set_list(content.get(), "faces", results.objects, [](const Detection& object) {
    GstStructure* fields = with_details(box_structure(face, object.box), object);
    if (object.landmarks) {
      set(fields, landmarks_name(), GST_TYPE_STRUCTURE, g_value_take_boxed,
          landmarks_structure(*object.landmarks));
    }
    return fields;
  });
  gst_structure_set(content.get(), "label", G_TYPE_STRING, results.label.c_str(), nullptr);
  if (results.masked) {
    set_list(content.get(), "masked", *results.masked,
             [](const Rect& box) { return box_structure(mask, box); });
  }
  return content;
}

}  // namespace cudacam::gst
