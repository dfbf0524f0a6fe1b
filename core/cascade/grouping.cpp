#include "core/cascade/grouping.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/cascade/components.h"
#include "core/detect/box_tree.h"

namespace cudacam::cascade {
namespace {

/// The share of its size by which a group is enlarged, to see whether another lies inside it.
constexpr double kTolerance = 0.2;

/// The mean box of each component that has more than `min_neighbors` candidates.
Detections means(const Pyramid& pyramid, const Hits& hits, int min_neighbors) {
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
  Detections groups;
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

bool contains(const Rect& outer, const Rect& inner) {
  // One branch on the least margin is predictable, and one for each edge is not.
  return std::min({inner.x - outer.x, outer.x + outer.width - inner.x - inner.width,
                   inner.y - outer.y, outer.y + outer.height - inner.y - inner.height}) >= 0;
}

/// Drops the groups that lie inside a stronger one.
Detections without_nested(const Detections& groups) {
  // A frame's usual few are all compared with each other before a tree could be built.
  constexpr size_t kFewGroups = 64;
  std::optional<BoxTree> tree;
  if (groups.size() > kFewGroups) tree.emplace(groups);
  std::vector<bool> nested(groups.size());
  for (const Detection& outer : groups) {
    const auto dx = static_cast<int>(std::rint(outer.box.width * kTolerance));
    const auto dy = static_cast<int>(std::rint(outer.box.height * kTolerance));
    const Rect area{outer.box.x - dx, outer.box.y - dy, outer.box.width + 2 * dx,
                    outer.box.height + 2 * dy};
    const auto drop_if_weaker = [&](size_t i) {
      const Detection& inner = groups[i];
      const bool weaker = inner.neighbors < 3 || outer.neighbors > std::max(3, inner.neighbors);
      if (&inner != &outer && weaker) nested[i] = true;
    };
    if (tree) {
      std::ranges::for_each(tree->inside(area), drop_if_weaker);
      continue;
    }
    for (size_t i = 0; i < groups.size(); ++i) {
      if (contains(area, groups[i].box)) drop_if_weaker(i);
    }
  }
  Detections kept;
  kept.reserve(groups.size());
  for (size_t i = 0; i < groups.size(); ++i) {
    if (!nested[i]) kept.push_back(groups[i]);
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
