// Small kernels from registers: a lane keeps the unfinished sums of its run of a strip, and the
// loop is the code of a single row.
#include <bit>

#include "cuda/convolve/alpha_check.cuh"
#include "cuda/convolve/strip.cuh"

namespace cudacam::cuda {
namespace {

/// The largest separable kernel whose unfinished sums fit in registers.
constexpr int kSeparableRadius = 4;

struct Weights {
  float values[kMaxBankSize * 9];
  int kernels;
  float centre;
  Combiner combiner;
};

/// A subclass's `kWarps` run on each multiprocessor. For 4K RGBx and GRAY8 on an H200, that was
/// within 2% of the best count, and one row ahead instead of two cost the larger kernels 5%.
///
/// Its `push` takes a lane's samples of the next row, and gives the results of the row
/// `kRadius` above it.
template <class Pixels, int Radius>
struct Window {
  using L = Pixels;
  static constexpr int kRadius = Radius;
  static constexpr int kSide = 2 * Radius + 1;
  static constexpr int kSums = L::live(kRunWords * L::kSamplesPerWord);
  static constexpr int kSamples = kSums + 2 * Radius * L::kLiveChannels;
  static_assert(Radius * L::kChannels <= kHaloSamples);

  __device__ __forceinline__ static float add_row(float sum, const float* taps,
                                                  const float* samples) {
#pragma unroll
    for (int i = 0; i < kSide; ++i) sum = fmaf(taps[i], samples[i * L::kLiveChannels], sum);
    return sum;
  }
};

/// A sum moves up one register with each row that is added to it, so no register is ever copied.
template <class L, int Radius>
struct Dense : Window<L, Radius> {
  using W = Window<L, Radius>;
  static constexpr int kWarps = Radius > 1 || W::kSums > 12 ? 20 : 24;
  static constexpr int kRowsAhead = Radius == 1 ? 3 : 2;
  float partial[W::kSide][W::kSums] = {};

  __device__ __forceinline__ void push(const Weights& weights, const Codec& codec,
                                       const float* samples, float (&codes)[W::kSums]) {
#pragma unroll
    for (int y = W::kSide - 1; y >= 0; --y) {
#pragma unroll
      for (int x = 0; x < W::kSums; ++x) {
        const float above = y == 0 ? 0 : partial[y - 1][x];
        partial[y][x] = W::add_row(above, weights.values + y * W::kSide, samples + x);
      }
    }
    memcpy(codes, partial[W::kSide - 1], sizeof codes);
    codec.to_codes(codes);
  }
};

/// The row's weights are scaled by `kWeightScale` and the column's by `kSumScale`, so the sums come
/// out as codes.
template <class L, int Radius>
struct Separable : Window<L, Radius> {
  using W = Window<L, Radius>;
  static constexpr int kWarps = W::kSums > 12 ? 8 : 12;
  static constexpr int kRowsAhead = 2;
  float partial[W::kSide][W::kSums] = {};

  __device__ __forceinline__ void push(const Weights& weights, const Codec& codec,
                                       const float* samples, float (&codes)[W::kSums]) {
#pragma unroll
    for (int x = 0; x < W::kSums; ++x) {
      const float along = W::add_row(0, weights.values, samples + x);
      const float* column = weights.values + W::kSide;
#pragma unroll
      for (int y = W::kSide - 1; y > 0; --y)
        partial[y][x] = fmaf(column[y], along, partial[y - 1][x]);
      partial[0][x] = fmaf(column[0], along, codec.offset);
    }
    memcpy(codes, partial[W::kSide - 1], sizeof codes);
  }
};

/// Keeps the samples instead of sums, so that its registers do not grow with the kernels.
template <class L>
struct Bank : Window<L, 1> {
  using W = Window<L, 1>;
  static constexpr int kWarps = W::kSums > 12 ? 12 : 16;
  static constexpr int kRowsAhead = 2;
  float rows[3][W::kSamples] = {};

