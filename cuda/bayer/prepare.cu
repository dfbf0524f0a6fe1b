// Spatial denoising, shading and the gains in one pass, from cells to the demosaic's samples. A
// thread takes a short column of cells, and a warp as many columns side by side.
#include <cuda_pipeline.h>

#include <algorithm>

#include "cuda/bayer/cells.cuh"

namespace cudacam::cuda::bayer {
namespace {

constexpr int kOwnRows = 4;
constexpr int kWarps = 4;
constexpr int kBlocksPerMultiprocessor = 4;
constexpr int kRows = kWarps * kOwnRows;
constexpr int kThreads = kWarps * kWarpSize;

using Column = CellValues[kOwnRows];

__device__ __forceinline__ void shade(const RawStage& stage, const Controls& controls,
                                      Column& cells, int column, int top) {
  const ShadingPlacement& placement = stage.plan.shading;
  const auto shade_all = [&](const auto& adjusted) {
#pragma unroll
    for (int i = 0; i < kOwnRows * kSites; ++i) {
      const int cell = i / kSites;
      const int site = i % kSites;
      const float gain =
          stage.working->shading.at(stage.plan.colors[site], placement.x(2 * column + site % 2),
                                    adjusted(placement.y(2 * (top + cell) + (site >> 1))));
      float& code = cells[cell].sites[site];
      code = shaded(code, gain, controls.levels[site]);
    }
  };
  // Most columns lie between the same two rows of the grid, and the cells then share their reads.
  const int lower = placement.y(2 * top).lower;
  if (lower == placement.y(2 * (top + kOwnRows) - 1).lower) {
    shade_all([lower](Blend row) { return Blend{lower, row.upper, row.share}; });
  } else {
    shade_all([](Blend row) { return row; });
  }
}

__device__ __forceinline__ void store(const RawStage& stage, const Controls& controls,
                                      Column& cells, int column, int top) {
  const RawPlan& plan = stage.plan;
  if (column >= plan.across.cells) return;
  if (plan.shading_strength > 0) shade(stage, controls, cells, column, top);
#pragma unroll
  for (int i = 0; i < kOwnRows * kSites; ++i) {
    float& value = cells[i / kSites].sites[i % kSites];
    value = prepared_sample(value, i % kSites, plan, controls);
  }
  uint8_t* in_first_row = stage.prepared.data + column * sizeof(float2);
#pragma unroll
  for (int y = 0; y < 2 * kOwnRows; ++y) {
    if (top + y / 2 >= plan.down.cells) break;
    const float* pair = cells[y / 2].sites + y % 2 * 2;
    *reinterpret_cast<float2*>(in_row(in_first_row, stage.prepared, 2 * top + y)) = {pair[0],
                                                                                     pair[1]};
  }
}

template <bool kIsCleaned>
__global__ void __launch_bounds__(kThreads) plain_kernel(const __grid_constant__ RawStage stage) {
  const int column = blockIdx.x * kWarpSize + threadIdx.x;
  const int top = blockIdx.y * kRows + threadIdx.y * kOwnRows;
  Column cells;
  if constexpr (kIsCleaned) {
    const HistoryView cleaned(stage.next);
#pragma unroll
    for (int i = 0; i < kOwnRows; ++i) {
      cells[i] = unpacked(__ldg(&cleaned.codes(stage.columns(column), stage.rows(top + i))));
    }
  } else {
    MosaicColumn(stage, column).read(top, cells);
  }
  store(stage, stage.working->measurements.controls, cells, column, top);
}

// A patch is summed down a thread's registers, and across by shuffles. The first and the last lane
// are there only for those.
static_assert(kPatchReach == 1);
constexpr int kStripWidth = kWarpSize - 2 * kPatchReach;
constexpr int kMargin = kSearchReach + kPatchReach;
constexpr int kTileColumns = kStripWidth + 2 * kMargin;
constexpr int kTileCells = kTileColumns * (kRows + 2 * kMargin);
constexpr int kPatchRows = kOwnRows + 2 * kPatchReach;

/// Tiles are counted row by row.
struct TileGrid {
  unsigned across;
  unsigned count;
};

/// A thread's part in a tile.
struct TilePlace {
  __device__ TilePlace(const TileGrid& grid, unsigned index)
      : left(index % grid.across * kStripWidth), top(index / grid.across * kRows) {}

  __device__ int own_column() const { return left + threadIdx.x - kPatchReach; }
  __device__ int own_top() const { return top + threadIdx.y * kOwnRows; }
  __device__ static unsigned thread() { return threadIdx.y * kWarpSize + threadIdx.x; }

  /// Calls `visit` with each of the tile's cells that this thread loads.
  template <class Visit>
  __device__ __forceinline__ static void for_loaded_cells(const Visit& visit) {
#pragma unroll
    for (int first = 0; first < kTileCells; first += kThreads) {
      if (first + kThreads <= kTileCells || first + thread() < kTileCells) visit(first + thread());
    }
  }

