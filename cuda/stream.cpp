#include "cuda/stream.h"

#include <sys/prctl.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>

namespace cudacam::cuda {
namespace {

/// A thread's place among those that are waiting for a GPU.
///
/// cudaStreamSynchronize would spin, and the interrupt behind a blocking event woke the thread 250
/// us late on an H200 in a virtual machine. Short naps are nearly as prompt as spinning.
class Waiter {
 public:
  Waiter() { ++count_; }
  ~Waiter() { --count_; }
  Waiter(const Waiter&) = delete;
  Waiter& operator=(const Waiter&) = delete;

  /// Naps grow with the crowd, so that all together poll no more often than one pipeline's threads,
  /// and with the time that has passed, of which they are a small share.
  void nap() const {
    const auto waited = std::chrono::steady_clock::now() - start_;
    const auto for_crowd = kShortestNap * std::max(2 * (count_ - 3), 1);
    std::this_thread::sleep_for(std::min(std::max(for_crowd, waited / 64), kLongestNap));
  }

 private:
  static constexpr std::chrono::nanoseconds kShortestNap{10'000};
  static constexpr std::chrono::nanoseconds kLongestNap{2'000'000};
  static inline std::atomic<int> count_ = 0;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// Linux lets a nap last 50 us longer than was asked, unless the thread says otherwise. If it
/// refuses, the naps are only longer.
class PunctualNaps {
 public:
  PunctualNaps() { prctl(PR_SET_TIMERSLACK, kSlackNanoseconds); }
  ~PunctualNaps() { prctl(PR_SET_TIMERSLACK, usual_slack_); }
  PunctualNaps(const PunctualNaps&) = delete;
  PunctualNaps& operator=(const PunctualNaps&) = delete;

 private:
  static constexpr long kSlackNanoseconds = 1000;
  long usual_slack_ = prctl(PR_GET_TIMERSLACK);
};

struct EventMarker final : Marker {
  explicit EventMarker(const Context& context) : event(create_event(context)) {}

  Event event;
};

}  // namespace

Stream::Stream(Device& device)
    : device_(device), done_(create_event(context())), other_done_(create_event(context())) {
  const ContextScope scope(context());
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a CUDA stream");
  stream_ = {stream, {&context()}};
}

void Stream::order_after(cudaStream_t other) {
  const ContextScope scope(context());
  check(cudaEventRecord(other_done_.get(), other), "mark another CUDA stream");
  check(cudaStreamWaitEvent(handle(), other_done_.get()), "wait for another CUDA stream");
}

void Stream::copy_bytes(void* to, const void* from, size_t bytes, std::string_view action,
                        SourceLocation caller) {
  const ContextScope scope(context());
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, handle()), action, caller);
}

void Stream::clear_bytes(void* at, size_t bytes, std::string_view action, SourceLocation caller) {
  const ContextScope scope(context());
  check(cudaMemsetAsync(at, 0, bytes, handle()), action, caller);
}

void Stream::mark(std::unique_ptr<Marker>& marker) {
  if (!marker) marker = std::make_unique<EventMarker>(context());
  const ContextScope scope(context());
  check(cudaEventRecord(static_cast<EventMarker&>(*marker).event.get(), handle()),
        "mark a frame's turn");
}

void Stream::follow(const Marker& marker) {
  const ContextScope scope(context());
  check(cudaStreamWaitEvent(handle(), static_cast<const EventMarker&>(marker).event.get()),
        "wait for an earlier frame");
}

void Stream::copy(const ImageView& from, const ImageView& to) {
  const ContextScope scope(context());
  for (int plane = 0; plane < from.info.plane_count(); ++plane) {
    const Plane& source = from.planes[plane];
    const Plane& target = to.planes[plane];
    check(cudaMemcpy2DAsync(target.data, target.stride, source.data, source.stride,
                            from.info.row_bytes(plane), from.info.rows(plane), cudaMemcpyDefault,
                            handle()),
          "copy a frame");
  }
}

void Stream::clear_padding(const ImageView& frame) {
  constexpr int kWidestLoad = 16;
  const ContextScope scope(context());
  for (int plane = 0; plane < frame.info.plane_count(); ++plane) {
    const auto [data, stride] = frame.planes[plane];
    const int row_bytes = frame.info.row_bytes(plane);
    const ptrdiff_t padding =
        std::min<ptrdiff_t>(round_up(row_bytes, kWidestLoad), stride) - row_bytes;
    if (padding == 0) continue;
    check(cudaMemset2DAsync(data + row_bytes, stride, 0, padding, frame.info.rows(plane), handle()),
          "clear a frame's padding");
  }
}

void Stream::wait() {
  const ContextScope scope(context());
  constexpr const char* kAction = "finish a frame on the GPU";
  check(cudaEventRecord(done_.get(), handle()), kAction);
  cudaError_t status = cudaEventQuery(done_.get());
  if (status == cudaErrorNotReady) {
    const PunctualNaps punctual;
    const Waiter waiter;
    while (status == cudaErrorNotReady) {
      waiter.nap();
      status = cudaEventQuery(done_.get());
    }
  }
  check(status, kAction);
}

void Stream::abandon() noexcept {
  const ContextScope scope(context());
  check_release(cudaStreamSynchronize(handle()));
}

}  // namespace cudacam::cuda
