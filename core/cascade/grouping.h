#pragma once

#include <span>

#include "core/cascade/pyramid.h"
#include "core/detect/detection.h"

namespace cudacam::cascade {

/// What a back end finds in a frame.
struct Hits {
  std::span<const Candidate> candidates;  ///< in any order
  /// As from `find_components`, or empty if the back end leaves that to the host.
  std::span<const int> components = {};
};

/// Merges candidates as OpenCV's `groupRectangles` does, or keeps them all if `min_neighbors` is 0.
/// Boxes may overhang the picture, and only their order depends on that of the candidates.
Detections group(const Pyramid& pyramid, const Hits& hits, int min_neighbors);

}  // namespace cudacam::cascade
