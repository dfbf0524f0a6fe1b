// Any kernel or bank on the tensor cores. A block splits a tile's pixels into planes of bytes in
// shared memory, multiplies them as they are by the bank's bands, and interleaves the results.
#include "cuda/convolve/mma.cuh"
#include "cuda/convolve/samples.cuh"
#include "cuda/convolve/tensor_bank.h"

namespace cudacam::cuda {
namespace {

/// On an H200, eight warps and tiles twice as high were within 3% of this, from 9x9 to 31x31.
constexpr int kThreads = 4 * kWarpSize;
constexpr int kWarpRows = 8;
constexpr int kTileWidth = 128;
constexpr int kTileHeight = kThreads / kWarpSize * kWarpRows;
/// Pitches are odd multiples of 16 bytes, which keeps eight rows in different banks.
constexpr int kResultPitch = kTileWidth + 16;
constexpr int kResultPlane = kTileHeight * kResultPitch;
/// Shared memory holds the addresses of the source rows, the source planes and the result planes.
constexpr int kRowTableBytes = round_up(kTileHeight + kMaxDenseSide, 2) * sizeof(void*);
/// Pixels move in groups that make one word of each plane.
constexpr int kGroup = 4;

struct Tiling {
  Plane kept;  ///< where the channels that are not filtered come from
  int halo;
  int radius_x;
  int radius_y;
  int pitch;
  int plane_bytes;
  int channel_count;  ///< of filtered ones
  int planes[8];      ///< for each byte of a pixel; low bytes first; -1 if it is not filtered
  Combiner combiner;
  float offset;
};

/// A word of the four bytes at `index(0)` to `index(3)` of `words`.
template <class Index>
__device__ __forceinline__ uint32_t gather(const uint32_t* words, Index index) {
  const auto pair = [&](int a, int b) {
    return __byte_perm(words[a / 4], words[b / 4], a % 4 | (4 + b % 4) << 4);
  };
  return __byte_perm(pair(index(0), index(1)), pair(index(2), index(3)), 0x5410);
}

/// Byte `b` of each pixel of a group.
template <int PixelBytes>
__device__ __forceinline__ uint32_t plane_word(const Run<PixelBytes>& group, int b) {
  return gather(group.words, [b](int pixel) { return pixel * PixelBytes + b; });
}

/// Stages `count` groups from pixel `x` on, which are aligned and inside the picture.
template <class L>
__device__ __forceinline__ void stage_groups(const Tiling& tiling, const uint8_t* const* rows,
                                             int x, int count, uint8_t* tile) {
  constexpr int kBytes = L::kPixelBytes;
  // All of a small kernel's loads are in flight at once.
  constexpr int kBatch = kBytes <= 4 ? 14 : 7;
  const int height = kTileHeight + 2 * tiling.radius_y;
  const int row_step = kThreads / count;
  const int column = threadIdx.x % count * kGroup;
  const unsigned offset = (x + column) * kBytes;
  if (threadIdx.x >= row_step * count) return;
  // Rows past the last go where the results will be. Behind a branch, each load would wait its
  // turn.
  uint8_t* spare =
      tile + tiling.channel_count * L::kSampleBytes * tiling.plane_bytes + 4 * threadIdx.x;
  for (int first = threadIdx.x / count; first < height; first += kBatch * row_step) {
    Run<kBytes> groups[kBatch];
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      groups[i].load_read_only(rows[min(first + i * row_step, height - 1)] + offset);
    }
#pragma unroll
    for (int b = 0; b < kBytes; ++b) {
      if (tiling.planes[b] < 0) continue;
      uint8_t* to = tile + tiling.planes[b] * tiling.plane_bytes + first * tiling.pitch + column;
#pragma unroll
      for (int i = 0; i < kBatch; ++i, to += row_step * tiling.pitch) {
        *reinterpret_cast<uint32_t*>(first + i * row_step < height ? to : spare) =
            plane_word(groups[i], b);
      }
    }
  }
}

/// Stages any `count` pixels from `x` on, a byte at a time.
template <class L>
__device__ __forceinline__ void stage_pixels(const Pass& pass, const Tiling& tiling,
                                             const uint8_t* const* rows, int x, int count,
                                             uint8_t* tile) {
  for (int i = threadIdx.x; i < count * (kTileHeight + 2 * tiling.radius_y); i += kThreads) {
    const int y = i / count;
    uint8_t bytes[L::kPixelBytes] = {};
#pragma unroll
    for (int c = 0; c < L::kChannels; ++c) {
      const int sample = pass.source_sample((x + i % count) * L::kChannels + c, L::kChannels);
      if (!rows[y] || sample == kOutside) continue;
#pragma unroll
      for (int b = 0; b < L::kSampleBytes; ++b) {
        bytes[c * L::kSampleBytes + b] = __ldg(rows[y] + sample * L::kSampleBytes + b);
      }
    }
#pragma unroll
    for (int b = 0; b < L::kPixelBytes; ++b) {
      if (tiling.planes[b] < 0) continue;
      tile[tiling.planes[b] * tiling.plane_bytes + y * tiling.pitch + i % count] = bytes[b];
    }
  }
}

/// What this leaves unwritten meets only zeros, or makes results beyond the picture.
template <class L>
__device__ __forceinline__ void stage(const Pass& pass, const Tiling& tiling,
                                      const uint8_t* const* rows, int left, bool zero_rows,
                                      uint8_t* tile) {
  const int origin = left - tiling.halo;
  const int begin = left - tiling.radius_x;
  const int end =
      min(left + kTileWidth, ceil_div(pass.row_samples, L::kChannels)) + tiling.radius_x;
  int groups_begin = max(begin, 0) & -kGroup;
  int groups_end = min(end + kGroup - 1, pass.picture_samples / L::kChannels) & -kGroup;
  if (groups_begin < groups_end && !zero_rows) {
    stage_groups<L>(tiling, rows, groups_begin, (groups_end - groups_begin) / kGroup,
                    tile + groups_begin - origin);
  } else {
    groups_begin = groups_end = begin;
  }
#pragma unroll 1
  for (int side = 0; side < 2; ++side) {
    const int x = side == 0 ? begin : groups_end;
    stage_pixels<L>(pass, tiling, rows, x, (side == 0 ? groups_begin : end) - x, tile + x - origin);
  }
}

/// Adds one limb's response to the plane at `pixels`, times `unit`, for `N / 4` chunks of eight
/// rows. Neighbouring chunks share their pixels, and all of them share the bands.
template <int N>
__device__ __forceinline__ void add_limb(const TensorBank& bank, int limb, float unit,
                                         const uint8_t* pixels, int pitch, float (&sums)[N]) {
  constexpr int kSpan = N / 4;
  const int lane = threadIdx.x % kWarpSize;
  const Band* first_band = bank.bands + limb * bank.row_pairs * bank.chunks;
  const uint4* band = reinterpret_cast<const uint4*>(first_band) + lane;
  uint32_t address = __cvta_generic_to_shared(pixels + (lane % 8 + lane / 8 % 2) * pitch);
  uint4 next[2] = {__ldg(band), __ldg(band + kWarpSize)};
  int high[N] = {};
  int low[N] = {};
#pragma unroll 1
  for (int pair = 0; pair < bank.row_pairs; ++pair, address += 2 * pitch) {
    uint2 chunks[kSpan + kMaxChunks - 1];
#pragma unroll
    for (int i = 0; i < kSpan - 1; ++i) chunks[i] = load_matrices(address + i * kChunk);
#pragma unroll
    for (int step = 0; step < kMaxChunks; ++step) {
      if (step > 0 && step == bank.chunks) break;
      chunks[kSpan - 1 + step] = load_matrices(address + (kSpan - 1 + step) * kChunk);
      const uint4 digits[2] = {next[0], next[1]};
      band += 2 * kWarpSize;
      next[0] = __ldg(band);
      next[1] = __ldg(band + kWarpSize);
#pragma unroll
      for (int i = 0; i < kSpan; ++i) {
        multiply_add(digits[0], chunks[i + step], high + 4 * i);
        multiply_add(digits[1], chunks[i + step], low + 4 * i);
      }
    }
  }
#pragma unroll
  for (int i = 0; i < N; ++i) sums[i] = fmaf(low[i], unit, fmaf(high[i], 256 * unit, sums[i]));
}

/// A lane holds two neighbours in each of two rows of every chunk.
template <class L, int N>
__device__ __forceinline__ void put_results(const float (&values)[N], int max_code,
                                            uint8_t* results) {
  const int lane = threadIdx.x % kWarpSize;
#pragma unroll
  for (int i = 0; i < N; i += 4) {
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      auto* to = reinterpret_cast<uint16_t*>(results + (lane % 4 * 2 + row) * kResultPitch +
                                             i / 4 * kChunk + lane / 4 * 2);
      if constexpr (L::kSampleBytes == 1) {
        *to = pack_bytes(values[i + row], values[i + row + 2]);
      } else {
        const uint32_t first = saturate(values[i + row], max_code);
        const uint32_t second = saturate(values[i + row + 2], max_code);
        to[0] = __byte_perm(first, second, 0x40);
        to[kResultPlane / 2] = __byte_perm(first, second, 0x51);
      }
    }
  }
}

