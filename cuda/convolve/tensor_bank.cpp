#include "cuda/convolve/tensor_bank.h"

#include <algorithm>
#include <cmath>

namespace cudacam::cuda {
namespace {

constexpr int kLargestLimb = 127 * 256 + 127;

struct Limb {
  double unit;
  std::vector<int16_t> values;
};

/// Takes the leading 16 bits off `rest`. A unit that is a power of two keeps whole numbers exact.
Limb take_limb(std::vector<double>& rest) {
  double peak = 0x1p-100;
  for (const double value : rest) peak = std::max(peak, std::abs(value));
  Limb limb{std::exp2(std::ceil(std::log2(peak / kLargestLimb))), {}};
  for (double& value : rest) {
    limb.values.push_back(static_cast<int16_t>(std::lround(value / limb.unit)));
    value -= limb.values.back() * limb.unit;
  }
  return limb;
}

/// The most that `rest` adds to a result, as a share of full scale, for the worst picture.
double worst_error(const std::vector<double>& rest) {
  double above = 0;
  double below = 0;
  for (const double value : rest) (value > 0 ? above : below) += std::abs(value);
  return std::max(above, below);
}

double allowed_error(const Filter& filter, const Kernel& kernel, int max_code) {
  // A quarter of a code, or a quarter of the 8 codes for each unit of gain that 16 bits may err by.
  const double deep = max_code > 255 ? gain_of(kernel.coefficients) / 32768 : 0;
  const double terms = filter.combine == Combine::Magnitude ? filter.bank.size() : 1;
  return std::max(0.25 / max_code, deep) / std::sqrt(terms);
}

/// Strips finish in 32-bit fixed point, which must hold the offset and resolve a fraction of a
/// code.
bool suits_strips(const Filter& filter, const Limb& limb) {
  return limb.unit <= 0x1p-4 && (std::abs(filter.offset) + 1) / limb.unit <= 0x1p30;
}

struct TapIndex {
  int x;
  int y;
};

/// `tap_at(result, half, lane, byte)` finds a matrix element's tap, which may be outside the
/// kernel. The matrix's 32 columns are in two halves, with four bytes of each in each of four
/// lanes.
template <class TapAt>
Band band_of(const Filter& filter, const Limb& limb, TapAt tap_at) {
  Band band{};
  for (int lane = 0; lane < 32; ++lane) {
    for (int byte = 0; byte < 16; ++byte) {
      // A lane's two rows of the matrix are neighbouring results, which it can store together.
      const auto [x, y] = tap_at(lane / 4 * 2 + byte / 4 % 2, byte / 8, lane % 4, byte % 4);
      if (x < 0 || x >= filter.width() || y < 0 || y >= filter.height()) continue;
      const int value = limb.values[y * filter.width() + x];
      band.digits[0][lane][byte] = static_cast<int8_t>((value + 128) >> 8);
      band.digits[1][lane][byte] = static_cast<int8_t>(value);
    }
  }
  return band;
}

void add_tile_bands(const Filter& filter, const Limb& limb, QuantizedBank& quantized) {
  const int chunks = quantized.bank.chunks;
  for (int i = 0; i < quantized.bank.row_pairs * chunks; ++i) {
    const int first = filter.radius_x - (chunks - 1) * kChunk / 2 + i % chunks * kChunk;
    quantized.bands.push_back(band_of(filter, limb, [&](int result, int half, int lane, int byte) {
      return TapIndex{first + 4 * lane + byte - result, i / chunks * 2 + half};
    }));
  }
}

void add_strip_bands(const Filter& filter, const Limb& limb, int channels,
                     QuantizedBank& quantized) {
  for (int y = -kStripRadius; y <= kStripRadius; ++y) {
    quantized.bands.push_back(band_of(filter, limb, [&](int result, int half, int lane, int byte) {
      const int distance = 8 * lane + 4 * half + byte - kStripHaloBytes - result;
      return TapIndex{distance % channels == 0 ? filter.radius_x + distance / channels : -1,
                      filter.radius_y + y};
    }));
  }
}

}  // namespace

QuantizedBank quantize(const Filter& filter, int max_code, int strip_channels) {
  QuantizedBank quantized;
  TensorBank& bank = quantized.bank;
  bank = {.kernels = static_cast<int>(filter.bank.size()),
          .row_pairs = filter.radius_y + 1,
          .chunks = 1 + ceil_div(2 * filter.radius_x, kChunk)};
  std::vector<Kernel> rests = filter.bank;
  std::vector<std::vector<Limb>> limbs(bank.kernels);
  for (bool accurate = false; !accurate && bank.limbs < kMaxLimbs; ++bank.limbs) {
    accurate = true;
    for (int k = 0; k < bank.kernels; ++k) {
      limbs[k].push_back(take_limb(rests[k].coefficients));
      accurate &=
          worst_error(rests[k].coefficients) <= allowed_error(filter, filter.bank[k], max_code);
    }
  }

  bank.for_strips = strip_channels != 0 && bank.limbs == 1 && suits_strips(filter, limbs[0][0]);
  for (int i = 0; i < bank.kernels * bank.limbs; ++i) {
    const Limb& limb = limbs[i / bank.limbs][i % bank.limbs];
    bank.units[i] = static_cast<float>(limb.unit);
    if (bank.for_strips) {
      add_strip_bands(filter, limb, strip_channels, quantized);
    } else {
      add_tile_bands(filter, limb, quantized);
    }
  }
  quantized.bands.emplace_back();
  return quantized;
}

}  // namespace cudacam::cuda
