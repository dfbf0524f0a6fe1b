#include "core/cascade/hold.h"

#include <algorithm>

#include "core/cascade/box_index.h"

namespace cudacam::cascade {
namespace {

/// Whether the intersection is at least 0.3 of the union.
bool same_object(const Rect& a, const Rect& b) {
  const int64_t width = std::min(a.x + a.width, b.x + b.width) - std::max(a.x, b.x);
  const int64_t height = std::min(a.y + a.height, b.y + b.height) - std::max(a.y, b.y);
  if (width <= 0 || height <= 0) return false;
  const int64_t shared = width * height;
  return 10 * shared >= 3 * (int64_t{a.width} * a.height + int64_t{b.width} * b.height - shared);
}

/// Holds the corner of every box that `same_object` can accept.
Rect surroundings(const Rect& box) {
  return {box.x - 3 * box.width, box.y - 3 * box.height, 4 * box.width, 4 * box.height};
}

}  // namespace

std::vector<Detection> BoxHolder::update(std::vector<Detection> found, int hold) {
  if (hold > 0) {
    for (const Detection& earlier : found_) lost_.push_back({earlier});
    const BoxIndex index(found);
    std::erase_if(lost_, [&](const Lost& lost) {
      const Rect& box = lost.detection.box;
      return index.any_in(surroundings(box), [&](int i) { return same_object(box, found[i].box); });
    });
  }
  found_ = found;
  for (Detection& detection : found_) detection.held = true;
  return with_lost(std::move(found), hold);
}

std::vector<Detection> BoxHolder::repeat(int hold) { return with_lost(found_, hold); }

std::vector<Detection> BoxHolder::with_lost(std::vector<Detection> boxes, int hold) {
  std::erase_if(lost_, [&](const Lost& lost) { return lost.frames_shown >= hold; });
  for (Lost& lost : lost_) {
    ++lost.frames_shown;
    boxes.push_back(lost.detection);
  }
  std::ranges::sort(boxes);
  return boxes;
}

}  // namespace cudacam::cascade
