// Reading a mosaic of any format as plain codes.
#pragma once

#include "core/bayer/statistics.h"

namespace cudacam::cpu::bayer {

/// Writes `count` shifted and clamped codes from column `x` of row `y`. Both may lie outside the
/// frame, which is mirrored, as long as some of the columns are inside.
void read_codes(const ImageView& mosaic, const Levels& levels, int x, int y, int count,
                uint16_t* codes);

/// The same for an 8-bit mosaic, whose codes need no more than a copy.
void read_bytes(const ImageView& mosaic, int x, int y, int count, uint8_t* codes);

/// Asks for part of a row ahead of its use. Spans are too short for the CPU to foresee the next.
void prefetch_row(const ImageView& mosaic, int x, int y, int count);

/// Adds the whole cells in rows of cells from `begin` up to `end`.
void add_cell_rows(const ImageView& mosaic, const BayerPlan& plan, int begin, int end,
                   MosaicSums& sums);

}  // namespace cudacam::cpu::bayer
