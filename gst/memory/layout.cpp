#include "gst/memory/layout.h"

#include <gst/video/video.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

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

/// What drivers make of a row: its bytes, or its pixels, rounded up to a power of two. Twice a
/// row is left out, since that is as likely two frames, or deeper samples than the caps say.
std::set<ptrdiff_t> padded_strides(const ImageInfo& image) {
  constexpr int kLargestAlignment = 4096;
  const int row_bytes = image.row_bytes(0);
  std::set<ptrdiff_t> strides;
  for (int alignment = 2; alignment <= kLargestAlignment; alignment *= 2) {
    strides.insert(round_up(row_bytes, alignment));
    strides.insert(image.bayer.row_bytes(round_up(image.width, alignment)));
  }
  std::erase_if(strides, [&](ptrdiff_t stride) { return stride % row_bytes == 0; });
  return strides;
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

LayoutFinder::LayoutFinder(GstElement* element, const StreamFormat& format)
    : element_(element), format_(format) {
  if (format.image.is_bayer()) padded_ = padded_strides(format.image);
}

std::optional<FrameLayout> LayoutFinder::find(GstBuffer* buffer, int stride) {
  const ImageInfo& image = format_.image;
  const size_t size = gst_buffer_get_size(buffer);
  const std::optional<FrameLayout> declared = layout_in_meta(buffer, image);
  FrameLayout layout = declared.value_or(format_.default_layout);

  const bool is_guessed = image.is_bayer() && stride == 0 && !declared;
  if (image.is_bayer() && stride != 0) layout.strides[0] = stride;
  if (!image.is_bayer() && stride != 0) {
    stride_warning_.post(element_, ErrorKind::Setting, "stride has no effect with ",
                         image.layout().name,
                         " input. Set plane-strides on a rawvideoparse before this element");
  }
  if (is_guessed) {
    const std::optional<ptrdiff_t> guess = stride_from_size(size);
    if (!guess) {
      post_warning(element_, Error(ErrorKind::Format, "Dropped a buffer of ", size,
                                   " bytes, which does not tell how far apart the rows of a ",
                                   image.width, "x", image.height,
                                   " frame are. Set the stride property to the bytes per line"));
      return std::nullopt;
    }
    layout.strides[0] = *guess;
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
  last_stride_ = layout.strides[0];
  return layout;
}

std::optional<ptrdiff_t> LayoutFinder::stride_from_size(ptrdiff_t size) {
  constexpr int kPageBytes = 4096;
  constexpr int kMostMetadataRows = 4;
  constexpr int kCommonAlignment = 16;
  const ImageInfo& image = format_.image;
  const ptrdiff_t usual = format_.default_layout.strides[0];
  const ptrdiff_t tight = image.row_bytes(0);
  const bool repeats_size = std::exchange(last_size_, size) == size;
  const auto span_of = [&](ptrdiff_t stride) { return stride * (image.height - 1) + tight; };
  for (const ptrdiff_t stride : {usual, tight}) {
    if (size == stride * image.height) return stride;
  }

  const auto only = [&](const auto& explains) -> std::optional<ptrdiff_t> {
    if (std::ranges::count_if(padded_, explains) != 1) return std::nullopt;
    return *std::ranges::find_if(padded_, explains);
  };
  auto exact = only(
      [&](ptrdiff_t stride) { return size == stride * image.height || size == span_of(stride); });
  if (!exact && round_up(usual * image.height, kPageBytes) != size) {
    exact =
        only([&](ptrdiff_t stride) { return size == round_up(stride * image.height, kPageBytes); });
  }
  const bool may_be_extra_rows = size > usual * image.height && size % usual == 0 &&
                                 size / usual <= image.height + kMostMetadataRows;
  if (exact) return may_be_extra_rows ? std::nullopt : exact;

  // Bytes after the rows do no harm, unless they could be padding, or a padded frame was cut short.
  if (size < span_of(usual)) return usual;
  const auto wider = padded_.upper_bound(usual);
  if (wider != padded_.end() && span_of(*wider) <= size) return std::nullopt;
  if (size % (kCommonAlignment * image.height) == 0) return std::nullopt;
  if (last_stride_ != usual && !repeats_size) return std::nullopt;
  if (size > usual * image.height) {
    size_warning_.post(element_, ErrorKind::Format, "A buffer of ", size,
                       " bytes has more than its ", image.height, " rows of ", usual,
                       " bytes. If the picture is slanted, set the stride property");
  }
  return usual;
}

void check_stride(int stride, const ImageInfo& image) {
  if (image.is_bayer() && stride != 0 && stride < image.row_bytes(0)) {
    throw Error(ErrorKind::Setting, "stride is ", stride, ", but a row of ", image.width,
                " pixels takes ", image.row_bytes(0), " bytes");
  }
}

}  // namespace cudacam::gst
