// The adaptive method in one pass: a block takes a tile through all the steps in shared memory.
#include "cuda/bayer/load.cuh"
#include "cuda/bayer/store.cuh"

namespace cudacam::cuda::bayer {
namespace {

using adaptive::kMargin;

/// A block has a thread for each column of the tile and its margins, in whole warps, so that no
/// read meets a bank conflict. A thread takes `kCellsPerThread` cells of its column at once, and
/// they share most of their reads and many of their sums.
template <int kPitch, int kRows, int kCells>
struct Shape : adaptive::Tile<kPitch - 2 * kMargin, kRows> {
  static constexpr int kCellsPerThread = kCells;
  static constexpr int kStrips = ceil_div(kRows + 2 * adaptive::Differences::kMargin, kCells);
  static constexpr int kThreads = kPitch * kStrips;
  static constexpr int kSharedBytes = Shape::kFloats * sizeof(float);
};

// The margins cost less the larger the tile, so each is the largest that a kind of card can hold.
// At 4K on an H200, 20 rows with 2 or 4 cells a thread took 9% and 3% longer than these, and
// blocks that stay and fetch the next tile early gained nothing.
using LargeShape = Shape<64, 24, 3>;   // 227 KB: Hopper
using MediumShape = Shape<32, 18, 2>;  // 99 KB: Ampere, Ada
using SmallShape = Shape<32, 8, 2>;    // 64 KB: Turing
static_assert(MediumShape::kSharedBytes <= 99 << 10 && SmallShape::kSharedBytes <= 64 << 10);

template <class Tile>
struct Cell {
  const float* origin;

  __device__ __forceinline__ float operator()(adaptive::Field field, int x, int y) const {
    return origin[Tile::offset_of(field, x, y)];
  }
};

template <class Tile>
struct StepRunner {
  float* planes;

  template <class Step>
  __device__ __forceinline__ void run() const {
    constexpr int kCells = Tile::kCellsPerThread;
    constexpr int kEndRow = Tile::kRows + Step::kMargin;
    const int column = static_cast<int>(threadIdx.x) - kMargin;
    const int own_row = static_cast<int>(threadIdx.y) * kCells - Step::kMargin;
    if (own_row < kEndRow && column >= -Step::kMargin && column < Tile::kColumns + Step::kMargin) {
      // The last strip moves up to stay inside the planes, and writes only the rows that it owns.
      const int first_row = min(own_row, kEndRow - kCells);
      float* origin = planes + first_row * Tile::kPitch + column;
      decltype(Step::compute(Cell<Tile>{})) results[kCells];
#pragma unroll
      for (int i = 0; i < kCells; ++i)
        results[i] = Step::compute(Cell<Tile>{origin + i * Tile::kPitch});
#pragma unroll
      for (int i = 0; i < kCells; ++i) {
        if (first_row + i < own_row) continue;
        int plane = Step::kFirstPlane;
#pragma unroll
        for (const float value : results[i].planes) {
          origin[Tile::origin_of(plane++) + i * Tile::kPitch] = value;
        }
      }
    }
    __syncthreads();
  }
};

template <class Tile>
struct TilePlace {
  const BayerPlan& plan;

