#include "cuda/stream.h"

namespace cudacam::cuda {

Stream::Stream(Device& device)
    : device_(device),
      done_(create_event(context(), cudaEventDisableTiming | cudaEventBlockingSync)),
      other_done_(create_event(context())) {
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

void Stream::wait() {
  const ContextScope scope(context());
  // cudaStreamSynchronize would spin; a blocking event sleeps.
  check(cudaEventRecord(done_.get(), handle()), "finish a frame on the GPU");
  check(cudaEventSynchronize(done_.get()), "finish a frame on the GPU");
}

void Stream::abandon() noexcept {
  const ContextScope scope(context());
  check_release(cudaStreamSynchronize(handle()));
}

}  // namespace cudacam::cuda
