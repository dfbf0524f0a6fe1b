#pragma once

#include <functional>
#include <memory>

#include "core/image.h"

namespace cudacam {

/// One element's share of the process-wide pool of worker threads.
class Workers {
 public:
  /// `thread_count` includes the calling thread; 0 means one for each core.
  explicit Workers(int thread_count);
  ~Workers();

  int thread_count() const { return thread_count_; }

  /// Covers [0, count) with calls of `body(begin, end)` and returns when all are done. Ranges are
  /// cut at multiples of `grain`, which should be the least work that is worth waking a thread for.
  void parallel_for(int count, int grain, const std::function<void(int, int)>& body) const;

  /// Covers a frame with calls of `body(plane, begin_row, end_row)`, in pieces that suit a copy.
  void for_rows(const ImageInfo& info, const std::function<void(int, int, int)>& body) const;

  /// Copies the samples of a frame in host memory, and leaves the row padding alone.
  void copy(const ImageView& from, const ImageView& to) const;

 private:
  struct Arena;

  int thread_count_;
  std::unique_ptr<Arena> arena_;
};

}  // namespace cudacam
