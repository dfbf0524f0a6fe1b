#include "core/detect/box_tree.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

namespace cudacam {
namespace {

constexpr int kRoot = 1;
/// Comparing so many boxes one by one is quicker than splitting them.
constexpr size_t kLeafBoxes = 16;

int right(const Rect& box) { return box.x + box.width; }
int bottom(const Rect& box) { return box.y + box.height; }

/// Negative on an axis along which they lie apart.
Size overlap(const Rect& a, const Rect& b) {
  return {std::min(right(a), right(b)) - std::max(a.x, b.x),
          std::min(bottom(a), bottom(b)) - std::max(a.y, b.y)};
}

double area_of(Size size) { return static_cast<double>(size.width) * size.height; }

/// For a box of at least `least`, which shares at most `common` with `box`.
double iou_of(const Rect& box, Size common, Size least) {
  if (std::min(common.width, common.height) <= 0) return 0;
  const double shared = area_of(common);
  return shared / (area_of({box.width, box.height}) + std::max(area_of(least) - shared, 0.0));
}

bool contains(const Rect& outer, const Rect& inner) {
  // One branch on the least margin is predictable, and one for each edge is not.
  return std::min({inner.x - outer.x, right(outer) - right(inner), inner.y - outer.y,
                   bottom(outer) - bottom(inner)}) >= 0;
}

}  // namespace

Rect enclosing(const Rect& a, const Rect& b) {
  const int x = std::min(a.x, b.x);
  const int y = std::min(a.y, b.y);
  return {x, y, std::max(right(a), right(b)) - x, std::max(bottom(a), bottom(b)) - y};
}

void BoxTree::build() {
  nodes_.resize(2 * std::bit_ceil(ceil_div(entries_.size(), kLeafBoxes)));
  leaf_of_.resize(entries_.size());
  if (!entries_.empty()) build(kRoot, 0, entries_.size());
}

void BoxTree::build(int node, int first, int count) {
  const std::span entries(&entries_[first], count);
  Rect shared = entries[0].box;  // what all the boxes cover, whose size may be negative
  const Size size{shared.width, shared.height};
  Node& own = nodes_[node] = {shared, size, size, first, count, entries.size() <= kLeafBoxes};
  for (const auto& [box, index] : entries) {
    own.hull = enclosing(own.hull, box);
    own.least = {std::min(own.least.width, box.width), std::min(own.least.height, box.height)};
    own.most = {std::max(own.most.width, box.width), std::max(own.most.height, box.height)};
    const Size common = overlap(shared, box);
    shared = {std::max(shared.x, box.x), std::max(shared.y, box.y), common.width, common.height};
  }
  if (own.is_leaf) {
    for (const Entry& entry : entries) leaf_of_[entry.index] = node;
    return;
  }
  // Split at the median of the edge that varies the most.
  const auto edges = [](const Rect& box) {
    return std::array{box.x, box.y, right(box), bottom(box)};
  };
  const int edge = std::ranges::max(
      {0, 1, 2, 3}, {}, [&](int i) { return std::abs(edges(own.hull)[i] - edges(shared)[i]); });
  const int half = count / 2;
  std::ranges::nth_element(entries, entries.begin() + half, {}, [&](const Entry& entry) {
    return std::pair(edges(entry.box)[edge], entry.index);
  });
  build(2 * node, first, half);
  build(2 * node + 1, first + half, count - half);
}

std::span<const BoxTree::Entry> BoxTree::entries_of(const Node& leaf) const {
  return std::span(entries_).subspan(leaf.first, leaf.count);
}

double BoxTree::iou_bound(int node, const Rect& box) const {
  const Node& own = nodes_[node];
  if (own.count == 0) return 0;
  const auto [width, height] = overlap(own.hull, box);
  return iou_of(box, {std::min(width, own.most.width), std::min(height, own.most.height)},
                own.least);
}

std::optional<BoxTree::Match> BoxTree::best_match(const Rect& box, double least_iou) const {
  Match best{-1, std::nextafter(least_iou, 0.0)};
  improve(kRoot, iou_bound(kRoot, box), box, best);
  return best.index < 0 ? std::nullopt : std::optional(best);
}

void BoxTree::improve(int node, double bound, const Rect& box, Match& best) const {
  if (bound <= best.iou) return;
  if (nodes_[node].is_leaf) {
    for (const auto& [other, index] : entries_of(nodes_[node])) {
      const double iou = iou_of(box, overlap(other, box), {other.width, other.height});
      if (iou > best.iou) best = {index, iou};
    }
    return;
  }
  const double bounds[] = {iou_bound(2 * node, box), iou_bound(2 * node + 1, box)};
  const int first = bounds[1] > bounds[0] ? 1 : 0;
  for (const int side : {first, 1 - first}) improve(2 * node + side, bounds[side], box, best);
}

void BoxTree::for_each_inside(const Rect& area, const std::function<void(int)>& visit) const {
  visit_inside(kRoot, area, visit);
}

void BoxTree::visit_inside(int node, const Rect& area,
                           const std::function<void(int)>& visit) const {
  const Node& own = nodes_[node];
  const Size room = overlap(own.hull, area);
  if (own.count == 0 || room.width < own.least.width || room.height < own.least.height) return;
  if (own.is_leaf) {
    for (const auto& [box, index] : entries_of(own)) {
      if (contains(area, box)) visit(index);
    }
    return;
  }
  for (const int child : {2 * node, 2 * node + 1}) visit_inside(child, area, visit);
}

void BoxTree::remove(int index) {
  const int leaf = std::exchange(leaf_of_[index], kRemoved);
  const std::span entries(&entries_[nodes_[leaf].first], nodes_[leaf].count);
  *std::ranges::find(entries, index, &Entry::index) = entries.back();
  for (int node = leaf; node >= kRoot; node /= 2) --nodes_[node].count;
}

}  // namespace cudacam
