#pragma once

#include "core/scratch.h"
#include "cuda/cascade/compiler.h"
#include "cuda/cascade/tiling.h"

namespace cudacam::cuda {

/// Owns the memory that a `ScanParams` points to, and keeps them up to date.
class CascadePlan {
 public:
  explicit CascadePlan(Stream& stream) : stream_(stream) {}

  void set_model(const std::shared_ptr<const cascade::Model>& source, const CascadeTuning& tuning);
  /// Must follow `set_model`.
  void set_levels(const cascade::LevelSet& level_set);
  /// Once a scan is done: returns true if its list of candidates was too short, and now is not.
  bool lengthen_full_list();

  const ScanParams& params() const { return params_; }

 private:
  void reserve_lists(size_t positions, size_t mark_words);
  void reserve_candidates();
  void reserve_workspace();

  Stream& stream_;
  ScanParams params_ = {};
  Tiling tiling_;
  std::shared_ptr<const CompiledModel> compiled_;
  size_t most_candidates_ = 0;
  bool has_flooded_ = false;
  Scratch model_{stream_.device(), MemoryKind::Device};
  Scratch geometry_{stream_.device(), MemoryKind::Device};
  Scratch stacks_{stream_.device(), MemoryKind::Device};
  Scratch marks_{stream_.device(), MemoryKind::Device};
  Scratch workspace_{stream_.device(), MemoryKind::Device};
  Scratch device_summary_{stream_.device(), MemoryKind::Device};
  Scratch candidates_{stream_.device(), MemoryKind::Device};
  Scratch summary_{stream_.device(), MemoryKind::Host};
};

}  // namespace cudacam::cuda
