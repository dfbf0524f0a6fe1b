// Load, demosaic, store, a span of a row of cells at a time. Rows are split into their even and
// odd samples, so that every lane of a vector is at the same kind of site.
#include "cpu/bayer/demosaic.h"

#include <vector>

#include "cpu/bayer/rows.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/bayer/demosaic.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file once for each target.
#include "cpu/bayer/store-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cudacam::cpu::bayer::HWY_NAMESPACE {

constexpr int kRadius = 2;

/// Loads rows as the samples that the demosaic works on.
class RowLoader {
 public:
  explicit RowLoader(const Conversion& conversion) : conversion_(conversion) {
    const BayerPlan& plan = conversion.plan;
    const Gains gains = plan.gains_for(conversion.gains);
    amplifiers_[0][0] = amplifier(plan.levels, gains.first);
    amplifiers_[0][1] = amplifiers_[1][0] = amplifier(plan.levels, plan.gain);
    amplifiers_[1][1] = amplifier(plan.levels, gains.second);
  }

  /// Reads `cells` cells from column `x` of row `y`, for the calls that follow.
  void read(int x, int y, int cells) {
    read_codes(conversion_.mosaic, conversion_.plan.levels, x, y, 2 * cells, codes_);
  }

  /// One vector's cells from `cell` on.
  HWY_INLINE void split(int cell, int /*cell_row*/, float /*scale*/, int16_t* even,
                        int16_t* odd) const {
    Short samples[2];
    hn::LoadInterleaved2(hn::ScalableTag<int16_t>(),
                         reinterpret_cast<const int16_t*>(codes_ + 2 * cell), samples[0].lanes,
                         samples[1].lanes);
    samples[0].store(even + cell);
    samples[1].store(odd + cell);
  }

  HWY_INLINE void split(int cell, int cell_row, float scale, float* even, float* odd) const {
    const hn::ScalableTag<int32_t> wide;
    const hn::Rebind<uint16_t, decltype(wide)> narrow;
    const BayerPlan& plan = conversion_.plan;
    hn::Vec<decltype(narrow)> codes[2];
    hn::LoadInterleaved2(narrow, codes_ + 2 * cell, codes[0], codes[1]);
    for (int i = 0; i < 2; ++i) {
      const Real above_black = hn::ConvertTo(
          hn::ScalableTag<float>(),
          hn::Sub(hn::PromoteTo(wide, codes[i]), hn::Set(wide, plan.levels.black_whole)));
      (scale * balanced_sample(above_black, amplifiers_[cell_row][i], plan.color.curve.active))
          .store((i == 0 ? even : odd) + cell);
    }
  }

 private:
  const Conversion& conversion_;
  Amplifier amplifiers_[2][2];
  uint16_t codes_[kSpan + 2 * kSlack] = {};
};

/// The colour steps and the rounding, for a span of a row.
template <bool kHasCurve, class Sample>
void develop_row(const Channels<float>& row, int count, const ColorPlan& plan,
                 Channels<Sample>& codes) {
  const hn::Rebind<Sample, hn::ScalableTag<float>> narrow;
  for (int i = 0; i < count; i += kLanes<float>) {
    const Pixel<Real> pixel =
        develop<kHasCurve>({{Real::load(row.samples[0] + i), Real::load(row.samples[1] + i),
                             Real::load(row.samples[2] + i)}},
                           plan);
    for (int c = 0; c < 3; ++c) {
      const auto code = hn::NearestInt((pixel.channels[c] * plan.full_scale).lanes);
      hn::StoreU(hn::DemoteTo(narrow, code), narrow, codes.samples[c] + i);
    }
  }
}

/// The demosaiced rows of one row of cells, and their way out.
template <class T>
class CellRow;

template <>
class CellRow<int16_t> {
 public:
  HWY_INLINE void put(int row, int cell, const Pixel<Short>& even, const Pixel<Short>& odd) {
    const hn::Rebind<uint8_t, hn::ScalableTag<int16_t>> narrow;
    for (int c = 0; c < 3; ++c) {
      // Narrowing saturates, which is the clamp that Malvar needs.
      hn::StoreInterleaved2(hn::DemoteTo(narrow, even.channels[c].lanes),
                            hn::DemoteTo(narrow, odd.channels[c].lanes), narrow,
                            rows_[row].samples[c] + 2 * cell);
    }
  }

