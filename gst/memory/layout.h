// Finding out where a buffer keeps its rows.
#pragma once

#include <optional>
#include <set>

#include "gst/caps/caps.h"
#include "gst/support/bus.h"

namespace cudacam::gst {

/// The bytes of a buffer, from `begin` up to `end`, that one plane touches.
struct ByteRange {
  ptrdiff_t begin;
  ptrdiff_t end;
};

ByteRange range_of(const ImageInfo& image, const FrameLayout& layout, int plane);

/// The layout in the buffer's GstVideoMeta if that is usable, else the default one.
FrameLayout declared_layout(GstBuffer* buffer, const StreamFormat& format);

/// Works out the layouts of the buffers that follow one set of caps. Bayer sources pad their rows
/// as the driver likes and do not say so, which leaves the size of the buffers as the evidence.
class LayoutFinder {
 public:
  LayoutFinder(GstElement* element, const StreamFormat& format);

  /// `stride` is the property. Posts a warning and returns nothing if the buffer is too short, or
  /// if its size leaves the stride in doubt.
  std::optional<FrameLayout> find(GstBuffer* buffer, int stride);

 private:
  std::optional<ptrdiff_t> stride_from_size(ptrdiff_t size);

  GstElement* element_;
  StreamFormat format_;
  std::set<ptrdiff_t> padded_;  ///< The strides that a driver may have chosen.
  // Only to doubt a buffer of an odd size, never to read one.
  ptrdiff_t last_stride_ = format_.default_layout.strides[0];
  ptrdiff_t last_size_ = 0;
  OneWarning size_warning_;
  OneWarning stride_warning_;
};

/// Throws if the `stride` property is too small for the format.
void check_stride(int stride, const ImageInfo& image);

}  // namespace cudacam::gst
