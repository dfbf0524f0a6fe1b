#include "gst/meta/regions.h"

#include <algorithm>
#include <cmath>

#include "gst/support/handles.h"

namespace cudacam::gst {
namespace {

constexpr const char* kQueryName = "cudacam-detectors";
constexpr const char* kQueryField = "detectors";

guint64 id_of(GstElement* detector) { return reinterpret_cast<uintptr_t>(detector); }

Size size_of(const GstVideoInfo* video) { return {video->width, video->height}; }

/// `videoscale` adds borders to a picture whose shape would change, and scales regions as if not.
bool may_add_borders(const GstVideoMetaTransform& scale) {
  const auto shape = [](const GstVideoInfo* video) {
    return 1.0 * video->width * video->par_n / video->par_d / video->height;
  };
  const double change = std::abs(std::log(shape(scale.out_info) / shape(scale.in_info)));
  return change * std::max(scale.out_info->width, scale.out_info->height) >= 4;
}

/// Returns whether regions follow the transform.
bool follow(SearchMark& mark, GQuark transform, gpointer data) {
  const auto resize = [&](const GstVideoInfo* from, const GstVideoInfo* to) {
    if (mark.size != size_of(from)) return false;
    mark.scale(size_of(from), size_of(to));
    return true;
  };
  if (GST_VIDEO_META_TRANSFORM_IS_SCALE(transform)) {
    const auto& scale = *static_cast<GstVideoMetaTransform*>(data);
    return !may_add_borders(scale) && resize(scale.in_info, scale.out_info);
  }
#if GST_CHECK_VERSION(1, 28, 0)
  if (GST_VIDEO_META_TRANSFORM_IS_MATRIX(transform)) {
    auto* map = static_cast<GstVideoMetaTransformMatrix*>(data);
    // videoflip mirrors a box's edges as if they were pixels, which leaves it one pixel off.
    mark.slack +=
        std::min({map->matrix[0][0], map->matrix[0][1], map->matrix[1][0], map->matrix[1][1]}) < 0;
    GstVideoRectangle whole = map->in_rectangle;
    return gst_video_meta_transform_matrix_rectangle(map, &whole) &&
           resize(map->in_info, map->out_info);
  }
#endif
  return GST_META_TRANSFORM_IS_COPY(transform);
}

void add_mark(GstBuffer* buffer, SearchMark mark) {
  static const GstMetaInfo* const info = gst_meta_register(
      SearchMark::api(), "GstCudacamSearchMark", sizeof(SearchMark),
      [](GstMeta*, gpointer, GstBuffer*) -> gboolean { return TRUE; }, nullptr,
      [](GstBuffer* to, GstMeta* meta, GstBuffer*, GQuark transform, gpointer data) -> gboolean {
        SearchMark moved = *reinterpret_cast<SearchMark*>(meta);
        if (!follow(moved, transform, data)) return FALSE;
        add_mark(to, moved);
        return TRUE;
      });
  auto* added = reinterpret_cast<SearchMark*>(gst_buffer_add_meta(buffer, info, nullptr));
  mark.meta = added->meta;
  *added = mark;
}

/// No element answers it, so that it reaches every branch of a mixer.
std::vector<guint64> detectors_before(GstPad* sink) {
  GstStructure* content = gst_structure_new_empty(kQueryName);
  gst_structure_set_value(content, kQueryField, OwnedValue(GST_TYPE_ARRAY).get());
  const MiniObjectRef<GstQuery> query(gst_query_new_custom(GST_QUERY_CUSTOM, content));
  gst_pad_peer_query(sink, query.get());
  const GValue* list = gst_structure_get_value(content, kQueryField);
  std::vector<guint64> detectors(gst_value_array_get_size(list));
  for (size_t i = 0; i < detectors.size(); ++i) {
    detectors[i] = g_value_get_uint64(gst_value_array_get_value(list, i));
  }
  return detectors;
}

}  // namespace

/// Detectors put a negative coordinate in these unsigned fields for a box that starts outside.
Rect box_of(const GstVideoRegionOfInterestMeta& region) {
  const auto length = [](guint value) {
    return static_cast<int>(std::min<guint>(value, G_MAXINT));
  };
  return {static_cast<int>(region.x), static_cast<int>(region.y), length(region.w),
          length(region.h)};
}

GType SearchMark::api() {
  static const GType type = gst_meta_api_type_register(
      "GstCudacamSearchMarkAPI", const_cast<const gchar**>(gst_meta_api_type_get_tags(
                                     GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE)));
  return type;
}

void SearchMark::scale(Size from, Size to) {
  size = to;
  slack =
      std::max(ceil_div(slack * to.width, from.width), ceil_div(slack * to.height, from.height));
}

void mark_as_searched(GstBuffer* buffer, GstElement* detector, Size size) {
  add_mark(buffer, {{}, id_of(detector), size, 0});
}

void announce_detector(GstQuery* query, GstElement* detector) {
  const GstStructure* content = gst_query_get_structure(query);
  if (!content || !gst_structure_has_name(content, kQueryName)) return;
  OwnedValue list(GST_TYPE_ARRAY);
  g_value_copy(gst_structure_get_value(content, kQueryField), list.get());
  OwnedValue id(G_TYPE_UINT64);
  g_value_set_uint64(id.get(), id_of(detector));
  gst_value_array_append_value(list.get(), id.get());
  gst_structure_set_value(gst_query_writable_structure(query), kQueryField, list.get());
}

std::optional<std::vector<Rect>> trusted_regions(GstPad* sink, GstBuffer* buffer, Size size) {
  const auto marks = metas_of<SearchMark>(buffer, SearchMark::api());
  const auto is_stale = [&](const SearchMark* mark) { return mark->size != size; };
  const auto is_lost = [&](guint64 detector) {
    return std::ranges::count(marks, detector, &SearchMark::detector) == 0;
  };
  // Asked for each frame, since no event tells that a detector was linked in.
  if (std::ranges::any_of(marks, is_stale) ||
      std::ranges::any_of(detectors_before(sink), is_lost)) {
    return std::nullopt;
  }
  int slack = 0;
  for (const SearchMark* mark : marks) slack = std::max(slack, mark->slack);
  std::vector<Rect> boxes;
  for (const auto* region : region_metas_of(buffer)) {
    if (const auto box = Geometry::identity(size).to_output(box_of(*region))) {
      boxes.push_back(
          {box->x - slack, box->y - slack, box->width + 2 * slack, box->height + 2 * slack});
    }
  }
  return boxes;
}

}  // namespace cudacam::gst
