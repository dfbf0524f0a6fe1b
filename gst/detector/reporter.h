#pragma once

#include <atomic>
#include <optional>

#include "gst/detector/results_file.h"
#include "gst/detector/settings.h"
#include "gst/detector/writers.h"
#include "gst/filter/operation.h"
#include "gst/support/bus.h"

namespace cudacam::gst {

/// Hands each frame's results to the three writers, on the output thread.
class Reporter {
 public:
  explicit Reporter(const OperationContext& context) : context_(context) {}

  /// Does nothing if the path is empty, or a file is open.
  void open_results_file(const std::string& path);
  void publish(GstBuffer* frame, const FrameResults& results, Updates updates);
  /// From any thread.
  void set_flushing(bool is_flushing) { is_flushing_ = is_flushing; }

 private:
  OperationContext context_;
  std::optional<ResultsFile> file_;
  uint64_t frames_ = 0;
  bool had_objects_ = false;
  OneWarning crowd_warning_;
  std::atomic<bool> is_flushing_ = false;
};

}  // namespace cudacam::gst
