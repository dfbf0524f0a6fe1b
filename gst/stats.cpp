#include "gst/stats.h"

#include <algorithm>

namespace cudacam::gst {

void Stats::reset() {
  dropped = staged_bytes = uploaded_bytes = downloaded_bytes = device_bytes = 0;
  stride = 0;
  const std::scoped_lock lock(mutex_);
  times_ = {};
}

bool Stats::count_frame(std::chrono::nanoseconds time) {
  const GstClockTime nanoseconds = time.count();
  const std::scoped_lock lock(mutex_);
  times_.recent[times_.frames++ % times_.recent.size()] = nanoseconds;
  times_.total += nanoseconds;
  times_.longest = std::max(times_.longest, nanoseconds);

  // The median passes over the first frames, which allocate memory and load kernels.
  auto sorted = times_.recent;
  std::ranges::sort(sorted);
  const GstClockTime typical = sorted[sorted.size() / 2];
  if (times_.frames < sorted.size() || typical <= times_.latency) return false;
  times_.latency = typical + typical / 2;
  return true;
}

GstClockTime Stats::latency() const {
  const std::scoped_lock lock(mutex_);
  return times_.latency;
}

OwnedStructure Stats::to_structure() const {
  const std::scoped_lock lock(mutex_);
  const GstClockTime mean = times_.total / std::max<guint64>(times_.frames, 1);
  // clang-format off
  return OwnedStructure(gst_structure_new("cudacam-stats",
      "frames", G_TYPE_UINT64, times_.frames,
      "dropped", G_TYPE_UINT64, dropped.load(),
      "staged-bytes", G_TYPE_UINT64, staged_bytes.load(),
      "uploaded-bytes", G_TYPE_UINT64, uploaded_bytes.load(),
      "downloaded-bytes", G_TYPE_UINT64, downloaded_bytes.load(),
      "device-bytes", G_TYPE_UINT64, device_bytes.load(),
      "stride", G_TYPE_INT, stride.load(),
      "mean-time", G_TYPE_UINT64, mean,
      "max-time", G_TYPE_UINT64, times_.longest,
      nullptr));
  // clang-format on
}

}  // namespace cudacam::gst
