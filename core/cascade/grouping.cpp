// Groups are the connected components of "similar". Each level is cut into cells so small that
// the candidates in one are all similar, and a cell is compared only with the few around it.
#include "core/cascade/grouping.h"

#include <algorithm>
#include <climits>
#include <cmath>
#include <numeric>

#include "core/cascade/box_index.h"

namespace cudacam::cascade {
namespace {

constexpr double kTolerance = 0.2;

/// The whole numbers from `low` to `high`.
struct Range {
  int low = INT_MAX;
  int high = INT_MIN;

  bool empty() const { return low > high; }
  bool contains(int value) const { return low <= value && value <= high; }
  bool meets(Range other) const { return low <= other.high && other.low <= high; }
  Range operator+(Range other) const { return {low + other.low, high + other.high}; }
  void include(int value) { *this = {std::min(low, value), std::max(high, value)}; }
};

/// Where the corner of a similar box, of a size that is no smaller, lies from a box's own.
struct Reach {
  Reach(Size smaller, Size larger) {
    const auto slack = static_cast<int>(kTolerance * (smaller.width + smaller.height) * 0.5);
    x = {-slack, slack - (larger.width - smaller.width)};
    y = {-slack, slack - (larger.height - smaller.height)};
  }

  Range x;
  Range y;
};

struct Member {
  uint64_t cell_key;
  int x;
  int y;
};

struct Cell {
  uint64_t key;
  std::span<const Member> members;
  Range x = {};
  Range y = {};
};

uint64_t cell_key(uint64_t level, uint64_t row, uint64_t column) {
  return level << 32 | row << 16 | column;
}

bool any_similar(const Cell& smaller, const Cell& larger, const Reach& reach) {
  return std::ranges::any_of(smaller.members, [&](const Member& a) {
    return (Range{a.x, a.x} + reach.x).meets(larger.x) &&
           (Range{a.y, a.y} + reach.y).meets(larger.y) &&
           std::ranges::any_of(larger.members, [&](const Member& b) {
             return reach.x.contains(b.x - a.x) && reach.y.contains(b.y - a.y);
           });
  });
}

class Components {
 public:
  Components(const Pyramid& pyramid, std::span<const Candidate> candidates)
      : levels_(pyramid.levels) {
    sort_into_cells(pyramid, candidates);
    parents_.resize(cells_.size());
    std::iota(parents_.begin(), parents_.end(), 0);
    for (size_t smaller = 0; smaller < levels_.size(); ++smaller) {
      for (size_t larger = smaller; larger < levels_.size(); ++larger) {
        const Reach reach(levels_[smaller].box, levels_[larger].box);
        if (reach.x.empty() || reach.y.empty()) break;
        join_levels(smaller, larger, reach);
      }
    }
  }

