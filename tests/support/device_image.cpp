#include "tests/support/device_image.h"

namespace cudacam::test {

DeviceImage::DeviceImage(Backend& backend, HostImage image)
    : backend_(&backend),
      image_(std::move(image)),
      block_(backend.allocate(MemoryKind::Device, image_.bytes().size())) {
  transfer(image_.bytes().data(), block_.get());
}

const HostImage& DeviceImage::fetch() {
  transfer(block_.get(), image_.bytes().data());
  return image_;
}

void DeviceImage::transfer(uint8_t* from, uint8_t* to) {
  const int size = image_.bytes().size();
  const ImageInfo one_row{PixelFormat::GRAY8, size, 1};
  const auto queue = backend_->create_queue();
  queue->copy({one_row, {{from, size}}}, {one_row, {{to, size}}});
  queue->wait();
}

}  // namespace cudacam::test
