// A model compiled for one table layout, and its evaluation on host or device.
//
// OpenCV adds a stage's leaves in order, in double precision. Here they are rounded to integer
// votes, which lanes and warps can add in any order. Only a total so near the threshold that the
// rounding could matter is worked out again in OpenCV's way, so the verdict is always the same.
#pragma once

#include <cstring>
#include <vector>

#include "core/cascade/table.h"

namespace cudacam::cascade {

/// A stage, with its threshold in votes. Totals between the two bounds are undecided.
struct Gate {
  Stage stage;
  int reject_below;
  int accept_from;
};

/// `Offset` counts table entries from a window's origin.
template <class Offset>
struct alignas(16) HaarNode {
  static constexpr bool kNeedsContrast = true;

  Offset corners[3][4];  ///< A rectangle's sum is the first and last, less the other two.
  float weights[3];
  float threshold;
  int votes[2];
};

template <class Offset>
struct alignas(16) LbpNode {
  static constexpr bool kNeedsContrast = false;

  struct alignas(16) Grid {
    Offset columns[4];
    Offset rows[4];
  };

  Grid grid;
  uint32_t left_codes[8];
  int votes[2];
};

/// The part of a compiled model that is the same for every layout.
struct Ballot {
  explicit Ballot(const Model& model);

  bool only_stumps;
  std::vector<Gate> gates;
  std::vector<Branch> branches;  ///< two for each node
  std::vector<int> votes;        ///< one for each branch
};

/// For `HaarNode` and `LbpNode` of `uint16_t` or `uint32_t`, which must hold `layout.entries`.
template <class CompiledNode>
std::vector<CompiledNode> compile_nodes(const Model& model, const Ballot& ballot,
                                        const TableLayout& layout);

struct Window {
  const uint32_t* origin;  ///< in its tile's table
  float normalizer;        ///< for Haar features
};

/// Where a node sends a window.
struct Outcome {
  int side;  ///< 0 for left
  int vote;  ///< 0 unless that side is a leaf
};

/// Copies part of a model in 16-byte loads; left alone, nvcc would load each field on its own.
template <class T>
CUDACAM_INLINE T fetch(const T& stored) {
#ifdef __CUDA_ARCH__
  static_assert(alignof(T) == sizeof(uint4));
  uint4 pieces[sizeof(T) / sizeof(uint4)];
  for (size_t i = 0; i < std::size(pieces); ++i) {
    pieces[i] = __ldg(reinterpret_cast<const uint4*>(&stored) + i);
  }
  T copy;
  std::memcpy(&copy, pieces, sizeof(T));
  return copy;
#else
  return stored;
#endif
}

/// nvcc would fuse a product with the sum that it feeds, which OpenCV's results do not allow.
CUDACAM_INLINE float unfused_product(float a, float b) {
#ifdef __CUDA_ARCH__
  return __fmul_rn(a, b);
#else
  return a * b;
#endif
}

/// Tests several windows at once, so that they share the cost of reading the node.
template <class Offset, int kCount>
CUDACAM_INLINE void test_node(const HaarNode<Offset>& stored, const Window (&windows)[kCount],
                              Outcome (&outcomes)[kCount]) {
  const HaarNode<Offset> node = fetch(stored);
  const auto edge = [&](int i, int rect, int first) {
    return windows[i].origin[node.corners[rect][first]] -
           windows[i].origin[node.corners[rect][first + 1]];
  };
  uint32_t first_edges[kCount] = {};
  const auto term = [&](int i, int rect) {
    const int sum = first_edges[i] - edge(i, rect, 2);
    return unfused_product(node.weights[rect], static_cast<float>(sum));
  };
  float values[kCount];
  for (int i = 0; i < kCount; ++i) {
    first_edges[i] = edge(i, 0, 0);
    values[i] = term(i, 0);
  }
  // Many features are a rectangle and one half of it, and so have six corners between them.
  if (node.corners[1][0] != node.corners[0][0] || node.corners[1][1] != node.corners[0][1]) {
    for (int i = 0; i < kCount; ++i) first_edges[i] = edge(i, 1, 0);
  }
  for (int i = 0; i < kCount; ++i) values[i] += term(i, 1);
  if (node.weights[2] != 0) {
    for (int i = 0; i < kCount; ++i) {
      first_edges[i] = edge(i, 2, 0);
      values[i] += term(i, 2);
    }
  }
  for (int i = 0; i < kCount; ++i) {
    const bool goes_left = values[i] * windows[i].normalizer < node.threshold;
    outcomes[i] = goes_left ? Outcome{0, node.votes[0]} : Outcome{1, node.votes[1]};
  }
}

template <class Offset, int kCount>
CUDACAM_INLINE void test_node(const LbpNode<Offset>& node, const Window (&windows)[kCount],
                              Outcome (&outcomes)[kCount]) {
  const auto grid = fetch(node.grid);
  const Outcome left{0, node.votes[0]};
  const Outcome right{1, node.votes[1]};
  for (int i = 0; i < kCount; ++i) {
    const auto corner = [&](int x, int y) {
      return windows[i].origin[grid.columns[x] + grid.rows[y]];
    };
    const auto cell = [&](int x, int y) -> int {
      return (corner(x + 1, y + 1) - corner(x, y + 1)) - (corner(x + 1, y) - corner(x, y));
    };
    const int centre = cell(1, 1);
    const auto bit = [&](int x, int y, int value) { return cell(x, y) >= centre ? value : 0; };
    // The top row of cells gives the code's three high bits.
    const int word = bit(0, 0, 4) | bit(1, 0, 2) | bit(2, 0, 1);
    const int shift = bit(2, 1, 16) | bit(2, 2, 8) | bit(1, 2, 4) | bit(0, 2, 2) | bit(0, 1, 1);
    outcomes[i] = (node.left_codes[word] >> shift & 1) != 0 ? left : right;
  }
}

/// A view of a compiled model, in the memory of whichever processor runs it.
template <class CompiledNode>
struct Classifier {
  const CompiledNode* nodes;
  const Branch* branches;
  bool only_stumps;