  __device__ int x_of(int column) const { return 2 * (blockIdx.x * Tile::kColumns + column); }
  __device__ int y_of(int pixel_row) const {
    return plan.row_in_band(blockIdx.y * 2 * Tile::kRows, 2 * Tile::kRows, pixel_row);
  }
  __device__ static int thread() { return threadIdx.y * Tile::kPitch + threadIdx.x; }
};

template <class Tile>
__device__ __forceinline__ void load_tile(const Conversion& conversion, float* planes) {
  // The margin is an odd number of cells, so aligned quads stick out by one on either side.
  constexpr int kQuads = Tile::kPitch / 2 + 1;
  constexpr int kCellRows = Tile::kRows + 2 * kMargin;
  constexpr int kRowsAtOnce = Tile::kThreads / kQuads;
  constexpr int kRounds = ceil_div(kCellRows, kRowsAtOnce);
  const TilePlace<Tile> place{conversion.plan};
  const int column = 2 * (place.thread() % kQuads) - kMargin - 1;
  const int first_row = place.thread() / kQuads;
  if (first_row >= kRowsAtOnce) return;

  const QuadReader reader(conversion.mosaic, conversion.plan.levels, place.x_of(column));
  const auto row_of = [&](int i) { return first_row + i / 2 * kRowsAtOnce - kMargin; };
  QuadReader::Fetched fetched[2 * kRounds];
#pragma unroll
  for (int i = 0; i < 2 * kRounds; ++i) {
    fetched[i] = reader.fetch(mirror(place.y_of(2 * row_of(i) + i % 2), conversion.mosaic.height));
  }
  const CellAmplifiers amplifiers = amplifiers_of(conversion);
  const bool has_curve = conversion.plan.color.curve.active;
#pragma unroll
  for (int i = 0; i < 2 * kRounds; ++i) {
    if (row_of(i) >= Tile::kRows + kMargin) break;
#pragma unroll
    for (int x = 0; x < 4; ++x) {
      if (column + x / 2 < -kMargin || column + x / 2 >= Tile::kColumns + kMargin) continue;
      planes[row_of(i) * Tile::kPitch + column + Tile::offset_of(adaptive::mosaic(), x, i % 2)] =
          adaptive::sample_scale(has_curve) * balanced_sample(reader.above_black(fetched[i], x),
                                                              amplifiers.sites[i % 2][x % 2],
                                                              has_curve);
    }
  }
}

template <class Tile>
__device__ __forceinline__ void store_tile(const Conversion& conversion, const float* planes) {
  constexpr int kQuads = Tile::kColumns / 2;
  static_assert(kQuads * Tile::kRows <= Tile::kThreads);
  const TilePlace<Tile> place{conversion.plan};
  const int column = 2 * (place.thread() % kQuads);
  const int row = place.thread() / kQuads;
  if (row >= Tile::kRows || place.x_of(column) >= conversion.mosaic.width) return;

  const Cell<Tile> cell{planes + row * Tile::kPitch + column};
  const ColorPlan& color = conversion.plan.color;
  QuadPair pair;
#pragma unroll
  for (int y = 0; y < 2; ++y) {
    Pixel<float> pixels[4];
#pragma unroll
    for (int x = 0; x < 4; ++x)
      pixels[x] = adaptive::finished_pixel(cell, x, y, color.curve.active);
    pair.rows[y] =
        color.curve.active ? develop_quad<true>(pixels, color) : develop_quad<false>(pixels, color);
    pair.y[y] = place.y_of(2 * row + y);
  }
  QuadWriter(conversion, place.x_of(column)).store_any(pair);
}

template <class Tile>
__global__ void __launch_bounds__(Tile::kThreads, 1)
    adaptive_kernel(const __grid_constant__ Conversion conversion) {
  extern __shared__ float planes[];
  load_tile<Tile>(conversion, planes);
  __syncthreads();
  adaptive::run_steps(StepRunner<Tile>{planes});
  store_tile<Tile>(conversion, planes);
}

template <class Tile>
void launch_tiles(Stream& stream, const Conversion& conversion) {
  const dim3 grid(ceil_div(conversion.mosaic.width, 2 * Tile::kColumns),
                  ceil_div(conversion.mosaic.height, 2 * Tile::kRows));
  launch(stream, adaptive_kernel<Tile>,
         {grid, dim3(Tile::kPitch, Tile::kStrips), Tile::kSharedBytes}, conversion);
}

}  // namespace

void demosaic_adaptive(Stream& stream, const Conversion& conversion) {
  const int available = stream.device().limits().shared_bytes_per_block;
  if (available >= LargeShape::kSharedBytes) {
    launch_tiles<LargeShape>(stream, conversion);
  } else if (available >= MediumShape::kSharedBytes) {
    launch_tiles<MediumShape>(stream, conversion);
  } else {
    launch_tiles<SmallShape>(stream, conversion);
  }
}

}  // namespace cudacam::cuda::bayer
