// The kernels that write pixels: grey, and the pyramid's levels.
#include "cuda/cascade/kernels.h"
#include "cuda/launch.cuh"
#include "cuda/rows.cuh"

namespace cudacam::cuda {
namespace {

constexpr int kGrayThreads = 256;
constexpr int kGrayRows = 4;

struct alignas(16) RowTaps {
  cascade::Tap taps[Patch::kSize.height];
};

__global__ void convert_to_gray(const __grid_constant__ cascade::GrayReader reader, Plane gray,
                                Rect area) {
  const int x = area.x + blockIdx.x * kGrayThreads + threadIdx.x;
  const int top = area.y + blockIdx.y * kGrayRows;
  const int bottom = area.y + area.height;
  if (x >= area.x + area.width) return;
  uint8_t values[kGrayRows];
  for (int i = 0; i < kGrayRows; ++i) values[i] = reader(x, min(top + i, bottom - 1));
  for (int i = 0; i < kGrayRows; ++i) {
    if (top + i < bottom) gray.row(top + i)[x] = values[i];
  }
}

#if __CUDA_ARCH__ >= 800
constexpr int kResidentPatches = 10;
#else
constexpr int kResidentPatches = 8;  // Turing holds no more threads.
#endif

__global__ void __launch_bounds__(Patch::kSize.width, kResidentPatches)
    build_pyramid(const __grid_constant__ ScanParams params, Plane gray) {
  if (blockIdx.x == 0 && threadIdx.x == 0) params.device_summary->candidate_count = 0;
  const Patch patch = cascade::fetch(params.patches[blockIdx.x]);
  if (threadIdx.x >= patch.size.width) return;
  const cascade::Tap column = params.taps[patch.column_taps + threadIdx.x];
  const auto rows = cascade::fetch(*reinterpret_cast<const RowTaps*>(params.taps + patch.row_taps));
  uint8_t* upper = gray.row(0) + column.index;
  uint8_t* lower = gray.row(1) + column.index;

  // All the reads come first, since the compiler must assume that a write could change them.
  uint32_t stacks[Patch::kSize.height / kStackRows] = {};
#pragma unroll
  for (int i = 0; i < Patch::kSize.height; ++i) {
    const cascade::Tap row = rows.taps[i];
    const int pixel = cascade::resample(in_row(upper, gray, row.index),
                                        in_row(lower, gray, row.index), column.weight, row.weight);
    stacks[i / kStackRows] = __funnelshift_r(stacks[i / kStackRows], pixel, 8);
  }
  uint32_t* out = params.stacks + patch.first_stack + threadIdx.x;
#pragma unroll
  for (int i = 0; i < Patch::kSize.height / kStackRows; ++i) {
    if (i * kStackRows < patch.size.height) out[i * patch.pitch] = stacks[i];
  }
}

}  // namespace

void launch_gray(Stream& stream, const cascade::GrayReader& reader, const Plane& gray,
                 const Rect& area) {
  const dim3 grid(ceil_div(area.width, kGrayThreads), ceil_div(area.height, kGrayRows));
  launch(stream, convert_to_gray, {grid, dim3(kGrayThreads)}, reader, gray, area);
}

void launch_pyramid(Stream& stream, const ScanParams& params, const Plane& gray) {
  launch(stream, build_pyramid, {dim3(params.patch_count), dim3(Patch::kSize.width)}, params, gray);
}

}  // namespace cudacam::cuda
