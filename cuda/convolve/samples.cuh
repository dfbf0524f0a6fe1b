// What the convolve kernels share: moving words, and turning their samples into floats and back.
#pragma once

#include <type_traits>

#include "cuda/convolve/paths.h"
#include "cuda/launch.cuh"

namespace cudacam::cuda {

/// A pass's pixels at compile time. Of four channels at most three are filtered, so kernels compute
/// only those "live" samples, and `Codec` puts the idle one last.
template <int SampleBytes, int Channels>
struct Layout {
  static constexpr int kSampleBytes = SampleBytes;
  static constexpr int kChannels = Channels;
  static constexpr int kPixelBytes = SampleBytes * Channels;
  static constexpr int kSamplesPerWord = 4 / SampleBytes;
  static constexpr int kLiveChannels = Channels == 4 ? 3 : Channels;

  /// The number of live samples among so many, which must be a multiple of four.
  static constexpr int live(int samples) { return Channels == 4 ? samples / 4 * 3 : samples; }
  static constexpr bool is_live(int position) { return Channels != 4 || position % 4 != 3; }
  static constexpr int position_of(int live) { return Channels == 4 ? live + live / 3 : live; }
  static constexpr int live_at(int position) { return position - (Channels == 4) * (position / 4); }
};

template <class Function>
void with_layout(const Pass& pass, Function function) {
  if (pass.sample_bytes == 1) {
    if (pass.channels == 1) return function(Layout<1, 1>());
    if (pass.channels == 2) return function(Layout<1, 2>());
    if (pass.channels == 3) return function(Layout<1, 3>());
    return function(Layout<1, 4>());
  }
  if (pass.channels == 1) return function(Layout<2, 1>());
  if (pass.channels == 2) return function(Layout<2, 2>());
  return function(Layout<2, 4>());
}

/// `__byte_perm`, without the masking that it adds to a selector that is not constant.
__device__ __forceinline__ uint32_t permute(uint32_t low, uint32_t high, uint32_t selector) {
  uint32_t result;
  asm("prmt.b32 %0, %1, %2, %3;" : "=r"(result) : "r"(low), "r"(high), "r"(selector));
  return result;
}

/// The widest access that `N` words are made of. Their address must be aligned to it.
template <int N>
using WordVector =
    std::conditional_t<N % 4 == 0, uint4, std::conditional_t<N % 2 == 0, uint2, uint32_t>>;

template <int N>
__device__ __forceinline__ void load_words(const uint8_t* from, uint32_t* words) {
  using Vector = WordVector<N>;
#pragma unroll
  for (int i = 0; i < 4 * N; i += sizeof(Vector)) {
    const Vector vector = *reinterpret_cast<const Vector*>(from + i);
    memcpy(words + i / 4, &vector, sizeof(Vector));
  }
}

/// `N` words of a row, which may end among them.
template <int N>
struct Run {
  using Vector = WordVector<N>;
  static constexpr int kVectorWords = sizeof(Vector) / 4;

  uint32_t words[N] = {};

  /// A pointer from a table has lost its address space, which `__ldg` gives back.
  __device__ __forceinline__ void load_read_only(const uint8_t* from) {
#pragma unroll
    for (int i = 0; i < N; i += kVectorWords) {
      const Vector vector = __ldg(reinterpret_cast<const Vector*>(from + 4 * i));
      memcpy(words + i, &vector, sizeof vector);
    }
  }

  /// May read the row's padding, up to `kPassAlignment`.
  __device__ __forceinline__ void load(const uint8_t* from, int bytes_left) {
#pragma unroll
    for (int i = 0; i < N; i += kVectorWords) {
      if (4 * i < bytes_left) load_words<kVectorWords>(from + 4 * i, words + i);
    }
  }

  __device__ __forceinline__ void store(uint8_t* to) const {
#pragma unroll
    for (int i = 0; i < N; i += kVectorWords) {
      Vector vector;
      memcpy(&vector, words + i, sizeof vector);
      *reinterpret_cast<Vector*>(to + 4 * i) = vector;
    }
  }

  __device__ __forceinline__ void store(uint8_t* to, int bytes_left) const {
    if (bytes_left >= 4 * N) return store(to);
    if (bytes_left <= 0) return;
    uint32_t last = words[0];
#pragma unroll
    for (int i = 1; i < N; ++i) {
      if (4 * i > bytes_left) continue;
      reinterpret_cast<uint32_t*>(to)[i - 1] = last;
      last = words[i];
    }
#pragma unroll
    for (int b = 0; b < 3; ++b) {
      if (b < (bytes_left & 3)) to[(bytes_left & ~3) + b] = last >> 8 * b;
    }
  }
};

/// Rounds and saturates two results into the low bytes of a word, under the low bytes of `above`.
__device__ __forceinline__ uint32_t pack_bytes(float first, float second, uint32_t above = 0) {
  uint32_t word;
  asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %3;"
      : "=r"(word)
      : "r"(__float2int_rn(second)), "r"(__float2int_rn(first)), "r"(above));
  return word;
}

