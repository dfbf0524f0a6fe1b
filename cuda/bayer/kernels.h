// The kernels that convert a mosaic. Each function enqueues one.
#pragma once

#include "core/bayer/curve_table.h"
#include "core/bayer/frame.h"
#include "cuda/stream.h"

namespace cudacam::cuda::bayer {

/// `mirror` for one size, with its division prepared. Right for indices up to 2^16 either way.
class Mirror {
 public:
  explicit Mirror(int size)
      : period_(size > 1 ? 2 * (size - 1) : 1),
        inverse_(size > 1 ? UINT32_MAX / period_ + 1 : UINT32_MAX) {}

  CUDACAM_INLINE int operator()(int index) const {
    const uint32_t distance = index < 0 ? -index : index;
    const uint32_t folded =
        distance - static_cast<uint32_t>(uint64_t{distance} * inverse_ >> 32) * period_;
    return folded < period_ - folded ? folded : period_ - folded;
  }

 private:
  uint32_t period_;
  uint32_t inverse_;
};

/// A mosaic whose rows start on multiples of `kAlignment`. Kernels load whole words,
/// and so may read a row's padding up to the next multiple, and up to `kLeastRowBytes`.
struct Mosaic {
  static constexpr int kAlignment = 4;
  static constexpr int kLeastRowBytes = 8;

  Plane plane;
  int width;
  int height;
  BayerPacking packing;
  Mirror columns{width};
  Mirror rows{height};

  /// Only `demosaic_color` and `gather_sums` take such a one.
  bool is_packed() const { return BayerFormat{.packing = packing}.packed(); }
};

/// What the demosaic kernels are given.
struct Conversion {
  Mosaic mosaic;
  BayerPlan plan;
  /// In device memory, to use in place of the plan's manual gains; or null.
  const Gains* balance = nullptr;
  /// In device memory, to use in place of the plan's curves; or null.
  const CurveTable* curve = nullptr;
  /// After a raw stage, these take the place of the mosaic's samples and the plan's matrix.
  Plane prepared = {};
  const Controls* controls = nullptr;
  const float* decompanded = nullptr;
};

/// What the raw stage's kernels are given.
struct RawStage {
  Mosaic mosaic;
  Levels stored;             ///< only for how codes are shifted and clamped
  const float* decompanded;  ///< or null
  RawPlan plan;
  WorkingMemory* working;
  CellHistory previous;
  CellHistory next;
  Plane prepared;
  /// Of cells.
  Mirror columns{plan.across.cells};
  Mirror rows{plan.down.cells};
};

/// Writes little-endian words.
void unpack(Stream& stream, const ImageView& packed, const Plane& unpacked);

/// `bilinear` or `malvar` where `plan.exact` holds. Only 32-bit pixels may be unaligned.
void demosaic_exact(Stream& stream, const Conversion& conversion);
/// `bilinear` or `malvar` at any depth, with the colour steps.
void demosaic_color(Stream& stream, const Conversion& conversion);
void demosaic_adaptive(Stream& stream, const Conversion& conversion);

/// Reports the frame's sums, and moves the balance on if it has a step for that. The histogram and
/// the clipped samples are left out unless it gathers statistics.
void gather_sums(Stream& stream, const Conversion& conversion, const RawFrame& frame);

// The raw stage, in its order; see core/bayer/raw_plan.h.
void gather_code_bits(Stream& stream, const RawStage& stage);
void measure_blocks(Stream& stream, const RawStage& stage);
/// Also reports the controls, and clears the code bits. `tuning` is in device memory, or null.
void analyze(Stream& stream, const RawFrame& frame, const Tuning* tuning);
void clean(Stream& stream, const RawStage& stage);
void prepare(Stream& stream, const RawStage& stage);

}  // namespace cudacam::cuda::bayer
