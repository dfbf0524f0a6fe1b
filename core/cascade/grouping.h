#pragma once

#include <span>
#include <vector>

#include "core/cascade/detection.h"
#include "core/cascade/pyramid.h"

namespace cudacam::cascade {

/// Merges candidates as OpenCV's `groupRectangles` does, or keeps them all if `min_neighbors` is 0.
/// The results are clipped to the picture and sorted, whatever the order of the candidates.
std::vector<Detection> group(const Pyramid& pyramid, std::span<const Candidate> candidates,
                             int min_neighbors);

}  // namespace cudacam::cascade