  /// Walks from a node to a leaf, and returns the index of the leaf's branch.
  CUDACAM_INLINE int descend(int node, const Window& window) const {
    for (;;) {
      Outcome outcome[1];
      test_node(nodes[node], {window}, outcome);
      const int branch = 2 * node + outcome[0].side;
      node = branches[branch].next;
      if (node == 0) return branch;
    }
  }

  /// Adds one tree's vote to each window's total.
  template <int kCount>
  CUDACAM_INLINE void vote(int tree, const Window (&windows)[kCount], int (&totals)[kCount]) const {
    Outcome outcomes[kCount];
    test_node(nodes[tree], windows, outcomes);
    for (int i = 0; i < kCount; ++i) totals[i] += outcomes[i].vote;
    if (only_stumps) return;
    for (int i = 0; i < kCount; ++i) {
      const int next = branches[2 * tree + outcomes[i].side].next;
      if (next == 0) continue;
      const int branch = descend(next, windows[i]);
      totals[i] += nodes[branch / 2].votes[branch % 2];
    }
  }

  /// The verdict on a window whose trees have all voted.
  CUDACAM_INLINE bool passes(const Gate& gate, int total, const Window& window) const {
    // One test for both bounds, whose outcome a CPU can predict.
    const auto above_rejection = [&](unsigned value) { return value - gate.reject_below; };
    if (above_rejection(total) >= above_rejection(gate.accept_from)) {
      return total >= gate.accept_from;
    }
    double exact = 0;
    for (int i = 0; i < gate.stage.tree_count; ++i) {
      exact += branches[descend(gate.stage.first_tree + i, window)].leaf;
    }
    return !(exact < gate.stage.threshold);  // as in OpenCV, NaN passes
  }
};

}  // namespace cudacam::cascade
