// Bilinear and Malvar in single precision, with levels, gains, matrix and transfer in the same
// pass.
//
// Preparing a sample costs more than loading it, so each is prepared once: a warp walks down a
// strip, a lane prepares four samples of each row, and shuffles bring it its neighbours'. The
// first and the last lane are there only to be neighbours.
#include <algorithm>

#include "cuda/bayer/develop.cuh"
#include "cuda/bayer/packed.cuh"
#include "cuda/launch.cuh"

namespace cudacam::cuda::bayer {
namespace {

// On an H200, 4 x 5, 8 x 2 and 8 x 3 were all within 3% of this.
constexpr int kWarps = 16;
constexpr int kBlocksPerMultiprocessor = 1;
/// For a frame so small that full blocks would leave most multiprocessors idle.
constexpr int kFewerWarps = kWarps / 2;
constexpr int kStripWidth = 4 * (kWarpSize - 2);
constexpr int kRadius = 2;

struct Row {
  float samples[4 + 2 * kRadius];
};

/// The rows of one cell, and two on either side.
template <bool kHasCurve, bool kIsPrepared>
struct Window {
  Row rows[2 + 2 * kRadius];

  __device__ __forceinline__ float operator()(int x, int y) const {
    return rows[y + kRadius].samples[x + kRadius];
  }

