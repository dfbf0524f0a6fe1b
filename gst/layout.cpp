#include "gst/layout.h"

#include <gst/video/video.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "core/error.h"
#include "gst/bus.h"

namespace cudacam::gst {
namespace {

/// v4l2src and others attach a meta without planes to Bayer buffers.
std::optional<FrameLayout> layout_in_meta(GstBuffer* buffer, const ImageInfo& image) {
  const GstVideoMeta* meta = gst_buffer_get_video_meta(buffer);
  if (!meta || std::cmp_less(meta->n_planes, image.plane_count())) return std::nullopt;
  FrameLayout layout;
  for (int plane = 0; plane < image.plane_count(); ++plane) {
    // Cutting an absurd offset keeps the sums in range, and it still lies outside the buffer.
    layout.offsets[plane] = std::min(meta->offset[plane], gst_buffer_get_size(buffer));
    layout.strides[plane] = meta->stride[plane];
    if (std::abs(layout.strides[plane]) < image.row_bytes(plane)) return std::nullopt;
  }
  return layout;
}

ByteRange range_of_frame(const ImageInfo& image, const FrameLayout& layout) {
  ByteRange whole = range_of(image, layout, 0);
  for (int plane = 1; plane < image.plane_count(); ++plane) {
    const ByteRange range = range_of(image, layout, plane);
    whole = {std::min(whole.begin, range.begin), std::max(whole.end, range.end)};
  }
  return whole;
}

}  // namespace

ByteRange range_of(const ImageInfo& image, const FrameLayout& layout, int plane) {
  const auto first_row = static_cast<ptrdiff_t>(layout.offsets[plane]);
  const ptrdiff_t last_row = first_row + layout.strides[plane] * (image.rows(plane) - 1);
  return {std::min(first_row, last_row), std::max(first_row, last_row) + image.row_bytes(plane)};
}

FrameLayout declared_layout(GstBuffer* buffer, const StreamFormat& format) {
  return layout_in_meta(buffer, format.image).value_or(format.default_layout);
}

std::optional<FrameLayout> LayoutFinder::find(GstBuffer* buffer, int stride) {
  const ImageInfo& image = format_.image;
  const size_t size = gst_buffer_get_size(buffer);
  const std::optional<FrameLayout> declared = layout_in_meta(buffer, image);
  FrameLayout layout = declared.value_or(format_.default_layout);

  const bool is_guessed = image.is_bayer() && stride == 0 && !declared;
  bool size_is_unexplained = false;
  if (image.is_bayer() && stride != 0) {
    layout.strides[0] = stride;
  } else if (is_guessed) {
    // The largest so far, so that a truncated frame is not taken for a narrower layout.
    largest_size_ = std::max(largest_size_, size);
    const size_t share = largest_size_ / image.height;
    if (largest_size_ % image.height == 0 && std::cmp_greater_equal(share, image.row_bytes(0))) {
      layout.strides[0] = share;
    } else {
      size_is_unexplained = size > format_.default_size;
    }
  }

  const ByteRange needed = range_of_frame(image, layout);
  if (needed.begin < 0 || std::cmp_greater(needed.end, size)) {
    post_warning(
        element_,
        Error(ErrorKind::Format, "Dropped a short buffer of ", size, " bytes: a ", image.width, "x",
              image.height, " frame with a stride of ", layout.strides[0], " needs ",
              needed.end - std::min<ptrdiff_t>(needed.begin, 0),
              is_guessed ? ". If the stride is another, set the stride property" : ""));
    return std::nullopt;
  }
  if (size_is_unexplained && !std::exchange(warned_of_size_, true)) {
    post_warning(element_,
                 Error(ErrorKind::Format, "A buffer of ", size, " bytes fits no layout of ",
                       image.height, " rows. Assuming ", layout.strides[0],
                       " bytes a row; if the picture is slanted, set the stride property"));
  }
  return layout;
}

void check_stride(int stride, const ImageInfo& image) {
  if (image.is_bayer() && stride != 0 && stride < image.row_bytes(0)) {
    throw Error(ErrorKind::Setting, "stride is ", stride, ", but a row of ", image.width,
                " pixels takes ", image.row_bytes(0), " bytes");
  }
}

}  // namespace cudacam::gst
