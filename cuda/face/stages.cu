// A run of units as an assembly line. Each warp of a block has one job for the whole tile, and
// keeps its weights in registers: it loads 16 channels, or makes 16 of one unit, or the heads'
// products. At every beat each warp takes a row from those before it and leaves one for those after
// it, so shared memory holds only two rows between units, and nothing in between reaches device
// memory.
#include "cuda/face/tiling.cuh"
#include "cuda/face/unit.cuh"
#include "cuda/launch.cuh"

namespace cudacam::cuda {
namespace {

#ifdef __CUDA_ARCH__
constexpr int kCompiledFor = __CUDA_ARCH__ / 10;
#else
constexpr int kCompiledFor = 0;
#endif

enum class Kind { Trunk, Backbone, Neck };

/// `kWidths` are the channels of the input, and of each unit's output.
template <Kind kKind, int... kWidths>
struct Line {
  static constexpr int kUnits = sizeof...(kWidths) - 1;
  static constexpr bool kIsNeck = kKind == Kind::Neck;
  /// The unit, counted from 1, whose rows are the stage's `output`.
  static constexpr int kOutputUnit = kKind == Kind::Trunk ? 0 : kIsNeck ? 1 : kUnits;
  static constexpr int kColumns = kStripColumns - 2 * kUnits;

  // Station 0 loads, station 1 is the first unit, and the heads come after the last.
  static CUDACAM_INLINE constexpr int width(int station) { return std::array{kWidths...}[station]; }
  static CUDACAM_INLINE constexpr int first_warp(int station) {
    return station == 0 ? 0 : first_warp(station - 1) + width(station - 1) / kGroupChannels;
  }
  static CUDACAM_INLINE constexpr int first_word(int station) {
    if (station == 1) return 0;
    return first_word(station - 1) + width(station - 1) / kGroupChannels *
                                         (pointwise_words(width(station - 2)) + kDepthwiseWords);
  }

  static constexpr int kWarps = first_warp(kUnits + 1) + kIsNeck;
  static constexpr int kThreads = kWarps * kWarpSize;
  /// Older cards need more registers for a unit than two blocks would leave them.
  static CUDACAM_INLINE constexpr int blocks_per_multiprocessor(int compute_capability) {
    return kWarps <= 10 && compute_capability >= 90 ? 2 : 1;
  }
  /// The warps that pass their rows on.
  static constexpr int kSenders = first_warp(kUnits + kIsNeck);
};

/// A warp's row, as the operands that the next unit's warps need.
struct Tray {
  Word pairs[2];
};

template <class Line>
class Worker {
 public:
  __device__ __forceinline__ Worker(const NetworkRun& run, const face::Stage& stage,
                                    const Tile& tile, Tray (*trays)[2])
      : run_(run),
        stage_(stage),
        tile_(tile),
        trays_(trays),
        warp_(uniform(threadIdx.x / kWarpSize)) {}

  template <int kStation = 0>
  __device__ __forceinline__ void work(const Word* words) const {
    if constexpr (kStation <= Line::kUnits) {
      constexpr int kFirst = Line::first_warp(kStation);
      constexpr int kEnd = Line::first_warp(kStation + 1);
      if (warp_ >= kEnd) return work<kStation + 1>(words);
      if constexpr (kStation == 0) {
        load();
      } else {
        make_unit<kStation>(words, warp_ - kFirst);
      }
    } else if constexpr (Line::kIsNeck) {
      make_heads(words);
    }
  }

 private:
  /// Calls `body(index, beat)` for `count` beats from `first` on, and keeps time through the
  /// others.
  template <class Body>
  __device__ __forceinline__ void on_beats(int first, int count, const Body& body) const {
    // Warps meet here from different places in the code, which `__syncthreads` does not allow.
    const auto meet = [] { asm volatile("barrier.sync 1, %0;" ::"n"(Line::kThreads) : "memory"); };
    const int beats = tile_.rect.height + 3 * Line::kUnits + Line::kIsNeck;
    int beat = 0;
    for (; beat < first; ++beat) meet();
#pragma unroll 1
    for (; beat < first + count; ++beat) {
      body(beat - first, beat);
      meet();
    }
    for (; beat < beats; ++beat) meet();
  }

