// The sums behind the statistics and the white balance, and the balance itself.
#include "cuda/bayer/packed.cuh"
#include "cuda/groups.cuh"
#include "cuda/last_block.cuh"
#include "cuda/launch.cuh"

namespace cudacam::cuda::bayer {
namespace {

constexpr int kWarps = 8;
// Few enough that a warp's sums fit 32 bits.
constexpr int kCellRows = 8;

enum class Wanted {
  Balance,     ///< only those that it needs
  Statistics,  ///< all, and the histogram
  Controlled,  ///< the same, by the levels that the raw stage has found
};

/// What becomes of a frame's sums.
struct Conclusion {
  WorkingMemory* working;
  Measurements* report;
  bool balances;
  BalanceStep step;
  Scene* scene;
  bool continues_scene;
};

__device__ __forceinline__ int thread_index() { return threadIdx.y * kWarpSize + threadIdx.x; }

template <Wanted kWanted, class Reader>
__device__ __forceinline__ int level_of(const Conversion& conversion, const Reader& reader,
                                        const typename Reader::Fetched& fetched, int x, int row) {
  const BayerPlan& plan = conversion.plan;
  if constexpr (kWanted == Wanted::Controlled) {
    const int code = reader.code(fetched, x);
    return statistics_level(conversion.decompanded ? conversion.decompanded[code] : code,
                            conversion.controls->levels[2 * plan.row_in_band(0, 2, row) + x % 2]);
  } else {
    const auto highest = static_cast<float>(plan.levels.max_code - plan.levels.black_whole);
    return level_above_black(fminf(reader.above_black(fetched, x), highest), plan.levels);
  }
}

/// Adds a thread's cells: `kCellRows` rows of two.
template <Wanted kWanted, class Reader>
__device__ __forceinline__ void add_cells(const Conversion& conversion,
                                          unsigned (&sums)[kCellSumCount], unsigned* histogram) {
  const Mosaic& mosaic = conversion.mosaic;
  const int x = 4 * (blockIdx.x * kWarpSize + threadIdx.x);
  const int top = 2 * kCellRows * (blockIdx.y * kWarps + threadIdx.y);
  const Reader reader(conversion, x);
  typename Reader::Fetched fetched[kCellRows][2];
#pragma unroll
  for (int i = 0; i < 2 * kCellRows; ++i) {
    const int y = top + i / 2 * 2 + conversion.plan.row_in_band(0, 2, i % 2);
    fetched[i / 2][i % 2] = reader.fetch(min(y, mosaic.height - 1));
  }

#pragma unroll
  for (int left = 0; left < 4; left += 2) {
    if (x + left + 2 > mosaic.width) break;
#pragma unroll
    for (int row = 0; row < kCellRows; ++row) {
      if (top + 2 * row + 2 > mosaic.height) break;
      const auto level = [&](int dx, int dy) {
        return level_of<kWanted>(conversion, reader, fetched[row][dy], left + dx, dy);
      };
      add_cell(sums, level(0, 0), level(1, 0), level(0, 1), level(1, 1));
      if constexpr (kWanted != Wanted::Balance) {
        atomicAdd(&histogram[histogram_bin(level(1, 0))], 1);
        atomicAdd(&histogram[histogram_bin(level(0, 1))], 1);
      }
    }
  }
  // Spares counting them.
  if (kWanted == Wanted::Balance) sums[kClippedSamples] = 0;
}

/// Takes the sums, which leaves them at 0 too, reports them, and moves the balance on.
__device__ __forceinline__ void conclude(const Conclusion& conclusion) {
  __shared__ MosaicSums sums;
  Measurements& own = conclusion.working->measurements;
  Measurements& report = *conclusion.report;
  const int thread = thread_index();
  if (thread < kHistogramBins) {
    report.sums.histogram[thread] = atomicExch(&own.sums.histogram[thread], 0);
  }
  if (thread < kCellSumCount) {
    report.sums.cells[thread] = sums.cells[thread] = atomicExch(&own.sums.cells[thread], 0);
  }
  __syncthreads();
  if (thread == 0 && conclusion.balances) {
    report.controls.balance = own.controls.balance =
        follow_balance(*conclusion.scene, conclusion.continues_scene, sums, conclusion.step);
  }
}

template <Wanted kWanted, class Reader = QuadReader<Reach::TwoSamples>>
__global__ void __launch_bounds__(kWarps* kWarpSize)
    sums_kernel(const __grid_constant__ Conversion conversion,
                const __grid_constant__ Conclusion conclusion) {
  __shared__ unsigned warp_sums[kWarps][kCellSumCount];
  __shared__ unsigned histogram[kHistogramBins];
  const int thread = thread_index();
  admit_next_kernel();
  if constexpr (kWanted != Wanted::Balance) {
    if (thread < kHistogramBins) histogram[thread] = 0;
    __syncthreads();
  }

  unsigned sums[kCellSumCount] = {};
  add_cells<kWanted, Reader>(conversion, sums, histogram);
#pragma unroll
  for (int i = 0; i < kCellSumCount; ++i) {
    const unsigned sum = cg::reduce(this_warp(), sums[i], cg::plus<unsigned>());
    if (threadIdx.x == 0) warp_sums[threadIdx.y][i] = sum;
  }
  __syncthreads();

  MosaicSums& frame_sums = conclusion.working->measurements.sums;
  if (thread < kCellSumCount) {
    unsigned long long block_sum = 0;
#pragma unroll
    for (const auto& warp : warp_sums) block_sum += warp[thread];
    atomicAdd(&frame_sums.cells[thread], block_sum);
  }
  if (kWanted != Wanted::Balance && thread < kHistogramBins && histogram[thread] != 0) {
    atomicAdd(&frame_sums.histogram[thread], histogram[thread]);
  }
  if (is_last_block(conclusion.working->finished_blocks)) conclude(conclusion);
}

template <Wanted kWanted>
auto kernel_for(const Mosaic& mosaic) {
  return mosaic.is_packed() ? sums_kernel<kWanted, PackedReader> : sums_kernel<kWanted>;
}

}  // namespace

void gather_sums(Stream& stream, const Conversion& conversion, const RawFrame& frame) {
  const Mosaic& mosaic = conversion.mosaic;
  const dim3 grid(ceil_div(mosaic.width, 4 * kWarpSize),
                  ceil_div(mosaic.height / 2, kWarps * kCellRows));
  const auto kernel = conversion.controls        ? sums_kernel<Wanted::Controlled>
                      : frame.gathers_statistics ? kernel_for<Wanted::Statistics>(mosaic)
                                                 : kernel_for<Wanted::Balance>(mosaic);
  launch(stream, kernel, {grid, dim3(kWarpSize, kWarps)}, conversion,
         Conclusion{frame.working, frame.reported, frame.balances, frame.balance_step, frame.scene,
                    frame.continues_scene});
}

}  // namespace cudacam::cuda::bayer
