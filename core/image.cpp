#include "core/image.h"

#include <algorithm>
#include <span>

#include "core/error.h"

namespace cudacam {

int ImageInfo::row_bytes(int plane) const {
  if (is_bayer()) return bayer.row_bytes(width);
  int bytes = 0;
  const FormatLayout& own = layout();
  for (const Component& component : std::span(own.components).first(own.component_count)) {
    if (component.plane != plane) continue;
    bytes = std::max(bytes, ceil_div(width, 1 << component.x_shift) * component.step);
  }
  return bytes;
}

int ImageInfo::rows(int plane) const {
  return plane == 0 ? height : ceil_div(height, 1 << layout().components[1].y_shift);
}

size_t ImageInfo::bytes() const {
  size_t total = 0;
  for (int plane = 0; plane < plane_count(); ++plane) {
    total += static_cast<size_t>(row_bytes(plane)) * rows(plane);
  }
  return total;
}

ImageView ImageView::band(int begin, int end) const {
  ImageView part = *this;
  part.info.height = end - begin;
  for (int plane = 0; plane < info.plane_count(); ++plane) {
    const int shift = plane == 0 ? 0 : info.layout().components[1].y_shift;
    part.planes[plane].data = planes[plane].row(begin >> shift);
  }
  return part;
}

void require_within_limits(const ImageInfo& info) {
  const int least = info.is_bayer() ? 2 : 1;
  if (std::min(info.width, info.height) < least ||
      std::max(info.width, info.height) > kMaxDimension) {
    throw Error(ErrorKind::Format, "The frame is ", info.width, "x", info.height,
                ", but width and height must be from ", least, " to ", kMaxDimension);
  }
  if (info.bytes() > kMaxFrameBytes) {
    throw Error(ErrorKind::Format, "A ", info.width, "x", info.height, " ", info.layout().name,
                " frame takes ", info.bytes(), " bytes, but the limit is 2 GiB");
  }
}

}  // namespace cudacam
