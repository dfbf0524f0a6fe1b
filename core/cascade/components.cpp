// Each level is cut into cells so small that the candidates in one are all similar, and a cell is
// compared only with the few around it.
#include "core/cascade/components.h"

#include <algorithm>
#include <bit>
#include <climits>

namespace cudacam::cascade {
namespace {

/// The whole numbers from `low` to `high`.
struct Range {
  int low = INT_MAX;
  int high = INT_MIN;

  bool empty() const { return low > high; }
  /// Negative if the two have no number in common.
  int overlap(Range other) const { return std::min(high, other.high) - std::max(low, other.low); }
  Range operator+(Range other) const { return {low + other.low, high + other.high}; }
  void include(int value) { *this = {std::min(low, value), std::max(high, value)}; }
};

/// Where the corner of a similar box, of a size that is no smaller, lies from a box's own.
struct Reach {
  Reach(Size smaller, Size larger) {
    const int slack = slack_of(smaller);
    x = {-slack, slack - (larger.width - smaller.width)};
    y = {-slack, slack - (larger.height - smaller.height)};
  }

  Range x;
  Range y;
};

class Components {
 public:
  Components(const Pyramid& pyramid, std::span<const Candidate> candidates)
      : pyramid_(pyramid),
        bucket_shift_(std::bit_width(static_cast<unsigned>(slack_of(pyramid.levels[0].box))) + 2),
        buckets_across_(bucket_of(pyramid.spec.picture.width) + 1),
        buckets_(buckets_across_ * (bucket_of(pyramid.spec.picture.height) + 1), kNone) {
    members_.resize(candidates.size());
    cells_.reserve(candidates.size());
    std::vector<std::vector<int>> by_level(pyramid.levels.size());
    for (int i = 0; i < std::ssize(candidates); ++i) by_level[candidates[i].level].push_back(i);
    for (int level = 0; level < std::ssize(pyramid.levels); ++level) {
      if (!by_level[level].empty()) add_level(level, by_level[level], candidates);
    }
  }

  std::vector<int> numbers() {
    std::vector<int> roots(members_.size());
    std::ranges::transform(members_, roots.begin(),
                           [&](const Member& member) { return root_of(member.cell); });
    return roots;
  }

 private:
  static constexpr int kNone = -1;

  struct Member {
    int x;
    int y;
    int cell;
    int next;  ///< in the cell
  };

  struct Cell {
    int level;
    int corner;  ///< x and y in one number
    int next;    ///< in the bucket, which lists its cells from the newest to the oldest
    int parent;  ///< in a disjoint-set forest
    int first_member = kNone;
    Range x = {};  ///< of its members
    Range y = {};
  };

  int bucket_of(int pixel) const { return std::max(pixel, 0) >> bucket_shift_; }

  /// Levels must come in order of growing boxes.
  void add_level(int level, std::span<const int> own, std::span<const Candidate> candidates) {
    const Size box = pyramid_.levels[level].box;
    reaches_.clear();
    for (int smaller = level; smaller >= 0; --smaller) {
      const Reach reach(pyramid_.levels[smaller].box, box);
      if (reach.x.empty() || reach.y.empty()) break;
      reaches_.push_back(reach);
    }
    const int slack = slack_of(box);
    const int first_cell = static_cast<int>(cells_.size());
    for (const int member : own) {
      const Rect found = pyramid_.box_of(candidates[member]);
      const int index =
          cell_at(level, found.x - found.x % (slack + 1), found.y - found.y % (slack + 1));
      Cell& cell = cells_[index];
      members_[member] = {found.x, found.y, index, cell.first_member};
      cell.first_member = member;
      cell.x.include(found.x);
      cell.y.include(found.y);
    }
    for (int cell = first_cell; cell < std::ssize(cells_); ++cell) join_older_cells(cell, slack);
  }

  /// Finds or makes the cell with that top-left corner.
  int cell_at(int level, int x, int y) {
    const int corner = y * kMaxDimension + x;
    int& newest = buckets_[bucket_of(y) * buckets_across_ + bucket_of(x)];
    for (int i = newest; i != kNone && cells_[i].level == level; i = cells_[i].next) {
      if (cells_[i].corner == corner) return i;
    }
    const int index = static_cast<int>(cells_.size());
    cells_.push_back({level, corner, newest, index});
    return newest = index;
  }

  void join_older_cells(int index, int slack) {
    const Cell& cell = cells_[index];
    int root = index;
    // A similar box is within the slack, and the corner of its cell within the slack of that.
    const auto buckets_near = [&](Range pixels, int limit) {
      return Range{bucket_of(pixels.low - 2 * slack),
                   bucket_of(std::min(pixels.high + slack, limit))};
    };
    const Range columns = buckets_near(cell.x, pyramid_.spec.picture.width);
    const Range rows = buckets_near(cell.y, pyramid_.spec.picture.height);
    for (int row = rows.low; row <= rows.high; ++row) {
      for (int column = columns.low; column <= columns.high; ++column) {
        for (int i = buckets_[row * buckets_across_ + column]; i != kNone; i = cells_[i].next) {
          const size_t levels_apart = cell.level - cells_[i].level;
          if (levels_apart >= reaches_.size()) break;
          // Most cells nearby hang from this root already, so that is the cheapest test.
          if (cells_[i].parent == root || i >= index) continue;
          const int other_root = root_of(i);
          if (other_root == root || !any_similar(cells_[i], cell, reaches_[levels_apart])) continue;
          cells_[std::max(root, other_root)].parent = std::min(root, other_root);
          root = std::min(root, other_root);
        }
      }
    }
  }

  bool any_similar(const Cell& smaller, const Cell& larger, const Reach& reach) const {
    const auto reaches = [&](Range x, Range y, Range to_x, Range to_y) {
      return std::min((x + reach.x).overlap(to_x), (y + reach.y).overlap(to_y)) >= 0;
    };
    if (!reaches(smaller.x, smaller.y, larger.x, larger.y)) return false;
    for (int i = smaller.first_member; i != kNone; i = members_[i].next) {
      const Range x{members_[i].x, members_[i].x};
      const Range y{members_[i].y, members_[i].y};
      if (!reaches(x, y, larger.x, larger.y)) continue;
      for (int j = larger.first_member; j != kNone; j = members_[j].next) {
        const Member& b = members_[j];
        if (reaches(x, y, {b.x, b.x}, {b.y, b.y})) return true;
      }
    }
    return false;
  }

  int root_of(int cell) {
    while (cells_[cell].parent != cell) {
      int& parent = cells_[cell].parent;
      cell = parent = cells_[parent].parent;
    }
    return cell;
  }

  const Pyramid& pyramid_;
  int bucket_shift_;
  int buckets_across_;
  std::vector<int> buckets_;  ///< a grid over the picture: the newest cell whose corner is in each
  std::vector<Member> members_;  ///< one for each candidate
  std::vector<Cell> cells_;
  std::vector<Reach> reaches_;  ///< to the level being added, from itself and the ones before it
};

}  // namespace

std::vector<int> find_components(const Pyramid& pyramid, std::span<const Candidate> candidates) {
  return Components(pyramid, candidates).numbers();
}

}  // namespace cudacam::cascade
