// From demosaiced pixels to the picture: the colour steps and the rounding. Compiled once for each
// target.
#if defined(CUDACAM_CPU_BAYER_DEVELOP_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CUDACAM_CPU_BAYER_DEVELOP_INL_H
#undef CUDACAM_CPU_BAYER_DEVELOP_INL_H
#else
#define CUDACAM_CPU_BAYER_DEVELOP_INL_H
#endif

#include <cstring>
#include <optional>

#include "cpu/bayer/demosaic.h"
#include "cpu/bayer/encode.h"
#include "cpu/bayer/lanes-inl.h"
#include "cpu/bayer/wide_curve-inl.h"
#include "cpu/output/store-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cudacam::cpu::bayer::HWY_NAMESPACE {

/// The cells that are demosaiced before they are developed: few enough to stay in the L1 cache.
inline constexpr int kRunCells = kEncodedAtOnce;
inline constexpr int kRunSamples = 2 * 3 * kRunCells;

/// A run of a row, as [even or odd pixel][channel][cell].
struct Run {
  alignas(kSlack) float samples[2][3][kRunCells];
};

/// Rounds two vectors of codes from 0 to 65535, and stores them in turn.
HWY_INLINE void store_pairs(Real even, Real odd, uint16_t* codes) {
  const Words low = sample_in<uint16_t>(bits_of(even + kRounder), 0);
  store_words(with_sample<uint16_t>(low, 1, bits_of(odd + kRounder)), codes);
}

/// From light to codes, or to the steps of a table.
struct Scale {
  float top;

  HWY_INLINE Real operator()(Real light) const { return top * light; }
};

/// Makes light of a run's `cells`, and writes its `code_of` from column `x` on. `look` is a
/// `ColorPlan` or a `Grade`. The run gets the light itself if it `keeps_light`.
template <bool kOfRoots, class Look, class Coder>
void light_run(Run& run, int cells, const Look look, bool keeps_light, const Coder code_of,
               Channels<uint16_t>& codes, int x) {
  for (int cell = 0; cell < cells; cell += kLanes<float>) {
    Pixel<Real> pair[2];
    CUDACAM_UNROLL
    for (int i = 0; i < 2; ++i) {
      CUDACAM_UNROLL
      for (int c = 0; c < 3; ++c) {
        const Real sample = Real::load(run.samples[i][c] + cell);
        pair[i].channels[c] = kOfRoots ? maximum(sample, 0.0F) : sample;
      }
      pair[i] = light_of<kOfRoots>(pair[i], look);
    }
    CUDACAM_UNROLL
    for (int c = 0; c < 3; ++c) {
      store_pairs(code_of(pair[0].channels[c]), code_of(pair[1].channels[c]),
                  codes.samples[c] + x + 2 * cell);
      if (keeps_light) {
        for (int i = 0; i < 2; ++i) pair[i].channels[c].store(run.samples[i][c] + cell);
      }
    }
  }
}

/// A load for each code is faster than a gather, and than the lane inserts that the compiler makes
/// of a plainer loop.
HWY_NOINLINE inline void look_up(const CurveTable& curve, const uint16_t* steps, int count,
                                 uint8_t* codes) {
  constexpr int kAtOnce = 16;
  for (int first = 0; first < count; first += kAtOnce, steps += kAtOnce, codes += kAtOnce) {
    CUDACAM_UNROLL
    for (int i = 0; i < kAtOnce; i += 2) {
      const uint16_t pair = curve[steps[i]] | curve[steps[i + 1]] << 8;
      std::memcpy(codes + i, &pair, sizeof(pair));
    }
  }
}

/// The demosaiced rows of a span of one row of cells, and their way out. `put` a run's cells,
/// `finish_run`, and after the span's last run `store`.
template <class T>
class CellRow;

template <>
class CellRow<int16_t> {
 public:
  static constexpr int kCellsPerRun = kSpan / 2;

  explicit CellRow(const Conversion& conversion) : output_(conversion.plan.output) {}

  HWY_INLINE void put(int row, int cell, const Pixel<Short>& even, const Pixel<Short>& odd) {
    for (int c = 0; c < 3; ++c) {
      const auto both = hn::Or(even.channels[c].lanes, hn::ShiftLeft<8>(odd.channels[c].lanes));
      Short(both).store(reinterpret_cast<int16_t*>(rows_[row].samples[c]) + cell);
    }
  }

  void finish_run(int /*first_cell*/, int /*cells*/) {}

  void store(int x, int count, const int (&y)[2]) { RowWriter(output_, x, count).store(rows_, y); }

 private:
  const OutputPlan& output_;
  Channels<uint8_t> rows_[2] = {};
};

template <>
class CellRow<float> {
 public:
  static constexpr int kCellsPerRun = kRunCells;

  explicit CellRow(const Conversion& conversion) : conversion_(conversion) {
    if (WideCurve::kIsUsable && plan_.uses_curve_table()) wide_curve_.emplace(plan_.curve);
  }