  /// The mean box of each component that has more than `min_neighbors` candidates.
  std::vector<Detection> means(int min_neighbors) {
    struct Sum {
      int64_t x, y, width, height;
      int count;
    };
    std::vector<Sum> sums(cells_.size());
    for (size_t i = 0; i < cells_.size(); ++i) {
      Sum& sum = sums[root_of(i)];
      const Size box = levels_[cells_[i].key >> 32].box;
      for (const Member& member : cells_[i].members) {
        sum = {sum.x + member.x, sum.y + member.y, sum.width + box.width, sum.height + box.height,
               sum.count + 1};
      }
    }
    std::vector<Detection> groups;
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

 private:
  void sort_into_cells(const Pyramid& pyramid, std::span<const Candidate> candidates) {
    for (const Level& level : levels_) sides_.push_back(Reach(level.box, level.box).x.high + 1);
    members_.reserve(candidates.size());
    for (const Candidate& candidate : candidates) {
      const Rect box = pyramid.box_of(candidate);
      const int side = sides_[candidate.level];
      members_.push_back({cell_key(candidate.level, box.y / side, box.x / side), box.x, box.y});
    }
    std::ranges::sort(members_, {}, &Member::cell_key);

    first_cells_.resize(levels_.size() + 1);
    for (const Member& member : members_) {
      if (cells_.empty() || cells_.back().key != member.cell_key) {
        cells_.push_back({member.cell_key, {&member, 0}});
        ++first_cells_[(member.cell_key >> 32) + 1];
      }
      Cell& cell = cells_.back();
      cell.members = {cell.members.data(), &member + 1};
      cell.x.include(member.x);
      cell.y.include(member.y);
    }
    std::partial_sum(first_cells_.begin(), first_cells_.end(), first_cells_.begin());
  }

  void join_levels(int smaller, int larger, const Reach& reach) {
    const auto first = cells_.begin() + first_cells_[larger];
    const auto last = cells_.begin() + first_cells_[larger + 1];
    if (first == last) return;
    const auto cell_at = [side = sides_[larger]](int pixel) { return std::max(pixel, 0) / side; };
    for (int i = first_cells_[smaller]; i < first_cells_[smaller + 1]; ++i) {
      const Range x = cells_[i].x + reach.x;
      const Range y = cells_[i].y + reach.y;
      auto other = first;
      for (int row = cell_at(y.low); row <= cell_at(y.high); ++row) {
        const uint64_t last_key = cell_key(larger, row, cell_at(x.high));
        other = std::ranges::lower_bound(other, last, cell_key(larger, row, cell_at(x.low)), {},
                                         &Cell::key);
        for (; other != last && other->key <= last_key; ++other) {
          const int root = root_of(i);
          const int other_root = root_of(other - cells_.begin());
          if (root != other_root && any_similar(cells_[i], *other, reach)) {
            parents_[std::max(root, other_root)] = std::min(root, other_root);
          }
        }
      }
    }
  }

  int root_of(int cell) {
    while (parents_[cell] != cell) cell = parents_[cell] = parents_[parents_[cell]];
    return cell;
  }

  const std::vector<Level>& levels_;
  std::vector<int> sides_;  ///< of each level's cells
  std::vector<Member> members_;
  std::vector<Cell> cells_;
  std::vector<int> first_cells_;  ///< of each level, and the end of the last
  std::vector<int> parents_;      ///< a disjoint-set forest over the cells
};

bool contains(const Rect& outer, const Rect& inner) {
  return inner.x >= outer.x && inner.x + inner.width <= outer.x + outer.width &&
         inner.y >= outer.y && inner.y + inner.height <= outer.y + outer.height;
}

/// Drops the groups that lie inside a stronger one.
std::vector<Detection> without_nested(const std::vector<Detection>& groups) {
  const BoxIndex index(groups);
  std::vector<bool> nested(groups.size());
  for (const Detection& outer : groups) {
    const auto dx = static_cast<int>(std::rint(outer.box.width * kTolerance));
    const auto dy = static_cast<int>(std::rint(outer.box.height * kTolerance));
    const Rect area{outer.box.x - dx, outer.box.y - dy, outer.box.width + 2 * dx,
                    outer.box.height + 2 * dy};
    index.any_in(area, [&](int i) {
      const Detection& inner = groups[i];
      const bool weaker = inner.neighbors < 3 || outer.neighbors > std::max(3, inner.neighbors);
      if (&inner != &outer && weaker && contains(area, inner.box)) nested[i] = true;
      return false;
    });
  }
  std::vector<Detection> kept;
  for (size_t i = 0; i < groups.size(); ++i) {
    if (!nested[i]) kept.push_back(groups[i]);
  }
  return kept;
}

}  // namespace

std::vector<Detection> group(const Pyramid& pyramid, std::span<const Candidate> candidates,
                             int min_neighbors) {
  std::vector<Detection> found;
  if (min_neighbors > 0) {
    found = without_nested(Components(pyramid, candidates).means(min_neighbors));
  } else {
    for (const Candidate& candidate : candidates) found.push_back({pyramid.box_of(candidate)});
  }
  for (Detection& detection : found) {
    Rect& box = detection.box;
    box.width = std::min(box.width, pyramid.search.picture.width - box.x);
    box.height = std::min(box.height, pyramid.search.picture.height - box.y);
  }
  std::ranges::sort(found);
  return found;
}

}  // namespace cudacam::cascade