  __device__ __forceinline__ void send(int beat, const Row& row) const {
#pragma unroll
    for (int pair = 0; pair < 2; ++pair) {
      trays_[warp_][beat % 2].pairs[pair].lanes[lane_index()] =
          operand(row[2 * pair], row[2 * pair + 1]);
    }
  }

  /// What a station sent at the beat before.
  template <int kStation>
  __device__ __forceinline__ auto sent_by(int beat) const {
    constexpr int kFirst = Line::first_warp(kStation);
    return [this, side = (beat - 1) % 2](int group, int pair) {
      return trays_[kFirst + group][side].pairs[pair].lanes[lane_index()];
    };
  }

  __device__ __forceinline__ __half* values_of(const face::Tensor& tensor) const {
    return run_.workspace + tensor.start(run_.batch, run_.batch.pictures[tile_.picture]);
  }

  /// Beyond the picture's edges it repeats them, and the first unit puts zeros there.
  __device__ __forceinline__ void load() const {
    constexpr int kChannels = Line::width(0);
    const Size size = tile_.size;
    const int channel = warp_ * kGroupChannels + lane_channel();
    const __half* input = values_of(stage_.input) + channel;
    const __half* coarser = values_of(stage_.coarser) + channel;
    const bool merges = Line::kIsNeck && stage_.coarser;
    Row row;
    Row addends;
    const auto fetch = [&](int index) {
      const size_t y = min(max(tile_.rect.y - Line::kUnits + index, 0), size.height - 1);
#pragma unroll
      for (int i = 0; i < kLanePixels; ++i) {
        const int x = min(max(tile_.rect.x - Line::kUnits + lane_column() + i, 0), size.width - 1);
        row[i] = Quad::load(input + (y * size.width + x) * kChannels);
        addends[i] = merges ? Quad::load(coarser + (y / 2 * (size.width / 2) + x / 2) * kChannels)
                            : Quad::zero();
      }
    };
    fetch(0);
    on_beats(0, tile_.rect.height + 2 * Line::kUnits, [&](int index, int beat) {
      if constexpr (Line::kIsNeck) {
#pragma unroll
        for (int i = 0; i < kLanePixels; ++i) {
          row[i] = {__hadd2(row[i].low, addends[i].low), __hadd2(row[i].high, addends[i].high)};
        }
      }
      send(beat, row);
      fetch(index + 1);
    });
  }

  template <int kStation>
  __device__ __forceinline__ void make_unit(const Word* words, int group) const {
    using Walker = UnitWalker<Line::width(kStation - 1)>;
    constexpr int kChannels = Line::width(kStation);
    constexpr int kFirstWord = Line::first_word(kStation);
    // The rows and columns around the tile that the later units need of this one.
    constexpr int kHalo = Line::kUnits - kStation;
    const Rect& rect = tile_.rect;
    const int channel = group * kGroupChannels;

    Walker walker(words + kFirstWord + group * Walker::kWords, tile_.size, rect.x - kHalo - 1);
    Pooler<kChannels> pooler(values_of(stage_.pooled) + channel, tile_.size.width, rect);
    __half* output = values_of(stage_.output) + channel + lane_channel();
    on_beats(3 * kStation - 2, rect.height + 2 * kHalo + 2, [&](int index, int beat) {
      const int y = index - 2 - kHalo;
      const Row row = walker.step(rect.y + y + 1, sent_by<kStation - 1>(beat));
      if constexpr (kHalo > 0 || Line::kIsNeck) {
        send(beat, row);
      } else if (stage_.pooled && y >= 0) {
        pooler.take(y, row);
      }
      if (kStation == Line::kOutputUnit && stage_.output && y >= 0 && y < rect.height) {
        for_pixels(y, -kHalo,
                   [&](int i, size_t pixel) { row[i].store(output + pixel * kChannels); });
      }
    });
  }

