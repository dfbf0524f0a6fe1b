// 8-bit kernels of up to five short rows on the tensor cores, without taking the channels apart.
// One product gives 16 bytes of a row from the 32 around them, and both the bands and the pixels
// stay in registers.
#include <cmath>

#include "cuda/convolve/mma.cuh"
#include "cuda/convolve/strip.cuh"
#include "cuda/convolve/tensor_bank.h"

namespace cudacam::cuda {
namespace {

/// What the registers allow.
constexpr int kWarps = 12;
constexpr int kRows = 2 * kStripRadius + 1;
/// The bytes of a product's eight chunks.
constexpr int kPieceBytes = 8 * kChunk;
constexpr int kPieces = kStripBytes / kPieceBytes;

__device__ __forceinline__ uint16_t saturate_pair(int first, int second) {
  uint32_t word;
  asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, 0;" : "=r"(word) : "r"(second), "r"(first));
  return word;
}

/// A lane's part of the products' operands, for the last `kRows` rows of the strip.
struct Operands {
  uint4 digits[kRows][2];
  uint2 pixels[kRows][kPieces] = {};

  __device__ __forceinline__ explicit Operands(const Band* bands) {
    const uint4* lane = reinterpret_cast<const uint4*>(bands) + threadIdx.x;
#pragma unroll
    for (int i = 0; i < 2 * kRows; ++i) digits[i / 2][i % 2] = __ldg(lane + i * kWarpSize);
  }

  __device__ __forceinline__ void take_row(const uint8_t* row, int turn) {
    const uint8_t* window = row + threadIdx.x / 4 * kChunk - kStripHaloBytes + threadIdx.x % 4 * 8;
#pragma unroll
    for (int i = 0; i < kPieces; ++i)
      pixels[turn][i] = *reinterpret_cast<const uint2*>(window + i * kPieceBytes);
  }

  /// So few taps cannot overflow, and one sum takes the high digits and then the low ones.
  __device__ __forceinline__ void multiply(int turn, int bias, int (&sums)[4 * kPieces]) const {
#pragma unroll
    for (int digit = 0; digit < 2; ++digit) {
#pragma unroll
      for (int& sum : sums) sum = digit == 0 ? 0 : sum * 256 + bias;
#pragma unroll
      for (int i = 0; i < kRows * kPieces; ++i) {
        const int tap = i / kPieces;
        const int piece = i % kPieces;
        multiply_add(digits[tap][digit], pixels[(turn + 1 + tap) % kRows][piece], sums + 4 * piece);
      }
    }
  }
};

__global__ void __launch_bounds__(kWarpSize, kWarps)
    convolve_tensor_strips(const __grid_constant__ Pass pass, const Band* bands, int bias,
                           int shift, uint32_t merge, int band_rows) {
  // A row stays in the ring until its own results are complete.
  using Rows = Strip<uint8_t, 4>;
  __shared__ Rows::Ring ring;
  __shared__ __align__(kRunBytes) uint8_t results[kStripBytes];
  const Rows strip(pass, ring);
  const int run_offset = threadIdx.x * kRunBytes;
  const int bytes_left = pass.row_bytes() - Rows::left() - run_offset;
  const int top = blockIdx.y * band_rows;
  const int bottom = min(top + band_rows, pass.height);
  const Column target(pass.target, Rows::left() + run_offset);
  // A lane's sums are two neighbouring bytes in each of two chunks of every piece.
  uint8_t* pairs = results + threadIdx.x % 4 * 2 * kChunk + threadIdx.x / 4 * 2;
  Operands operands(bands);

  strip.walk<kRows>(top - kStripRadius, bottom + kStripRadius, [&](int newest, int turn) {
    operands.take_row(strip.row(newest), turn);
    const int y = newest - kStripRadius;
    if (y < top) return;
    int sums[4 * kPieces];
    operands.multiply(turn, bias, sums);
#pragma unroll
    for (int i = 0; i < 2 * kPieces; ++i) {
      const int* pair = sums + i / 2 * 4 + i % 2;
      *reinterpret_cast<uint16_t*>(pairs + i / 2 * kPieceBytes + i % 2 * kChunk) =
          saturate_pair(pair[0] >> shift, pair[2] >> shift);
    }
    __syncwarp();
    Run<kRunWords> run;
    uint32_t kept[kRunWords];
    load_words<kRunWords>(results + run_offset, run.words);
    load_words<kRunWords>(strip.row(y) + run_offset, kept);
#pragma unroll
    for (int i = 0; i < kRunWords; ++i) run.words[i] = permute(run.words[i], kept[i], merge);
    run.store(target[y], bytes_left);
  });
}

}  // namespace

void filter_tensor_strips(Stream& stream, const Pass& pass, const TensorBank& bank) {
  uint32_t merge = 0;
  for (int b = 0; b < 4; ++b) merge |= (pass.filters(b % pass.channels) ? b : 4 + b) << 4 * b;
  const StripGrid grid(stream, pass, kWarps);
  const int shift = -std::ilogb(bank.units[0]);
  const int bias = std::lround(std::ldexp(pass.filter->offset + 0.5, shift));
  launch(stream, convolve_tensor_strips, grid.shape, pass, bank.bands, bias, shift, merge,
         grid.band_rows);
}

}  // namespace cudacam::cuda
