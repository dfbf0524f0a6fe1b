// Storing four pixels by two in any output format.
#pragma once

#include "core/output/plan.h"
#include "cuda/intrinsics.cuh"
#include "cuda/rows.cuh"

namespace cudacam::cuda {

/// Four pixels of a row. A word holds one channel of two pixels that are two apart, 16 bits each.
struct Quad {
  Pixel<uint32_t> even;
  Pixel<uint32_t> odd;
};

/// The same columns of an even row and the odd one below it, in either order.
struct QuadPair {
  Quad rows[2];
  int y[2];
};

/// Writes the quads at column `x`, a multiple of 4 inside the picture; rows and columns past it are
/// not written.
class QuadWriter {
 public:
  __device__ QuadWriter(const OutputPlan& plan, int x)
      : plan_(plan),
        x_(x),
        height_(plan.height),
        columns_(min(plan.width - x, 4)),
        is_whole_and_aligned_(columns_ == 4 && plan.is_aligned) {}

  /// With fewer branches, for an aligned picture whose width is a multiple of 4.
  __device__ static QuadWriter whole(const OutputPlan& plan, int x) {
    QuadWriter writer(plan, x);
    writer.columns_ = 4;
    writer.is_whole_and_aligned_ = true;
    return writer;
  }

  template <OutputFamily kFamily>
  __device__ __forceinline__ void store(const QuadPair& pair) const {
    store<kFamily>(pair, pair);
  }

  /// Four 32-bit pixels in the output's byte order.
  __device__ __forceinline__ uint4 packed32(const Quad& quad) const {
    const uint2 even = packed(quad.even);
    const uint2 odd = packed(quad.odd);
    return {even.x, odd.x, even.y, odd.y};
  }

  /// For an aligned picture. A `whole` writer's has no branch.
  __device__ __forceinline__ void store_aligned_packed32(const QuadPair& pair) const {
    const Plane& plane = plan_.planes[0];
#pragma unroll
    for (int r = 0; r < 2; ++r) {
      const uint4 pixels = packed32(pair.rows[r]);
      auto* quad = reinterpret_cast<uint4*>(in_row(plane.data + 4 * x_, plane, pair.y[r]));
      if (pair.y[r] >= height_) continue;
      if (columns_ == 4) {
        *quad = pixels;
      } else {
        quad->x = pixels.x;
        if (columns_ > 1) quad->y = pixels.y;
        if (columns_ > 2) quad->z = pixels.z;
      }
    }
  }

  /// For kernels whose arithmetic dwarfs a uniform branch, and which are too long to repeat.
  __device__ __forceinline__ void store_any(const QuadPair& pair) const { store_any(pair, pair); }

  /// Chroma is the mean over `for_chroma`'s pixels in place of `pair`'s.
  __device__ __forceinline__ void store_any(const QuadPair& pair,
                                            const QuadPair& for_chroma) const {
    switch (plan_.family) {
      case OutputFamily::Packed32: return store<OutputFamily::Packed32>(pair, for_chroma);
      case OutputFamily::Packed24: return store<OutputFamily::Packed24>(pair, for_chroma);
      case OutputFamily::Planar: return store<OutputFamily::Planar>(pair, for_chroma);
      case OutputFamily::Gray8: return store<OutputFamily::Gray8>(pair, for_chroma);
      case OutputFamily::Yuv420: return store<OutputFamily::Yuv420>(pair, for_chroma);
      case OutputFamily::Yuv422: return store<OutputFamily::Yuv422>(pair, for_chroma);
      case OutputFamily::Gray16: return store<OutputFamily::Gray16>(pair, for_chroma);
      case OutputFamily::Rgba64: return store<OutputFamily::Rgba64>(pair, for_chroma);
      case OutputFamily::P010: return store<OutputFamily::P010>(pair, for_chroma);
    }
  }

 private:
  template <OutputFamily kFamily>
  __device__ __forceinline__ void store(const QuadPair& pair, const QuadPair& for_chroma) const {
#pragma unroll
    for (int r = 0; r < 2; ++r) {
      if (pair.y[r] < height_) store_row<kFamily>(pair.rows[r], for_chroma.rows[r], pair.y[r]);
    }
    if constexpr (kFamily == OutputFamily::Yuv420 || kFamily == OutputFamily::P010) {
      store_chroma_420<kFamily>(for_chroma);
    }
  }