  void store(const Conversion& conversion, int x, int count, const int (&y)[2]) {
    RowWriter(conversion.plan.output, conversion.mosaic.info.height, x, count).store(rows_, y);
  }

 private:
  Channels<uint8_t> rows_[2] = {};
};

template <>
class CellRow<float> {
 public:
  HWY_INLINE void put(int row, int cell, const Pixel<Real>& even, const Pixel<Real>& odd) {
    for (int c = 0; c < 3; ++c) {
      hn::StoreInterleaved2(even.channels[c].lanes, odd.channels[c].lanes, hn::ScalableTag<float>(),
                            rows_[row].samples[c] + 2 * cell);
    }
  }

  void store(const Conversion& conversion, int x, int count, const int (&y)[2]) {
    const RowWriter writer(conversion.plan.output, conversion.mosaic.info.height, x, count);
    if (conversion.plan.output.family >= OutputFamily::Gray16) {
      develop_into(deep_codes_, count, conversion.plan.color);
      writer.store(deep_codes_, y);
    } else {
      develop_into(codes_, count, conversion.plan.color);
      writer.store(codes_, y);
    }
  }

 private:
  template <class Sample>
  void develop_into(Channels<Sample> (&codes)[2], int count, const ColorPlan& plan) const {
    const auto develop = plan.curve.active ? develop_row<true, Sample> : develop_row<false, Sample>;
    for (int i = 0; i < 2; ++i) develop(rows_[i], count, plan, codes[i]);
  }

  Channels<float> rows_[2] = {};
  Channels<uint8_t> codes_[2] = {};
  Channels<uint16_t> deep_codes_[2] = {};
};

// ---- Bilinear and Malvar

template <class T>
struct SplitRow {
  T samples[2][kSpan / 2 + kSlack];  ///< even and odd, from one cell before the span
};

template <class T>
struct Window {
  const SplitRow<T>* rows[2 + 2 * kRadius];
  int cell;

  HWY_INLINE Lanes<T> operator()(int x, int y) const {
    return Lanes<T>::load(rows[y + kRadius]->samples[x & 1] + 1 + cell + (x >> 1));
  }

  template <DemosaicMethod kMethod>
  HWY_INLINE static Lanes<T> divide(Lanes<T> sum) {
    constexpr int kShift = kSumShift<kMethod>;
    if constexpr (hwy::IsFloat<T>()) {
      return sum * (1.0F / (1 << kShift));
    } else {
      return hn::ShiftRight<kShift>((sum + (1 << (kShift - 1))).lanes);
    }
  }
};

template <DemosaicMethod kMethod, class T>
void convert_linear(const Conversion& conversion, int top, int rows) {
  constexpr int kRingSize = 2 + 2 * kRadius;
  const int width = conversion.mosaic.info.width;
  const auto y_of = [&](int row) { return conversion.plan.row_in_band(top, rows, row); };
  RowLoader loader(conversion);
  CellRow<T> result;
  SplitRow<T> ring[kRingSize] = {};

  for (int x = 0; x < width; x += kSpan) {
    const int count = std::min(kSpan, width - x);
    const int cells = ceil_div(count, 2);
    int loaded = 0;
    for (int row = 0; row < rows; row += 2) {
      for (; loaded < row + kRingSize; ++loaded) {
        auto& samples = ring[loaded % kRingSize].samples;
        loader.read(x - kRadius, y_of(loaded - kRadius), cells + 2);
        for (int cell = 0; cell < cells + 2; cell += kLanes<T>) {
          loader.split(cell, loaded % 2, 1, samples[0], samples[1]);
        }
      }
      Window<T> window{};
      for (int i = 0; i < kRingSize; ++i) window.rows[i] = &ring[(row + i) % kRingSize];
      for (; window.cell < cells; window.cell += kLanes<T>) {
        result.put(0, window.cell, interpolate<kMethod>(window, 0, 0),
                   interpolate<kMethod>(window, 1, 0));
        result.put(1, window.cell, interpolate<kMethod>(window, 0, 1),
                   interpolate<kMethod>(window, 1, 1));
      }
      result.store(conversion, x, count, {y_of(row), y_of(row + 1)});
    }
  }
}

