// Summed-area tables. Only differences of their entries matter, so each tile has its own.
#pragma once

#include <cmath>

#include "core/cascade/model.h"

namespace cudacam::cascade {

/// Where a tile's table keeps its entries. A feature's corners lie at the same offsets from every
/// window, and the windows of a row at consecutive entries: at step 2, each row holds its even
/// columns first and then its odd ones.
struct TableLayout {
  TableLayout() = default;
  TableLayout(const Model& model, Size tile_positions, int position_step)
      : window(model.window), positions(tile_positions), step(position_step) {
    const Size pixels = pixels_under(positions);
    odd_columns = pixels.width / 2 + 1;
    // An odd pitch spreads a column over the 32 banks of a GPU's shared memory, and a shift of
    // several banks from row to row does the same for a cluster of windows.
    pitch = (pixels.width + 1) | 1;
    while (pitch * step % 32 < 5 || pitch * step % 32 > 27) pitch += 2;
    const int upright_entries = pitch * (pixels.height + 1);
    tilted = model.has_tilted ? upright_entries : 0;
    entries = upright_entries + tilted;
  }

  CUDACAM_INLINE Size pixels_under(Size used) const {
    return {(used.width - 1) * step + window.width, (used.height - 1) * step + window.height};
  }
  /// The entry that sums the pixels left of `x` and above `y`.
  CUDACAM_INLINE int at(int x, int y) const {
    return y * pitch + (x & (step - 1)) * odd_columns + (x >> (step - 1));
  }
  /// The entry at the top-left corner of a window.
  CUDACAM_INLINE int origin(int column, int row) const { return row * step * pitch + column; }

  bool operator==(const TableLayout&) const = default;

  Size window;
  Size positions;
  int step = 1;
  int odd_columns = 0;
  int pitch = 0;
  int tilted = 0;  ///< offset of the table for tilted features, or 0 without one
  int entries = 0;
};

/// A window without its outermost pixels, over which Haar models measure contrast.
class Interior {
 public:
  CUDACAM_INLINE explicit Interior(const TableLayout& layout)
      : area_((layout.window.width - 2) * (layout.window.height - 2)),
        first_(layout.at(1, 1)),
        right_(layout.at(layout.window.width - 1, 1) - first_),
        down_((layout.window.height - 2) * layout.pitch) {}

  CUDACAM_INLINE uint32_t sum(const uint32_t* origin) const {
    const uint32_t* corner = origin + first_;
    return corner[0] - corner[right_] - corner[down_] + corner[down_ + right_];
  }

  /// What Haar features are multiplied by, or 0 for a window too flat to be looked at.
  CUDACAM_INLINE float normalizer(uint32_t pixel_sum, uint32_t square_sum) const {
    const int64_t spread = int64_t{area_} * square_sum - int64_t{pixel_sum} * pixel_sum;
    // The limit is a variance of 100 but for rounding, which matters only near it.
    const int64_t variance_of_one = int64_t{area_} * area_;
    if (spread <= 99 * variance_of_one) return 0;
    const auto factor = static_cast<float>(1 / std::sqrt(static_cast<double>(spread)));
    if (spread > 101 * variance_of_one) return factor;
    return static_cast<double>(area_) * factor < 0.1 ? factor : 0;
  }

 private:
  int area_;
  int first_;
  int right_;
  int down_;
};

}  // namespace cudacam::cascade
