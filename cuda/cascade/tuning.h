#pragma once

#include <memory>
#include <optional>

#include "core/cascade/operator.h"
#include "cuda/cascade/job.h"

namespace cudacam::cuda {

/// Choices that change the detector's speed, and never its results.
struct CascadeTuning {
  /// Within 1% of the fastest kernels that `cudacam-bench cascade-tuning` found on an H200.
  static CascadeTuning best_for(cascade::FeatureKind kind);

  int scan_threads;
  /// Rows of window positions in a tile at steps 1 and 2, where shared memory allows as many.
  int tile_rows[2];
  /// A tile hands its windows over to warps when it has no more than this many left,
  int handover_windows;
  /// or when they have been through this many trees.
  int handover_trees;
  /// Window positions for each straggler that there is room for. Tiles finish the rest themselves.
  int positions_per_straggler = 32;
  void (*scan)(Stream&, const Job&) = launch_scan;
};

/// `Stream::create_cascade` with other choices, for benchmarks and tests.
std::unique_ptr<CascadeOperator> create_cascade(Stream& stream,
                                                const std::optional<CascadeTuning>& tuning);

}  // namespace cudacam::cuda