// ---- Adaptive

// 350 KB, which a core's L2 cache holds.
using Tile = adaptive::Tile<64, kBandRows / 2>;

struct Cell {
  const float* origin;

  HWY_INLINE Real operator()(adaptive::Field field, int x, int y) const {
    return Real::load(origin + Tile::offset_of(field, x, y));
  }
};

/// The last vector of a row moves left to end with it, and does some cells again.
constexpr int last_fitting(int cell, int end) { return std::min(cell, end - kLanes<float>); }

struct StepRunner {
  float* planes;
  int cell_rows;

  template <class Step>
  HWY_NOINLINE void run() const {
    constexpr int kEnd = Tile::kColumns + Step::kMargin;
    for (int row = -Step::kMargin; row < cell_rows + Step::kMargin; ++row) {
      for (int column = -Step::kMargin; column < kEnd; column += kLanes<float>) {
        float* origin = planes + (row * Tile::kPitch + last_fitting(column, kEnd));
        const auto results = Step::compute(Cell{origin});
        int plane = Step::kFirstPlane;
        CUDACAM_UNROLL
        for (const Real& value : results.planes) value.store(origin + Tile::origin_of(plane++));
      }
    }
  }
};

void convert_adaptive(const Conversion& conversion, int top, int rows) {
  using adaptive::finished_pixel;
  using adaptive::kMargin;
  const int width = conversion.mosaic.info.width;
  const auto y_of = [&](int row) { return conversion.plan.row_in_band(top, rows, row); };
  RowLoader loader(conversion);
  CellRow<float> result;
  std::vector<float> planes(Tile::kFloats);

  for (int x = 0; x < width; x += 2 * Tile::kColumns) {
    for (int row = -2 * kMargin; row < rows + 2 * kMargin; ++row) {
      loader.read(x - 2 * kMargin, y_of(row), Tile::kPitch);
      float* even = &planes[Tile::offset_of(adaptive::mosaic(), -2 * kMargin, row)];
      float* odd = &planes[Tile::offset_of(adaptive::mosaic(), 1 - 2 * kMargin, row)];
      for (int cell = 0; cell < Tile::kPitch; cell += kLanes<float>) {
        loader.split(last_fitting(cell, Tile::kPitch), row & 1, adaptive::kFullScale, even, odd);
      }
    }
    adaptive::run_steps(StepRunner{planes.data(), rows / 2});
    for (int row = 0; row < rows; row += 2) {
      for (int column = 0; column < Tile::kColumns; column += kLanes<float>) {
        const Cell cell{&planes[row / 2 * Tile::kPitch + column]};
        result.put(0, column, finished_pixel(cell, 0, 0), finished_pixel(cell, 1, 0));
        result.put(1, column, finished_pixel(cell, 0, 1), finished_pixel(cell, 1, 1));
      }
      result.store(conversion, x, std::min(2 * Tile::kColumns, width - x),
                   {y_of(row), y_of(row + 1)});
    }
  }
}

void convert_rows(const Conversion& conversion, int top) {
  using enum DemosaicMethod;
  const BayerPlan& plan = conversion.plan;
  const auto convert =
      plan.method == Adaptive ? convert_adaptive
      : plan.method == Malvar
          ? (plan.exact ? convert_linear<Malvar, int16_t> : convert_linear<Malvar, float>)
          : (plan.exact ? convert_linear<Bilinear, int16_t> : convert_linear<Bilinear, float>);
  convert(conversion, top, std::min(kBandRows, round_up(conversion.mosaic.info.height - top, 2)));
}

}  // namespace cudacam::cpu::bayer::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudacam::cpu::bayer {

HWY_EXPORT(convert_rows);

void convert_band(const Conversion& conversion, int top) {
  HWY_DYNAMIC_DISPATCH(convert_rows)(conversion, top);
}

}  // namespace cudacam::cpu::bayer
#endif
