// Caps: building them, reading them, and choosing between system and device memory.
#pragma once

#include <span>

#include "core/image.h"
#include "gst/handles.h"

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
/// Follows caps in system memory with those of them that can be in device memory.
CapsRef with_device_memory(CapsRef caps);

/// Keeps the candidates in device memory if the peer asks for that by name, else those in system
/// memory: a sink that takes anything expects the latter.
CapsRef choose_memory(CapsRef candidates, GstCaps* peer_caps);

/// Writable caps with the first candidate alone, and its format fixed. In system memory our order
/// of formats decides within it, so a peer that lists RGB beside YUV gets RGB, as from bayer2rgb:
/// jpegenc would take video-range YUV for full range.
CapsRef choose_format(CapsRef candidates, GstCaps* ours);

}  // namespace cudacam::gst
