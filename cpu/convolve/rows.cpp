#include "cpu/convolve/rows.h"

#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/convolve/rows.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudacam::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<float, 16> kFloats;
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
HWY_INLINE void store_samples(Floats values, bool big_endian, int count, uint8_t* to) {
  constexpr hn::Rebind<Sample, decltype(kInts)> kSamples;
  const Ints codes = hn::NearestInt(values);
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

void weighted_sum(std::span<const Tap> taps, int count, float* sums) {
  // Enough independent sums for two multiply-add units with a latency of four cycles.
  constexpr int kVectors = 8;
  static_assert(kRowBlock % (kVectors * kLanes) == 0);
  for (int i = 0; i < count; i += kVectors * kLanes) {
    Floats block[kVectors];
    for (Floats& sum : block) sum = hn::Zero(kFloats);
    for (const Tap& tap : taps) {
      const Floats weight = hn::Set(kFloats, tap.weight);
      const float* samples = tap.samples + i;
      for (int v = 0; v < kVectors; ++v) {
        block[v] = hn::MulAdd(weight, hn::LoadU(kFloats, samples + v * kLanes), block[v]);
      }
    }
    for (int v = 0; v < kVectors; ++v) hn::StoreU(block[v], kFloats, sums + i + v * kLanes);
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

template <class Sample>
void narrow_as(const Pass& pass, const float* results, const float* originals, int count,
               uint8_t* samples) {
  // Only passes of two or four channels leave any out, so every vector has the same pattern.
  float pattern[kLanes + 3];
  for (int i = 0; i < kLanes + 3; ++i) pattern[i] = pass.filters(i % pass.channels) ? 1 : 0;
  const bool root = pass.filter->combine == Combine::Magnitude;
  const bool big_endian = sizeof(Sample) > 1 && pass.big_endian;
  const Floats zero = hn::Zero(kFloats);
  const Floats offset = hn::Set(kFloats, static_cast<float>(pass.filter->offset));
  const Floats max_code = hn::Set(kFloats, static_cast<float>(pass.max_code));
  for (int i = 0; i < count; i += kLanes) {
    const Floats result = hn::LoadU(kFloats, results + i);
    const Floats shifted = hn::Add(root ? hn::Sqrt(result) : result, offset);
    const Floats value =
        hn::IfThenElse(hn::Eq(hn::LoadU(kFloats, pattern + i % 4), zero),
                       hn::LoadU(kFloats, originals + i), hn::Clamp(shifted, zero, max_code));
    if (i + kLanes <= count) {
      store_samples<Sample>(value, big_endian, kLanes, samples + i * sizeof(Sample));
    } else {
      store_samples<Sample>(value, big_endian, count - i, samples + i * sizeof(Sample));
    }
  }
}

void narrow(const Pass& pass, const float* results, const float* originals, int count,
            uint8_t* samples) {
  const auto loop = pass.sample_bytes == 1 ? narrow_as<uint8_t> : narrow_as<uint16_t>;
  loop(pass, results, originals, count, samples);
}

}  // namespace

RowLoops target_loops() { return {widen, weighted_sum, combine, narrow}; }

}  // namespace cudacam::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudacam::cpu {

HWY_EXPORT(target_loops);

RowLoops row_loops() { return HWY_DYNAMIC_DISPATCH(target_loops)(); }

}  // namespace cudacam::cpu
#endif
