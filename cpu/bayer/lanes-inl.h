// The shared formulas, on Highway vectors. Compiled once for each target.
#if defined(CUDACAM_CPU_BAYER_LANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CUDACAM_CPU_BAYER_LANES_INL_H
#undef CUDACAM_CPU_BAYER_LANES_INL_H
#else
#define CUDACAM_CPU_BAYER_LANES_INL_H
#endif

#include <hwy/highway.h>
// After highway.h.
#include <hwy/contrib/math/math-inl.h>

#include "core/bayer/plan.h"
#include "cpu/bayer/adaptive.h"
#include "cpu/words-inl.h"

#define CUDACAM_FORMULA HWY_INLINE

// On x86, GCC leaves long chains of arithmetic one after another, too far apart for the CPU to
// overlap them. A function with this attribute has them interleaved.
#if defined(__clang__)
#define CUDACAM_INTERLEAVE_CHAINS
#else
#define CUDACAM_INTERLEAVE_CHAINS \
  [[gnu::optimize("schedule-insns", "sched-pressure", "fp-contract=off")]]
#endif

HWY_BEFORE_NAMESPACE();
namespace cudacam::cpu::bayer::HWY_NAMESPACE {

using namespace cpu::HWY_NAMESPACE;

/// A vector that mixes with scalars, so that a formula reads the same for it as for one number.
template <class T>
struct Lanes {
  Lanes() = default;
  HWY_INLINE Lanes(Vector<T> vector) : lanes(vector) {}
  HWY_INLINE Lanes(T scalar) : lanes(hn::Set(hn::ScalableTag<T>(), scalar)) {}

  HWY_INLINE static Lanes load(const T* from) { return hn::LoadU(hn::ScalableTag<T>(), from); }
  HWY_INLINE void store(T* to) const { hn::StoreU(lanes, hn::ScalableTag<T>(), to); }

  Vector<T> lanes;
};

using Real = Lanes<float>;
using Short = Lanes<int16_t>;

HWY_INLINE Short operator+(Short a, Short b) { return hn::Add(a.lanes, b.lanes); }
HWY_INLINE Short operator-(Short a, Short b) { return hn::Sub(a.lanes, b.lanes); }
HWY_INLINE Short operator*(Short a, Short b) { return hn::Mul(a.lanes, b.lanes); }
HWY_INLINE Real operator+(Real a, Real b) { return hn::Add(a.lanes, b.lanes); }
HWY_INLINE Real operator-(Real a, Real b) { return hn::Sub(a.lanes, b.lanes); }
HWY_INLINE Real operator*(Real a, Real b) { return hn::Mul(a.lanes, b.lanes); }

HWY_INLINE Real maximum(Real a, Real b) { return hn::Max(a.lanes, b.lanes); }
HWY_INLINE Real minimum(Real a, Real b) { return hn::Min(a.lanes, b.lanes); }
HWY_INLINE Real absolute(Real x) { return hn::Abs(x.lanes); }
HWY_INLINE Real saturate(Real x) { return minimum(maximum(x, 0.0F), 1.0F); }
HWY_INLINE Real reciprocal(Real x) { return hn::Div(Real(1.0F).lanes, x.lanes); }
HWY_INLINE Real square_root(Real x) { return hn::Sqrt(x.lanes); }
HWY_INLINE Real select_less(Real a, Real b, Real if_less, Real otherwise) {
  return hn::IfThenElse(hn::Lt(a.lanes, b.lanes), if_less.lanes, otherwise.lanes);
}
HWY_INLINE Real power(Real x, Real exponent) {
  // Log needs a positive argument.
  const hn::ScalableTag<float> tag;
  return hn::Exp(tag, (exponent * hn::Log(tag, maximum(x, 1e-30F).lanes)).lanes);
}
HWY_INLINE Real reciprocal_root(Real x) { return reciprocal(square_root(x)); }
/// Adding this to a small float rounds it to a whole number, and leaves that in the low bits. It
/// takes one instruction, where `NearestInt` takes five on x86.
inline constexpr float kRounder = 3 << 22;
HWY_INLINE Words bits_of(Real x) { return hn::BitCast(hn::ScalableTag<uint32_t>(), x.lanes); }
/// To 5 digits, and no less than 2^-30, which keeps products of it from being denormal.
HWY_INLINE Real power_of_two(Real x) {
  const hn::ScalableTag<float> tag;
  const Real bounded = maximum(x, -30.0F);
  const Real whole = bounded + kRounder;
  const Real rest = bounded - (whole - kRounder);
  const Real of_rest =
      1.0F + rest * (0.6931242F + rest * (0.2402410F + rest * (0.0559064F + rest * 0.0095829F)));
  return hn::BitCast(tag, hn::Add(bits_of(of_rest), hn::ShiftLeft<23>(bits_of(whole))));
}
HWY_INLINE Real look_up(const float* lines, Real light) {
  const hn::ScalableTag<float> tag;
  const auto step =
      hn::ConvertTo(hn::ScalableTag<int32_t>(), (light * float{kToneCurveSteps}).lanes);
  const auto index = hn::Add(step, step);
  return Real(hn::GatherIndex(tag, lines, index)) +
         Real(hn::GatherIndex(tag, lines + 1, index)) * light;
}

#include "core/bayer/formulas-inl.h"
// After the formulas that it uses.
#include "core/bayer/adaptive-inl.h"

/// Neighbouring cells of an `AdaptiveTile`, as the adaptive method's steps read them.
struct TileCell {
  const float* origin;

  static constexpr bool is_left_of_pair() { return false; }

  HWY_INLINE Real operator()(adaptive::Field field, int x, int y) const {
    return Real::load(origin + AdaptiveTile::Layout::offset_of(field, x, y));
  }
};

}  // namespace cudacam::cpu::bayer::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
