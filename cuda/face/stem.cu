// The kernels that read the frame.
#include "cuda/face/tiling.cuh"
#include "cuda/face/unit.cuh"
#include "cuda/groups.cuh"
#include "cuda/launch.cuh"

namespace cudacam::cuda {
namespace {

using face::ColorReader;
using face::Triple;

constexpr int kShrinkThreads = 256;

/// `kLanes` neighbouring lanes share a square.
template <int kLanes>
__global__ void __launch_bounds__(kShrinkThreads)
    shrink(const __grid_constant__ ColorReader source, face::Shrinking shrinking, Plane target) {
  const auto lanes = cg::tiled_partition<kLanes>(cg::this_thread_block());
  const int x = (blockIdx.x * kShrinkThreads + threadIdx.x) / kLanes;
  const auto [left, right] = shrinking.run_for(x, source.size().width);
  const auto [top, bottom] = shrinking.run_for(blockIdx.y, source.size().height);
  const auto add = [](const Triple<int>& a, const Triple<int>& b) {
    return Triple<int>{a[0] + b[0], a[1] + b[1], a[2] + b[2]};
  };
  Triple<int> sums = {};
  for (int column = left + lanes.thread_rank(); column < right; column += kLanes) {
#pragma unroll 8
    for (int row = top; row < bottom; ++row) sums = add(sums, source.samples(column, row));
  }
  sums = cg::reduce(lanes, sums, add);
  if (left < right && lanes.thread_rank() == 0) {
    reinterpret_cast<uint32_t*>(target.row(blockIdx.y))[x] =
        shrinking.pixel_for(source, sums, (right - left) * (bottom - top));
  }
}

/// The stem takes one column of the strip and the unit two; pooling needs an even number.
constexpr int kStemColumns = kStripColumns - 4;
constexpr int kStemWarpsPerMultiprocessor = 12;

/// Reads the frame in squares of 2x2 pixels, a pixel for each of the four lanes that share a
/// column. Square (x, y) starts at pixel (2x - 1, 2y - 1), as the stem's window for that output
/// does.
class SquareReader {
 public:
  __device__ __forceinline__ SquareReader(const ColorReader& reader, int left, int top)
      : reader_(reader),
        x_(2 * (left + lane_column()) - 1 + lane_index() % 2),
        y_(2 * top - 1 + lane_index() / 2 % 2) {
    fetch();
  }

  /// Also starts the loads of the row after it.
  __device__ __forceinline__ Row next() {
    const unsigned width = y_ >= 0 && y_ < reader_.size().height ? reader_.size().width : 0;
    Row row;
#pragma unroll
    for (int i = 0; i < kLanePixels; ++i) {
      const auto color = [&](int index) {
        return reader_.color(index, samples_[i][0], samples_[i][1], samples_[i][2]);
      };
      row[i] = Quad::rounded({color(0), color(1), color(2), 0})
                   .zero_unless(static_cast<unsigned>(x_ + 2 * i) < width);
    }
    y_ += 2;
    fetch();
    return row;
  }

 private:
  __device__ __forceinline__ void fetch() {
    const Size size = reader_.size();
#pragma unroll
    for (int i = 0; i < kLanePixels; ++i) {
      samples_[i] = reader_.samples(min(max(x_ + 2 * i, 0), size.width - 1),
                                    min(max(y_, 0), size.height - 1));
    }
  }

  const ColorReader& reader_;
  int x_;
  int y_;
  Triple<int> samples_[kLanePixels];
};

/// Colour conversion, padding, the stem, its unit and the pooling. A block is one warp.
__global__ void __launch_bounds__(kWarpSize, kStemWarpsPerMultiprocessor)
    stem(const __grid_constant__ NetworkRun run, const __grid_constant__ face::Readers readers,
         const __grid_constant__ Tiling tiling, const Word* __restrict__ words) {
  if (blockIdx.x == 0 && threadIdx.x == 0) run.counters->candidates = 0;
  const Tile tile = tiling.of_block(run.batch);
  const Rect& rect = tile.rect;
  constexpr face::Tensor kOutput = face::kStemOutput;

  SquareReader squares(readers[tile.picture], rect.x - 1, rect.y - 1);
  const Pointwise<kStemInputs> convolution(words);
  UnitWalker<face::kStemChannels> unit(words + Pointwise<kStemInputs>::kWords, tile.size,
                                       rect.x - 1);
  Pooler<face::kStemChannels> pooler(
      run.workspace + kOutput.start(run.batch, run.batch.pictures[tile.picture]), tile.size.width,
      rect);

  Quad window[2][kLanePixels + 1];
  const auto advance = [&] {
    const Row row = squares.next();
#pragma unroll
    for (int i = 0; i < kLanePixels; ++i) window[1][i] = row[i];
    window[1][kLanePixels] = row[0].from_right();
  };
  advance();
  for (int y = -1; y <= rect.height; ++y) {
#pragma unroll
    for (int i = 0; i <= kLanePixels; ++i) window[0][i] = window[1][i];
    advance();
    const RowSums sums = convolution([&](int square, int pair) {
      const Quad* first = &window[square / 2][2 * pair + square % 2];
      return operand(first[0], first[1]);
    });
    const Row row = unit.step(rect.y + y, [&](int, int pair) {
      return operand(relu(Quad::rounded(sums[2 * pair])), relu(Quad::rounded(sums[2 * pair + 1])));
    });
    if (y > 0) pooler.take(y - 1, row);
  }
}

}  // namespace

void launch_shrink(Stream& stream, const ColorReader& source, face::Shrinking shrinking,
                   const ImageView& target) {
  constexpr int kSharingLanes = 4;
  const int lanes = shrinking.factor >= kSharingLanes ? kSharingLanes : 1;
  const dim3 grid(ceil_div(target.info.width * lanes, kShrinkThreads), target.info.height);
  launch(stream, lanes == 1 ? shrink<1> : shrink<kSharingLanes>, {grid, kShrinkThreads}, source,
         shrinking, target.planes[0]);
}

void launch_stem(Stream& stream, const NetworkRun& run, const face::Readers& readers,
                 const Word* words) {
  const Tiling tiling(run.batch, 2, kStemColumns,
                      kStemWarpsPerMultiprocessor * stream.device().limits().multiprocessors);
  launch(stream, stem, {dim3(tiling.count()), kWarpSize}, run, readers, tiling, words);
}

}  // namespace cudacam::cuda
