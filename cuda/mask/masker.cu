// Two launches mask a frame: one takes the cells' means, and one paints.
#include <bit>

#include "core/mask/masker.h"
#include "core/scratch.h"
#include "cuda/groups.cuh"
#include "cuda/launch.cuh"

namespace cudacam {
namespace {

namespace cg = cuda::cg;
using namespace mask;
using cuda::kWarpSize;

/// Room for so many masks is there from the start, so that a growing crowd allocates nothing.
constexpr size_t kUsualMasks = 1024;
constexpr int kMostCellThreads = 1024;
constexpr int kSamplesPerThread = 8;
constexpr int kTileColumns = kWarpSize * kPackedPixels;
constexpr int kTileRows = 8;

struct Masks {
  Grid* host_grids;  ///< pinned
  Grid* grids;       ///< their copy on the device, which `measure_cells` makes
  CellMeans* means;
  int count;
  MaskMode mode;
};

/// A block for each cell: mask `blockIdx.x`, column `blockIdx.y` and row `blockIdx.z`.
__global__ void __launch_bounds__(kMostCellThreads)
    measure_cells(const __grid_constant__ Channels channels, const Masks masks) {
  __shared__ Grid grid;
  __shared__ unsigned long long sums[kMaxChannels];
  cuda::admit_next_kernel();
  const int column = blockIdx.y;
  const int row = blockIdx.z;
  if (threadIdx.x == 0) {
    grid = masks.host_grids[blockIdx.x];
    if (column == 0 && row == 0) masks.grids[blockIdx.x] = grid;
  }
  if (threadIdx.x < kMaxChannels) sums[threadIdx.x] = 0;
  __syncthreads();
  if (column >= grid.x.cells || row >= grid.y.cells) return;

  const auto warp = cuda::this_warp();
  const bool is_solid = masks.mode == MaskMode::Solid;
  for (int c = 0; c < channels.count && !is_solid; ++c) {
    const Channel& channel = channels.each[c];
    const CellSamples samples(channel, grid, column, row);
    unsigned long long sum = 0;
#pragma unroll 4
    for (int i = threadIdx.x; i < samples.count(); i += blockDim.x) {
      sum += samples.load(channel, i % samples.across, i / samples.across);
    }
    sum = cg::reduce(warp, sum, cg::plus<unsigned long long>());
    if (warp.thread_rank() == 0) atomicAdd(&sums[c], sum);
  }
  __syncthreads();
  if (const int c = threadIdx.x; c < channels.count) {
    const Channel& channel = channels.each[c];
    masks.means[blockIdx.x].values[c][row][column] =
        is_solid ? channel.black : CellSamples(channel, grid, column, row).mean(sums[c]);
  }
}

/// Paints those of a thread's pixels that the mask covers and `unpainted` has a bit for, and
/// returns the bits of the others.
__device__ unsigned paint_pixels(const Channels& channels, const Masks& masks, int index, int left,
                                 int y, unsigned unpainted) {
  const Grid grid = masks.grids[index];
  const bool blurs = masks.mode == MaskMode::Blur;
  const int row = grid.y.position(y, blurs);
#pragma unroll 1
  for (int i = 0; i < kPackedPixels; ++i) {
    const int x = left + i;
    if ((unpainted >> i & 1) == 0 || !grid.x.contains(x)) continue;
    unpainted &= ~(1U << i);
    const int column = grid.x.position(x, blurs);
    for (int c = 0; c < channels.count; ++c) {
      const Channel& channel = channels.each[c];
      if (!channel.has_column(x) || !channel.has_row(y)) continue;
      channel.store(x, y, masks.means[index].at(c, column, row));
    }
  }
  return unpainted;
}

/// Threads belong to the frame's pixels and not to masks, so that no byte has two writers. A warp
/// has a run of one row, and sifts the masks for it 32 at a time.
__global__ void __launch_bounds__(kWarpSize* kTileRows)
    paint_masks(const __grid_constant__ Channels channels, const Masks masks) {
  cuda::await_earlier_kernel();
  const auto warp = cuda::this_warp();
  const int run = blockIdx.x * kTileColumns;
  const int y = blockIdx.y * kTileRows + threadIdx.y;
  const auto meets_run = [&](const Grid& grid) {
    return grid.y.contains(y) && grid.x.start < run + kTileColumns &&
           grid.x.start + grid.x.length > run;
  };
  unsigned unpainted = (1 << kPackedPixels) - 1;
  for (int first = 0; first < masks.count && warp.any(unpainted != 0); first += kWarpSize) {
    const int own = first + threadIdx.x;
    unsigned meeting = warp.ballot(own < masks.count && meets_run(masks.grids[own]));
    for (; meeting != 0 && unpainted != 0; meeting &= meeting - 1) {
      unpainted = paint_pixels(channels, masks, first + __ffs(meeting) - 1,
                               run + threadIdx.x * kPackedPixels, y, unpainted);
    }
  }
}

class CudaMasker final : public Masker {
 public:
  explicit CudaMasker(cuda::Stream& stream) : stream_(stream) {}

 private:
  void reserve(size_t count) override {
    const size_t room = std::bit_ceil(std::max(count, kUsualMasks));
    masks_.grids = grids_.reserve<Grid>(room);
    masks_.means = means_.reserve<CellMeans>(room);
    masks_.host_grids = host_grids_.reserve<Grid>(room);
  }

  void enqueue_grids(const Channels& channels, std::vector<Grid> grids, MaskMode mode) override {
    std::ranges::copy(grids, masks_.host_grids);
    masks_.count = static_cast<int>(grids.size());
    masks_.mode = mode;

    const int largest_cell = grids[0].x.length * grids[0].y.length / (kMaxCells * kMaxCells);
    const int threads = std::clamp(round_up(largest_cell / kSamplesPerThread, kWarpSize), kWarpSize,
                                   kMostCellThreads);
    const dim3 cells(grids.size(), kMaxCells, kMaxCells);
    cuda::launch(stream_, measure_cells, {.grid = cells, .block = dim3(threads), .is_urgent = true},
                 channels, masks_);

    Size reach;
    for (const auto& [x, y] : grids) {
      reach = {std::max(reach.width, x.start + x.length),
               std::max(reach.height, y.start + y.length)};
    }
    const dim3 tiles(ceil_div(reach.width, kTileColumns), ceil_div(reach.height, kTileRows));
    // Overlapping keeps a search from taking the room that the first kernel has won.
    cuda::launch(
        stream_, paint_masks,
        {.grid = tiles, .block = {kWarpSize, kTileRows}, .is_urgent = true, .overlaps = true},
        channels, masks_);
  }

  cuda::Stream& stream_;
  Scratch host_grids_{stream_.device(), MemoryKind::Host};
  Scratch grids_{stream_.device(), MemoryKind::Device};
  Scratch means_{stream_.device(), MemoryKind::Device};
  Masks masks_ = {};
};

}  // namespace

std::unique_ptr<Masker> Masker::for_cuda(Queue& queue) {
  return std::make_unique<CudaMasker>(static_cast<cuda::Stream&>(queue));
}

}  // namespace cudacam
