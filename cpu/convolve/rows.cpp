#include "cpu/convolve/rows.h"

#include <array>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/convolve/rows.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudacam::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class Value>
using UpToCacheLine = hn::CappedTag<Value, 64 / sizeof(Value)>;

constexpr UpToCacheLine<float> kFloats;
constexpr hn::RebindToSigned<decltype(kFloats)> kInts;
constexpr int kLanes = hn::MaxLanes(kFloats);
using Floats = hn::Vec<decltype(kFloats)>;
using Ints = hn::Vec<decltype(kInts)>;

HWY_INLINE Ints swap_bytes(Ints codes) {
  return hn::Or(hn::ShiftRight<8>(codes), hn::And(hn::ShiftLeft<8>(codes), hn::Set(kInts, 0xff00)));
}

// Frames go through memcpy, since 16-bit samples may lie at odd addresses. With a constant `count`
// it becomes one load or store.
template <class Sample>
HWY_INLINE Floats load_samples(const uint8_t* from, int count, bool big_endian) {
  Sample samples[kLanes] = {};
  std::memcpy(samples, from, count * sizeof(Sample));
  const Ints codes =
      hn::PromoteTo(kInts, hn::LoadU(hn::Rebind<Sample, decltype(kInts)>(), samples));
  return hn::ConvertTo(kFloats, big_endian ? swap_bytes(codes) : codes);
}

template <class Sample>
HWY_INLINE void store_samples(Ints codes, bool big_endian, int count, uint8_t* to) {
  constexpr hn::Rebind<Sample, decltype(kInts)> kSamples;
  Sample samples[kLanes];
  hn::StoreU(hn::DemoteTo(kSamples, big_endian ? swap_bytes(codes) : codes), kSamples, samples);
  std::memcpy(to, samples, count * sizeof(Sample));
}

template <class Sample>
void widen_as(const uint8_t* samples, int count, bool big_endian, float* row) {
  int i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    const uint8_t* from = samples + i * sizeof(Sample);
    hn::StoreU(load_samples<Sample>(from, kLanes, big_endian), kFloats, row + i);
  }
  if (i >= count) return;
  const uint8_t* from = samples + i * sizeof(Sample);
  hn::StoreU(load_samples<Sample>(from, count - i, big_endian), kFloats, row + i);
}

void widen(const Pass& pass, const uint8_t* samples, int count, float* row) {
  if (pass.sample_bytes == 1) {
    widen_as<uint8_t>(samples, count, false, row);
  } else {
    widen_as<uint16_t>(samples, count, pass.big_endian, row);
  }
}

void combine(Combine how, bool first, const float* sums, int count, float* results) {
  for (int i = 0; i < count; i += kLanes) {
    Floats value = hn::LoadU(kFloats, sums + i);
    if (how == Combine::Magnitude) value = hn::Mul(value, value);
    if (!first) {
      const Floats so_far = hn::LoadU(kFloats, results + i);
      value = how == Combine::Magnitude ? hn::Add(so_far, value) : hn::Max(so_far, value);
    }
    hn::StoreU(value, kFloats, results + i);
  }
}

/// Ones for the filtered samples, from any of a row's first four on. Only passes of two or four
/// channels leave any out, so the pattern repeats after four.
template <class Value, int Lanes>
std::array<Value, Lanes + 3> filtered_pattern(const Pass& pass) {
  std::array<Value, Lanes + 3> pattern;
  for (int i = 0; i < Lanes + 3; ++i) {
    pattern[i] = i < 4 ? static_cast<Value>(pass.filters(i % pass.channels)) : pattern[i - 4];
  }
  return pattern;
}

template <class Sample>
void narrow_as(const Pass& pass, const float* results, const float* originals, int count,
               uint8_t* samples) {
  const auto pattern = filtered_pattern<float, kLanes>(pass);
  const bool root = pass.filter->combine == Combine::Magnitude;
  const bool big_endian = sizeof(Sample) > 1 && pass.big_endian;
  const Floats zero = hn::Zero(kFloats);
  const Floats offset = hn::Set(kFloats, pass.offset());
  const Floats max_code = hn::Set(kFloats, static_cast<float>(pass.max_code));
  const Ints code_bits = hn::Set(kInts, -(1 << pass.padding_bits));
  for (int i = 0; i < count; i += kLanes) {
    const Floats result = hn::LoadU(kFloats, results + i);
    const Floats shifted = hn::Add(root ? hn::Sqrt(result) : result, offset);
    const Floats value =
        hn::IfThenElse(hn::Eq(hn::LoadU(kFloats, &pattern[i % 4]), zero),
                       hn::LoadU(kFloats, originals + i), hn::Clamp(shifted, zero, max_code));
    Ints codes = hn::NearestInt(value);
    if (sizeof(Sample) > 1) codes = hn::And(codes, code_bits);
    if (i + kLanes <= count) {
      store_samples<Sample>(codes, big_endian, kLanes, samples + i * sizeof(Sample));
    } else {
      store_samples<Sample>(codes, big_endian, count - i, samples + i * sizeof(Sample));
    }
  }
}

void narrow(const Pass& pass, const float* results, const float* originals, int count,
            uint8_t* samples) {
  const auto loop = pass.sample_bytes == 1 ? narrow_as<uint8_t> : narrow_as<uint16_t>;
  loop(pass, results, originals, count, samples);
}

