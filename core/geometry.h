// Sizes, boxes, and where they go when a picture is cropped, turned and scaled.
#pragma once

#include <optional>

#include "core/maths.h"

namespace cudacam {

struct Size {
  int width = 0;
  int height = 0;

  bool operator==(const Size&) const = default;
};

struct Rect {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;

  bool operator==(const Rect&) const = default;
};

/// The pixels to cut off at each side.
struct Crop {
  int left = 0;
  int right = 0;
  int top = 0;
  int bottom = 0;

  Rect of(Size size) const {
    return {left, top, size.width - left - right, size.height - top - bottom};
  }
  bool operator==(const Crop&) const = default;
};

/// In pixels from the top-left corner, so that the first pixel's centre is (0.5, 0.5).
struct Point {
  float x = 0;
  float y = 0;

  bool operator==(const Point&) const = default;
};

/// The values are those of `GstVideoOrientationMethod`.
enum class Direction {
  Identity,
  Right,  ///< a quarter turn clockwise
  Half,
  Left,
  FlipHorizontal,
  FlipVertical,
  Transpose,      ///< across the diagonal from the upper left
  AntiTranspose,  ///< across the other one
};

// Each direction is the source flipped as the last two say, and then transposed as the first does.
CUDACAM_INLINE constexpr bool swaps_axes(Direction direction) {
  return direction == Direction::Right || direction == Direction::Left ||
         direction >= Direction::Transpose;
}
CUDACAM_INLINE constexpr bool flips_source_x(Direction direction) {
  return direction == Direction::Half || direction == Direction::Left ||
         direction == Direction::FlipHorizontal || direction == Direction::AntiTranspose;
}
CUDACAM_INLINE constexpr bool flips_source_y(Direction direction) {
  return direction == Direction::Half || direction == Direction::Right ||
         direction == Direction::FlipVertical || direction == Direction::AntiTranspose;
}

CUDACAM_INLINE constexpr Size turned(Size size, Direction direction) {
  return swaps_axes(direction) ? Size{size.height, size.width} : size;
}

/// The part of a picture in `crop`, turned, and then scaled to `output`.
struct Geometry {
  Rect crop;
  Direction direction = Direction::Identity;
  Size output;

  static Geometry unscaled(const Rect& crop, Direction direction = Direction::Identity) {
    return {crop, direction, turned({crop.width, crop.height}, direction)};
  }
  static Geometry identity(Size size) { return unscaled({0, 0, size.width, size.height}); }

  CUDACAM_INLINE Size turned_size() const { return turned({crop.width, crop.height}, direction); }

  Point to_output(Point point) const;
  Point to_input(Point point) const;
  /// The output's pixels that show any of the box, if there are any.
  std::optional<Rect> to_output(const Rect& box) const;
  /// The input's pixels that a box within the output shows.
  Rect to_input(const Rect& box) const;

  bool operator==(const Geometry&) const = default;
};

}  // namespace cudacam
