// Building summed-area tables. Every thread of the team calls these, and can read the result after.
#pragma once

#include "cuda/cascade/job.h"
#include "cuda/cascade/teams.cuh"

namespace cudacam::cuda {

/// The pixels under some window positions of a level.
struct Region {
  __device__ Region(const Job& job, const DeviceLevel& level, int column, int row,
                    cascade::Size pixel_size)
      : pixels(job.pixels + level.first_pixel +
               (static_cast<size_t>(row) * level.pitch + column) * level.step),
        pitch(level.pitch),
        size(pixel_size) {}

  const uint8_t* pixels;
  int pitch;
  cascade::Size size;
};

/// Hides how a pointer was computed. nvcc would otherwise add its index to each corner's offset
/// anew, and spend two instructions on every address instead of one.
__device__ __forceinline__ const uint32_t* opaque(const uint32_t* pointer) {
  if (!__isShared(pointer)) return pointer;
  auto address = static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
  asm("" : "+r"(address));
  return static_cast<const uint32_t*>(__cvta_shared_to_generic(address));
}

/// Writes the running sums of `count` values. A batch's reads all start before its first write.
template <int kBatch, class Read, class Write>
__device__ __forceinline__ void running_sum(int count, Read read, Write write) {
  uint32_t sum = 0;
  int first = 0;
  for (; first + kBatch <= count; first += kBatch) {
    uint32_t values[kBatch];
    for (int i = 0; i < kBatch; ++i) values[i] = read(first, i);
    for (int i = 0; i < kBatch; ++i) write(first, i, sum += values[i]);
  }
  uint32_t values[kBatch - 1];
  for (int i = 0; i < kBatch - 1; ++i) values[i] = first + i < count ? read(first, i) : 0;
  for (int i = 0; i < kBatch - 1; ++i) {
    if (first + i < count) write(first, i, sum += values[i]);
  }
}

enum class Summand { Pixel, Square };

/// A thread for each column, and then a thread for each row.
template <class Team, Summand kSummand>
__device__ __forceinline__ void build_upright(const Region& region,
                                              const cascade::TableLayout& layout, uint32_t* table) {
  constexpr int kBatch = 8;
  if (Team::rank() == 0) table[0] = 0;
  for (int x = Team::rank(); x < region.size.width; x += Team::size()) {
    uint32_t* column = table + layout.at(x + 1, 0);
    column[0] = 0;
    running_sum<kBatch>(
        region.size.height,
        [&](int y, int i) {
          const uint32_t pixel = __ldg(region.pixels + x + (y + i) * region.pitch);
          return kSummand == Summand::Square ? pixel * pixel : pixel;
        },
        [&](int y, int i, uint32_t sum) { column[(y + i + 1) * layout.pitch] = sum; });
  }
  Team::sync();
  for (int y = Team::rank(); y < region.size.height; y += Team::size()) {
    uint32_t* row = table + layout.at(0, y + 1);
    row[0] = 0;
    // A batch starts at an even column, so offsets from there are the same for all batches.
    const auto entry = [&](int x, int i) {
      return row + (x >> (layout.step - 1)) + layout.at(i + 1, 0);
    };
    running_sum<kBatch>(
        region.size.width, [&](int x, int i) { return *entry(x, i); },
        [&](int x, int i, uint32_t sum) { *entry(x, i) = sum; });
  }
  Team::sync();
}

/// A tilted sum is the difference of two sums of row prefixes, one along each diagonal. Whatever a
/// diagonal starts from cancels in a feature, so a thread can wrap round the edge and carry on.
template <class Team>
__device__ __forceinline__ void build_tilted(cascade::Size size, const cascade::TableLayout& layout,
                                             uint32_t* table) {
  uint32_t* tilted = table + layout.tilted;
  const auto prefix = [&](int x, int y) {
    return table[layout.at(x, y)] - table[layout.at(x, y - 1)];
  };
  for (int start = Team::rank(); start <= size.width; start += Team::size()) {
    uint32_t sum = tilted[layout.at(start, 0)] = 0;
    for (int x = start, y = 1; y <= size.height; ++y) {
      x = x == 0 ? size.width : x - 1;
      tilted[layout.at(x, y)] = sum += prefix(x, y);
    }
  }
  Team::sync();
  for (int start = Team::rank(); start <= size.width; start += Team::size()) {
    uint32_t sum = 0;
    for (int x = start, y = 1; y <= size.height; ++y) {
      x = x == size.width ? 0 : x + 1;
      if (x > 0) sum += prefix(x - 1, y);
      tilted[layout.at(x, y)] -= sum;
    }
  }
  Team::sync();
}

/// Everything that a model's features read.
template <class Team>
__device__ __forceinline__ void build_tables(const Region& region,
                                             const cascade::TableLayout& layout, uint32_t* table) {
  build_upright<Team, Summand::Pixel>(region, layout, table);
  if (layout.tilted != 0) build_tilted<Team>(region.size, layout, table);
}

}  // namespace cudacam::cuda
