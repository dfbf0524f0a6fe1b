#pragma once

#include "core/scratch.h"
#include "cuda/cascade/compiler.h"
#include "cuda/cascade/tiling.h"

namespace cudacam::cuda {

/// Owns the memory that a `Job` points to, and keeps the job up to date.
class CascadePlan {
 public:
  explicit CascadePlan(Stream& stream);

  void set_model(const std::shared_ptr<const cascade::Model>& source, const CascadeTuning& tuning);
  /// Must follow `set_model`.
  void set_pyramid(const cascade::Pyramid& pyramid);

  const Job& job() const { return job_; }

 private:
  void reserve_lists(size_t positions, size_t mark_words);
  void reserve_workspace();

  Stream& stream_;
  Job job_ = {};
  Tiling tiling_;
  std::shared_ptr<const CompiledModel> compiled_;
  Scratch model_;
  Scratch geometry_;
  Scratch stacks_;
  Scratch marks_;
  Scratch workspace_;
  Scratch tally_;
  Scratch candidates_;
  Scratch summary_;
};

}  // namespace cudacam::cuda
