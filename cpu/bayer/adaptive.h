#pragma once

#include "core/bayer/adaptive_fields.h"

namespace cudacam::cpu::bayer {

/// Where the planes lie for a tile of `kColumns` x `kRows` cells and its margins.
template <int kColumns, int kRows>
class AdaptiveLayout {
  /// Those before this one have memory of their own.
  static constexpr int kHomes = adaptive::green_laplacian().first_plane;

  /// The later planes take over those of quantities that are no longer needed.
  CUDACAM_INLINE static constexpr int home_of(int plane) {
    using namespace adaptive;
    const auto moved = [plane](Field from, Field to) {
      return plane - from.first_plane + to.first_plane;
    };
    if (plane >= color_beside().first_plane) return moved(color_beside(), difference(0));
    if (plane >= opposite_color().first_plane) return moved(opposite_color(), shorter_reach());
    return plane >= kHomes ? moved(green_laplacian(), difference(0)) : plane;
  }

  /// The cells above and below the tile that a home has room for.
  CUDACAM_INLINE static constexpr int margin_of(int home) {
    return home < 4 ? adaptive::kMargin : home < 12 ? 6 : home < 20 ? 5 : 4;
  }

  CUDACAM_INLINE static constexpr int rows_before(int home) {
    const auto homes_below = [home](int end) { return home < end ? home : end; };
    return home * kRows + 2 * (homes_below(4) + homes_below(12) + homes_below(20) + 4 * home);
  }

 public:
  static constexpr int kPitch = kColumns + 2 * adaptive::kMargin;
  static constexpr int kFloats = rows_before(kHomes) * kPitch;

  /// Where a plane keeps the tile's top-left cell.
  CUDACAM_INLINE static constexpr int origin_of(int plane) {
    const int home = home_of(plane);
    return (rows_before(home) + margin_of(home)) * kPitch + adaptive::kMargin;
  }

  /// From a cell's index, row * kPitch + column, to a field's value (x, y) pixels from its corner.
  CUDACAM_INLINE static constexpr int offset_of(adaptive::Field field, int x, int y) {
    return origin_of(field.plane_at(x, y)) + (y >> 1) * kPitch + (x >> 1);
  }
};

/// The adaptive method's planes for one tile: 360 KB, which a core's L2 cache holds.
class AdaptiveTile {
 public:
  static constexpr int kColumns = 64;
  static constexpr int kRows = 32;
  /// One more than the method needs, which makes a row a whole number of vectors.
  static constexpr int kSideMargin = adaptive::kMargin + 1;
  using Layout = AdaptiveLayout<kColumns + 2, kRows>;

  /// Where the `Layout`'s offsets count from.
  float* planes() { return values_ + kLead; }

  /// Takes the first `rows` rows of cells from the mosaic's planes through all steps.
  void run_steps(int rows);

 private:
  /// Aligns the rows, and leaves room for the steps to read a little past the margins.
  static constexpr int kLead = 16 + kSideMargin - adaptive::kMargin;

  alignas(64) float values_[Layout::kFloats + 2 * kLead] = {};
};

}  // namespace cudacam::cpu::bayer
