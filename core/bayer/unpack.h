#pragma once

#include "core/format.h"
#include "core/maths.h"

namespace cudacam {

/// Sample `x` of a row, as it is stored: not yet shifted or clamped.
CUDACAM_INLINE int stored_sample(const uint8_t* row, int x, BayerPacking packing, int bits) {
  switch (packing) {
    case BayerPacking::Byte: return row[x];
    case BayerPacking::Little: return row[2 * x] | row[2 * x + 1] << 8;
    case BayerPacking::Big: return row[2 * x] << 8 | row[2 * x + 1];
    case BayerPacking::Mipi: {
      const int group_size = bits == 12 ? 2 : 4;
      const int index = x & (group_size - 1);
      const uint8_t* group = row + ((x - index) * bits >> 3);
      const int low_bits = bits - 8;
      const int first_bit = index * low_bits;
      // The two bytes are the same one unless the low bits straddle them.
      const uint8_t* low = group + group_size;
      const int both = low[first_bit >> 3] | low[(first_bit + low_bits - 1) >> 3] << 8;
      return group[index] << low_bits | (both >> (first_bit & 7) & ((1 << low_bits) - 1));
    }
    case BayerPacking::BitStream: {
      const uint8_t* bytes = row + (x * bits >> 3);
      return (bytes[0] | bytes[1] << 8) >> (x * bits & 7) & ((1 << bits) - 1);
    }
    default: {
      const uint8_t* group = row + (x >> 1) * 3;
      return group[2 * (x & 1)] << 4 | (group[1] >> (4 * (x & 1)) & 0xF);
    }
  }
}

}  // namespace cudacam
