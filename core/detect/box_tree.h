#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "core/detect/detection.h"

namespace cudacam {

/// The smallest box that holds both.
Rect enclosing(const Rect& a, const Rect& b);

/// A k-d tree over the four edges of boxes, so that no step has to compare all pairs, however
/// densely the boxes lie. A box is known by its index in the list that the tree was built from.
class BoxTree {
 public:
  struct Match {
    int index;
    double iou;  ///< intersection over union
  };

  /// For any items with a `box`, which must not be empty.
  template <class Item>
  explicit BoxTree(const std::vector<Item>& items) : entries_(items.size()) {
    for (int i = 0; i < std::ssize(items); ++i) entries_[i] = {items[i].box, i};
    build();
  }

  /// The box that is most like `box`, if any reaches `least_iou`, which must be above 0.
  std::optional<Match> best_match(const Rect& box, double least_iou) const;
  /// Visits the boxes that lie wholly in `area`.
  void for_each_inside(const Rect& area, const std::function<void(int)>& visit) const;

  bool has(int index) const { return leaf_of_[index] != kRemoved; }
  /// Only for a box that it still has.
  void remove(int index);

 private:
  static constexpr int kRemoved = 0;

  struct Entry {
    Rect box;
    int index;
  };

  /// The children of node n are 2n and 2n + 1.
  struct Node {
    Rect hull;
    Size least;  ///< of the boxes' widths and heights
    Size most;
    int first = 0;  ///< of its entries
    int count = 0;  ///< of the boxes that have not been removed, which come first in a leaf
    bool is_leaf = false;
  };

  void build();
  void build(int node, int first, int count);
  std::span<const Entry> entries_of(const Node& leaf) const;
  /// No box under the node exceeds this.
  double iou_bound(int node, const Rect& box) const;
  void improve(int node, double bound, const Rect& box, Match& best) const;
  void visit_inside(int node, const Rect& area, const std::function<void(int)>& visit) const;

  std::vector<Entry> entries_;
  std::vector<Node> nodes_;
  std::vector<int> leaf_of_;  ///< for each box
};

}  // namespace cudacam
