#include <algorithm>

#include "core/detect/painter.h"
#include "core/detect/pen.h"
#include "cuda/launch.cuh"

namespace cudacam {
namespace {

constexpr int kThreads = 128;

/// Boxes travel as a launch's parameters, so drawing needs no memory of its own.
struct BoxBatch {
  static constexpr int kCapacity = 128;
  Rect boxes[kCapacity];
};

__global__ void draw_outlines(const __grid_constant__ Pen pen,
                              const __grid_constant__ BoxBatch batch) {
  pen.outline(batch.boxes[blockIdx.x], threadIdx.x, blockDim.x);
}

class CudaPainter final : public Painter {
 public:
  explicit CudaPainter(cuda::Stream& stream) : stream_(stream) {}

  void enqueue(const ImageView& frame, const std::vector<Rect>& outlines) override {
    const Pen pen(frame);
    for (size_t first = 0; first < outlines.size(); first += BoxBatch::kCapacity) {
      const size_t count = std::min<size_t>(outlines.size() - first, BoxBatch::kCapacity);
      BoxBatch batch;
      std::copy_n(&outlines[first], count, batch.boxes);
      cuda::launch(stream_, draw_outlines,
                   {.grid = dim3(count), .block = kThreads, .is_urgent = true}, pen, batch);
    }
  }

 private:
  cuda::Stream& stream_;
};

}  // namespace

std::unique_ptr<Painter> Painter::for_cuda(Queue& queue) {
  return std::make_unique<CudaPainter>(static_cast<cuda::Stream&>(queue));
}

}  // namespace cudacam
