#pragma once

#include <hwy/aligned_allocator.h>

#include <cmath>

#include "core/error.h"
#include "cpu/convolve/alpha.h"
#include "cpu/convolve/rows.h"
#include "cpu/prefetch.h"

namespace cudacam::cpu {

/// `ByAlpha` corrects the plain blur that the target holds, and needs floats.
enum class Weighting { Plain, ByAlpha };

/// Filters tiles two rows at a time, from a ring of the source rows under the kernel.
/// `Value` is `float` or `Fixed`.
template <class Value, Weighting How = Weighting::Plain>
class TileFilter {
 public:
  TileFilter(const RowLoops<Value>& loops, const Pass& pass, int max_width)
      : loops_(loops),
        pass_(pass),
        filter_(*pass.filter),
        halo_(filter_.radius_x * pass.channels),
        margin_(round_up(halo_, kLineValues)),
        pitch_(round_up(max_width + 2 * margin_, kRowBlock) + kLineValues),
        memory_(hwy::AllocateAligned<Value>((kRing + ring_size()) * pitch_)) {
    if (!memory_) throw Error(ErrorKind::Memory, "Cannot allocate the rows of a filter");
    std::fill_n(memory_.get(), (kRing + ring_size()) * pitch_, Value{});
    const auto add_weights = [this](const std::vector<double>& taps) {
      std::ranges::transform(taps, std::back_inserter(weights_), weight_of);
    };
    if (const auto& factors = filter_.factors) {
      add_weights(factors->column);
      add_weights(factors->row);
      add_weights({factors->centre});
    } else {
      for (const Kernel& kernel : filter_.bank) add_weights(kernel.coefficients);
    }
  }

  void run(const Rect& tile) {
    tile_ = tile;
    for (int y = tile.y - filter_.radius_y; y < tile.y + filter_.radius_y; ++y) load(y);
    for (int y = tile.y; y < tile.y + tile.height; y += 2) {
      const int rows = std::min(tile.y + tile.height - y, 2);
      for (int row = y; row < y + rows; ++row) {
        prefetch(row + kRowsAhead);
        load(row + filter_.radius_y);
      }
      filter_rows(y, rows);
    }
  }

 private:
  static constexpr bool kIsFixed = std::is_same_v<Value, Fixed>;
  static constexpr int kCacheLine = 64;
  static constexpr int kLineValues = kCacheLine / sizeof(Value);
  static constexpr int kRowsAhead = 2;
  /// The first spare row of each use.
  enum { kSums = 0, kResults = 2, kInBetween = 4, kRing };

  static Value weight_of(double tap) {
    if (!kIsFixed) return static_cast<Value>(tap);
    return static_cast<Value>(
        std::min<long>(std::lrint(tap * (1 << kWeightFractionBits)), INT16_MAX));
  }

  /// Rows are addressed by the tile's first sample, which is aligned to a cache line.
  Value* spare_row(int index) const { return &memory_[index * pitch_ + margin_]; }
  int ring_size() const { return filter_.height() + 1; }
  Value* ring_row(int y) const { return spare_row(kRing + (y + filter_.radius_y) % ring_size()); }

  /// Each row of a tile lies in another page, where the processor's own prefetcher does not follow.
  void prefetch(int y) const {
    if (y + filter_.radius_y >= pass_.height) return;
    const int first = tile_.x * pass_.sample_bytes;
    const int bytes =
        std::min(tile_.width + halo_, pass_.row_samples - tile_.x) * pass_.sample_bytes;
    prefetch_bytes(pass_.source.row(y + filter_.radius_y) + first, bytes);
    prefetch_bytes(pass_.target.row(y) + first, bytes);
  }

  void load(int y) {
    Value* row = ring_row(y);
    const uint8_t* source = pass_.source_row(y);
    const int begin = tile_.x - halo_;
    const int end = tile_.x + tile_.width + halo_;
    if (!source) {
      std::fill_n(row - halo_, end - begin, Value{});
      return;
    }
    const int inner_begin = std::max(tile_.x - margin_, 0);
    const int inner_end = std::min(end, pass_.picture_samples);
    loops_.widen(pass_, source + inner_begin * pass_.sample_bytes, inner_end - inner_begin,
                 row + inner_begin - tile_.x);
    for (int x = begin; x < inner_begin; ++x) row[x - tile_.x] = border_sample(source, x);
    for (int x = inner_end; x < end; ++x) row[x - tile_.x] = border_sample(source, x);
    if constexpr (How == Weighting::ByAlpha) premultiply(pass_, row - halo_, end - begin);
  }