/// Filters a warp's eight rows of one channel. `Plain` is one limb of one kernel on one plane,
/// which needs no running sum or result, and has the registers for a wider span.
template <class L, bool Plain>
__device__ __forceinline__ void filter_rows(const Pass& pass, const Tiling& tiling,
                                            const TensorBank& bank, const uint8_t* pixels,
                                            uint8_t* results) {
  // 4K RGBx at 31x31 took 180 us on an H200 with eight chunks, and 251 with four.
  constexpr int kSpan = Plain ? 8 : 4;
#pragma unroll 1
  for (int x = 0; x < kTileWidth; x += kSpan * kChunk) {
    float values[4 * kSpan];
#pragma unroll
    for (float& value : values) value = Plain ? tiling.offset : tiling.combiner.start();
    if constexpr (Plain) {
      add_limb(bank, 0, bank.units[0], pixels + x, tiling.pitch, values);
    } else {
      for (int k = 0; k < bank.kernels; ++k) {
        float sums[4 * kSpan] = {};
#pragma unroll 1
        for (int term = 0; term < bank.limbs * L::kSampleBytes; ++term) {
          const int limb = k * bank.limbs + term / L::kSampleBytes;
          const int byte = term % L::kSampleBytes;
          add_limb(bank, limb, bank.units[limb] * (byte == 0 ? 1.0F : 256.0F),
                   pixels + byte * tiling.plane_bytes + x, tiling.pitch, sums);
        }
        tiling.combiner.add(sums, values);
      }
      tiling.combiner.finish(values);
#pragma unroll
      for (float& value : values) value += tiling.offset;
    }
    put_results<L>(values, pass.max_code, results + x);
  }
}

