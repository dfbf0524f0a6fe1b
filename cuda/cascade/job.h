// What the detector's kernels are given, and the functions that launch them, in a frame's order.
#pragma once

#include <span>

#include "core/cascade/classifier.h"
#include "core/cascade/detection.h"
#include "core/cascade/pixels.h"
#include "core/cascade/pyramid.h"
#include "cuda/stream.h"

namespace cudacam::cuda {

/// The window positions across a tile: one word of `Job::marks`.
inline constexpr int kTileColumns = 64;
inline constexpr int kMaxScanThreads = 512;
/// The pixels of a level that one block resamples.
inline constexpr cascade::Size kPatch = {128, 16};
/// Replaces the level of a candidate that the skip rule takes back.
inline constexpr uint16_t kWithdrawn = 0xffff;

struct DeviceLevel : cascade::Level {
  size_t first_pixel;  ///< in `Job::pixels`
  int pitch;
  size_t first_mark;  ///< in `Job::marks`
  int tiles_across;
};

/// Where a block's work starts: a window position for a tile, a pixel for a patch.
struct alignas(8) Corner {
  uint16_t level;
  uint16_t x;
  uint16_t y;
};

/// A window that its tile has left for a warp to finish.
struct alignas(16) Straggler {
  cascade::Candidate position;
  float normalizer;
  int next_stage;
};

struct Counters {
  unsigned long long stragglers;  ///< offered, which may be more than there was room for
  unsigned long long stragglers_taken;
  unsigned long long candidates;  ///< likewise
};

/// In pinned memory, where the last kernel writes it. Few frames have more candidates than this.
struct Summary {
  static constexpr int kCapacity = 16384;

  size_t candidate_count;
  cascade::Candidate candidates[kCapacity];
};

/// A table layout, and the model's nodes compiled for it.
struct Program {
  cascade::TableLayout layout;
  const void* nodes;
};

struct DeviceModel {
  cascade::FeatureKind kind;
  bool only_stumps;
  /// If not, tables lie in `Job::workspace`, offsets have 32 bits, and there are no stragglers.
  bool fits_shared_memory;
  int stage_count;
  const cascade::Gate* gates;
  const cascade::Branch* branches;
  Program tile[2];  ///< for steps 1 and 2
  Program window;

  template <class Node>
  CUDACAM_INLINE cascade::Classifier<Node> classifier(const Program& program) const {
    return {static_cast<const Node*>(program.nodes), branches, only_stumps};
  }
};

struct Job {
  DeviceModel model;
  const DeviceLevel* levels;
  const cascade::Tap* taps;
  const Corner* patches;
  int patch_count;
  const Corner* tiles;
  int tile_count;
  int scan_blocks;
  int scan_threads;
  int handover_windows;
  int handover_trees;

  uint8_t* pixels;
  uint64_t* marks;  ///< a bit for each window position, set if the first stage rejects it
  uint32_t* workspace;
  Counters* counters;
  Straggler* stragglers;
  size_t straggler_capacity;
  cascade::Candidate* candidates;
  size_t candidate_capacity;
  Summary* summary;
};

/// The shared memory in which a tile keeps track of its windows; see `TileScan`.
CUDACAM_INLINE constexpr int bookkeeping_bytes(int tile_rows) {
  return kTileColumns * tile_rows * 12 + 3 * 32 * 4;
}

inline int scan_shared_bytes(const cascade::TableLayout& layout, bool with_table) {
  return bookkeeping_bytes(layout.positions.height) + (with_table ? layout.entries * 4 : 0);
}

void launch_gray(Stream& stream, const cascade::GrayReader& reader, const ImageView& gray);
/// Resamples every level, and resets the counters.
void launch_pyramid(Stream& stream, const Job& job, const Plane& gray);
/// Takes every tile through the early stages.
void launch_scan(Stream& stream, const Job& job);
/// Takes the stragglers through the late stages.
void launch_finish(Stream& stream, const Job& job);
/// Applies the skip rule across tiles, and writes the summary.
void launch_collect(Stream& stream, const Job& job);

void launch_outlines(Stream& stream, const cascade::Pen& pen,
                     std::span<const cascade::Detection> detections);

}  // namespace cudacam::cuda