  Value border_sample(const uint8_t* row, int position) const {
    const int x = pass_.source_sample(position, pass_.channels);
    if (x == kOutside) return 0;
    if (pass_.sample_bytes == 1) return row[x] << (kIsFixed ? kSampleFractionBits : 0);
    const int high = pass_.big_endian ? 0 : 1;
    return row[2 * x + high] << 8 | row[2 * x + 1 - high];
  }

  void add_tap(const Value* samples, Value weight) {
    if (weight != 0) taps_.push_back({samples, weight});
  }

  void sum_taps(int count, Value* sums) {
    loops_.weighted_sum(taps_, count, sums);
    taps_.clear();
  }

  /// Of row `y` and the next.
  void sum_dense(size_t kernel, int y) {
    const int width = filter_.width();
    const int height = filter_.height();
    const Value* weights = &weights_[kernel * width * height];
    const auto add_rows = [&](int first, int end) {
      for (int row = first; row < end; ++row) {
        const Value* samples = ring_row(y - filter_.radius_y + row) - halo_;
        for (int x = 0; x < width; ++x, samples += pass_.channels) {
          const Value upper = row < height ? weights[row * width + x] : Value{};
          const Value lower = row > 0 ? weights[(row - 1) * width + x] : Value{};
          if (upper != 0 || lower != 0) shared_taps_.push_back({samples, upper, lower});
        }
      }
      return shared_taps_.size();
    };
    shared_taps_.clear();
    const size_t upper_end = add_rows(0, 1);
    const size_t both_end = add_rows(1, height);
    add_rows(height, height + 1);
    const std::span taps = shared_taps_;
    loops_.sum_pair({taps.first(upper_end), taps.subspan(upper_end, both_end - upper_end),
                     taps.subspan(both_end)},
                    tile_.width, spare_row(kSums), spare_row(kSums + 1));
  }

  void sum_separable(int y, Value* sums) {
    Value* columns = spare_row(kInBetween);
    for (int row = 0; row < filter_.height(); ++row) {
      add_tap(ring_row(y - filter_.radius_y + row) - margin_, weights_[row]);
    }
    sum_taps(margin_ + tile_.width + halo_, columns - margin_);
    for (int x = 0; x < filter_.width(); ++x) {
      add_tap(columns - halo_ + x * pass_.channels, weights_[filter_.height() + x]);
    }
    add_tap(ring_row(y), weights_.back());
    sum_taps(tile_.width, sums);
  }

  void filter_rows(int y, int rows) {
    const int results = filter_.combines() ? kResults : kSums;
    for (size_t k = 0; k < std::max<size_t>(filter_.bank.size(), 1); ++k) {
      if (!filter_.factors) sum_dense(k, y);
      for (int i = 0; i < rows; ++i) {
        Value* sums = spare_row(kSums + i);
        if (filter_.factors) sum_separable(y + i, sums);
        if (results == kSums) continue;
        loops_.combine(filter_.combine, k == 0, sums, tile_.width, spare_row(results + i));
      }
    }
    for (int i = 0; i < rows; ++i) store_row(y + i, spare_row(results + i));
  }

  void store_row(int y, Value* results) {
    uint8_t* target = pass_.target.row(y) + tile_.x * pass_.sample_bytes;
    if constexpr (How == Weighting::ByAlpha) {
      Value* plain = spare_row(kInBetween);
      loops_.widen(pass_, target, tile_.width, plain);
      unpremultiply(pass_, weights_.data(), {tile_.x, y, tile_.width, 1}, plain, results);
    }
    loops_.narrow(pass_, results, ring_row(y), tile_.width, target);
  }

  RowLoops<Value> loops_;
  const Pass& pass_;
  const Filter& filter_;
  int halo_;
  int margin_;
  int pitch_;
  hwy::AlignedFreeUniquePtr<Value[]> memory_;
  std::vector<Value> weights_;  ///< the column, the row and the centre; or each kernel
  std::vector<Tap<Value>> taps_;
  std::vector<SharedTap<Value>> shared_taps_;
  Rect tile_;
};

}  // namespace cudacam::cpu
