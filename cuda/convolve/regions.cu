// Puts back what a region leaves out. A block marks one row's rectangles in a bit mask first, so
// that each sample is copied at most once however many of them overlap.
#include "cuda/convolve/paths.h"
#include "cuda/launch.cuh"

namespace cudacam::cuda {
namespace {

constexpr int kThreads = 256;
constexpr int kRunBytes = 16;

/// Sets bits [begin, end), with the whole warp.
__device__ __forceinline__ void mark(uint32_t* mask, int begin, int end) {
  for (int word = begin / 32 + threadIdx.x % kWarpSize; 32 * word < end; word += kWarpSize) {
    const uint32_t from_begin = ~0U << max(begin - 32 * word, 0);
    const uint32_t to_end = ~0U >> max(32 * word + 32 - end, 0);
    atomicOr(&mask[word], from_begin & to_end);
  }
}

__global__ void __launch_bounds__(kThreads) restore_rows(Pass pass, DeviceRegions regions) {
  extern __shared__ uint32_t inside[];  // a bit for each byte of the row
  const int y = blockIdx.x;
  for (int i = threadIdx.x; 32 * i < pass.row_bytes(); i += kThreads) inside[i] = 0;
  __syncthreads();

  for (int first = 0; first < regions.count; first += kThreads) {
    const int index = first + threadIdx.x;
    const Rect rect = index < regions.count ? pass.samples_of(regions.rectangles[index]) : Rect{};
    const bool crosses = y >= rect.y && y < rect.y + rect.height;
    for (uint32_t lanes = __ballot_sync(kWholeWarp, crosses); lanes != 0; lanes &= lanes - 1) {
      const int lane = __ffs(lanes) - 1;
      mark(inside, __shfl_sync(kWholeWarp, rect.x, lane) * pass.sample_bytes,
           __shfl_sync(kWholeWarp, rect.x + rect.width, lane) * pass.sample_bytes);
    }
  }
  __syncthreads();

  for (int x = threadIdx.x * kRunBytes; x < pass.row_bytes(); x += kThreads * kRunBytes) {
    const uint32_t word = regions.region == Region::Roi ? ~inside[x / 32] : inside[x / 32];
    const int count = min(kRunBytes, pass.row_bytes() - x);
    uint32_t bytes = word >> x % 32 & ((1U << count) - 1);
    const uint8_t* from = pass.source.row(y) + x;
    uint8_t* to = pass.target.row(y) + x;
    if (__popc(bytes) == kRunBytes) {
      *reinterpret_cast<uint4*>(to) = *reinterpret_cast<const uint4*>(from);
    } else {
      for (; bytes != 0; bytes &= bytes - 1) to[__ffs(bytes) - 1] = from[__ffs(bytes) - 1];
    }
  }
}

}  // namespace

void restore_unfiltered(Stream& stream, const Pass& pass, const DeviceRegions& regions) {
  launch(stream, restore_rows, {dim3(pass.height), kThreads, 4 * ceil_div(pass.row_bytes(), 32)},
         pass, regions);
}

}  // namespace cudacam::cuda
