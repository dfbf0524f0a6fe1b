// What a Raspberry Pi camera tuning file says about a sensor and its lens. docs/calibration.md
// lists the keys that are read.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

#include "core/tuning/illuminant.h"
#include "core/tuning/shading.h"

namespace cudacam {

/// Twenty times the largest published file.
inline constexpr size_t kMaxTuningBytes = 4 << 20;

struct TunedBlackLevels {
  bool is_known = false;
  float levels[3] = {};  ///< red, green and blue, on a scale of 16 bits

  /// In the codes of a sensor with `bits` bits.
  CUDACAM_INLINE float code(int color, int bits) const { return ldexpf(levels[color], bits - 16); }
};

/// From balanced sensor RGB to linear sRGB, by temperature.
struct ColorMatrices {
  static constexpr int kMaxMatrices = 32;

  int count = 0;
  float kelvin[kMaxMatrices] = {};
  float matrices[kMaxMatrices][3][3] = {};

  CUDACAM_INLINE bool empty() const { return count == 0; }
  CUDACAM_INLINE void at(float temperature, float (&matrix)[3][3]) const {
    const Blend blend = find_blend(kelvin, count, temperature);
    CUDACAM_UNROLL
    for (int i = 0; i < 9; ++i) {
      matrix[i / 3][i % 3] =
          blend.mix(matrices[blend.lower][i / 3][i % 3], matrices[blend.upper][i / 3][i % 3]);
    }
  }
};

/// From linear light to the encoded value, both from 0 to 1: tone curve and transfer in one.
using ToneCurve = Polyline<1024>;

/// It holds no pointer, so a copy of its bytes works on the device. Any part may be empty, and then
/// leaves its step as it is without a file. At 150 kB it does not belong on a stack.
struct Tuning {
  TunedBlackLevels black;
  TemperatureCurve temperature_curve;
  ColorMatrices matrices;
  ToneCurve tone_curve;
  ShadingTables shading;
};
static_assert(std::is_trivially_copyable_v<Tuning>);

/// Throws `ErrorKind::Setting`, with the key that is at fault.
std::shared_ptr<const Tuning> parse_tuning(std::string_view text);

/// The same for the file that the `tuning-file` property names.
std::shared_ptr<const Tuning> load_tuning(const std::string& path);

}  // namespace cudacam
