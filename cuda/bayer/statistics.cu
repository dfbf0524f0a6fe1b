// The sums behind the statistics and the white balance, and the balance itself.
#include "cuda/bayer/load.cuh"

namespace cudacam::cuda::bayer {
namespace {

constexpr int kThreads = 128;
// Few enough that a warp's sums fit 32 bits.
constexpr int kCellRows = 8;

__device__ __forceinline__ unsigned warp_sum(unsigned value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_add_sync(kWholeWarp, value);
#else
  for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
    value += __shfl_xor_sync(kWholeWarp, value, distance);
  }
  return value;
#endif
}

__global__ void __launch_bounds__(kThreads)
    sums_kernel(const __grid_constant__ Mosaic mosaic, const __grid_constant__ BayerPlan plan,
                MosaicSums* frame_sums) {
  __shared__ unsigned long long block_sums[kCellSumCount];
  __shared__ unsigned histogram[kHistogramBins];
  const int thread = threadIdx.x;
  if (thread < kCellSumCount) block_sums[thread] = 0;
  if (thread < kHistogramBins) histogram[thread] = 0;
  __syncthreads();

  const int x = 4 * (blockIdx.x * kThreads + thread);
  const QuadReader reader(mosaic, plan.levels, x);
  const int rows =
      x < mosaic.width
          ? min(kCellRows, mosaic.height / 2 - static_cast<int>(blockIdx.y) * kCellRows)
          : 0;
  unsigned sums[kCellSumCount] = {};
#pragma unroll 4
  for (int row = 0; row < rows; ++row) {
    const int top = 2 * (blockIdx.y * kCellRows + row);
    const QuadReader::Fetched fetched[] = {reader.fetch(plan.row_in_band(top, 2, 0)),
                                           reader.fetch(plan.row_in_band(top, 2, 1))};
#pragma unroll
    for (int left = 0; left < 4; left += 2) {
      if (x + left + 2 > mosaic.width) break;
      const auto level = [&](int dx, int dy) {
        return statistics_level(reader.code(fetched[dy], left + dx), plan.levels);
      };
      add_cell(sums, level(0, 0), level(1, 0), level(0, 1), level(1, 1));
      atomicAdd(&histogram[histogram_bin(level(1, 0))], 1);
      atomicAdd(&histogram[histogram_bin(level(0, 1))], 1);
    }
  }

#pragma unroll
  for (int i = 0; i < kCellSumCount; ++i) {
    const unsigned sum = warp_sum(sums[i]);
    if (thread % kWarpSize == 0) atomicAdd(&block_sums[i], sum);
  }
  __syncthreads();
  if (thread < kCellSumCount) atomicAdd(&frame_sums->cells[thread], block_sums[thread]);
  if (thread < kHistogramBins && histogram[thread] != 0) {
    atomicAdd(&frame_sums->histogram[thread], histogram[thread]);
  }
}

__global__ void balance_kernel(const MosaicSums* sums, BalanceStep step, const Balance* previous,
                               Balance* next) {
  *next = next_balance(previous ? *previous : Balance{}, *sums, step);
}

}  // namespace

void gather_sums(Stream& stream, const Mosaic& mosaic, const BayerPlan& plan, MosaicSums* sums) {
  const dim3 grid(ceil_div(mosaic.width, 4 * kThreads), ceil_div(mosaic.height / 2, kCellRows));
  launch(stream, sums_kernel, {grid, kThreads}, mosaic, plan, sums);
}

void update_balance(Stream& stream, const MosaicSums* sums, const BalanceStep& step,
                    const Balance* previous, Balance* next) {
  launch(stream, balance_kernel, {1, 1}, sums, step, previous, next);
}

}  // namespace cudacam::cuda::bayer
