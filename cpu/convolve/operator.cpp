#include "core/convolve/operator.h"

#include <hwy/aligned_allocator.h>

#include <cstring>

#include "core/convolve/pass.h"
#include "core/error.h"
#include "cpu/convolve/rows.h"
#include "cpu/task_queue.h"

namespace cudacam::cpu {
namespace {

/// Whole pixels and whole blocks. The rows of a small kernel then fit in the first-level cache.
constexpr int kStripSamples = 6 * kRowBlock;
constexpr int kBandRows = 32;

/// Filters tiles row by row, from a ring of the source rows under the kernel, widened to floats.
class TileFilter {
 public:
  TileFilter(const Pass& pass, int max_width)
      : pass_(pass),
        filter_(*pass.filter),
        halo_(filter_.radius_x * pass.channels),
        margin_(round_up(halo_, 16)),
        pitch_(round_up(max_width + 2 * margin_, kRowBlock) + 16),
        memory_(hwy::AllocateAligned<float>((filter_.height() + 3) * pitch_)) {
    if (!memory_) throw Error(ErrorKind::Memory, "Cannot allocate the rows of a filter");
    std::fill_n(memory_.get(), (filter_.height() + 3) * pitch_, 0.0F);
  }

  void run(const Rect& tile) {
    tile_ = tile;
    for (int y = tile.y - filter_.radius_y; y < tile.y + filter_.radius_y; ++y) load(y);
    for (int y = tile.y; y < tile.y + tile.height; ++y) {
      load(y + filter_.radius_y);
      filter_row(y);
    }
  }

 private:
  /// Rows are addressed by the tile's first sample, which is aligned to a cache line.
  float* spare_row(int index) const { return &memory_[index * pitch_ + margin_]; }
  float* ring_row(int y) const { return spare_row(3 + (y + filter_.radius_y) % filter_.height()); }

  void load(int y) {
    float* row = ring_row(y);
    const uint8_t* source = pass_.source_row(y);
    const int begin = tile_.x - halo_;
    const int end = tile_.x + tile_.width + halo_;
    if (!source) {
      std::fill_n(row - halo_, end - begin, 0.0F);
      return;
    }
    const int inner_begin = std::max(tile_.x - margin_, 0);
    const int inner_end = std::min(end, pass_.picture_samples);
    loops_.widen(pass_, source + inner_begin * pass_.sample_bytes, inner_end - inner_begin,
                 row + inner_begin - tile_.x);
    for (int x = begin; x < inner_begin; ++x) row[x - tile_.x] = border_sample(source, x);
    for (int x = inner_end; x < end; ++x) row[x - tile_.x] = border_sample(source, x);
  }

  float border_sample(const uint8_t* row, int position) const {
    const int x = pass_.source_sample(position, pass_.channels);
    if (x == kOutside) return 0;
    if (pass_.sample_bytes == 1) return row[x];
    const int high = pass_.big_endian ? 0 : 1;
    return row[2 * x + high] << 8 | row[2 * x + 1 - high];
  }

  void add_tap(const float* samples, double weight) {
    if (weight != 0) taps_.push_back({samples, static_cast<float>(weight)});
  }

  void add_row_of_taps(const float* row, const double* weights) {
    for (int x = 0; x < filter_.width(); ++x) add_tap(row - halo_ + x * pass_.channels, weights[x]);
  }

  void sum_taps(int count, float* sums) {
    loops_.weighted_sum(taps_, count, sums);
    taps_.clear();
  }

  void sum_dense(const Kernel& kernel, int y, float* sums) {
    for (int row = 0; row < kernel.height; ++row) {
      add_row_of_taps(ring_row(y - filter_.radius_y + row),
                      &kernel.coefficients[row * kernel.width]);
    }
    sum_taps(tile_.width, sums);
  }

  void sum_separable(const Factors& factors, int y, float* sums) {
    float* columns = spare_row(2);
    for (int row = 0; row < filter_.height(); ++row) {
      add_tap(ring_row(y - filter_.radius_y + row) - margin_, factors.column[row]);
    }
    sum_taps(margin_ + tile_.width + halo_, columns - margin_);
    add_row_of_taps(columns, factors.row.data());
    add_tap(ring_row(y), factors.centre);
    sum_taps(tile_.width, sums);
  }

