// The quantities that the adaptive method's steps hand on.
//
// Each is split by its place in the 2x2 cell into planes of one value per cell. Threads or vector
// lanes on neighbouring cells then read neighbouring values, at constant offsets. Where a plane
// lies, and whose memory it takes over, is up to the back end.
#pragma once

#include "core/maths.h"

namespace cudacam::adaptive {

/// Quantities that exist at only two sites of a cell have two planes, not four.
struct Field {
  int first_plane;
  bool at_every_pixel;

  /// The plane with the value (x, y) pixels from a cell's corner.
  CUDACAM_INLINE constexpr int plane_at(int x, int y) const {
    return first_plane + (at_every_pixel ? 2 * (y & 1) + (x & 1) : y & 1);
  }
};

// clang-format off
CUDACAM_INLINE constexpr Field mosaic() { return {0, true}; }
CUDACAM_INLINE constexpr Field difference(int axis) { return {4 + 4 * axis, true}; }
CUDACAM_INLINE constexpr Field weight(int axis) { return {12 + 4 * axis, true}; }
// At the red and blue sites.
CUDACAM_INLINE constexpr Field first_green() { return {20, false}; }
CUDACAM_INLINE constexpr Field shorter_reach() { return {22, false}; }
CUDACAM_INLINE constexpr Field carried_detail() { return {24, false}; }
CUDACAM_INLINE constexpr Field green_laplacian() { return {26, false}; }
CUDACAM_INLINE constexpr Field color_laplacian() { return {28, false}; }
CUDACAM_INLINE constexpr Field green() { return {30, false}; }
CUDACAM_INLINE constexpr Field slope() { return {32, false}; }
CUDACAM_INLINE constexpr Field opposite_color() { return {34, false}; }
// At the green sites.
CUDACAM_INLINE constexpr Field color_beside() { return {36, false}; }
CUDACAM_INLINE constexpr Field color_above() { return {38, false}; }
// clang-format on

/// The method's radius, in cells.
inline constexpr int kMargin = 7;

}  // namespace cudacam::adaptive
