#include "gst/meta/following.h"

#include "core/error.h"
#include "gst/meta/regions.h"

#if CUDACAM_HAVE_ANALYTICS
#include <gst/analytics/analytics.h>

#include <map>
#endif

namespace cudacam::gst {
namespace {

void move_landmarks(GstStructure* landmarks, const Geometry& geometry) {
  for (int i = 0;; ++i) {
    const std::string x_name = concat('x', i);
    const std::string y_name = concat('y', i);
    double x = 0;
    double y = 0;
    if (!gst_structure_get_double(landmarks, x_name.c_str(), &x) ||
        !gst_structure_get_double(landmarks, y_name.c_str(), &y)) {
      return;
    }
    const Point moved = geometry.to_output(Point{static_cast<float>(x), static_cast<float>(y)});
    gst_structure_set(landmarks, x_name.c_str(), G_TYPE_DOUBLE, double{moved.x}, y_name.c_str(),
                      G_TYPE_DOUBLE, double{moved.y}, nullptr);
  }
}

/// Returns whether any of it is left.
bool move_region(GstVideoRegionOfInterestMeta& region, const Geometry& geometry) {
  const std::optional<Rect> box = geometry.to_output(box_of(region));
  if (!box) return false;
  region.x = box->x;
  region.y = box->y;
  region.w = box->width;
  region.h = box->height;
  if (auto* landmarks = gst_video_region_of_interest_meta_get_param(&region, "landmarks")) {
    move_landmarks(landmarks, geometry);
  }
  return true;
}

/// Returns whether the meta still holds.
bool move_meta(GstMeta* meta, Size input_size, const Geometry& geometry) {
  const GType api = meta->info->api;
  if (api == GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE) {
    return move_region(*reinterpret_cast<GstVideoRegionOfInterestMeta*>(meta), geometry);
  }
  if (api == SearchMark::api()) {
    auto& mark = *reinterpret_cast<SearchMark*>(meta);
    // One that was stale gets a size that no frame has.
    mark.scale(geometry.turned_size(), mark.size == input_size ? geometry.output : Size{});
    return true;
  }
#if CUDACAM_HAVE_ANALYTICS
  if (api == GST_ANALYTICS_RELATION_META_API_TYPE) return false;
#endif
  const auto has_tag = [&](const char* tag) {
    return gst_meta_api_type_has_tag(api, g_quark_from_static_string(tag));
  };
  // A video meta, or one of the pool, is the output's own.
  return api == GST_VIDEO_META_API_TYPE || GST_META_FLAG_IS_SET(meta, GST_META_FLAG_POOLED) ||
         !(has_tag(GST_META_TAG_VIDEO_SIZE_STR) || has_tag(GST_META_TAG_VIDEO_ORIENTATION_STR));
}

#if CUDACAM_HAVE_ANALYTICS
/// Analytics entries cannot be changed, so objects, tracks and their relations are added anew.
void rebuild_analytics(GstAnalyticsRelationMeta* from, GstAnalyticsRelationMeta* to,
                       const Geometry& geometry) {
  std::map<guint, guint> new_ids;
  gpointer state = nullptr;
  GstAnalyticsMtd entry;
  GstAnalyticsMtd added;
  while (gst_analytics_relation_meta_iterate(from, &state, gst_analytics_od_mtd_get_mtd_type(),
                                             &entry)) {
    Rect box;
    float confidence = 0;
    gst_analytics_od_mtd_get_location(&entry, &box.x, &box.y, &box.width, &box.height, &confidence);
    const std::optional<Rect> moved = geometry.to_output(box);
    if (moved && gst_analytics_relation_meta_add_od_mtd(
                     to, gst_analytics_od_mtd_get_obj_type(&entry), moved->x, moved->y,
                     moved->width, moved->height, confidence, &added)) {
      new_ids[entry.id] = added.id;
    }
  }
  state = nullptr;
  while (gst_analytics_relation_meta_iterate(from, &state,
                                             gst_analytics_tracking_mtd_get_mtd_type(), &entry)) {
    guint64 id = 0;
    GstClockTime first_seen = 0;
    GstClockTime last_seen = 0;
    gboolean is_lost = FALSE;
    gst_analytics_tracking_mtd_get_info(&entry, &id, &first_seen, &last_seen, &is_lost);
    if (!gst_analytics_relation_meta_add_tracking_mtd(to, id, first_seen, &added)) continue;
    gst_analytics_tracking_mtd_update_last_seen(&added, last_seen);
    if (is_lost) gst_analytics_tracking_mtd_set_lost(&added);
    new_ids[entry.id] = added.id;
  }
  for (const auto& [first, new_first] : new_ids) {
    for (const auto& [second, new_second] : new_ids) {
      if (const auto relation = gst_analytics_relation_meta_get_relation(from, first, second)) {
        gst_analytics_relation_meta_set_relation(to, relation, new_first, new_second);
      }
    }
  }
}
#endif

}  // namespace

void move_metas([[maybe_unused]] GstBuffer* input, GstBuffer* output, Size input_size,
                const Geometry& geometry) {
  std::vector<GstMeta*> untrue;
  gpointer state = nullptr;
  while (GstMeta* meta = gst_buffer_iterate_meta(output, &state)) {
    if (!move_meta(meta, input_size, geometry)) untrue.push_back(meta);
  }
  for (GstMeta* meta : untrue) gst_buffer_remove_meta(output, meta);
#if CUDACAM_HAVE_ANALYTICS
  if (auto* analytics = gst_buffer_get_analytics_relation_meta(input)) {
    rebuild_analytics(analytics, gst_buffer_add_analytics_relation_meta(output), geometry);
  }
#endif
}

}  // namespace cudacam::gst
