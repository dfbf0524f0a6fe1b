// Defect correction and temporal denoising in one pass. A block takes a tile with its margins, and
// a thread a short column of it.
#include "cuda/bayer/cells.cuh"

namespace cudacam::cuda::bayer {
namespace {

constexpr int kColumns = 64;
constexpr int kRows = 32;
constexpr int kOwnRows = 8;
constexpr int kThreads = kColumns * kRows / kOwnRows;

template <bool kCorrects, bool kMerges>
inline constexpr int kMargin = (kCorrects ? kDefectReach : 0) + (kMerges ? kChangeReach : 0);

using Column = CellValues[kOwnRows];

__device__ __forceinline__ int first_own_row() { return static_cast<int>(threadIdx.y) * kOwnRows; }

__device__ __forceinline__ bool is_inside(int row, int margin) {
  const int column = threadIdx.x;
  return column >= margin && column < kColumns - margin && row >= margin && row < kRows - margin;
}

/// Reads beyond the tile's edge give results that nobody uses.
__device__ __forceinline__ int clamped(int index, int size) { return min(max(index, 0), size - 1); }

/// A bit for each suspect sample of the thread's cells.
__device__ __forceinline__ uint32_t find_suspects(const float4 (&tile)[kRows][kColumns],
                                                  const NoiseModel& model) {
  struct Range {
    CellValues lowest;
    CellValues highest;
  };
  CellValues middles[kOwnRows + 2];
  // Of the two cells beside each of those, and of all three.
  Range sides[kOwnRows + 2];
  Range whole[kOwnRows + 2];
  uint32_t suspects = 0;
#pragma unroll
  for (int i = 0; i < kOwnRows + 2; ++i) {
    const float4* row = tile[clamped(first_own_row() + i - 1, kRows)];
    const CellValues left = unpacked(row[clamped(threadIdx.x - 1, kColumns)]);
    const CellValues right = unpacked(row[clamped(threadIdx.x + 1, kColumns)]);
    const CellValues middle = middles[i] = unpacked(row[threadIdx.x]);
    uint32_t in_cell = 0;
#pragma unroll
    for (int site = 0; site < kSites; ++site) {
      const float lowest = sides[i].lowest.sites[site] = fminf(left.sites[site], right.sites[site]);
      const float highest = sides[i].highest.sites[site] =
          fmaxf(left.sites[site], right.sites[site]);
      whole[i].lowest.sites[site] = fminf(lowest, middle.sites[site]);
      whole[i].highest.sites[site] = fmaxf(highest, middle.sites[site]);
      if (i < 2) continue;
      const float doubt =
          suspicion(middles[i - 1].sites[site],
                    fminf(fminf(whole[i - 2].lowest.sites[site], sides[i - 1].lowest.sites[site]),
                          whole[i].lowest.sites[site]),
                    fmaxf(fmaxf(whole[i - 2].highest.sites[site], sides[i - 1].highest.sites[site]),
                          whole[i].highest.sites[site]),
                    site, model);
      if (doubt > 0) in_cell |= 1 << site;
    }
    if (i >= 2 && is_inside(first_own_row() + i - 2, kDefectReach)) {
      suspects |= in_cell << kSites * (i - 2);
    }
  }
  return suspects;
}

__device__ __forceinline__ void correct_defects(Column& cells, const Controls& controls,
                                                const NoiseModel& model) {
  __shared__ float4 tile[kRows][kColumns];
#pragma unroll
  for (int i = 0; i < kOwnRows; ++i) tile[first_own_row() + i][threadIdx.x] = packed(cells[i]);
  __syncthreads();
  uint32_t suspects = find_suspects(tile, model);
  // Reading the cells again leaves the search their registers.
  __syncwarp();
#pragma unroll
  for (int i = 0; i < kOwnRows; ++i) cells[i] = unpacked(tile[first_own_row() + i][threadIdx.x]);
  for (; suspects != 0; suspects &= suspects - 1) {
    const int suspect = __ffs(suspects) - 1;
    const float4* cell = &tile[first_own_row() + suspect / kSites][threadIdx.x];
    const auto mosaic = [&](int x, int y) {
      return reinterpret_cast<const float*>(cell + (y >> 1) * kColumns +
                                            (x >> 1))[2 * (y & 1) + (x & 1)];
    };
    const float code = corrected_code(mosaic, suspect % kSites, controls);
#pragma unroll
    for (int i = 0; i < kOwnRows * kSites; ++i) {
      float& own = cells[i / kSites].sites[i % kSites];
      own = i == suspect ? code : own;
    }
  }
}

/// Calls `store(i)` as soon as each cell is done, which frees its registers.
template <class Store>
__device__ __forceinline__ void merge_history(Column& cells, const Column& history,
                                              float (&frames)[kOwnRows], float strength,
                                              const NoiseModel& model, const Store& store) {
  __shared__ float2 changes[kRows][kColumns];
#pragma unroll
  for (int i = 0; i < kOwnRows; ++i) {
    const Change change = change_of(cells[i], history[i], frames[i], model);
    changes[first_own_row() + i][threadIdx.x] = {change.squares, change.sum};
  }
  __syncthreads();
  constexpr int kSide = 2 * kChangeReach + 1;
  const int left = clamped(threadIdx.x - kChangeReach, kColumns - 2 * kChangeReach);
  Change along[kOwnRows + 2 * kChangeReach];
#pragma unroll
  for (int i = 0; i < kOwnRows + 2 * kChangeReach; ++i) {
    const float2* row = changes[clamped(first_own_row() + i - kChangeReach, kRows)] + left;
    along[i] = {row[0].x, row[0].y};
#pragma unroll
    for (int x = 1; x < kSide; ++x) along[i] = along[i] + Change{row[x].x, row[x].y};
    const int own = i - 2 * kChangeReach;
    if (own < 0) continue;
    Change around = along[own];
#pragma unroll
    for (int y = 1; y < kSide; ++y) around = around + along[own + y];
    merge(cells[own], history[own], frames[own], around, strength);
    store(own);
  }
}

template <bool kCorrects, bool kMerges>
__global__ void __launch_bounds__(kThreads, 2)
    clean_kernel(const __grid_constant__ RawStage stage) {
  constexpr int kEdge = kMargin<kCorrects, kMerges>;
  const int column = blockIdx.x * (kColumns - 2 * kEdge) + threadIdx.x - kEdge;
  const int top = blockIdx.y * (kRows - 2 * kEdge) + uniform(first_own_row()) - kEdge;
  const Controls& controls = stage.working->measurements.controls;
  const NoiseModel model(controls);

  const MosaicColumn mosaic(stage, column);
  Column cells;
  Column history;
  float frames[kOwnRows];
  const auto fetch_history = [&]([[maybe_unused]] const auto& row_at) {
#pragma unroll
    for (int i = 0; i < kOwnRows; ++i) {
      frames[i] = 1;
      if constexpr (kMerges) {
        const HistoryView previous(stage.previous);
        history[i] = unpacked(__ldg(&previous.codes(stage.columns(column), row_at(top + i))));
        frames[i] = __ldg(&previous.frames(stage.columns(column), row_at(top + i)));
      }
    }
  };
  // Nearly all warps need no mirroring, and they have the registers to ask for all at once.
  const bool is_whole = 2 * stage.columns(column) + 1 < stage.mosaic.width;
  if (__all_sync(kWholeWarp, is_whole) && top >= 0 && 2 * (top + kOwnRows) <= stage.mosaic.height) {
    MosaicColumn::Fetched fetched[kOwnRows];
#pragma unroll
    for (int i = 0; i < kOwnRows; ++i) fetched[i] = mosaic.fetch_inside(top + i);
    fetch_history([](int row) { return row; });
    mosaic.decode(fetched, cells);
  } else {
    mosaic.read(top, cells);
    fetch_history(stage.rows);
  }

  if constexpr (kCorrects) correct_defects(cells, controls, model);
  const auto store = [&](int i) {
    if (!is_inside(first_own_row() + i, kEdge) || column >= stage.plan.across.cells ||
        top + i >= stage.plan.down.cells) {
      return;
    }
    const HistoryView next(stage.next);
    next.codes(column, top + i) = packed(cells[i]);
    next.frames(column, top + i) = frames[i];
  };
  if constexpr (kMerges) {
    merge_history(cells, history, frames, stage.plan.temporal_strength, model, store);
  } else {
#pragma unroll
    for (int i = 0; i < kOwnRows; ++i) store(i);
  }
}

template <bool kCorrects, bool kMerges>
void launch_tiles(Stream& stream, const RawStage& stage) {
  constexpr int kEdges = 2 * kMargin<kCorrects, kMerges>;
  const dim3 grid(ceil_div(stage.plan.across.cells, kColumns - kEdges),
                  ceil_div(stage.plan.down.cells, kRows - kEdges));
  launch(stream, clean_kernel<kCorrects, kMerges>, {grid, dim3(kColumns, kRows / kOwnRows)}, stage);
}

}  // namespace

void clean(Stream& stream, const RawStage& stage) {
  if (stage.plan.corrects_defects) {
    (stage.previous.data ? launch_tiles<true, true> : launch_tiles<true, false>)(stream, stage);
  } else {
    (stage.previous.data ? launch_tiles<false, true> : launch_tiles<false, false>)(stream, stage);
  }
}

}  // namespace cudacam::cuda::bayer
