// What the demosaic kernels are held against. Both take 8-bit rggb and write RGBx.
#pragma once

#include "cuda/stream.h"

namespace cudacam::bench {

/// The limit: reads one byte and writes four for each pixel, and computes nothing.
void expand_bytes(cuda::Stream& stream, const ImageView& mosaic, const ImageView& picture);

/// The obvious kernel: a thread for each pixel, which branches on its colour.
void obvious_demosaic(cuda::Stream& stream, const ImageView& mosaic, const ImageView& picture,
                      bool malvar);

}  // namespace cudacam::bench
