#include "core/cascade/box_index.h"

namespace cudacam::cascade {

BoxIndex::BoxIndex(std::span<const Detection> detections) {
  entries_.reserve(detections.size());
  for (const Detection& detection : detections) {
    entries_.push_back(
        {band_of(detection.box.y), detection.box.x, static_cast<int>(entries_.size())});
  }
  std::ranges::sort(entries_);
}

}  // namespace cudacam::cascade
