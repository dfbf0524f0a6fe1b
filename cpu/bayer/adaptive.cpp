// Runs the adaptive method's steps over a tile. What they make of the outermost columns is
// meaningless, and reaches no pixel.
#include "cpu/bayer/adaptive.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/bayer/adaptive.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file once for each target.
#include "cpu/bayer/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cudacam::cpu::bayer::HWY_NAMESPACE {

using adaptive::FinalGreen;
using adaptive::Weights;
using Layout = AdaptiveTile::Layout;

/// Partial sums that neighbouring cells share, for the rows of cells within `kReach` of one.
template <int kPlanes, int kReach>
class SumRing {
 public:
  static constexpr int kRows = 2 * kReach + 1;

  /// A cell that has them at hand.
  struct Cell : TileCell {
    const float* const* rows;
    int column;

    /// `x` and `y` are in cells.
    HWY_INLINE Real sum(int plane, int x, int y) const {
      return Real::load(rows[kReach + y] + plane * kPitch + column + x);
    }
  };

  SumRing() {
    for (int i = 0; i < kRows; ++i) rows_[i] = values_[i] + kLead;
  }

  /// Moves down a row, which leaves the lowest to be filled.
  void advance() { std::rotate(rows_, rows_ + 1, rows_ + kRows); }
  HWY_INLINE void put(int plane, int column, Real sum) {
    sum.store(rows_[kRows - 1] + plane * kPitch + column);
  }
  HWY_INLINE Cell cell(const float* row, int column) const {
    return {{row + column}, rows_, column};
  }

 private:
  static constexpr int kPitch = Layout::kPitch;
  static constexpr int kLead = 16 + AdaptiveTile::kSideMargin;

  alignas(64) float values_[kRows][kPlanes * kPitch + 32] = {};
  float* rows_[kRows];
};

// Two steps sum over a window. Given these cells, they load its parts instead of working them out
// again for each cell, and add them in the same order.

using Unsteadiness = SumRing<8, 0>;
using UnsteadyRows = SumRing<8, 1>;
using MomentRows = SumRing<6, 2>;

constexpr int plane_of(int axis, int x, int y) { return 4 * axis + 2 * (y & 1) + (x & 1); }

template <>
HWY_INLINE Real Weights::unsteadiness(const Unsteadiness::Cell& cell, int x, int y, Side along) {
  return cell.sum(plane_of(along.axis, x, y), x >> 1, y >> 1);
}

template <>
HWY_INLINE Real Weights::row_sum(const UnsteadyRows::Cell& cell, int x, int y, Side along) {
  return cell.sum(plane_of(along.axis, x, y), x >> 1, y >> 1);
}

template <>
HWY_INLINE FinalGreen::Moments FinalGreen::row_moments(const MomentRows::Cell& cell, int x, int y) {
  return {cell.sum(3 * x, 0, y >> 1), cell.sum(3 * x + 1, 0, y >> 1),
          cell.sum(3 * x + 2, 0, y >> 1)};
}

class StepRunner {
 public:
  StepRunner(float* planes, int rows) : planes_(planes), rows_(rows) {}

  template <class Step>
  HWY_NOINLINE void run() const {
    if constexpr (std::is_same_v<Step, Weights>) {
      run_weights();
    } else if constexpr (std::is_same_v<Step, FinalGreen>) {
      run_final_green();
    } else {
      for (int y = -Step::kMargin; y < rows_ + Step::kMargin; ++y) {
        float* cells = row(y);
        for (int x = -kSide<Step>; x < kEnd<Step>; x += kLanes<float>) {
          compute<Step>(TileCell{cells + x}, cells + x);
        }
      }
    }
  }

 private:
  /// The step's margin, widened so that a row is a whole number of vectors.
  template <class Step>
  static constexpr int kSide = round_up(Step::kMargin, std::max(kLanes<float> / 2, 1));
  template <class Step>
  static constexpr int kEnd = AdaptiveTile::kColumns + kSide<Step>;

  float* row(int y) const { return planes_ + y * Layout::kPitch; }

  template <class Step, class Cell>
  HWY_INLINE static void compute(const Cell& cell, float* origin) {
    const auto results = Step::compute(cell);
    int plane = Step::kFirstPlane;
    CUDACAM_UNROLL
    for (const Real& value : results.planes) value.store(origin + Layout::origin_of(plane++));
  }

  void run_weights() const {
    constexpr int kFirst = -AdaptiveTile::kSideMargin;
    constexpr int kLast = AdaptiveTile::kColumns + AdaptiveTile::kSideMargin;
    Unsteadiness unsteadiness;
    UnsteadyRows sums;
    for (int y = -Weights::kMargin - 2; y < rows_ + Weights::kMargin; ++y) {
      const float* below = row(y + 1);
      for (int x = kFirst; x < kLast; x += kLanes<float>) {
        CUDACAM_UNROLL
        for (int i = 0; i < 8; ++i) {
          unsteadiness.put(i, x,
                           Weights::unsteadiness(TileCell{below + x}, i & 1, i >> 1 & 1,
                                                 adaptive::side(2 * (i >> 2))));
        }
      }
      sums.advance();
      for (int x = kFirst; x < kLast; x += kLanes<float>) {
        CUDACAM_UNROLL
        for (int i = 0; i < 8; ++i) {
          sums.put(i, x,
                   Weights::row_sum(unsteadiness.cell(below, x), i & 1, i >> 1 & 1,
                                    adaptive::side(2 * (i >> 2))));
        }
      }
      if (y < -Weights::kMargin) continue;
      float* cells = row(y);
      for (int x = kFirst; x < kLast; x += kLanes<float>)
        compute<Weights>(sums.cell(cells, x), cells + x);
    }
  }

  void run_final_green() const {
    MomentRows sums;
    for (int y = -FinalGreen::kMargin - 4; y < rows_ + FinalGreen::kMargin; ++y) {
      const float* below = row(y + 2);
      sums.advance();
      for (int x = -kSide<FinalGreen>; x < kEnd<FinalGreen>; x += kLanes<float>) {
        CUDACAM_UNROLL
        for (int at = 0; at < 2; ++at) {
          const auto moments = FinalGreen::row_moments(TileCell{below + x}, at, at);
          sums.put(3 * at, x, moments.green);
          sums.put(3 * at + 1, x, moments.mixed);
          sums.put(3 * at + 2, x, moments.color);
        }
      }
      if (y < -FinalGreen::kMargin) continue;
      float* cells = row(y);
      for (int x = -kSide<FinalGreen>; x < kEnd<FinalGreen>; x += kLanes<float>) {
        compute<FinalGreen>(sums.cell(cells, x), cells + x);
      }
    }
  }

  float* planes_;
  int rows_;
};

void run_all_steps(float* planes, int rows) {
  const StepRunner runner(planes, rows);
  adaptive::run_steps(runner);
  runner.run<adaptive::ColorsAtGreen>();
}

}  // namespace cudacam::cpu::bayer::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudacam::cpu::bayer {

HWY_EXPORT(run_all_steps);

void AdaptiveTile::run_steps(int rows) { HWY_DYNAMIC_DISPATCH(run_all_steps)(planes(), rows); }

}  // namespace cudacam::cpu::bayer
#endif