__device__ __forceinline__ uint32_t saturate(float value, int max_code) {
  return min(__float2uint_rn(value), static_cast<uint32_t>(max_code));
}

/// A bank's result so far.
struct Combiner {
  bool magnitude;

  __device__ __forceinline__ float start() const { return magnitude ? 0 : -INFINITY; }

  template <int N>
  __device__ __forceinline__ void add(const float (&sums)[N], float (&results)[N]) const {
    if (magnitude) {
#pragma unroll
      for (int i = 0; i < N; ++i) results[i] = fmaf(sums[i], sums[i], results[i]);
    } else {
#pragma unroll
      for (int i = 0; i < N; ++i) results[i] = fmaxf(sums[i], results[i]);
    }
  }

  template <int N>
  __device__ __forceinline__ void finish(float (&results)[N]) const {
    if (!magnitude) return;
#pragma unroll
    for (int i = 0; i < N; ++i) asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(results[i]));
  }
};

/// A sample's bits, read as a float, are the sample times 2^-149. The GPU multiplies such subnormal
/// numbers exactly and at full speed, so one byte permutation replaces a conversion. Weights are
/// scaled up to bring sums, and their squares, back among the normal numbers.
inline constexpr double kWeightScale = 0x1p96;
inline constexpr float kSumScale = 0x1p53F;

/// Selectors for `permute` that hide a pass's byte order and its unfiltered channels.
struct Codec {
  uint32_t extract[4] = {};  ///< each sample of a word
  uint32_t merge[2] = {};    ///< results and source bytes, for even and for odd words
  float offset;
  int max_code;

  explicit Codec(const Pass& pass)
      : offset(static_cast<float>(pass.filter->offset)), max_code(pass.max_code) {
    const bool idle_first = pass.channels == 4 && pass.filters(3);
    const int reorder = idle_first ? 3 : pass.big_endian ? 1 : 0;
    for (int i = 0; i < 4 / pass.sample_bytes; ++i) {
      extract[i] = pass.sample_bytes == 1
                       ? 0x4440 | (i ^ reorder)
                       : 0x4400 | ((2 * i + 1) ^ reorder) << 4 | (2 * i ^ reorder);
    }
    for (int b = 0; b < 8; ++b) {
      const bool filtered = pass.filters(b / pass.sample_bytes % pass.channels);
      merge[b / 4] |= (filtered ? b % 4 ^ reorder : 4 + b % 4) << b % 4 * 4;
    }
  }

  template <class L>
  __device__ __forceinline__ float sample(const uint32_t* words, int live) const {
    const int position = L::position_of(live);
    return __uint_as_float(
        permute(words[position / L::kSamplesPerWord], 0, extract[position % L::kSamplesPerWord]));
  }

  template <int N>
  __device__ __forceinline__ void to_codes(float (&sums)[N]) const {
#pragma unroll
    for (float& sum : sums) sum = fmaf(sum, kSumScale, offset);
  }

  /// Rounds and saturates `codes`, and writes them over the filtered samples in `run`.
  template <class L, int N>
  __device__ __forceinline__ void pack(const float* codes, Run<N>& run) const {
#pragma unroll
    for (int i = 0; i < N; ++i) {
      const auto value = [&](int sample) {
        // An idle sample repeats its neighbour, which costs less than a constant.
        const int position = i * L::kSamplesPerWord + sample;
        return codes[L::live_at(position - !L::is_live(position))];
      };
      const uint32_t word = L::kSampleBytes == 1
                                ? pack_bytes(value(0), value(1), pack_bytes(value(2), value(3)))
                                : saturate(value(0), max_code) | saturate(value(1), max_code) << 16;
      run.words[i] = L::kChannels % 2 == 0 ? permute(word, run.words[i], merge[i % 2]) : word;
    }
  }
};

/// Whether any of `count` rows from `top` on is a row of zeros, which has no address.
__device__ __forceinline__ bool has_zero_rows(const Pass& pass, int top, int count) {
  return pass.border == Border::Zero && (top < 0 || top + count > pass.height);
}

/// Fills a block's table of `count` source rows from `top` on, and waits for it. The last row is
/// repeated up to `capacity`, for reading ahead. Returns whether any of `tile` is to be filtered.
__device__ __forceinline__ bool begin_tile(const Pass& pass, const DeviceRegions& regions,
                                           const Rect& tile, int top, int count, int capacity,
                                           const uint8_t** rows) {
  for (int i = threadIdx.x; i < capacity; i += blockDim.x)
    rows[i] = pass.source_row(top + min(i, count - 1));
  bool wanted = regions.region != Region::Roi;
  for (int i = threadIdx.x; !wanted && i < regions.count; i += blockDim.x) {
    wanted = overlap(pass.samples_of(regions.rectangles[i]), tile);
  }
  return __syncthreads_or(wanted) != 0;
}

}  // namespace cudacam::cuda
