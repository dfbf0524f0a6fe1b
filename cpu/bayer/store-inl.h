// Storing the two rows of a row of cells in any output format. Compiled once for each target.
#if defined(CUDACAM_CPU_BAYER_STORE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CUDACAM_CPU_BAYER_STORE_INL_H
#undef CUDACAM_CPU_BAYER_STORE_INL_H
#else
#define CUDACAM_CPU_BAYER_STORE_INL_H
#endif

#include <algorithm>
#include <cstring>

#include "cpu/bayer/demosaic.h"
#include "cpu/bayer/lanes-inl.h"
#include "cpu/streaming_copy.h"

HWY_BEFORE_NAMESPACE();
namespace cudacam::cpu::bayer::HWY_NAMESPACE {

/// The most pixels of a row that are worked on at once, so that the rows stay in the cache.
inline constexpr int kSpan = 2048;
/// Room after a row, since loops go on to a whole number of vectors.
inline constexpr int kSlack = 64;

/// A span of a row, a channel at a time.
template <class Sample>
struct Channels {
  alignas(kSlack) Sample samples[3][kSpan + kSlack];
};

/// Finished codes, on their way to the output's layout.
class RowWriter {
 public:
  /// For the `count` pixels from column `x`, an even number.
  RowWriter(const Conversion& conversion, int x, int count)
      : plan_(conversion.plan.output),
        height_(conversion.mosaic.info.height),
        bypasses_cache_(conversion.bypasses_cache),
        x_(x),
        count_(count) {}

  /// `rows[i]` is row `y[i]`, unless that is past the picture.
  template <class Sample>
  void store(Channels<Sample> (&rows)[2], const int (&y)[2]) const {
    for (int i = 0; i < 2; ++i) {
      if (y[i] < height_) store_row(rows[i], y[i]);
    }
    if constexpr (sizeof(Sample) == 1) {
      const int upper = y[0] < y[1] ? 0 : 1;
      if (plan_.family != OutputFamily::Yuv420 || y[upper] >= height_) return;
      // The last row of an odd height has no partner, and counts twice.
      store_chroma_420(rows[upper], rows[y[1 - upper] < height_ ? 1 - upper : upper], y[upper] / 2);
    }
  }

 private:
  using Bytes = uint8_t[kSpan + kSlack];

  template <int kPixelBytes>
  uint8_t* target(int plane, int y) const {
    return plan_.planes[plane].row(y) + x_ * kPixelBytes;
  }

  void write(uint8_t* to, const void* from, int count) const {
    if (bypasses_cache_) {
      stream_bytes(to, static_cast<const uint8_t*>(from), count);
    } else {
      std::memcpy(to, from, count);
    }
  }

  /// Makes `count` groups of one sample from each source, and some more to fill a vector.
  template <class Sample, size_t kSources>
  static void interleave(const Sample* const (&sources)[kSources], int count,
                         Sample* HWY_RESTRICT to) {
    const hn::ScalableTag<Sample> tag;
    for (int i = 0; i < count; i += kLanes<Sample>) {
      const auto a = hn::LoadU(tag, sources[0] + i);
      const auto b = hn::LoadU(tag, sources[1] + i);
      if constexpr (kSources == 2) {
        hn::StoreInterleaved2(a, b, tag, to + 2 * i);
      } else if constexpr (kSources == 3) {
        hn::StoreInterleaved3(a, b, hn::LoadU(tag, sources[2] + i), tag, to + 3 * i);
      } else {
        hn::StoreInterleaved4(a, b, hn::LoadU(tag, sources[2] + i), hn::LoadU(tag, sources[3] + i),
                              tag, to + 4 * i);
      }
    }
  }

  template <class Sample, size_t kSources>
  void write_interleaved(const Sample* const (&sources)[kSources], int count, uint8_t* to) const {
    alignas(kSlack) Sample line[kSources * (kSpan + kSlack)];
    interleave(sources, count, line);
    write(to, line, count * kSources * sizeof(Sample));
  }

  template <class Sample>
  static const Sample* opaque() {
    static constexpr auto kOpaque = [] {
      std::array<Sample, kSpan + kSlack> samples;
      samples.fill(static_cast<Sample>(~0U));
      return samples;
    }();
    return kOpaque.data();
  }

  template <class Sample>
  void luma(const Channels<Sample>& row, Sample* HWY_RESTRICT to) const {
    const hn::ScalableTag<uint32_t> wide;
    const hn::Rebind<Sample, decltype(wide)> narrow;
    for (int i = 0; i < count_; i += kLanes<uint32_t>) {
      auto sum = hn::Set(wide, plan_.luma_offset);
      for (int c = 0; c < 3; ++c) {
        sum = hn::Add(sum, hn::Mul(hn::Set(wide, plan_.luma_weights[c]),
                                   hn::PromoteTo(wide, hn::LoadU(narrow, row.samples[c] + i))));
      }
      const auto value = hn::BitCast(hn::ScalableTag<int32_t>(), hn::ShiftRight<kLumaShift>(sum));
      hn::StoreU(hn::DemoteTo(narrow, value), narrow, to + i);
    }
  }

