#pragma once

#include <vector>

#include "core/cascade/detection.h"

namespace cudacam::cascade {

/// Carries boxes over to frames in which they were not found. Give it every frame, in order.
class BoxHolder {
 public:
  /// The boxes of a frame that was searched: its own, and those lost in the last `hold` frames.
  std::vector<Detection> update(std::vector<Detection> found, int hold);
  /// The boxes of a frame that was not searched.
  std::vector<Detection> repeat(int hold);

 private:
  struct Lost {
    Detection detection;
    int frames_shown = 0;
  };

  std::vector<Detection> with_lost(std::vector<Detection> boxes, int hold);

  std::vector<Detection> found_;  ///< by the last search
  std::vector<Lost> lost_;
};

}  // namespace cudacam::cascade
