#include "core/cascade/grouping.h"

#include <algorithm>
#include <cmath>

#include "core/cascade/components.h"
#include "core/detect/box_tree.h"

namespace cudacam::cascade {
namespace {

/// The share of its size by which a group is enlarged, to see whether another lies inside it.
constexpr double kTolerance = 0.2;

struct Group {
  Rect box;
  int neighbors;
};

/// The mean box of each component that has more than `min_neighbors` candidates.
std::vector<Group> means(const Pyramid& pyramid, const Hits& hits, int min_neighbors) {
  struct Sum {
    int64_t x, y, width, height;
    int count;
  };
  std::vector<Sum> sums(std::ranges::max(hits.components) + 1);
  for (size_t i = 0; i < hits.candidates.size(); ++i) {
    const Rect box = pyramid.box_of(hits.candidates[i]);
    Sum& sum = sums[hits.components[i]];
    sum = {sum.x + box.x, sum.y + box.y, sum.width + box.width, sum.height + box.height,
           sum.count + 1};
  }
  std::vector<Group> groups;
  groups.reserve(sums.size());
  for (const Sum& sum : sums) {
    if (sum.count <= min_neighbors) continue;
    // OpenCV multiplies by the reciprocal, which does not always round as dividing would.
    const auto mean = [share = 1.0F / sum.count](int64_t total) {
      return static_cast<int>(std::rint(total * share));
    };
    groups.push_back({{mean(sum.x), mean(sum.y), mean(sum.width), mean(sum.height)}, sum.count});
  }
  return groups;
}

/// Drops the groups that lie inside a stronger one.
Detections without_nested(const std::vector<Group>& groups) {
  const BoxTree tree(groups);
  std::vector<bool> nested(groups.size());
  for (const Group& outer : groups) {
    const auto dx = static_cast<int>(std::rint(outer.box.width * kTolerance));
    const auto dy = static_cast<int>(std::rint(outer.box.height * kTolerance));
    const Rect area{outer.box.x - dx, outer.box.y - dy, outer.box.width + 2 * dx,
                    outer.box.height + 2 * dy};
    tree.for_each_inside(area, [&](int i) {
      const Group& inner = groups[i];
      const bool weaker = inner.neighbors < 3 || outer.neighbors > std::max(3, inner.neighbors);
      if (&inner != &outer && weaker) nested[i] = true;
    });
  }
  Detections kept;
  kept.reserve(groups.size());
  for (size_t i = 0; i < groups.size(); ++i) {
    if (!nested[i]) kept.push_back({groups[i].box, groups[i].neighbors});
  }
  return kept;
}

}  // namespace

Detections group(const Pyramid& pyramid, const Hits& hits, int min_neighbors) {
  if (min_neighbors <= 0 || hits.candidates.empty()) {
    Detections found;
    found.reserve(hits.candidates.size());
    for (const Candidate& candidate : hits.candidates) found.push_back({pyramid.box_of(candidate)});
    return found;
  }
  if (!hits.components.empty()) return without_nested(means(pyramid, hits, min_neighbors));
  const std::vector<int> components = find_components(pyramid, hits.candidates);
  return without_nested(means(pyramid, {hits.candidates, components}, min_neighbors));
}

}  // namespace cudacam::cascade