  __device__ __forceinline__ void push(const Weights& weights, const Codec& codec,
                                       const float* samples, float (&results)[W::kSums]) {
#pragma unroll
    for (int y = 0; y < 3; ++y) memcpy(rows[y], y < 2 ? rows[y + 1] : samples, sizeof rows[0]);
#pragma unroll
    for (float& result : results) result = weights.combiner.start();
#pragma unroll 1
    for (int k = 0; k < weights.kernels; ++k) {
      float sums[W::kSums] = {};
#pragma unroll
      for (int i = 0; i < 3 * W::kSums; ++i) {
        const int y = i / W::kSums;
        const int x = i % W::kSums;
        sums[x] = W::add_row(sums[x], weights.values + 9 * k + 3 * y, rows[y] + x);
      }
      weights.combiner.add(sums, results);
    }
    weights.combiner.finish(results);
    codec.to_codes(results);
  }
};

/// The samples of the run at `run` in shared memory, and those within reach on either side.
template <class W>
__device__ __forceinline__ void unpack(const uint8_t* run, const Codec& codec, float* samples) {
  using L = W::L;
  constexpr int kHalo = std::bit_ceil<unsigned>(ceil_div(W::kRadius * L::kPixelBytes, 4));
  constexpr int kFirst = L::live(kHalo * L::kSamplesPerWord) - W::kRadius * L::kLiveChannels;
  uint32_t words[kHalo + kRunWords + kHalo];
  load_words<kHalo>(run - 4 * kHalo, words);
  load_words<kRunWords>(run, words + kHalo);
  load_words<kHalo>(run + kRunBytes, words + kHalo + kRunWords);
#pragma unroll
  for (int i = 0; i < W::kSamples; ++i) samples[i] = codec.sample<L>(words, kFirst + i);
}

template <class W, bool ChecksAlpha>
__global__ void __launch_bounds__(kWarpSize, resident_blocks(W::kWarps))
    convolve_in_registers(const __grid_constant__ Pass pass, const __grid_constant__ Codec codec,
                          const __grid_constant__ Weights weights, int band_rows, AlphaFlag flag) {
  using L = W::L;
  // A row stays in the ring until its own results are complete.
  using Rows = Strip<std::conditional_t<L::kSampleBytes == 1, uint8_t, uint16_t>,
                     std::bit_ceil(W::kRadius + 1U)>;
  __shared__ typename Rows::Ring ring;
  const Rows strip(pass, ring);
  const int offset = threadIdx.x * kRunBytes;
  const int bytes_left = pass.row_bytes() - Rows::left() - offset;
  const int top = blockIdx.y * band_rows;
  const int bottom = min(top + band_rows, pass.height);
  const Column target(pass.target, Rows::left() + offset);
  W window;
  AlphaCheck<L, ChecksAlpha> alpha(pass);

  strip.template walk<W::kRowsAhead>(top - W::kRadius, bottom + W::kRadius, [&](int newest) {
    float samples[W::kSamples];
    unpack<W>(strip.row(newest) + offset, codec, samples);
    float codes[W::kSums];
    window.push(weights, codec, samples, codes);
    const int y = newest - W::kRadius;
    if (y < top) return;
    Run<kRunWords> run;
    load_words<kRunWords>(strip.row(y) + offset, run.words);
    if (W::kRadius == kSeparableRadius && weights.centre != 0) {
#pragma unroll
      for (int i = 0; i < W::kSums; ++i)
        codes[i] = fmaf(weights.centre * codec.sample<L>(run.words, i), kSumScale, codes[i]);
    }
    codec.pack<L>(codes, run);
    run.store(target[y], bytes_left);
    alpha.see(run, bytes_left);
  });
  alpha.report(pass, flag);
}

/// Copies taps to the middle of `side` weights.
void place(const double* taps, int count, double scale, float* weights, int side) {
  for (int i = 0; i < count; ++i) weights[(side - count) / 2 + i] = taps[i] * scale;
}

Weights dense_weights(const Filter& filter, int side) {
  Weights weights{{}, 0, 0, {filter.combine == Combine::Magnitude}};
  for (const Kernel& kernel : filter.bank) {
    float* rows = weights.values + (weights.kernels++ * side + (side - kernel.height) / 2) * side;
    for (int y = 0; y < kernel.height; ++y) {
      place(&kernel.coefficients[y * kernel.width], kernel.width, kWeightScale, rows + y * side,
            side);
    }
  }
  return weights;
}

Weights separable_weights(const Factors& factors, int side) {
  Weights weights{{}, 1, static_cast<float>(factors.centre * kWeightScale), {}};
  place(factors.row.data(), factors.row.size(), kWeightScale, weights.values, side);
  place(factors.column.data(), factors.column.size(), kSumScale, weights.values + side, side);
  return weights;
}

/// `MayBlur` is whether the window takes any of the named blurs.
template <class W, bool MayBlur = false>
PreparedFilter prepared_as(const Weights& weights) {
  const auto enqueue = [weights](Stream& stream, const Pass& pass, const PassTables& tables) {
    const StripGrid grid(stream, pass, kStripBytes, W::kWarps);
    launch(stream,
           pass.weighs_by_alpha() ? convolve_in_registers<W, (MayBlur && W::L::kMayHaveAlpha)>
                                  : convolve_in_registers<W, false>,
           {grid.blocks, kWarpSize}, pass, Codec(pass), weights, grid.band_rows, tables.alpha);
  };
  return {{}, enqueue};
}

}  // namespace

std::optional<PreparedFilter> in_registers(const Pass& pass, const DeviceLimits& /*limits*/) {
  const Filter& filter = *pass.filter;
  std::optional<PreparedFilter> prepared;
  with_layout(pass, [&]<class L>(L) {
    if (filter.radius() <= 1) {
      const Weights weights = dense_weights(filter, 3);
      prepared = filter.combines() ? prepared_as<Bank<L>>(weights)
                                   : prepared_as<Dense<L, 1>, true>(weights);
    } else if constexpr (L::kSampleBytes == 2) {  // For 8 bits the tensor cores are faster.
      if (filter.combines()) return;
      if (filter.factors && filter.radius() <= kSeparableRadius) {
        using W = Separable<L, kSeparableRadius>;
        prepared = prepared_as<W, true>(separable_weights(*filter.factors, W::kSide));
      } else if (filter.radius() == 2) {
        prepared = prepared_as<Dense<L, 2>>(dense_weights(filter, 5));
      }
    }
  });
  return prepared;
}

}  // namespace cudacam::cuda
