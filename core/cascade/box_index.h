#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "core/cascade/detection.h"

namespace cudacam::cascade {

/// Finds detections by their top-left corners, so that no step has to compare all pairs.
class BoxIndex {
 public:
  explicit BoxIndex(std::span<const Detection> detections);

  /// Calls `visit(index)` for the detections whose corner lies in `area` or on its edges, and for
  /// a few above and below it. Stops and returns true when a call does.
  template <class Visit>
  bool any_in(const Rect& area, Visit visit) const {
    for (int band = band_of(area.y); band <= band_of(area.y + area.height); ++band) {
      const Entry last{band, area.x + area.width, INT32_MAX};
      for (auto entry = std::ranges::lower_bound(entries_, Entry{band, area.x, 0});
           entry != entries_.end() && *entry <= last; ++entry) {
        if (visit(entry->index)) return true;
      }
    }
    return false;
  }

 private:
  struct Entry {
    int band;
    int x;
    int index;

    auto operator<=>(const Entry&) const = default;
  };

  static int band_of(int y) { return std::max(y, 0) / 32; }

  std::vector<Entry> entries_;
};

}  // namespace cudacam::cascade