  void filter_row(int y) {
    float* sums = spare_row(0);
    float* results = filter_.combines() ? spare_row(1) : sums;
    for (size_t k = 0; k < std::max<size_t>(filter_.bank.size(), 1); ++k) {
      if (filter_.factors) {
        sum_separable(*filter_.factors, y, sums);
      } else {
        sum_dense(filter_.bank[k], y, sums);
      }
      if (results != sums) loops_.combine(filter_.combine, k == 0, sums, tile_.width, results);
    }
    loops_.narrow(pass_, results, ring_row(y), tile_.width,
                  pass_.target.row(y) + tile_.x * pass_.sample_bytes);
  }

  const RowLoops loops_ = row_loops();
  const Pass& pass_;
  const Filter& filter_;
  int halo_;
  int margin_;
  int pitch_;
  hwy::AlignedFreeUniquePtr<float[]> memory_;
  std::vector<Tap> taps_;
  Rect tile_;
};

void filter_plane(const Workers& workers, const ConvolvePlan& plan, const Pass& pass) {
  // Tiles grow with the kernel, so that their halos stay a small share of the work.
  const int width = round_up(4 * pass.filter->radius_x * pass.channels + 1, kStripSamples);
  const int height = round_up(2 * pass.filter->height(), kBandRows);
  const int across = ceil_div(pass.row_samples, width);
  workers.parallel_for(across * ceil_div(pass.height, height), 2, [&](int begin, int end) {
    TileFilter filter(pass, width);
    for (int index = begin; index < end; ++index) {
      const int x = index % across * width;
      const int y = index / across * height;
      const Rect tile{x, y, std::min(width, pass.row_samples - x),
                      std::min(height, pass.height - y)};
      const auto touches = [&](const Rect& rect) { return overlap(pass.samples_of(rect), tile); };
      if (plan.region != Region::Roi || std::ranges::any_of(plan.rectangles, touches)) {
        filter.run(tile);
      }
    }
  });
}

void copy_samples(const Pass& pass, int y, int begin, int end) {
  if (begin >= end) return;
  const int offset = begin * pass.sample_bytes;
  std::memcpy(pass.target.row(y) + offset, pass.source.row(y) + offset,
              (end - begin) * pass.sample_bytes);
}

void restore_row(const ConvolvePlan& plan, const Pass& pass, int y) {
  int covered = 0;
  for (const Rect& rectangle : plan.rectangles) {
    const Rect rect = pass.samples_of(rectangle);
    if (y < rect.y || y >= rect.y + rect.height) continue;
    if (plan.region == Region::Roi) {
      copy_samples(pass, y, covered, rect.x);
    } else {
      copy_samples(pass, y, std::max(covered, rect.x), rect.x + rect.width);
    }
    covered = std::max(covered, rect.x + rect.width);
  }
  if (plan.region == Region::Roi) copy_samples(pass, y, covered, pass.row_samples);
}

void run_pass(const Workers& workers, const ConvolvePlan& plan, const Pass& pass) {
  if (pass.filter) filter_plane(workers, plan, pass);
  if (pass.filter && plan.region == Region::Frame) return;
  workers.parallel_for(pass.height, kBandRows, [&](int begin, int end) {
    for (int y = begin; y < end; ++y) {
      pass.filter ? restore_row(plan, pass, y) : copy_samples(pass, y, 0, pass.row_samples);
    }
  });
}

class Convolve final : public ConvolveOperator {
 public:
  explicit Convolve(TaskQueue& queue)
      : queue_(queue), between_passes_(queue.backend(), MemoryKind::Device) {}

  void enqueue(const ImageView& input, const ImageView& output,
               const ConvolveSettings& settings) override {
    queue_.enqueue([this, input, output, settings] {
      const ConvolvePlan plan = plan_convolve(input, output, settings, between_passes_);
      for (const Pass& pass : plan.passes) run_pass(queue_.workers(), plan, pass);
    });
  }

 private:
  TaskQueue& queue_;
  Scratch between_passes_;
};

}  // namespace

std::unique_ptr<ConvolveOperator> TaskQueue::create_convolve() {
  return std::make_unique<Convolve>(*this);
}

}  // namespace cudacam::cpu
