// A bank of kernels as the tensor cores take it: banded matrices of 8-bit digits.
#pragma once

#include <cstdint>
#include <vector>

#include "core/convolve/filter.h"
#include "core/maths.h"

namespace cudacam::cuda {

/// One matrix product gives this many neighbours in a row from as many columns of two source rows.
inline constexpr int kChunk = 16;
inline constexpr int kMaxChunks = 1 + ceil_div(kMaxDenseSide - 1, kChunk);
/// Enough for `kMaxGain`.
inline constexpr int kMaxLimbs = 4;

/// A strip's products reach this far to each side, and this many rows up and down.
inline constexpr int kStripHaloBytes = 8;
inline constexpr int kStripRadius = 2;

/// A 16x32 matrix of high digits and one of low digits, each as the 32 lanes of a warp hold it. For
/// tiles that is two rows of a kernel against one chunk; for strips, one row against two chunks.
struct alignas(16) Band {
  int8_t digits[2][32][16];
};

/// A kernel is the sum of its limbs, each a matrix of 16-bit integers times a power of two.
/// Products and their sums are exact, so the only error is what the last limb leaves over.
struct TensorBank {
  int kernels = 0;
  int limbs = 0;
  bool for_strips = false;  ///< with one band for each row
  int row_pairs = 0;
  int chunks = 0;  ///< The halo is 8 * (chunks - 1) pixels on each side.
  float units[kMaxBankSize * kMaxLimbs] = {};
  /// In device memory, by kernel, limb, pair of rows and chunk; and one more, to be read ahead.
  const Band* bands = nullptr;
};

struct QuantizedBank {
  TensorBank bank;
  std::vector<Band> bands;
};

/// Takes the fewest limbs that are accurate enough for samples up to `max_code`. If one is, and
/// `strip_channels` is not 0, the bands are for strips of that many channels.
QuantizedBank quantize(const Filter& filter, int max_code, int strip_channels);

}  // namespace cudacam::cuda