  /// Writes `kBytes` with the widest stores there are, or else the first `valid_bytes` one by one.
  template <int kBytes>
  __device__ __forceinline__ void write(uint8_t* to, uint4 words, int valid_bytes) const {
    if (is_whole_and_aligned_) {
      if constexpr (kBytes == 16) *reinterpret_cast<uint4*>(to) = words;
      if constexpr (kBytes == 12) *reinterpret_cast<uint3*>(to) = {words.x, words.y, words.z};
      if constexpr (kBytes == 8) *reinterpret_cast<uint2*>(to) = {words.x, words.y};
      if constexpr (kBytes == 4) *reinterpret_cast<uint32_t*>(to) = words.x;
      if constexpr (kBytes == 2) *reinterpret_cast<uint16_t*>(to) = words.x;
      return;
    }
#pragma unroll 1
    for (int i = 0; i < valid_bytes; ++i) {
      to[i] = words.x;
      words = {__funnelshift_r(words.x, words.y, 8), __funnelshift_r(words.y, words.z, 8),
               __funnelshift_r(words.z, words.w, 8), words.w >> 8};
    }
  }

  template <int kPixelBytes>
  __device__ __forceinline__ void write_pixels(int plane, int y, uint4 words) const {
    write<4 * kPixelBytes>(
        in_row(plan_.planes[plane].data + x_ * kPixelBytes, plan_.planes[plane], y), words,
        columns_ * kPixelBytes);
  }

  /// Channels 0 and 1 of the first pixel, then of the second, a byte each.
  __device__ __forceinline__ static uint32_t leading_channels(const Pixel<uint32_t>& two) {
    return two.channels[0] + (two.channels[1] << 8);
  }

  /// Two 32-bit pixels in the output's byte order.
  __device__ __forceinline__ uint2 packed(const Pixel<uint32_t>& two) const {
    const uint32_t trailing = two.channels[2] | 0xFF00FF00;
    return {permute(leading_channels(two), trailing, plan_.byte_selectors[0]),
            permute(leading_channels(two), trailing, plan_.byte_selectors[1])};
  }

  /// The two pixels' luma, in bytes 0 and 1.
  __device__ __forceinline__ uint32_t luma_pair(const Pixel<uint32_t>& two) const {
    static_assert(kLumaShift == 16);
    const uint32_t leading_weights = plan_.luma_weights[0] | plan_.luma_weights[1] << 16;
    const uint32_t last_weight = plan_.luma_weights[2];
    const uint32_t offset = plan_.luma_offset;
    const uint32_t leading = leading_channels(two);
    return __byte_perm(
        __dp2a_lo(leading_weights, leading, __dp2a_lo(last_weight, two.channels[2], offset)),
        __dp2a_hi(leading_weights, leading, __dp2a_hi(last_weight, two.channels[2], offset)), 0x62);
  }

  __device__ __forceinline__ uint32_t luma(const Quad& quad) const {
    return __byte_perm(luma_pair(quad.even), luma_pair(quad.odd), 0x5140);
  }

  /// Pixels 0 and 1, or 2 and 3, as 16-bit luma or grey.
  __device__ __forceinline__ uint32_t deep_luma(const Quad& quad, int half) const {
    uint32_t even = plan_.luma_offset;
    uint32_t odd = plan_.luma_offset;
#pragma unroll
    for (int c = 0; c < 3; ++c) {
      even += plan_.luma_weights[c] * (quad.even.channels[c] >> 16 * half & 0xFFFF);
      odd += plan_.luma_weights[c] * (quad.odd.channels[c] >> 16 * half & 0xFFFF);
    }
    return __byte_perm(even, odd, 0x7632);
  }

  /// Pixels 0 and 1, or 2 and 3, as 16-bit RGBA.
  __device__ __forceinline__ static uint4 deep_pixels(const Quad& quad, int half) {
    const uint32_t selector = 0x5410 + half * 0x2222;
    const uint32_t* even = quad.even.channels;
    const uint32_t* odd = quad.odd.channels;
    return {__byte_perm(even[0], even[1], selector), __byte_perm(even[2], ~0U, selector),
            __byte_perm(odd[0], odd[1], selector), __byte_perm(odd[2], ~0U, selector)};
  }

  /// One channel summed over each cell's part of a row. A pixel without a partner counts twice.
  __device__ __forceinline__ uint32_t cell_sums(const Quad& quad, int c) const {
    const uint32_t has_partner = columns_ == 4 ? ~0U : columns_ > 1 ? 0xFFFFU : 0U;
    const uint32_t even = quad.even.channels[c];
    return even + ((quad.odd.channels[c] & has_partner) | (even & ~has_partner));
  }

  /// U and V of the first cell, then of the second, a byte each.
  __device__ __forceinline__ uint32_t chroma(const Quad& one_row, const Quad& other_row) const {
    int values[4] = {kChromaOffset, kChromaOffset, kChromaOffset, kChromaOffset};
#pragma unroll
    for (int c = 0; c < 3; ++c) {
      const uint32_t sums = cell_sums(one_row, c) + cell_sums(other_row, c);
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        values[i] +=
            plan_.chroma_weights[i % 2][c] * static_cast<int>(i < 2 ? sums & 0xFFFF : sums >> 16);
      }
    }
#pragma unroll
    for (int& value : values) value = min(value >> kChromaShift, 255);
    return __byte_perm(values[0] + (values[1] << 8), values[2] + (values[3] << 8), 0x5410);
  }

