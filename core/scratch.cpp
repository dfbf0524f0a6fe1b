#include "core/scratch.h"

#include <utility>

namespace cudacam {

uint8_t* Scratch::reserve_bytes(size_t bytes) {
  if (bytes > capacity_) {
    // Free first: the old and the new block may not fit together.
    block_.reset();
    capacity_ = 0;
    block_ = backend_->allocate(kind_, bytes);
    capacity_ = bytes;
  }
  return block_.get();
}

ImageView Scratch::reserve_image(const ImageInfo& info) {
  ImageView view{info};
  size_t offsets[kMaxPlanes + 1] = {};
  for (int plane = 0; plane < info.plane_count(); ++plane) {
    view.planes[plane].stride = round_up(info.row_bytes(plane), kRowAlignment);
    offsets[plane + 1] = offsets[plane] + view.planes[plane].stride * info.rows(plane);
  }
  uint8_t* data = reserve_bytes(offsets[info.plane_count()]);
  for (int plane = 0; plane < info.plane_count(); ++plane) {
    view.planes[plane].data = data + offsets[plane];
  }
  return view;
}

ImageView ScratchFrame::reserve(const ImageInfo& info) {
  const bool is_cleared = std::exchange(cleared_for_, {}) == info;
  const ImageView frame = memory_.reserve_image(info);
  if (!is_cleared) queue_.clear_padding(frame);
  cleared_for_ = info;
  return frame;
}

}  // namespace cudacam