constexpr UpToCacheLine<Fixed> kFixed;
constexpr hn::Rebind<uint8_t, decltype(kFixed)> kBytes;
constexpr int kFixedLanes = hn::MaxLanes(kFixed);

/// Calls `visit(first, lanes)` for each vector of a row. `lanes` is a constant for all but the
/// last.
template <class Visit>
HWY_INLINE void for_each_fixed_vector(int count, Visit visit) {
  int i = 0;
  for (; i + kFixedLanes <= count; i += kFixedLanes) visit(i, kFixedLanes);
  if (i < count) visit(i, count - i);
}

void widen_fixed(const Pass& /*pass*/, const uint8_t* samples, int count, Fixed* row) {
  for_each_fixed_vector(count, [=](int i, int lanes) HWY_ATTR {
    uint8_t bytes[kFixedLanes] = {};
    std::memcpy(bytes, samples + i, lanes);
    const auto codes = hn::PromoteTo(kFixed, hn::LoadU(kBytes, bytes));
    hn::StoreU(hn::ShiftLeft<kSampleFractionBits>(codes), kFixed, row + i);
  });
}

void narrow_fixed(const Pass& pass, const Fixed* results, const Fixed* originals, int count,
                  uint8_t* samples) {
  const auto pattern = filtered_pattern<Fixed, kFixedLanes>(pass);
  for_each_fixed_vector(count, [=](int i, int lanes) HWY_ATTR {
    const auto kept = hn::Eq(hn::LoadU(kFixed, &pattern[i % 4]), hn::Zero(kFixed));
    const auto value =
        hn::IfThenElse(kept, hn::LoadU(kFixed, originals + i), hn::LoadU(kFixed, results + i));
    const auto half = hn::Set(kFixed, 1 << (kSampleFractionBits - 1));
    uint8_t bytes[kFixedLanes];
    hn::StoreU(hn::DemoteTo(kBytes, hn::ShiftRight<kSampleFractionBits>(hn::Add(value, half))),
               kBytes, bytes);
    std::memcpy(samples + i, bytes, lanes);
  });
}

/// A run of a row, in registers.
template <class Value, int kVectors>
class Vectors {
  using Tag = UpToCacheLine<Value>;
  static constexpr int kStep = hn::MaxLanes(Tag());

 public:
  static constexpr int kValues = kVectors * kStep;
  static_assert(kRowBlock % kValues == 0);

  HWY_INLINE Vectors() {
    for (auto& sum : vectors_) sum = hn::Zero(Tag());
  }

  HWY_INLINE explicit Vectors(const Value* values) {
    for (int v = 0; v < kVectors; ++v) vectors_[v] = hn::LoadU(Tag(), values + v * kStep);
  }

  HWY_INLINE void add(Value weight, const Vectors& samples) {
    const auto weights = hn::Set(Tag(), weight);
    for (int v = 0; v < kVectors; ++v) {
      if constexpr (std::is_same_v<Value, Fixed>) {
        vectors_[v] = hn::Add(vectors_[v], hn::MulFixedPoint15(weights, samples.vectors_[v]));
      } else {
        vectors_[v] = hn::MulAdd(weights, samples.vectors_[v], vectors_[v]);
      }
    }
  }

  HWY_INLINE void store(Value* to) const {
    for (int v = 0; v < kVectors; ++v) hn::StoreU(vectors_[v], Tag(), to + v * kStep);
  }

 private:
  hn::Vec<Tag> vectors_[kVectors];
};

// In floats, both loops have eight independent sums, for two multiply-add units of four cycles.
template <class Value>
void weighted_sum(std::span<const Tap<Value>> taps, int count, Value* sums) {
  using Run =
      Vectors<Value, std::is_same_v<Value, Fixed> ? std::min(kRowBlock / kFixedLanes, 8) : 8>;
  for (int i = 0; i < count; i += Run::kValues) {
    Run sum;
    for (const Tap<Value>& tap : taps) sum.add(tap.weight, Run(tap.samples + i));
    sum.store(sums + i);
  }
}

template <class Value>
void sum_pair(const PairTaps<Value>& taps, int count, Value* upper_sums, Value* lower_sums) {
  using Run = Vectors<Value, 4>;
  for (int i = 0; i < count; i += Run::kValues) {
    Run upper;
    Run lower;
    for (const auto& tap : taps.upper) upper.add(tap.upper_weight, Run(tap.samples + i));
    for (const auto& tap : taps.both) {
      const Run samples(tap.samples + i);
      upper.add(tap.upper_weight, samples);
      lower.add(tap.lower_weight, samples);
    }
    for (const auto& tap : taps.lower) lower.add(tap.lower_weight, Run(tap.samples + i));
    upper.store(upper_sums + i);
    lower.store(lower_sums + i);
  }
}

}  // namespace

RowLoops<float> target_float_loops() { return {widen, weighted_sum, sum_pair, combine, narrow}; }
RowLoops<Fixed> target_fixed_loops() {
  return {widen_fixed, weighted_sum, sum_pair, nullptr, narrow_fixed};
}

}  // namespace cudacam::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudacam::cpu {

HWY_EXPORT(target_float_loops);
HWY_EXPORT(target_fixed_loops);

RowLoops<float> float_loops() { return HWY_DYNAMIC_DISPATCH(target_float_loops)(); }
RowLoops<Fixed> fixed_loops() { return HWY_DYNAMIC_DISPATCH(target_fixed_loops)(); }

}  // namespace cudacam::cpu
#endif
