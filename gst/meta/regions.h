// Region metas, and whether they can be trusted.
//
// Stock elements that move the picture drop its regions, and the frame then looks like one in which
// nothing was found. So a detector marks each frame with a meta that is dropped, and transformed,
// just as regions are. A filter asks upstream which detectors there are, and expects their marks.
#pragma once

#include <gst/video/video.h>

#include <optional>
#include <vector>

#include "core/geometry.h"

namespace cudacam::gst {

/// The buffer's metas of one kind, in order. The buffer owns them.
template <class Meta>
std::vector<Meta*> metas_of(GstBuffer* buffer, GType api) {
  std::vector<Meta*> metas;
  gpointer state = nullptr;
  while (GstMeta* meta = gst_buffer_iterate_meta_filtered(buffer, &state, api)) {
    metas.push_back(reinterpret_cast<Meta*>(meta));
  }
  return metas;
}

inline std::vector<GstVideoRegionOfInterestMeta*> region_metas_of(GstBuffer* buffer) {
  return metas_of<GstVideoRegionOfInterestMeta>(buffer, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE);
}

Rect box_of(const GstVideoRegionOfInterestMeta& region);

/// The regions of this detector on this buffer hold for a frame of this size.
struct SearchMark {
  GstMeta meta;
  guint64 detector;
  Size size;
  int slack;  ///< Pixels by which they may be off.

  static GType api();
  /// For a picture of the size `from`, or such a part of one, that is scaled to `to`.
  void scale(Size from, Size to);
};

void mark_as_searched(GstBuffer* buffer, GstElement* detector, Size size);
/// Adds a detector to the query, if that is the one of `trusted_regions`.
void announce_detector(GstQuery* query, GstElement* detector);

/// The boxes of a frame that has reached a sink pad. Nothing if those of a detector upstream were
/// lost on the way, or no longer fit the picture.
std::optional<std::vector<Rect>> trusted_regions(GstPad* sink, GstBuffer* buffer, Size size);

}  // namespace cudacam::gst
