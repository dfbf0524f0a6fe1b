// The list of candidates, and OpenCV's skip rule.
//
// OpenCV walks each row from the left, and jumps over the position after one that the first stage
// rejects. In parallel form: mark every position that the first stage rejects; a position is
// skipped if an odd number of marks runs up to it. A tile settles this for runs that start inside
// it. The others are settled once all tiles have written their marks.
#pragma once

#include "cuda/cascade/job.h"
#include "cuda/launch.cuh"

namespace cudacam::cuda {

/// The length of the run of set bits that ends just below `bit`.
__device__ inline int run_before(uint64_t marks, int bit) {
  return bit == 0 ? 0 : __clzll(~(marks << (kTileColumns - bit)));
}

__device__ inline uint64_t* marks_of_row(const Job& job, const DeviceLevel& level, int row) {
  return job.marks + level.first_mark + static_cast<size_t>(row) * level.tiles_across;
}

__device__ inline bool is_skipped(const Job& job, const cascade::Candidate& position) {
  const uint64_t* marks = marks_of_row(job, job.levels[position.level], position.row);
  int word = position.column / kTileColumns;
  const int bit = position.column % kTileColumns;
  int run = run_before(marks[word], bit);
  for (bool open = run == bit; open && --word >= 0;) {
    const int more = __clzll(~marks[word]);
    run += more;
    open = more == kTileColumns;
  }
  return run % 2 != 0;
}

__device__ inline void add_candidate(const Job& job, const cascade::Candidate& position) {
  const size_t slot = atomicAdd(&job.counters->candidates, 1);
  if (slot < job.candidate_capacity) job.candidates[slot] = position;
}

}  // namespace cudacam::cuda
