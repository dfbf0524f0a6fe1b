// A transfer curve to 8 bits for vectors of 16 lanes, where arithmetic beats a table. Compiled once
// for each target.
#if defined(CUDACAM_CPU_BAYER_WIDE_CURVE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CUDACAM_CPU_BAYER_WIDE_CURVE_INL_H
#undef CUDACAM_CPU_BAYER_WIDE_CURVE_INL_H
#else
#define CUDACAM_CPU_BAYER_WIDE_CURVE_INL_H
#endif

#include <algorithm>
#include <cmath>

#include "cpu/bayer/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cudacam::cpu::bayer::HWY_NAMESPACE {

/// The power of a float is that of its mantissa, which a cubic gives to 0.03 of a code, times that
/// of its octave, which has a lane of its own.
class WideCurve {
 public:
  static constexpr int kOctaves = 16;
  static constexpr bool kIsUsable = kLanes<float> == kOctaves;

  explicit WideCurve(const TransferCurve& curve) : curve_(curve) {
    // Newton's divided differences.
    double terms[kTerms];
    for (int i = 0; i < kTerms; ++i) terms[i] = std::pow(kNodes[i], curve.exponent);
    for (int order = 1; order < kTerms; ++order) {
      for (int i = kTerms - 1; i >= order; --i) {
        terms[i] = (terms[i] - terms[i - 1]) / (kNodes[i] - kNodes[i - order]);
      }
    }
    // From Newton's form to powers.
    for (int node = kTerms - 2; node >= 0; --node) {
      for (int i = node; i < kTerms - 1; ++i) terms[i] -= kNodes[node] * terms[i + 1];
    }
    std::ranges::copy(terms, cubic_);
    for (int below = 0; below < kOctaves; ++below) {
      octaves_[(kExponentOfOne - below) % kOctaves] =
          curve.scale * std::exp2(-below * curve.exponent);
    }
  }

  /// From light between 0 and 1 to an unrounded code.
  HWY_INLINE Real operator()(Real light) const {
    const hn::ScalableTag<float> tag;
    const hn::ScalableTag<uint32_t> words;
    const Words bits = bits_of(light);
    const Words octave = hn::And(hn::ShiftRight<23>(bits), hn::Set(words, kOctaves - 1));
    const auto mantissa =
        hn::BitCast(tag, hn::Or(hn::And(bits, hn::Set(words, (1 << 23) - 1)), bits_of(1.0F)));
    auto power = hn::Set(tag, cubic_[kTerms - 1]);
    CUDACAM_UNROLL
    for (int i = kTerms - 2; i >= 0; --i)
      power = hn::MulAdd(power, mantissa, hn::Set(tag, cubic_[i]));
    const auto scale =
        hn::TableLookupLanes(hn::LoadU(tag, octaves_), hn::IndicesFromVec(tag, octave));
    return select_less(light, curve_.knee, curve_.slope * light,
                       hn::MulAdd(power, scale, hn::Set(tag, -curve_.offset)));
  }

 private:
  static constexpr int kExponentOfOne = 127;
  static constexpr int kTerms = 4;
  /// Chebyshev's, between 1 and 2.
  static constexpr double kNodes[kTerms] = {1.03806, 1.30866, 1.69134, 1.96194};

  TransferCurve curve_;
  float cubic_[kTerms] = {};
  float octaves_[kOctaves] = {};
};

}  // namespace cudacam::cpu::bayer::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