  /// U and V of the first or the second cell, 16 bits each.
  __device__ __forceinline__ uint32_t deep_chroma(const QuadPair& pair, int cell) const {
    const bool has_partner = columns_ > 2 * cell + 1;
    uint32_t values[2] = {kDeepChromaOffset, kDeepChromaOffset};
#pragma unroll
    for (int c = 0; c < 3; ++c) {
      uint32_t sum = 0;
#pragma unroll
      for (const Quad& quad : pair.rows) {
        const uint32_t even = quad.even.channels[c];
        const uint32_t ones = 0x0101;
        sum = __dp2a_lo(
            __byte_perm(even, has_partner ? quad.odd.channels[c] : even, 0x5410 + cell * 0x2222),
            ones, sum);
      }
#pragma unroll
      for (int i = 0; i < 2; ++i) values[i] += plan_.chroma_weights[i][c] * sum;
    }
#pragma unroll
    for (uint32_t& value : values) value = min(value >> kDeepChromaShift, 0xFFFFU);
    return __byte_perm(values[0], values[1], 0x5410) & kP010Masks;
  }

  template <OutputFamily kFamily>
  __device__ __forceinline__ void store_row(const Quad& quad, const Quad& for_chroma, int y) const {
    if constexpr (kFamily == OutputFamily::Packed32) {
      write_pixels<4>(0, y, packed32(quad));
    } else if constexpr (kFamily == OutputFamily::Packed24) {
      const uint4 pixels = packed32(quad);
      write_pixels<3>(
          0, y,
          {__byte_perm(pixels.x, pixels.y, 0x4210), __byte_perm(pixels.y, pixels.z, 0x5421),
           __byte_perm(pixels.z, pixels.w, 0x6542), 0});
    } else if constexpr (kFamily == OutputFamily::Planar) {
#pragma unroll
      for (int c = 0; c < 3; ++c) {
        write_pixels<1>(c, y, {quad.even.channels[c] + (quad.odd.channels[c] << 8), 0, 0, 0});
      }
    } else if constexpr (kFamily == OutputFamily::Yuv422) {
      // An odd width repeats its last pixel.
      const uint32_t lumas = permute(luma(quad), 0,
                                     columns_ == 1   ? 0x0000
                                     : columns_ == 3 ? 0x2210
                                                     : 0x3210);
      const uint32_t chromas = chroma(for_chroma, for_chroma);
      write<8>(plan_.planes[0].row(y) + 2 * x_,
               {permute(lumas, chromas, plan_.byte_selectors[0]),
                permute(lumas, chromas, plan_.byte_selectors[1]), 0, 0},
               2 * round_up(columns_, 2));
    } else if constexpr (kFamily == OutputFamily::Gray16 || kFamily == OutputFamily::P010) {
      constexpr uint32_t kMask = kFamily == OutputFamily::P010 ? kP010Masks : ~0U;
      write_pixels<2>(0, y, {deep_luma(quad, 0) & kMask, deep_luma(quad, 1) & kMask, 0, 0});
    } else if constexpr (kFamily == OutputFamily::Rgba64) {
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        write<16>(plan_.planes[0].row(y) + 8 * x_ + 16 * half, deep_pixels(quad, half),
                  8 * min(columns_ - 2 * half, 2));
      }
    } else {
      write_pixels<1>(0, y, {luma(quad), 0, 0, 0});
    }
  }

  template <OutputFamily kFamily>
  __device__ __forceinline__ void store_chroma_420(QuadPair pair) const {
    const int top = min(pair.y[0], pair.y[1]);
    if (top + 1 >= height_) {
      if (top >= height_) return;
      // The last row of an odd height has no partner, and counts twice.
      if (pair.y[0] == top) {
        pair.rows[1] = pair.rows[0];
      } else {
        pair.rows[0] = pair.rows[1];
      }
    }
    const int cells = ceil_div(columns_, 2);
    if (kFamily == OutputFamily::P010) {
      write<8>(plan_.planes[1].row(top / 2) + 2 * x_,
               {deep_chroma(pair, 0), deep_chroma(pair, 1), 0, 0}, 4 * cells);
      return;
    }
    const uint32_t chromas = chroma(pair.rows[0], pair.rows[1]);
    if (!plan_.planes[2].data) {
      write<4>(plan_.planes[1].row(top / 2) + x_, {chromas, 0, 0, 0}, 2 * cells);
      return;
    }
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      write<2>(plan_.planes[1 + i].row(top / 2) + x_ / 2,
               {__byte_perm(chromas, 0, 0x20 + 0x11 * i), 0, 0, 0}, cells);
    }
  }

  static constexpr uint32_t kP010Masks = kP010Mask * 0x10001U;

  const OutputPlan& plan_;
  int x_;
  int height_;
  int columns_;
  bool is_whole_and_aligned_;
};

}  // namespace cudacam::cuda
