// The loops here are plain enough for the compiler to vectorise for each of Highway's targets.
#include "cpu/bayer/rows.h"

#include <hwy/cache_control.h>

#include <algorithm>
#include <vector>

#include "core/bayer/unpack.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/bayer/rows.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file once for each target.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudacam::cpu::bayer::HWY_NAMESPACE {

/// `codes[0]` is column `begin`.
template <BayerPacking kPacking>
void read_unpacked(const uint8_t* HWY_RESTRICT row, Levels levels, int begin, int end,
                   uint16_t* HWY_RESTRICT codes) {
  for (int x = begin; x < end; ++x) {
    const uint16_t stored = stored_sample(row, x, kPacking, 0);
    codes[x - begin] = kPacking == BayerPacking::Byte
                           ? stored
                           : std::min<uint16_t>(stored >> (levels.shift & 15), levels.max_code);
  }
}

/// Four samples fill whole bytes in every packing, so all offsets in a quad are constants.
template <BayerPacking kPacking, int kBits>
void read_packed(const uint8_t* HWY_RESTRICT row, Levels /*levels*/, int begin, int end,
                 uint16_t* HWY_RESTRICT codes) {
  int x = begin;
  for (; x < end && x % 4 != 0; ++x) *codes++ = stored_sample(row, x, kPacking, kBits);
  for (const uint8_t* quad = row + x / 4 * (kBits / 2); x + 4 <= end; x += 4, quad += kBits / 2) {
    for (int i = 0; i < 4; ++i) *codes++ = stored_sample(quad, i, kPacking, kBits);
  }
  for (; x < end; ++x) *codes++ = stored_sample(row, x, kPacking, kBits);
}

auto reader_for(const BayerFormat& format) {
  using enum BayerPacking;
  switch (format.packing) {
    case Byte: return read_unpacked<Byte>;
    case Little: return read_unpacked<Little>;
    case Big: return read_unpacked<Big>;
    case GigE: return read_packed<GigE, 12>;
    case BitStream:
      return format.bits == 10 ? read_packed<BitStream, 10> : read_packed<BitStream, 12>;
    default:
      return format.bits == 10   ? read_packed<Mipi, 10>
             : format.bits == 12 ? read_packed<Mipi, 12>
                                 : read_packed<Mipi, 14>;
  }
}

void read_row(const ImageView& mosaic, const Levels& levels, int x, int y, int count,
              uint16_t* codes) {
  const int width = mosaic.info.width;
  const uint8_t* row = mosaic.planes[0].row(mirror(y, mosaic.info.height));
  const auto read = reader_for(mosaic.info.bayer);
  const int begin = std::max(x, 0);
  const int end = std::min(x + count, width);
  read(row, levels, begin, end, codes + (begin - x));
  for (const auto& [first, last] : {std::pair(x, begin), std::pair(end, x + count)}) {
    for (int column = first; column < last; ++column) {
      const int source = mirror(column, width);
      read(row, levels, source, source + 1, codes + (column - x));
    }
  }
}

void sum_cell_rows(const ImageView& mosaic, const BayerPlan& plan, int begin, int end,
                   MosaicSums& sums) {
  const int count = mosaic.info.width / 2 * 2;
  std::vector<uint16_t> rows(2 * count);
  const uint16_t* upper = rows.data();
  const uint16_t* lower = upper + count;
  for (int cell_row = begin; cell_row < end; ++cell_row) {
    for (int i = 0; i < 2; ++i) {
      read_row(mosaic, plan.levels, 0, plan.row_in_band(2 * cell_row, 2, i), count,
               &rows[i * count]);
    }
    for (uint16_t& code : rows) code = statistics_level(code, plan.levels);

    uint64_t row_sums[kCellSumCount] = {};
    for (int x = 0; x < count; x += 2) {
      add_cell(row_sums, upper[x], upper[x + 1], lower[x], lower[x + 1]);
    }
    for (int i = 0; i < kCellSumCount; ++i) sums.cells[i] += row_sums[i];
    for (int x = 0; x < count; x += 2) {
      ++sums.histogram[histogram_bin(upper[x + 1])];
      ++sums.histogram[histogram_bin(lower[x])];
    }
  }
}

}  // namespace cudacam::cpu::bayer::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudacam::cpu::bayer {

HWY_EXPORT(read_row);
HWY_EXPORT(sum_cell_rows);

void read_codes(const ImageView& mosaic, const Levels& levels, int x, int y, int count,
                uint16_t* codes) {
  HWY_DYNAMIC_DISPATCH(read_row)(mosaic, levels, x, y, count, codes);
}

void read_bytes(const ImageView& mosaic, int x, int y, int count, uint8_t* codes) {
  const int width = mosaic.info.width;
  const uint8_t* row = mosaic.planes[0].row(mirror(y, mosaic.info.height));
  const int begin = std::max(x, 0);
  const int end = std::min(x + count, width);
  std::copy(row + begin, row + end, codes + (begin - x));
  for (int column = x; column < begin; ++column) codes[column - x] = row[mirror(column, width)];
  for (int column = end; column < x + count; ++column)
    codes[column - x] = row[mirror(column, width)];
}

void prefetch_row(const ImageView& mosaic, int x, int y, int count) {
  constexpr int kLine = 64;
  const uint8_t* row = mosaic.planes[0].row(mirror(y, mosaic.info.height));
  const int end = mosaic.info.bayer.row_bytes(x + count);
  for (int at = mosaic.info.bayer.row_bytes(x); at < end; at += kLine) hwy::Prefetch(row + at);
}

void add_cell_rows(const ImageView& mosaic, const BayerPlan& plan, int begin, int end,
                   MosaicSums& sums) {
  HWY_DYNAMIC_DISPATCH(sum_cell_rows)(mosaic, plan, begin, end, sums);
}

}  // namespace cudacam::cpu::bayer
#endif
