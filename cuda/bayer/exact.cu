// 8-bit bilinear and Malvar in integers. A thread owns 4 x kRows pixels and keeps their samples in
// registers, two to a word; neighbouring threads' reads overlap in the L1 cache.
#include "cuda/bayer/load.cuh"
#include "cuda/output/shifted_store.cuh"

namespace cudacam::cuda::bayer {
namespace {

// Malvar at 4K on an H200: 14.4 us; 14.7 with 128 threads, and 15.6 with those and 4 rows.
constexpr int kRows = 8;
constexpr int kThreads = 64;
constexpr int kRadius = 2;

__device__ constexpr uint32_t in_both_halves(int value) { return (value & 0xFFFF) * 0x10001U; }

/// Reads columns x - 2 to x + 5 of a row with three aligned loads. At the frame's edges only the
/// offsets and the byte selectors differ, so no thread takes a slower path.
class RowReader {
 public:
  __device__ RowReader(const Mosaic& mosaic, int x)
      : left_(max(x - 4, 0)), center_(x), right_(x + 4 < mosaic.width ? x + 4 : left_) {
    if (x == 0 || x + 4 + kRadius > mosaic.width) {
      low_selector_ = high_selector_ = 0;
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        low_selector_ |= ((mosaic.columns(x - 2 + i) - x + 4) & 7) << 4 * i;
        high_selector_ |= ((mosaic.columns(x + 2 + i) - x) & 7) << 4 * i;
      }
    }
  }

  __device__ __forceinline__ uint2 read(const uint8_t* row) const {
    const uint32_t center = load_word(row + center_);
    return {__byte_perm(load_word(row + left_), center, low_selector_),
            __byte_perm(center, load_word(row + right_), high_selector_)};
  }

 private:
  uint32_t left_;
  uint32_t center_;
  uint32_t right_;
  uint32_t low_selector_ = 0x5432;
  uint32_t high_selector_ = 0x5432;
};

struct Window {
  uint2 rows[kRows + 2 * kRadius];

  /// The samples at x and x + 2.
  __device__ __forceinline__ uint32_t operator()(int x, int y) const {
    const uint2 row = rows[y + kRadius];
    const uint32_t selector = x % 2 == 0 ? 0x4240 : 0x4341;
    const uint32_t low = __byte_perm(row.x, 0, selector);
    const uint32_t high = __byte_perm(row.y, 0, selector);
    return x < 0 ? low : x < 2 ? __byte_perm(low, high, 0x5432) : high;
  }

  template <DemosaicMethod kMethod>
  __device__ __forceinline__ static uint32_t to_sample(uint32_t sums) {
    constexpr int kShift = kSumShift<kMethod>;
    constexpr int kHalf = 1 << (kShift - 1);
    if constexpr (kMethod == DemosaicMethod::Malvar) {
      // A negative sum has borrowed from the half above it. The bias pays that back.
      constexpr int kBias = 4096;
      sums = __viaddmin_s16x2_relu(sums + in_both_halves(kBias), in_both_halves(kHalf - kBias),
                                   in_both_halves(255 << kShift));
    } else {
      sums += in_both_halves(kHalf);
    }
    return sums >> kShift & in_both_halves(255);
  }
};

__device__ __forceinline__ int y_of(const BayerPlan& plan, int row) {
  return plan.row_in_band(blockIdx.y * kRows, kRows, row);
}

__device__ __forceinline__ Window read_window(const Conversion& conversion, int x) {
  const Mosaic& mosaic = conversion.mosaic;
  const RowReader reader(mosaic, x);
  Window window;
#pragma unroll
  for (int row = -kRadius; row < kRows + kRadius; ++row) {
    window.rows[row + kRadius] =
        reader.read(mosaic.plane.row(mosaic.rows(y_of(conversion.plan, row))));
  }
  return window;
}

/// Calls `store` with each pair of the window's rows.
template <DemosaicMethod kMethod, class Store>
__device__ __forceinline__ void demosaic_quads(const BayerPlan& plan, const Window& window,
                                               const Store& store) {
#pragma unroll
  for (int row = 0; row < kRows; row += 2) {
    const auto quad = [&](int y) {
      return Quad{interpolate<kMethod>(window, 0, y), interpolate<kMethod>(window, 1, y)};
    };
    store({{quad(row), quad(row + 1)}, {y_of(plan, row), y_of(plan, row + 1)}});
  }
}

template <DemosaicMethod kMethod, OutputFamily kFamily>
__global__ void __launch_bounds__(kThreads)
    exact_kernel(const __grid_constant__ Conversion conversion) {
  const int x = 4 * (blockIdx.x * kThreads + threadIdx.x);
  if (x >= conversion.mosaic.width) return;
  const Window window = read_window(conversion, x);
  const QuadWriter writer(conversion.plan.output, x);
  demosaic_quads<kMethod>(conversion.plan, window,
                          [&](const QuadPair& pair) { writer.store<kFamily>(pair); });
}

constexpr int kShiftedQuads = kThreads / kWarpSize * ShiftedWriter::kQuadsPerWarp;

template <DemosaicMethod kMethod>
__global__ void __launch_bounds__(kThreads)
    shifted_kernel(const __grid_constant__ Conversion conversion) {
  const int x = 4 * (blockIdx.x * kShiftedQuads + threadIdx.x - threadIdx.x / kWarpSize - 1);
  const Window window = read_window(conversion, min(max(x, 0), (conversion.mosaic.width - 1) & ~3));
  const ShiftedWriter writer(conversion.plan.output, x);
  demosaic_quads<kMethod>(conversion.plan, window,
                          [&](const QuadPair& pair) { writer.store(pair); });
}

template <DemosaicMethod kMethod>
auto kernel_for(const OutputPlan& output) {
  if (!output.is_aligned) return shifted_kernel<kMethod>;
  switch (output.family) {
    case OutputFamily::Packed32: return exact_kernel<kMethod, OutputFamily::Packed32>;
    case OutputFamily::Packed24: return exact_kernel<kMethod, OutputFamily::Packed24>;
    case OutputFamily::Planar: return exact_kernel<kMethod, OutputFamily::Planar>;
    case OutputFamily::Yuv420: return exact_kernel<kMethod, OutputFamily::Yuv420>;
    case OutputFamily::Yuv422: return exact_kernel<kMethod, OutputFamily::Yuv422>;
    default: return exact_kernel<kMethod, OutputFamily::Gray8>;
  }
}

}  // namespace

void demosaic_exact(Stream& stream, const Conversion& conversion) {
  const BayerPlan& plan = conversion.plan;
  const auto kernel = plan.method == DemosaicMethod::Malvar
                          ? kernel_for<DemosaicMethod::Malvar>(plan.output)
                          : kernel_for<DemosaicMethod::Bilinear>(plan.output);
  const int quads = ceil_div(conversion.mosaic.width, 4);
  const dim3 grid(
      plan.output.is_aligned ? ceil_div(quads, kThreads) : ceil_div(quads + 1, kShiftedQuads),
      ceil_div(conversion.mosaic.height, kRows));
  launch(stream, kernel, {grid, kThreads}, conversion);
}

}  // namespace cudacam::cuda::bayer
