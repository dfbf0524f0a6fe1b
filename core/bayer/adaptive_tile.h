// The working memory of the adaptive method, for one tile.
//
// Each quantity is split by its place in the 2x2 cell into planes of one value per cell. Threads
// or vector lanes on neighbouring cells then read neighbouring floats, at constant offsets.
#pragma once

#include "core/maths.h"

namespace cudacam::adaptive {

/// A quantity's first plane. Those that exist only at red and blue sites have two planes, not four.
struct Field {
  int first_plane;
  bool at_every_pixel;
};

// clang-format off
CUDACAM_INLINE constexpr Field mosaic() { return {0, true}; }
CUDACAM_INLINE constexpr Field difference(int axis) { return {4 + 4 * axis, true}; }
CUDACAM_INLINE constexpr Field weight(int axis) { return {12 + 4 * axis, true}; }
CUDACAM_INLINE constexpr Field first_green() { return {20, false}; }
CUDACAM_INLINE constexpr Field shorter_reach() { return {22, false}; }
CUDACAM_INLINE constexpr Field carried_detail() { return {24, false}; }
// The rest take over the planes of quantities that are no longer needed.
CUDACAM_INLINE constexpr Field green_laplacian() { return {4, false}; }
CUDACAM_INLINE constexpr Field color_laplacian() { return {6, false}; }
CUDACAM_INLINE constexpr Field green() { return {8, false}; }
CUDACAM_INLINE constexpr Field slope() { return {10, false}; }
CUDACAM_INLINE constexpr Field opposite_color() { return {22, false}; }
// At the green sites.
CUDACAM_INLINE constexpr Field color_beside() { return {4, false}; }
CUDACAM_INLINE constexpr Field color_above() { return {6, false}; }
// clang-format on

inline constexpr int kPlaneCount = 26;
/// The method's radius, in cells.
inline constexpr int kMargin = 7;

/// The cells above and below the tile that a plane has room for.
CUDACAM_INLINE constexpr int margin_of(int plane) {
  return plane < 4 ? kMargin : plane < 12 ? 6 : plane < 20 ? 5 : 4;
}

/// The rows of margin in all planes before this one.
CUDACAM_INLINE constexpr int margins_before(int plane) {
  const auto planes_below = [plane](int end) { return plane < end ? plane : end; };
  return 2 * (planes_below(4) + planes_below(12) + planes_below(20) + 4 * plane);
}

/// A tile of `kColumns` x `kRows` cells, without its margins.
template <int kColumnCount, int kRowCount>
struct Tile {
  static constexpr int kColumns = kColumnCount;
  static constexpr int kRows = kRowCount;
  static constexpr int kPitch = kColumns + 2 * kMargin;
  static constexpr int kFloats = (kPlaneCount * kRows + margins_before(kPlaneCount)) * kPitch;

  /// Where a plane keeps the tile's top-left cell.
  CUDACAM_INLINE static constexpr int origin_of(int plane) {
    return (plane * kRows + margins_before(plane) + margin_of(plane)) * kPitch + kMargin;
  }

  /// From a cell's index, row * kPitch + column, to a field's value (x, y) pixels from its corner.
  CUDACAM_INLINE static constexpr int offset_of(Field field, int x, int y) {
    const int phase = field.at_every_pixel ? 2 * (y & 1) + (x & 1) : y & 1;
    return origin_of(field.first_plane + phase) + (y >> 1) * kPitch + (x >> 1);
  }
};

}  // namespace cudacam::adaptive
