// The scales at which a picture is searched, and the window positions of each.
// Every rounding here is OpenCV's, since one pixel's difference changes the detections.
#pragma once

#include <vector>

#include "core/cascade/model.h"

namespace cudacam::cascade {

inline constexpr double kMinScaleFactor = 1.01;

/// Everything that a pyramid depends on.
struct Search {
  Size picture;
  Size window;
  double scale_factor = 0;
  Size min_size;
  Size max_size;  ///< The picture's, if either side is 0.

  bool operator==(const Search&) const = default;
};

/// Where a level's column or row lies in the picture: `weight` 256ths past `index`.
struct alignas(4) Tap {
  uint16_t index;
  uint16_t weight;

  /// The other sample to blend, which never lies outside the picture.
  CUDACAM_INLINE int next() const { return index + (weight != 0 ? 1 : 0); }
};

/// The picture, shrunk by one scale.
struct Level {
  float scale;
  Size size;
  Size box;         ///< of a window, in the picture
  int step;         ///< between window positions: 1 or 2 pixels
  Size positions;   ///< across and down
  int column_taps;  ///< index of the first one in `Pyramid::taps`
  int row_taps;
};

/// A window position that passed every stage.
struct alignas(8) Candidate {
  uint16_t level;
  uint16_t column;
  uint16_t row;
};

struct Pyramid {
  explicit Pyramid(const Search& wanted);

  /// In the picture, which it may overhang.
  Rect box_of(const Candidate& candidate) const;

  Search search;
  std::vector<Level> levels;  ///< from the largest to the smallest
  std::vector<Tap> taps;
};

/// A level's pixel, from the two rows of the picture that its row blends.
CUDACAM_INLINE int resample(const uint8_t* upper, const uint8_t* lower, Tap column, Tap row) {
  const auto blend = [](int first, int second, int weight) {
    return (256 - weight) * first + weight * second;
  };
  const int top = blend(upper[column.index], upper[column.next()], column.weight);
  const int bottom = blend(lower[column.index], lower[column.next()], column.weight);
  return (blend(top, bottom, row.weight) + 32768) >> 16;
}

}  // namespace cudacam::cascade
