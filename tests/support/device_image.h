#pragma once

#include "core/backend.h"
#include "tests/support/host_image.h"

namespace cudacam::test {

/// A copy of a `HostImage`, guard bytes and all, in a back end's device memory.
class DeviceImage {
 public:
  DeviceImage(Backend& backend, HostImage image);

  ImageView view() const { return image_.view_at(block_.get()); }
  /// What the device holds now. Wait for the work on it first.
  const HostImage& fetch();

 private:
  void transfer(uint8_t* from, uint8_t* to);

  Backend* backend_;
  HostImage image_;
  Block block_;
};

}  // namespace cudacam::test
