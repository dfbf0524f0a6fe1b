#pragma once

#include <optional>

#include "core/backend.h"
#include "tests/support/host_image.h"

namespace cudacam::test {

/// A copy of a `HostImage`, guard bytes and all, in a back end's device memory.
class DeviceImage {
 public:
  DeviceImage(Backend& backend, const HostImage& image);

  const ImageView& view() const { return view_; }
  /// What the device holds now. Wait for the work on it first.
  const HostImage& fetch();

 private:
  void transfer(const uint8_t* from, uint8_t* to, int size);

  Backend* backend_;
  Placement placement_;
  Block block_;
  ImageView view_;
  std::optional<HostImage> fetched_;
};

}  // namespace cudacam::test
