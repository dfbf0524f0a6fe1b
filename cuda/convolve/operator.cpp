#include "core/convolve/operator.h"

#include <algorithm>
#include <bit>
#include <climits>

#include "cuda/convolve/paths.h"
#include "cuda/convolve/tensor_bank.h"

namespace cudacam::cuda {
namespace {

/// A table in device memory, and the pinned copy that it is sent from.
class Table {
 public:
  explicit Table(Device& device)
      : host_(device, MemoryKind::Host), device_(device, MemoryKind::Device) {}

  template <class T>
  const T* upload(Stream& stream, const std::vector<T>& entries) {
    // Room for any one kernel or thousands of rectangles, so that a change allocates nothing.
    constexpr size_t kLeastBytes = 256 << 10;
    const size_t bytes = entries.size() * sizeof(T);
    const size_t capacity = std::bit_ceil(std::max(bytes, kLeastBytes));
    auto* staged = reinterpret_cast<T*>(host_.reserve(capacity));
    auto* table = reinterpret_cast<T*>(device_.reserve(capacity));
    if (entries.empty()) return table;
    std::ranges::copy(entries, staged);
    const ContextScope scope(stream.context());
    check(cudaMemcpyAsync(table, staged, bytes, cudaMemcpyHostToDevice, stream.handle()),
          "upload a filter's table");
    return table;
  }

 private:
  Scratch host_;
  Scratch device_;
};

/// Keeps the bands of the filter that it was last asked for.
class BankCache {
 public:
  explicit BankCache(Device& device) : table_(device) {}

  const TensorBank& get(Stream& stream, std::shared_ptr<const Filter> filter, int max_code,
                        int strip_channels) {
    if (filter != filter_ || max_code != max_code_ || strip_channels != strip_channels_) {
      filter_ = nullptr;
      const QuantizedBank quantized = quantize(*filter, max_code, strip_channels);
      bank_ = quantized.bank;
      bank_.bands = table_.upload(stream, quantized.bands);
      filter_ = std::move(filter);
      max_code_ = max_code;
      strip_channels_ = strip_channels;
    }
    return bank_;
  }

 private:
  Table table_;
  std::shared_ptr<const Filter> filter_;
  int max_code_ = 0;
  int strip_channels_ = 0;
  TensorBank bank_;
};

bool is_aligned(const ImageView& image) {
  return std::all_of(image.planes, image.planes + image.info.plane_count(), [](const Plane& plane) {
    return plane.aligned_to(kPassAlignment) && plane.stride > 0 && plane.stride <= INT_MAX;
  });
}

/// By the benchmark's `sweep-paths` on an H200.
ConvolvePath fastest_path(const Pass& pass) {
  using enum ConvolvePath;
  if (pass.filter->radius() <= 1) return Registers;
  for (const ConvolvePath path : {TensorStrips, Registers, Separable}) {
    if (can_run(path, pass)) return path;
  }
  return TensorTiles;
}

class Convolve final : public ConvolveOperator {
 public:
  explicit Convolve(Stream& stream, std::optional<ConvolvePath> path = {})
      : stream_(stream), path_(path) {}

  void enqueue(const ImageView& input, const ImageView& output,
               const ConvolveSettings& settings) override {
    // Rows that are not aligned are rare, so they cost a copy rather than code in every kernel.
    const ImageView source = is_aligned(input) ? input : aligned_input_.reserve_image(input.info);
    const ImageView target =
        is_aligned(output) ? output : aligned_output_.reserve_image(output.info);
    if (!is_aligned(input)) stream_.copy(input, source);
    run_passes(source, target, settings);
    if (!is_aligned(output)) stream_.copy(target, output);
  }

 private:
  void run_passes(const ImageView& input, const ImageView& output,
                  const ConvolveSettings& settings) {
    const ConvolvePlan plan = plan_convolve(input, output, settings, between_passes_);
    DeviceRegions regions{plan.region, nullptr, static_cast<int>(plan.rectangles.size())};
    // Even without rectangles, so that the first face does not have to wait for an allocation.
    if (settings.region != Region::Frame) {
      regions.rectangles = rectangles_.upload(stream_, plan.rectangles);
    }
    for (const Pass& pass : plan.passes) {
      if (!pass.filter) {
        copy(pass);
        continue;
      }
      filter(pass, settings.filters, regions);
      if (plan.region != Region::Frame) restore_unfiltered(stream_, pass, regions);
    }
  }

  void copy(const Pass& pass) {
    const ImageInfo bytes{PixelFormat::GRAY8, pass.row_bytes(), pass.height};
    stream_.copy({bytes, {pass.source}}, {bytes, {pass.target}});
  }

  void filter(const Pass& pass, const std::shared_ptr<const FilterSet>& filters,
              const DeviceRegions& regions) {
    const ConvolvePath path = path_ && can_run(*path_, pass) ? *path_ : fastest_path(pass);
    if (path == ConvolvePath::Registers) return filter_in_registers(stream_, pass);
    if (path == ConvolvePath::Separable) return filter_separable(stream_, pass, regions);
    BankCache& cache = filters->main && pass.filter == &*filters->main ? main_bank_ : chroma_bank_;
    const TensorBank& bank = cache.get(stream_, {filters, pass.filter}, pass.max_code,
                                       path == ConvolvePath::TensorStrips ? pass.channels : 0);
    if (bank.for_strips) return filter_tensor_strips(stream_, pass, bank);
    filter_tensor_tiles(stream_, pass, bank, regions);
  }

  Stream& stream_;
  std::optional<ConvolvePath> path_;
  Scratch aligned_input_{stream_.device(), MemoryKind::Device};
  Scratch aligned_output_{stream_.device(), MemoryKind::Device};
  Scratch between_passes_{stream_.device(), MemoryKind::Device};
  Table rectangles_{stream_.device()};
  BankCache main_bank_{stream_.device()};
  BankCache chroma_bank_{stream_.device()};
};

}  // namespace

bool can_run(ConvolvePath path, const Pass& pass) {
  const Filter& filter = *pass.filter;
  switch (path) {
    case ConvolvePath::Registers:
      if (filter.combines()) return filter.radius() <= 1;
      if (filter.factors) return filter.radius() <= kRegisterSeparableRadius;
      // Tensor strips are faster for 8 bits at 5x5, so that is not compiled.
      return filter.radius() <= (pass.sample_bytes == 2 ? 2 : 1);
    case ConvolvePath::TensorStrips:
      return pass.sample_bytes == 1 && !filter.combines() && filter.radius_y <= kStripRadius &&
             filter.radius_x * pass.channels <= kStripHaloBytes;
    case ConvolvePath::Separable: return filter.factors.has_value();
    case ConvolvePath::TensorTiles: break;
  }
  return !filter.bank.empty();
}

std::unique_ptr<ConvolveOperator> create_convolve_on(Stream& stream, ConvolvePath path) {
  return std::make_unique<Convolve>(stream, path);
}

std::unique_ptr<ConvolveOperator> Stream::create_convolve() {
  return std::make_unique<Convolve>(*this);
}

}  // namespace cudacam::cuda