  int left;
  int top;
};

/// Starts to copy a tile's cells, and the frames that the thread's own are worth.
template <bool kIsCleaned>
__device__ __forceinline__ void fetch_tile(const RawStage& stage, const TilePlace& place,
                                           float4* tile, float (&frames)[kOwnRows][kThreads]) {
  const HistoryView cleaned(stage.next);
  TilePlace::for_loaded_cells([&](unsigned cell) {
    const int column = place.left + cell % kTileColumns - kMargin;
    const int row = place.top + cell / kTileColumns - kMargin;
    if constexpr (kIsCleaned) {
      __pipeline_memcpy_async(tile + cell, &cleaned.codes(stage.columns(column), stage.rows(row)),
                              sizeof(float4));
    } else {
      CellValues codes[1];
      MosaicColumn(stage, column).read(row, codes);
      tile[cell] = packed(codes[0]);
    }
  });
  if constexpr (kIsCleaned) {
#pragma unroll
    for (int i = 0; i < kOwnRows; ++i) {
      const int row = min(place.own_top() + i, stage.plan.down.cells - 1);
      __pipeline_memcpy_async(&frames[i][TilePlace::thread()],
                              &cleaned.frames(stage.columns(place.own_column()), row),
                              sizeof(float));
    }
    __pipeline_commit();
  }
}

/// Weighs one candidate for each of the thread's cells. Both lists start a row above the first.
__device__ __forceinline__ void add_candidates(const CellValues* own, const CellValues* candidates,
                                               const float (&strict)[kOwnRows],
                                               WeightedCells (&means)[kOwnRows]) {
  float distances[kPatchRows];
#pragma unroll
  for (int i = 0; i < kPatchRows; ++i) distances[i] = squared_distance(own[i], candidates[i]);
#pragma unroll
  for (int i = 0; i < kOwnRows; ++i) {
    // Two cells share the sum of the two rows that both patches have.
    const int shared = i / 2 * 2 + 1;
    const float down =
        distances[shared] + distances[shared + 1] + distances[i % 2 == 0 ? i : i + 2];
    const float patch =
        down + __shfl_up_sync(kWholeWarp, down, 1) + __shfl_down_sync(kWholeWarp, down, 1);
    means[i].add(candidates[i + kPatchReach], patch_weight(patch, strict[i]));
  }
}

__device__ __forceinline__ void denoise_tile(const RawStage& stage, const Controls& controls,
                                             const TilePlace& place, const float4* tile,
                                             const float (&strict)[kOwnRows]) {
  const float4* corner = tile + threadIdx.y * kOwnRows * kTileColumns + threadIdx.x;
  CellValues own[kPatchRows];
#pragma unroll
  for (int i = 0; i < kPatchRows; ++i) {
    own[i] = unpacked(corner[(i + kSearchReach) * kTileColumns + kSearchReach]);
  }
  WeightedCells means[kOwnRows];
  // The cell is its own candidate too: leaving it out would take more code than it saves time.
#pragma unroll 1
  for (int x = 0; x <= 2 * kSearchReach; ++x) {
    CellValues candidates[kPatchRows + 2 * kSearchReach];
#pragma unroll
    for (int i = 0; i < kPatchRows + 2 * kSearchReach; ++i) {
      candidates[i] = unpacked(corner[i * kTileColumns + x]);
    }
#pragma unroll
    for (int y = 0; y <= 2 * kSearchReach; ++y) add_candidates(own, candidates + y, strict, means);
  }

  if (threadIdx.x == 0 || threadIdx.x == kWarpSize - 1) return;
  const Stabilizer scale(controls);
  Column cells;
#pragma unroll
  for (int i = 0; i < kOwnRows; ++i) cells[i] = means[i].codes(scale);
  store(stage, controls, cells, place.own_column(), place.own_top());
}

/// Blocks stay, and fetch the next tile while they work on one.
template <bool kIsCleaned>
__global__ void __launch_bounds__(kThreads, kBlocksPerMultiprocessor)
    denoising_kernel(const __grid_constant__ RawStage stage, const TileGrid grid) {
  __shared__ float4 tiles[2][kTileCells];
  __shared__ float frames[kOwnRows][kThreads];
  __shared__ uint32_t control_words[sizeof(Controls) / sizeof(uint32_t)];
  const auto& controls = reinterpret_cast<const Controls&>(control_words);
  fetch_tile<kIsCleaned>(stage, {grid, blockIdx.x}, tiles[0], frames);
  copy_controls(control_words, stage.working->measurements.controls, TilePlace::thread());
  __syncthreads();

  for (unsigned index = blockIdx.x, turn = 0; index < grid.count; index += gridDim.x, turn ^= 1) {
    __pipeline_wait_prior(0);
    float4* tile = tiles[turn];
    const Stabilizer scale(controls);
    TilePlace::for_loaded_cells([&](unsigned index_in_tile) {
      CellValues cell = unpacked(tile[index_in_tile]);
#pragma unroll
      for (int site = 0; site < kSites; ++site) {
        cell.sites[site] = scale.stabilized(cell.sites[site], site);
      }
      tile[index_in_tile] = packed(cell);
    });
    float strict[kOwnRows];
#pragma unroll
    for (int i = 0; i < kOwnRows; ++i) {
      strict[i] =
          strictness(kIsCleaned ? frames[i][TilePlace::thread()] : 1, stage.plan.spatial_strength);
    }
    __syncthreads();
    if (index + gridDim.x < grid.count) {
      fetch_tile<kIsCleaned>(stage, {grid, index + gridDim.x}, tiles[turn ^ 1], frames);
    }
    denoise_tile(stage, controls, {grid, index}, tile, strict);
  }
}

}  // namespace

void prepare(Stream& stream, const RawStage& stage) {
  const RawPlan& plan = stage.plan;
  const dim3 block(kWarpSize, kWarps);
  const unsigned down = ceil_div(plan.down.cells, kRows);
  if (plan.spatial_strength == 0) {
    const dim3 grid(ceil_div(plan.across.cells, kWarpSize), down);
    return launch(stream, plan.cleans() ? plain_kernel<true> : plain_kernel<false>, {grid, block},
                  stage);
  }
  const unsigned across = ceil_div(plan.across.cells, kStripWidth);
  const unsigned resident = stream.device().limits().multiprocessors * kBlocksPerMultiprocessor;
  launch(stream, plan.cleans() ? denoising_kernel<true> : denoising_kernel<false>,
         {std::min(across * down, resident), block}, stage, TileGrid{across, across * down});
}

}  // namespace cudacam::cuda::bayer
