// A boosted cascade, as OpenCV's XML files describe it.
#pragma once

#include <array>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/image.h"

namespace cudacam::cascade {

inline constexpr size_t kMaxModelBytes = size_t{64} << 20;
inline constexpr int kMinWindow = 3;
inline constexpr int kMaxWindow = 256;
inline constexpr int kMaxNodes = 1 << 20;
inline constexpr int kMaxNodesPerTree = 1024;

enum class FeatureKind { Haar, Lbp };

/// Haar: a weighted sum of rectangles; an unused one is empty and has weight 0.
/// LBP: a 3x3 grid of cells, of which `rects[0]` is the top-left one.
struct Feature {
  std::array<Rect, 3> rects = {};
  std::array<float, 3> weights = {};
  bool tilted = false;
};

/// Where one side of a node leads: to another node, or to a leaf if `next` is 0.
struct Branch {
  int next = 0;
  float leaf = 0;
};

struct Node {
  Feature feature;
  float threshold = 0;                      ///< Haar: lower values go left
  std::array<uint32_t, 8> left_codes = {};  ///< LBP: a bit for each code that goes left
  std::array<Branch, 2> branches = {};      ///< left, right
};

struct Stage {
  int first_tree = 0;
  int tree_count = 0;
  float threshold = 0;  ///< rejects a window whose leaves add up to less
};

/// Every feature lies inside the window, and every walk from a root ends at a leaf.
struct Model {
  FeatureKind kind = FeatureKind::Haar;
  Size window;
  bool has_tilted = false;
  std::vector<Stage> stages;
  /// Node i is the root of tree i. The nodes below the roots follow the last root.
  std::vector<Node> nodes;

  int tree_count() const { return stages.back().first_tree + stages.back().tree_count; }
};

/// Reads either of OpenCV's formats. An error gives the cause, and leaves naming the file to the
/// caller.
Model parse_model(std::string_view xml);

/// Reads a path, or a bare name from the working folder or OpenCV's installed data. The file may be
/// gzipped.
std::shared_ptr<const Model> load_model(const std::string& profile);

}  // namespace cudacam::cascade