  void chroma(Channels<uint8_t>& one_row, Channels<uint8_t>& other_row, Bytes (&to)[2]) const {
    const hn::ScalableTag<int32_t> wide;
    const hn::Rebind<uint8_t, decltype(wide)> narrow;
    // The last pixel of an odd width has no partner, and counts twice.
    for (Channels<uint8_t>* row : {&one_row, &other_row}) {
      for (uint8_t* samples : row->samples) samples[count_] = samples[count_ - 1];
    }
    for (int cell = 0; 2 * cell < count_; cell += kLanes<int32_t>) {
      Vector<int32_t> values[] = {hn::Set(wide, kChromaOffset), hn::Set(wide, kChromaOffset)};
      for (int c = 0; c < 3; ++c) {
        const auto sum = hn::Add(pair_sums(one_row.samples[c] + 2 * cell),
                                 pair_sums(other_row.samples[c] + 2 * cell));
        for (int i = 0; i < 2; ++i) {
          values[i] = hn::Add(values[i], hn::Mul(hn::Set(wide, plan_.chroma_weights[i][c]), sum));
        }
      }
      for (int i = 0; i < 2; ++i) {
        hn::StoreU(hn::DemoteTo(narrow, hn::ShiftRight<kChromaShift>(values[i])), narrow,
                   to[i] + cell);
      }
    }
  }

  HWY_INLINE static Vector<int32_t> pair_sums(const uint8_t* samples) {
    const hn::ScalableTag<int32_t> wide;
    const hn::Rebind<uint8_t, decltype(wide)> narrow;
    auto even = hn::Zero(narrow);
    auto odd = hn::Zero(narrow);
    hn::LoadInterleaved2(narrow, samples, even, odd);
    return hn::Add(hn::PromoteTo(wide, even), hn::PromoteTo(wide, odd));
  }

  void store_row(Channels<uint8_t>& row, int y) const {
    const uint8_t* const channels[] = {row.samples[0], row.samples[1], row.samples[2],
                                       opaque<uint8_t>()};
    const auto in_byte = [&](int byte) { return channels[plan_.channel_in_byte[byte]]; };
    Bytes lumas;
    switch (plan_.family) {
      case OutputFamily::Packed32:
        return write_interleaved({in_byte(0), in_byte(1), in_byte(2), in_byte(3)}, count_,
                                 target<4>(0, y));
      case OutputFamily::Packed24:
        return write_interleaved({in_byte(0), in_byte(1), in_byte(2)}, count_, target<3>(0, y));
      case OutputFamily::Planar:
        for (int c = 0; c < 3; ++c) write(target<1>(c, y), channels[c], count_);
        return;
      case OutputFamily::Yuy2: {
        Bytes planar[2];
        Bytes chromas;
        luma(row, lumas);
        chroma(row, row, planar);
        interleave<uint8_t>({planar[0], planar[1]}, ceil_div(count_, 2), chromas);
        lumas[count_] = lumas[count_ - 1];
        return write_interleaved<uint8_t>({lumas, chromas}, round_up(count_, 2), target<2>(0, y));
      }
      default: luma(row, lumas); write(target<1>(0, y), lumas, count_);
    }
  }

  void store_row(const Channels<uint16_t>& row, int y) const {
    if (plan_.family == OutputFamily::Rgba64) {
      write_interleaved<uint16_t>(
          {row.samples[0], row.samples[1], row.samples[2], opaque<uint16_t>()}, count_,
          target<8>(0, y));
      return;
    }
    uint16_t grays[kSpan + kSlack];
    luma(row, grays);
    write(target<2>(0, y), grays, count_ * sizeof(uint16_t));
  }

  void store_chroma_420(Channels<uint8_t>& one_row, Channels<uint8_t>& other_row, int y) const {
    Bytes planar[2];
    chroma(one_row, other_row, planar);
    const int cells = ceil_div(count_, 2);
    if (!plan_.planes[2].data) {
      write_interleaved<uint8_t>({planar[0], planar[1]}, cells, target<1>(1, y));
      return;
    }
    for (int i = 0; i < 2; ++i) write(plan_.planes[1 + i].row(y) + x_ / 2, planar[i], cells);
  }

  const OutputPlan& plan_;
  int height_;
  bool bypasses_cache_;
  int x_;
  int count_;
};

}  // namespace cudacam::cpu::bayer::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