  HWY_INLINE void put(int row, int cell, const Pixel<Real>& even, const Pixel<Real>& odd) {
    CUDACAM_UNROLL
    for (int c = 0; c < 3; ++c) {
      even.channels[c].store(runs_[row].samples[0][c] + cell);
      odd.channels[c].store(runs_[row].samples[1][c] + cell);
    }
  }

  HWY_NOINLINE void finish_run(int first_cell, int cells) {
    const int x = 2 * first_cell;
    for (int row = 0; row < 2; ++row) {
      plan_.has_deep_codes ? make_deep_codes(row, x, cells) : make_codes(row, x, cells);
    }
    if (!plan_.has_deep_codes && plan_.is_shaped()) settle_doubts(x, cells);
  }

  void store(int x, int count, const int (&y)[2]) {
    const RowWriter writer(conversion_.plan.output, x, count);
    plan_.has_deep_codes ? writer.store(deep_codes_, y) : writer.store(codes_, y);
  }

 private:
  template <class Coder>
  void make_light(int row, int cells, bool keeps_light, const Coder& coder,
                  Channels<uint16_t>& codes, int x) {
    const auto with = [&]<class Look>(const Look& look) {
      const auto run =
          plan_.curve.active ? light_run<true, Look, Coder> : light_run<false, Look, Coder>;
      run(runs_[row], cells, look, keeps_light, coder, codes, x);
    };
    conversion_.grade ? with(*conversion_.grade) : with(plan_);
  }

  void make_deep_codes(int row, int x, int cells) {
    const bool is_linear = !plan_.curve.active && !plan_.is_shaped();
    make_light(row, cells, !is_linear, Scale{65535}, deep_codes_[row], x);
    if (is_linear) return;
    for (int c = 0; c < 3; ++c) {
      float* even = runs_[row].samples[0][c];
      float* odd = runs_[row].samples[1][c];
      for (float* values : {even, odd}) encode_light(plan_, values, cells);
      for (int cell = 0; cell < cells; cell += kLanes<float>) {
        store_pairs(Real::load(even + cell), Real::load(odd + cell),
                    deep_codes_[row].samples[c] + x + 2 * cell);
      }
    }
  }

  void make_codes(int row, int x, int cells) {
    const CurveTable* curve = wide_curve_ ? nullptr : conversion_.curve;
    Channels<uint16_t>& steps = deep_codes_[0];
    if (WideCurve::kIsUsable && wide_curve_) {
      make_light(row, cells, false, *wide_curve_, steps, 0);
    } else {
      make_light(row, cells, plan_.is_shaped(), Scale{curve ? kCurveSteps - 1 : 255.0F}, steps, 0);
    }
    for (int c = 0; c < 3; ++c) {
      uint8_t* codes = codes_[row].samples[c] + x;
      curve ? look_up(*curve, steps.samples[c], 2 * cells, codes)
            : narrow(steps.samples[c], 2 * cells, codes);
    }
  }

  /// Works out the codes that a `shaped_table` could not give.
  void settle_doubts(int x, int cells) {
    int count = 0;
    for (int i = 0; i < 2 * 3; ++i) {
      const int row = i / 3;
      const int c = i % 3;
      uint8_t* first = codes_[row].samples[c] + x;
      const uint8_t* end = first + 2 * cells;
      for (uint8_t* code = first;
           (code = static_cast<uint8_t*>(std::memchr(code, kDoubtfulCode, end - code))); ++code) {
        const ptrdiff_t column = code - first;
        doubtful_codes_[count] = code;
        doubtful_light_[count++] = runs_[row].samples[column % 2][c][column / 2];
      }
    }
    encode_light(plan_, doubtful_light_, count);
    for (int i = 0; i < count; ++i)
      *doubtful_codes_[i] = static_cast<uint8_t>(doubtful_light_[i] + kRounder - kRounder);
  }

  static void narrow(const uint16_t* codes, int count, uint8_t* bytes) {
    const hn::ScalableTag<uint16_t> wide;
    const hn::RebindToSigned<decltype(wide)> with_sign;
    const hn::Rebind<uint8_t, decltype(wide)> tag;
    for (int i = 0; i < count; i += kLanes<uint16_t>) {
      hn::StoreU(hn::DemoteTo(tag, hn::BitCast(with_sign, hn::LoadU(wide, codes + i))), tag,
                 bytes + i);
    }
  }

  const Conversion& conversion_;
  const ColorPlan& plan_ = conversion_.plan.color;
  std::optional<WideCurve> wide_curve_;
  Run runs_[2] = {};
  Channels<uint8_t> codes_[2] = {};
  Channels<uint16_t> deep_codes_[2] = {};
  uint8_t* doubtful_codes_[2 * kRunSamples];
  float doubtful_light_[2 * kRunSamples] = {};
};

}  // namespace cudacam::cpu::bayer::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