/// Interleaves a group's results with the channels that it keeps.
template <int PixelBytes>
__device__ __forceinline__ void interleave(const Tiling& tiling, const uint8_t* results,
                                           Run<PixelBytes>& group) {
  uint32_t planes[PixelBytes];
#pragma unroll
  for (int b = 0; b < PixelBytes; ++b) {
    const int plane = max(tiling.planes[b], 0);
    const uint32_t filtered = *reinterpret_cast<const uint32_t*>(results + plane * kResultPlane);
    planes[b] = tiling.planes[b] < 0 ? plane_word(group, b) : filtered;
  }
#pragma unroll
  for (int i = 0; i < PixelBytes; ++i) {
    group.words[i] = gather(
        planes, [i](int b) { return (4 * i + b) % PixelBytes * 4 + (4 * i + b) / PixelBytes; });
  }
}

/// Stores a warp's rows, a group of each for each lane.
template <class L>
__device__ __forceinline__ void store_rows(const Pass& pass, const Tiling& tiling,
                                           const uint8_t* results, int left, int top) {
  constexpr int kBytes = L::kPixelBytes;
  const int column = threadIdx.x % kWarpSize * kGroup;
  const int offset = (left + column) * kBytes;
  const int bytes_left = pass.row_bytes() - offset;
  const bool keeps = L::kChannels > 1 && !pass.filters_all();
  const uint8_t* kept = tiling.kept.row(top) + offset;
  uint8_t* target = pass.target.row(top) + offset;
  if (bytes_left >= kGroup * kBytes && top + kWarpRows <= pass.height) {
    Run<kBytes> groups[kWarpRows];
#pragma unroll
    for (int y = 0; y < kWarpRows; ++y, kept += tiling.kept.stride) {
      if (keeps) load_words<kBytes>(kept, groups[y].words);
    }
#pragma unroll
    for (int y = 0; y < kWarpRows; ++y, target += pass.target.stride) {
      interleave(tiling, results + y * kResultPitch + column, groups[y]);
      groups[y].store(target);
    }
    return;
  }
#pragma unroll 1
  for (int y = 0; y < min(kWarpRows, pass.height - top) && bytes_left > 0; ++y) {
    Run<kBytes> group;
    if (keeps) group.load(kept + y * tiling.kept.stride, bytes_left);
    interleave(tiling, results + y * kResultPitch + column, group);
    group.store(target + y * pass.target.stride, bytes_left);
  }
}