  __device__ __forceinline__ void make_heads(const Word* words) const {
    constexpr int kFirstWord = Line::first_word(Line::kUnits + 1);
    const Pointwise<face::kFeatureChannels> pointwise(words + kFirstWord);
    float* heads = reinterpret_cast<float*>(values_of(stage_.heads)) + lane_channel();
    on_beats(3 * Line::kUnits + 1, tile_.rect.height, [&](int y, int beat) {
      const RowSums sums = pointwise(sent_by<Line::kUnits>(beat));
      for_pixels(y, 0, [&](int i, size_t pixel) {
        *reinterpret_cast<float4*>(heads + pixel * face::kHeadChannels) = sums[i];
      });
    });
  }

  /// Visits the lane's pixels within the tile, of a strip that starts at the tile's (`left`, `y`).
  template <class Visit>
  __device__ __forceinline__ void for_pixels(int y, int left, const Visit& visit) const {
    const Rect& rect = tile_.rect;
    const size_t first = size_t{1} * (rect.y + y) * tile_.size.width + rect.x;
#pragma unroll
    for (int i = 0; i < kLanePixels; ++i) {
      const int x = left + lane_column() + i;
      if (x >= 0 && x < rect.width) visit(i, first + x);
    }
  }

  const NetworkRun& run_;
  const face::Stage& stage_;
  Tile tile_;
  Tray (*trays_)[2];  ///< two for each warp: it fills one while the other is read
  int warp_;
};

template <class Line>
__global__ void __launch_bounds__(Line::kThreads, Line::blocks_per_multiprocessor(kCompiledFor))
    run_line(const __grid_constant__ NetworkRun run, const __grid_constant__ face::Stage stage,
             const __grid_constant__ Tiling tiling, const Word* __restrict__ words) {
  __shared__ Tray trays[Line::kSenders][2];
  Worker<Line>(run, stage, tiling.of_block(run.batch), trays).work(words);
}

template <class Line>
void launch_line(Stream& stream, const NetworkRun& run, const face::Stage& stage,
                 const Word* words) {
  const DeviceLimits& limits = stream.device().limits();
  const Tiling tiling(
      run.batch, stage.input.stride, Line::kColumns,
      Line::blocks_per_multiprocessor(limits.compute_capability) * limits.multiprocessors);
  launch(stream, run_line<Line>, {dim3(tiling.count()), Line::kThreads}, run, stage, tiling, words);
}

using face::kLargeTrunk;
using face::kSmallTrunk;
using SmallTrunk = Line<Kind::Trunk, kSmallTrunk[0], kSmallTrunk[1], kSmallTrunk[2], kSmallTrunk[3],
                        kSmallTrunk[4]>;
using LargeTrunk = Line<Kind::Trunk, kLargeTrunk[0], kLargeTrunk[1], kLargeTrunk[2], kLargeTrunk[3],
                        kLargeTrunk[4]>;

constexpr int kWide = face::kFeatureChannels;

}  // namespace

void launch_trunk(Stream& stream, const NetworkRun& run, bool large, const Word* words) {
  (large ? launch_line<LargeTrunk> : launch_line<SmallTrunk>)(stream, run, face::kTrunk, words);
}

void launch_backbone(Stream& stream, const NetworkRun& run, int level, const Word* words) {
  launch_line<Line<Kind::Backbone, kWide, kWide, kWide>>(stream, run, face::kBackbones[level],
                                                         words);
}

void launch_neck(Stream& stream, const NetworkRun& run, int level, bool large, const Word* words) {
  (large ? launch_line<Line<Kind::Neck, kWide, kWide, kWide>>
         : launch_line<Line<Kind::Neck, kWide, kWide>>)(stream, run, face::kNecks[level], words);
}

}  // namespace cudacam::cuda
