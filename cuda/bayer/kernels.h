// The kernels of the demosaic operation. Each function enqueues one.
#pragma once

#include "core/bayer/statistics.h"
#include "cuda/stream.h"

namespace cudacam::cuda::bayer {

/// An unpacked mosaic whose rows start on multiples of `kAlignment`. Kernels load whole words,
/// and so may read a row's padding up to the next multiple.
struct Mosaic {
  static constexpr int kAlignment = 4;

  Plane plane;
  int width;
  int height;
  BayerPacking packing;
};

/// What the demosaic kernels are given.
struct Conversion {
  Mosaic mosaic;
  BayerPlan plan;
  /// In device memory, to use in place of the plan's manual gains; or null.
  const Balance* balance;
  /// Whether every output row starts on a multiple of 16 bytes.
  bool output_is_aligned;
};

/// Writes little-endian words.
void unpack(Stream& stream, const ImageView& packed, const Plane& unpacked);

/// `bilinear` or `malvar` where `plan.exact` holds.
void demosaic_exact(Stream& stream, const Conversion& conversion);
/// `bilinear` or `malvar` at any depth, with the colour steps.
void demosaic_color(Stream& stream, const Conversion& conversion);
void demosaic_adaptive(Stream& stream, const Conversion& conversion);

void gather_sums(Stream& stream, const Mosaic& mosaic, const BayerPlan& plan, MosaicSums* sums);
/// `previous` is null for the first frame, and may be `next`.
void update_balance(Stream& stream, const MosaicSums* sums, const BalanceStep& step,
                    const Balance* previous, Balance* next);

}  // namespace cudacam::cuda::bayer
