// The four ways in which the GPU filters a pass. docs/convolve-performance.md compares them.
#pragma once

#include <memory>

#include "core/convolve/pass.h"
#include "cuda/stream.h"

namespace cudacam::cuda {

enum class ConvolvePath { Registers, TensorStrips, Separable, TensorTiles };

bool can_run(ConvolvePath path, const Pass& pass);

/// For measurements: an operator that takes `path` wherever it can, whether or not it is fastest.
std::unique_ptr<ConvolveOperator> create_convolve_on(Stream& stream, ConvolvePath path);

/// A plan's rectangles, in device memory.
struct DeviceRegions {
  Region region = Region::Frame;
  const Rect* rectangles = nullptr;
  int count = 0;
};

/// What the rows of a pass must be aligned to. Its strides must fit in 32 unsigned bits.
inline constexpr int kPassAlignment = 16;

/// The largest separable kernel whose unfinished sums fit in registers.
inline constexpr int kRegisterSeparableRadius = 4;

struct TensorBank;

// Each may leave out tiles that `regions` does not want filtered.
void filter_in_registers(Stream& stream, const Pass& pass);
void filter_separable(Stream& stream, const Pass& pass, const DeviceRegions& regions);
void filter_tensor_strips(Stream& stream, const Pass& pass, const TensorBank& bank);
void filter_tensor_tiles(Stream& stream, const Pass& pass, const TensorBank& bank,
                         const DeviceRegions& regions);

/// Copies the samples that `regions` does not want filtered from the source to the target.
void restore_unfiltered(Stream& stream, const Pass& pass, const DeviceRegions& regions);

}  // namespace cudacam::cuda
