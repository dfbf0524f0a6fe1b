// Two kernels that differ only in where a thread finds its neighbours, to measure when shared
// memory pays.
#include "cuda/launch.cuh"
#include "tests/bench/convolve/rig.h"

namespace cudacam::bench {
namespace {

constexpr int kBlockWidth = 32;
constexpr int kBlockHeight = 16;
constexpr int kLargestSide = 31;

struct Weights {
  float values[kLargestSide * kLargestSide];
  int side;
};

template <bool SharedTile>
__global__ void convolve(Plane input, Plane output, int width, int height,
                         const __grid_constant__ Weights weights) {
  __shared__ uchar4 tile[kBlockHeight + kLargestSide - 1][kBlockWidth + kLargestSide - 1];
  const int side = weights.side;
  const int x = blockIdx.x * kBlockWidth + threadIdx.x;
  const int y = blockIdx.y * kBlockHeight + threadIdx.y;
  const auto global_tap = [&](int i, int j) {
    const auto* row =
        reinterpret_cast<const uchar4*>(input.row(min(max(y + j - side / 2, 0), height - 1)));
    return __ldg(row + min(max(x + i - side / 2, 0), width - 1));
  };
  if (SharedTile) {
    for (int j = 0; threadIdx.y + j < kBlockHeight + side - 1; j += kBlockHeight) {
      for (int i = 0; threadIdx.x + i < kBlockWidth + side - 1; i += kBlockWidth) {
        tile[threadIdx.y + j][threadIdx.x + i] = global_tap(i, j);
      }
    }
    __syncthreads();
  }
  if (x >= width || y >= height) return;
  const auto tap = [&](int i, int j) {
    return SharedTile ? tile[threadIdx.y + j][threadIdx.x + i] : global_tap(i, j);
  };
  float3 sum{0.5F, 0.5F, 0.5F};
  for (int j = 0; j < side; ++j) {
    for (int i = 0; i < side; ++i) {
      const uchar4 pixel = tap(i, j);
      const float weight = weights.values[j * side + i];
      sum = {sum.x + weight * pixel.x, sum.y + weight * pixel.y, sum.z + weight * pixel.z};
    }
  }
  reinterpret_cast<uchar4*>(output.row(y))[x] =
      make_uchar4(sum.x, sum.y, sum.z, tap(side / 2, side / 2).w);
}

}  // namespace

void enqueue_textbook(cuda::Stream& stream, const ImageView& input, const ImageView& output,
                      const Kernel& kernel, bool shared_tile) {
  Weights weights{{}, kernel.width};
  std::copy(kernel.coefficients.begin(), kernel.coefficients.end(), weights.values);
  const ImageInfo& info = input.info;
  const dim3 grid(ceil_div(info.width, kBlockWidth), ceil_div(info.height, kBlockHeight));
  cuda::launch(stream, shared_tile ? convolve<true> : convolve<false>,
               {grid, dim3(kBlockWidth, kBlockHeight)}, input.planes[0], output.planes[0],
               info.width, info.height, weights);
}

}  // namespace cudacam::bench
