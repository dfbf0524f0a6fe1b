#pragma once

#include "core/scratch.h"
#include "cuda/cascade/tuning.h"

namespace cudacam::cuda {

/// Owns the memory that a `Job` points to, and keeps the job up to date.
class CascadePlan {
 public:
  explicit CascadePlan(Stream& stream);

  void set_model(const cascade::Model& model, const CascadeTuning& tuning);
  /// Must follow `set_model`.
  void set_pyramid(const cascade::Pyramid& pyramid, const CascadeTuning& tuning);

  const Job& job() const { return job_; }

 private:
  std::vector<Corner> list_tiles(const cascade::Pyramid& pyramid) const;
  void reserve_lists(size_t positions, size_t mark_words, const CascadeTuning& tuning);
  void reserve_workspace();

  Stream& stream_;
  Job job_ = {};
  Scratch model_;
  Scratch geometry_;
  Scratch pixels_;
  Scratch marks_;
  Scratch workspace_;
  Scratch counters_;
  Scratch stragglers_;
  Scratch candidates_;
  Scratch summary_;
};

}  // namespace cudacam::cuda
