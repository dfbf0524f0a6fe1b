#include "cuda/launch.cuh"
#include "tests/bench/bayer/yardsticks.h"

namespace cudacam::bench {
namespace {

constexpr int kExpandThreads = 192;
constexpr int kExpandRows = 4;

__global__ void expand_kernel(Plane from, Plane to, int quads) {
  const int quad = blockIdx.x * kExpandThreads + threadIdx.x;
  if (quad >= quads) return;
  const int top = blockIdx.y * kExpandRows;
  uint32_t words[kExpandRows];
#pragma unroll
  for (int i = 0; i < kExpandRows; ++i)
    words[i] = reinterpret_cast<uint32_t*>(from.row(top + i))[quad];
#pragma unroll
  for (int i = 0; i < kExpandRows; ++i) {
    reinterpret_cast<uint4*>(to.row(top + i))[quad] = {
        __byte_perm(words[i], 0, 0x0000), __byte_perm(words[i], 0, 0x1111),
        __byte_perm(words[i], 0, 0x2222), __byte_perm(words[i], 0, 0x3333)};
  }
}

template <bool kMalvar>
__global__ void obvious_kernel(Plane from, Plane to, int width, int height) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  const auto fold = [](int i, int size) { return i < 0 ? -i : i < size ? i : 2 * size - 2 - i; };
  const auto at = [&](int dx, int dy) -> int {
    return from.row(fold(y + dy, height))[fold(x + dx, width)];
  };
  const auto pair = [&](int dx, int dy) { return at(dx, dy) + at(-dx, -dy); };
  const auto finish = [](int sum, int correction) -> unsigned char {
    return min(max((sum + (kMalvar ? correction : 0) + 8) >> 4, 0), 255);
  };

  const unsigned char own = at(0, 0);
  const int diagonal = pair(1, 1) + pair(1, -1);
  uchar4 pixel;
  if (x % 2 == y % 2) {
    const int detail = 4 * own - pair(2, 0) - pair(0, 2);
    const unsigned char green = finish(4 * (pair(1, 0) + pair(0, 1)), 2 * detail);
    const unsigned char other = finish(4 * diagonal, 3 * detail);
    pixel = y % 2 == 0 ? uchar4{own, green, other, 255} : uchar4{other, green, own, 255};
  } else {
    const int detail = 10 * own - 2 * diagonal;
    const unsigned char beside = finish(8 * pair(1, 0), detail - 2 * pair(2, 0) + pair(0, 2));
    const unsigned char above = finish(8 * pair(0, 1), detail - 2 * pair(0, 2) + pair(2, 0));
    pixel = y % 2 == 0 ? uchar4{beside, own, above, 255} : uchar4{above, own, beside, 255};
  }
  reinterpret_cast<uchar4*>(to.row(y))[x] = pixel;
}

}  // namespace

void expand_bytes(cuda::Stream& stream, const ImageView& mosaic, const ImageView& picture) {
  const int quads = mosaic.info.width / 4;
  const dim3 grid(ceil_div(quads, kExpandThreads), mosaic.info.height / kExpandRows);
  cuda::launch(stream, expand_kernel, {grid, kExpandThreads}, mosaic.planes[0], picture.planes[0],
               quads);
}

void obvious_demosaic(cuda::Stream& stream, const ImageView& mosaic, const ImageView& picture,
                      bool malvar) {
  const ImageInfo& info = mosaic.info;
  const dim3 block(32, 8);
  const dim3 grid(ceil_div(info.width, 32), ceil_div(info.height, 8));
  cuda::launch(stream, malvar ? obvious_kernel<true> : obvious_kernel<false>, {grid, block},
               mosaic.planes[0], picture.planes[0], info.width, info.height);
}

}  // namespace cudacam::bench
