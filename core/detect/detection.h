#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/geometry.h"

namespace cudacam {

/// The eyes, the tip of the nose and the corners of the mouth.
using Landmarks = std::array<Point, 5>;

/// An object in a frame, whichever detector found it.
struct Detection {
  Rect box;
  int neighbors = 1;  ///< the raw hits that were merged into it
  bool held = false;  ///< whether it was found in an earlier frame
  bool weak = false;  ///< below the detector's threshold: it can continue a track, but start none
  std::optional<float> confidence = {};
  std::optional<int> id = {};      ///< of its track
  uint64_t first_seen = 0;         ///< the timestamp of its track's first frame
  uint64_t last_seen = 0;          ///< and of the last in which it was found
  std::optional<int> parent = {};  ///< the id of the region that it was found in
  std::optional<Landmarks> landmarks = {};

  bool operator==(const Detection&) const = default;
};

using Detections = std::vector<Detection>;

/// Puts results in their documented order.
void sort_by_position(Detections& detections);

}  // namespace cudacam