  template <DemosaicMethod kMethod>
  __device__ __forceinline__ static float to_sample(float sum) {
    return !kHasCurve ? sum : kIsPrepared ? maximum(sum, 0) : saturate(sum);
  }
};

template <bool kHasCurve, class Reader>
__device__ __forceinline__ Row prepare_row(const Reader& reader,
                                           const typename Reader::Fetched& fetched,
                                           const Amplifier (&amplifiers)[2]) {
  Row row;
  float* own = row.samples + kRadius;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    own[i] = reader.sample(fetched, i, amplifiers[i % 2], kHasCurve);
  }
#pragma unroll
  for (int i = 0; i < kRadius; ++i) {
    own[i - kRadius] = __shfl_up_sync(kWholeWarp, own[4 - kRadius + i], 1);
    own[4 + i] = __shfl_down_sync(kWholeWarp, own[i], 1);
  }
  return row;
}

template <DemosaicMethod kMethod, bool kHasCurve, bool kIsPrepared, class Look>
__device__ __forceinline__ Quad finish_row(const Window<kHasCurve, kIsPrepared>& window, int y,
                                           const Look& look, const ColorPlan& plan, bool uses_table,
                                           const uint8_t* curve) {
  const Pixel<float> pixels[] = {
      interpolate<kMethod>(window, 0, y), interpolate<kMethod>(window, 1, y),
      interpolate<kMethod>(window, 2, y), interpolate<kMethod>(window, 3, y)};
  return uses_table ? develop_quad(pixels, look, curve)
                    : develop_quad<kHasCurve>(pixels, look, plan);
}

/// How the frame is cut into strips, one for each warp.
struct Strips {
  unsigned across;
  unsigned down;
};

/// The commonest outputs have kernels of their own, unrolled until the window's rows are back in
/// their registers. Those are quicker still if the width is a whole number of quads.
enum class Output { Any, Packed32, WholePacked32, WholeYuv420 };
/// Those kernels reflect a row only once, and fetch up to four beyond a whole cell.
constexpr int kLeastRows = 6;

template <DemosaicMethod kMethod, bool kHasCurve, Output kOutput, class Reader>
__global__ void __launch_bounds__(kWarps* kWarpSize, kBlocksPerMultiprocessor)
    color_kernel(const __grid_constant__ Conversion conversion, Strips strips) {
  constexpr bool kIsPrepared = std::is_same_v<Reader, PreparedReader>;
  const Mosaic& mosaic = conversion.mosaic;
  const BayerPlan& plan = conversion.plan;
  const int lane = threadIdx.x;
  // The shuffle tells the compiler that all lanes agree.
  const unsigned strip = blockIdx.x * blockDim.y + __shfl_sync(kWholeWarp, threadIdx.y, 0);
  // Bands differ by a row, so a block takes several, which evens out the multiprocessors' work.
  const unsigned band = strip % strips.down;
  const unsigned place = strip / strips.down;
  const int x = static_cast<int>(place) * kStripWidth + 4 * (lane - 1);
  const bool writes = lane != 0 && lane != kWarpSize - 1 && x < mosaic.width;
  const unsigned cell_rows = ceil_div(mosaic.height, 2);
  const int top = 2 * (band * cell_rows / strips.down);
  const int rows = 2 * ((band + 1) * cell_rows / strips.down) - top;

  const Reader reader(conversion, x);
  constexpr bool kIsWhole = kOutput == Output::WholePacked32 || kOutput == Output::WholeYuv420;
  const auto writer = kIsWhole ? QuadWriter::whole(plan.output, x) : QuadWriter(plan.output, x);
  const auto y_of = [&](int row) { return plan.row_in_band(top, rows, row); };
  const auto fetch = [&](int row) {
    const int y = y_of(row);
    return reader.fetch(kOutput == Output::Any ? mosaic.rows(y)
                                               : min(abs(y), 2 * mosaic.height - 2 - y));
  };
  typename Reader::Fetched fetched[2 + 2 * kRadius];
#pragma unroll
  for (int i = 0; i < 2 + 2 * kRadius; ++i) fetched[i] = fetch(i - kRadius);

  const bool uses_table = kHasCurve && (kOutput != Output::Any || conversion.curve);
  const uint8_t* curve = uses_table ? share_curve<kFewerWarps>(*conversion.curve) : nullptr;
  if (place >= strips.across) return;

  await_earlier_kernel();
  const CellAmplifiers amplifiers = amplifiers_of(conversion);
  const auto& look = look_of<kIsPrepared>(conversion);
  Window<kHasCurve, kIsPrepared> window;
#pragma unroll
  for (int i = 0; i < 2 * kRadius; ++i) {
    window.rows[i + 2] = prepare_row<kHasCurve>(reader, fetched[i], amplifiers.sites[i % 2]);
  }

  auto* next = fetched + 2 * kRadius;
  for (int row = 0;;) {
#pragma unroll
    for (int round = 0; round < (kOutput == Output::Any ? 1 : 1 + kRadius); ++round) {
#pragma unroll
      for (int i = 0; i < 2 * kRadius; ++i) window.rows[i] = window.rows[i + 2];
#pragma unroll
      for (int i = 0; i < 2; ++i) {
        window.rows[2 * kRadius + i] = prepare_row<kHasCurve>(reader, next[i], amplifiers.sites[i]);
        next[i] = fetch(row + 2 + kRadius + i);
      }
      const QuadPair pair{{finish_row<kMethod>(window, 0, look, plan.color, uses_table, curve),
                           finish_row<kMethod>(window, 1, look, plan.color, uses_table, curve)},
                          {y_of(row), y_of(row + 1)}};
      if (writes) {
        if constexpr (kOutput == Output::Any) {
          writer.store_any(pair);
        } else if constexpr (kOutput == Output::WholeYuv420) {
          writer.store<OutputFamily::Yuv420>(pair);
        } else {
          writer.store_aligned_packed32(pair);
        }
      }
      row += 2;
      if (row >= rows) return;
    }
  }
}

template <DemosaicMethod kMethod, Output kOutput, class Reader>
auto kernel_for_curve(const BayerPlan& plan) {
  return plan.color.curve.active ? color_kernel<kMethod, true, kOutput, Reader>
                                 : color_kernel<kMethod, false, kOutput, Reader>;
}

bool has_own_kernel(OutputFamily family, const BayerPlan& plan) {
  return plan.output.family == family && plan.output.height >= kLeastRows;
}

bool has_whole_quads(const BayerPlan& plan) { return plan.output.width % 4 == 0; }

template <DemosaicMethod kMethod, class Reader>
auto kernel_for_mosaic(const BayerPlan& plan) {
  if (!has_own_kernel(OutputFamily::Packed32, plan)) {
    return kernel_for_curve<kMethod, Output::Any, Reader>(plan);
  }
  // A packed mosaic gets here only in whole quads.
  if constexpr (!std::is_same_v<Reader, PackedReader>) {
    if (!has_whole_quads(plan)) return kernel_for_curve<kMethod, Output::Packed32, Reader>(plan);
  }
  return kernel_for_curve<kMethod, Output::WholePacked32, Reader>(plan);
}

template <DemosaicMethod kMethod>
auto kernel_for_prepared(const Conversion& conversion) {
  const BayerPlan& plan = conversion.plan;
  return has_own_kernel(OutputFamily::Yuv420, plan) && has_whole_quads(plan) && conversion.curve
             ? color_kernel<kMethod, true, Output::WholeYuv420, PreparedReader>
             : kernel_for_curve<kMethod, Output::Any, PreparedReader>(plan);
}

template <DemosaicMethod kMethod>
auto kernel_for(const Conversion& conversion) {
  const BayerPlan& plan = conversion.plan;
  if (conversion.controls) return kernel_for_prepared<kMethod>(conversion);
  return conversion.mosaic.is_packed()
             ? kernel_for_mosaic<kMethod, PackedReader>(plan)
             : kernel_for_mosaic<kMethod, QuadReader<Reach::TwoSamples>>(plan);
}

}  // namespace

void demosaic_color(Stream& stream, const Conversion& conversion) {
  const BayerPlan& plan = conversion.plan;
  using enum DemosaicMethod;
  const auto kernel = plan.method == None
                          ? kernel_for_curve<None, Output::Any, PreparedReader>(plan)
                      : plan.method == Malvar ? kernel_for<Malvar>(conversion)
                                              : kernel_for<Bilinear>(conversion);
  // A strip prepares four rows more than it writes, so strips are as long as one wave of blocks
  // allows.
  const int across = ceil_div(conversion.mosaic.width, kStripWidth);
  const int resident = stream.device().limits().multiprocessors * kBlocksPerMultiprocessor * kWarps;
  const int height = conversion.mosaic.height;
  const int down = std::clamp(resident / across, 1, ceil_div(height, 4));
  const unsigned warps = 2 * across * down <= resident ? kFewerWarps : kWarps;
  // A balance comes from the kernel before, and nothing else does.
  launch(stream, kernel,
         {.grid = dim3(ceil_div(across * down, warps)),
          .block = {kWarpSize, warps},
          .overlaps = conversion.balance != nullptr},
         conversion, Strips{static_cast<unsigned>(across), static_cast<unsigned>(down)});
}

}  // namespace cudacam::cuda::bayer
