#include "tests/support/device_image.h"

namespace cudacam::test {

DeviceImage::DeviceImage(Backend& backend, const HostImage& image)
    : backend_(&backend),
      placement_(image.placement()),
      block_(backend.allocate(MemoryKind::Device, image.bytes().size())),
      view_(image.view_at(block_.get())) {
  transfer(image.bytes().data(), block_.get(), image.bytes().size());
}

const HostImage& DeviceImage::fetch() {
  HostImage& image = fetched_ ? *fetched_ : fetched_.emplace(view_.info, placement_);
  transfer(block_.get(), image.bytes().data(), image.bytes().size());
  return image;
}

void DeviceImage::transfer(const uint8_t* from, uint8_t* to, int size) {
  const ImageInfo one_row{PixelFormat::GRAY8, size, 1};
  const auto queue = backend_->create_queue();
  queue->copy({one_row, {{const_cast<uint8_t*>(from), size}}}, {one_row, {{to, size}}});
  queue->wait();
}

}  // namespace cudacam::test
