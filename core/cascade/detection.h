#pragma once

#include <compare>
#include <tuple>

#include "core/image.h"

namespace cudacam::cascade {

struct Detection {
  Rect box;
  int neighbors = 1;  ///< the candidates that were merged into it
  bool held = false;  ///< whether it was found in an earlier frame

  bool operator==(const Detection&) const = default;
  /// The order of the results.
  std::strong_ordering operator<=>(const Detection& other) const { return key() <=> other.key(); }

 private:
  std::tuple<int, int, int, int, int, bool> key() const {
    return {box.y, box.x, box.width, box.height, neighbors, held};
  }
};

}  // namespace cudacam::cascade