template <class L, bool Plain>
__global__ void __launch_bounds__(kThreads, 4)
    convolve_tensor_tiles(const __grid_constant__ Pass pass, const __grid_constant__ Tiling tiling,
                          const __grid_constant__ TensorBank bank, DeviceRegions regions) {
  extern __shared__ __align__(16) const uint8_t* rows[];
  uint8_t* tile = reinterpret_cast<uint8_t*>(rows) + kRowTableBytes;
  const int left = blockIdx.x * kTileWidth;
  const int top = blockIdx.y * kTileHeight;
  const Rect samples{left * L::kChannels, top, kTileWidth * L::kChannels, kTileHeight};
  const int first_row = top - tiling.radius_y;
  const int row_count = kTileHeight + 2 * tiling.radius_y;
  if (!begin_tile(pass, regions, samples, first_row, row_count, row_count, rows)) return;
  stage<L>(pass, tiling, rows, left, has_zero_rows(pass, first_row, row_count), tile);
  __syncthreads();

  const int y = threadIdx.x / kWarpSize * kWarpRows;
  if (top + y >= pass.height) return;
  const int plane_count = tiling.channel_count * L::kSampleBytes;
  uint8_t* results = tile + plane_count * tiling.plane_bytes + y * kResultPitch;
#pragma unroll 1
  for (int plane = 0; plane < plane_count; plane += L::kSampleBytes) {
    filter_rows<L, Plain>(pass, tiling, bank, tile + plane * tiling.plane_bytes + y * tiling.pitch,
                          results + plane * kResultPlane);
  }
  __syncwarp();
  store_rows<L>(pass, tiling, results, left, top + y);
}

Tiling tiling_of(const Pass& pass, const TensorBank& bank, const Plane& kept) {
  const Filter& filter = *pass.filter;
  const int halo = (bank.chunks - 1) * kChunk / 2;
  const int pitch = (kTileWidth + 2 * halo) | 16;
  Tiling tiling{.kept = kept,
                .halo = halo,
                .radius_x = filter.radius_x,
                .radius_y = filter.radius_y,
                .pitch = pitch,
                .plane_bytes = (kTileHeight + 2 * bank.row_pairs - 1) * pitch,
                .channel_count = 0,
                .planes = {},
                .combiner = {filter.combine == Combine::Magnitude},
                .offset = static_cast<float>(filter.offset)};
  for (int c = 0; c < pass.channels; ++c) {
    for (int b = 0; b < pass.sample_bytes; ++b) {
      const int plane = tiling.channel_count * pass.sample_bytes + (pass.big_endian ? 1 - b : b);
      tiling.planes[c * pass.sample_bytes + b] = pass.filters(c) ? plane : -1;
    }
    tiling.channel_count += pass.filters(c);
  }
  return tiling;
}

int shared_bytes_of(const Pass& pass, const Tiling& tiling) {
  return kRowTableBytes +
         tiling.channel_count * pass.sample_bytes * (tiling.plane_bytes + kResultPlane);
}

void launch_tiles(Stream& stream, const Pass& pass, const Tiling& tiling, const TensorBank& bank,
                  const DeviceRegions& regions) {
  with_layout(pass, [&]<class L>(L) {
    const bool plain = !pass.filter->combines() && bank.limbs == 1;
    const dim3 grid(ceil_div(pass.row_samples, kTileWidth * L::kChannels),
                    ceil_div(pass.height, kTileHeight));
    launch(stream,
           plain ? convolve_tensor_tiles<L, L::kSampleBytes == 1> : convolve_tensor_tiles<L, false>,
           {grid, kThreads, shared_bytes_of(pass, tiling)}, pass, tiling, bank, regions);
  });
}

}  // namespace

void filter_tensor_tiles(Stream& stream, const Pass& pass, const TensorBank& bank,
                         const DeviceRegions& regions) {
  const Tiling tiling = tiling_of(pass, bank, pass.source);
  // A block that has a multiprocessor to itself cannot hide its loads, and may not even fit.
  if (2 * shared_bytes_of(pass, tiling) <= stream.device().limits().shared_bytes_per_block) {
    launch_tiles(stream, pass, tiling, bank, regions);
    return;
  }
  Plane kept = pass.source;
  for (int channel = 0; channel < pass.channels; ++channel) {
    if (!pass.filters(channel)) continue;
    Pass part = pass;
    part.filtered = 1U << channel;
    launch_tiles(stream, part, tiling_of(part, bank, kept), bank, regions);
    kept = pass.target;
  }
}

}  // namespace cudacam::cuda
