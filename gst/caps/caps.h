// Building caps and reading them.
#pragma once

#include <gst/video/video.h>

#include <span>

#include "core/image.h"
#include "gst/support/handles.h"

namespace cudacam::gst {

/// Where a buffer keeps its planes.
struct FrameLayout {
  size_t offsets[kMaxPlanes] = {};
  ptrdiff_t strides[kMaxPlanes] = {};
};

/// What fixed caps say.
struct StreamFormat {
  ImageInfo image;
  bool on_device = false;
  GstClockTime frame_duration = GST_CLOCK_TIME_NONE;
  /// `BT709` stands for its equivalents too.
  GstVideoTransferFunction transfer = GST_VIDEO_TRANSFER_UNKNOWN;
  GstVideoInterlaceMode interlacing = GST_VIDEO_INTERLACE_MODE_PROGRESSIVE;
  FrameLayout default_layout;
  size_t default_size = 0;
};

/// Throws if the frame is past the limits.
StreamFormat parse_caps(GstCaps* caps);

/// `video/x-raw` in system memory.
CapsRef raw_caps(std::span<const PixelFormat> formats = raw_formats());

enum class BayerFormats { Unpacked, All };
CapsRef bayer_caps(BayerFormats formats);

/// Gives an element its one pad of that direction.
void add_pad_template(GstElementClass* element_class, GstPadDirection direction, CapsRef caps);

CapsRef merge(CapsRef first, CapsRef second);
/// What both allow, in the order of `first`.
CapsRef intersect(GstCaps* first, GstCaps* second);

/// The same formats, all in system memory.
CapsRef in_system_memory(GstCaps* caps);
/// With a GPU, follows caps in system memory with those of them that can be in device memory.
CapsRef in_any_memory(CapsRef caps, bool has_gpu);

/// Those of the caps that name device memory, or the others.
CapsRef select_memory(GstCaps* caps, bool on_device);

/// Caps of what `change` makes of a copy of each structure.
template <class Change>
CapsRef with_each_structure(GstCaps* caps, const Change& change) {
  CapsRef changed(gst_caps_new_empty());
  for (guint i = 0; i < gst_caps_get_size(caps); ++i) {
    OwnedStructure fields(gst_structure_copy(gst_caps_get_structure(caps, i)));
    change(fields.get());
    changed.reset(gst_caps_merge_structure(changed.release(), fields.release()));
  }
  return changed;
}

}  // namespace cudacam::gst
