#include "core/convolve/convolver.h"

#include <algorithm>
#include <bit>
#include <climits>

#include "core/error.h"
#include "core/scratch.h"
#include "cuda/convolve/paths.h"
#include "cuda/realign.h"

namespace cudacam::cuda {
namespace {

/// A table in device memory, and the pinned copy that it is sent from.
class Table {
 public:
  explicit Table(Device& device)
      : host_(device, MemoryKind::Host), device_(device, MemoryKind::Device) {}

  template <class T>
  const T* upload(Stream& stream, const std::vector<T>& entries) {
    // Room for most kernels or thousands of rectangles, so that a change allocates nothing.
    constexpr size_t kLeastBytes = 256 << 10;
    const size_t bytes = entries.size() * sizeof(T);
    const size_t capacity = std::bit_ceil(std::max(bytes, kLeastBytes));
    auto* staged = reinterpret_cast<T*>(host_.reserve(capacity));
    auto* table = reinterpret_cast<T*>(device_.reserve(capacity));
    if (entries.empty()) return table;
    std::ranges::copy(entries, staged);
    stream.copy_bytes(table, staged, bytes, "upload a filter's table");
    return table;
  }

 private:
  Scratch host_;
  Scratch device_;
};

PreparedFilter prepare_fastest(const Pass& pass, const DeviceLimits& limits,
                               const ConvolvePath* preferred) {
  std::optional<PreparedFilter> prepared =
      preferred ? preferred->prepare(pass, limits) : std::nullopt;
  for (const ConvolvePath& path : kConvolvePaths) {
    if (!prepared) prepared = path.prepare(pass, limits);
  }
  if (!prepared) throw Error(ErrorKind::Setting, "The GPU has no way to apply this filter");
  return std::move(*prepared);
}

/// Keeps the last filter prepared, for one arrangement of samples.
class FilterCache {
 public:
  FilterCache(Stream& stream, const ConvolvePath* preferred)
      : stream_(stream), preferred_(preferred), table_(stream.device()) {}

  /// `filters` owns the pass's filter.
  void enqueue(const Pass& pass, const std::shared_ptr<const FilterSet>& filters,
               PassTables tables) {
    // Holding the filter keeps another one from taking its address.
    const Key key{{filters, pass.filter}, pass.channels, pass.max_code, pass.weighs_by_alpha()};
    if (key != key_) {
      key_ = {};
      prepared_ = prepare_fastest(pass, stream_.device().limits(), preferred_);
      matrices_ = table_.upload(stream_, prepared_.matrices);
      key_ = key;
    }
    tables.matrices = matrices_;
    prepared_.enqueue(stream_, pass, tables);
  }

 private:
  struct Key {
    std::shared_ptr<const Filter> filter;
    int channels = 0;
    int max_code = 0;
    bool weighs_by_alpha = false;

    bool operator==(const Key&) const = default;
  };

  Stream& stream_;
  const ConvolvePath* preferred_;
  Table table_;
  Key key_;
  PreparedFilter prepared_;
  const Toeplitz* matrices_ = nullptr;
};

bool is_aligned(const ImageView& image) {
  return std::all_of(image.planes, image.planes + image.info.plane_count(), [](const Plane& plane) {
    return plane.aligned_to(kPassAlignment) && plane.stride > 0 && plane.stride <= INT_MAX;
  });
}

/// The plan's rectangles, and after them those that the plain filter must cover. A blur that weighs
/// by alpha covers all that it reads, to see whether that varies.
std::vector<Rect> rectangle_table(const ConvolvePlan& plan) {
  std::vector<Rect> table = plan.rectangles;
  const Pass& pass = plan.passes[0];
  if (!pass.weighs_by_alpha()) return table;
  const int reach = pass.filter->radius();
  const Rect frame{0, 0, pass.row_samples / pass.channels, pass.height};
  for (const Rect& rect : plan.rectangles) {
    const Rect read{rect.x - reach, rect.y - reach, rect.width + 2 * reach,
                    rect.height + 2 * reach};
    table.push_back(pass.border == Border::Wrap ? frame : read);
  }
  return table;
}

class CudaConvolver final : public Convolver {
 public:
  explicit CudaConvolver(Stream& stream, const ConvolvePath* preferred = nullptr)
      : stream_(stream), main_(stream, preferred), chroma_(stream, preferred) {
    stream.clear_bytes(alpha_.last_varied, sizeof(uint32_t), "clear a flag");
  }

  void enqueue(const ImageView& input, const ImageView& output,
               const ConvolveSettings& settings) override {
    // Rows that are not aligned are rare, so they cost a copy rather than code in every kernel.
    const ImageView source = is_aligned(input) ? input : aligned_input_.reserve(input.info);
    const ImageView target = is_aligned(output) ? output : aligned_output_.reserve(output.info);
    if (!is_aligned(input)) realign(stream_, input, source);
    run_passes(source, target, settings);
    if (!is_aligned(output)) realign(stream_, target, output);
  }

 private:
  void run_passes(const ImageView& input, const ImageView& output,
                  const ConvolveSettings& settings) {
    const ConvolvePlan plan =
        plan_convolve(input, output, settings, [&] { return between_passes_.reserve(input.info); });
    DeviceRegions regions{plan.region, nullptr, static_cast<int>(plan.rectangles.size())};
    DeviceRegions covered = regions;
    // Even without rectangles, so that the first face does not have to wait for an allocation.
    if (settings.region != Region::Frame) {
      const std::vector<Rect> table = rectangle_table(plan);
      regions.rectangles = rectangles_.upload(stream_, table);
      covered.rectangles = regions.rectangles + (table.size() - regions.count);
    }
    ++alpha_.frame;
    for (const Pass& pass : plan.passes) {
      if (!pass.filter) {
        copy(pass);
        continue;
      }
      const auto& main = settings.filters->main;
      (main && pass.filter == &*main ? main_ : chroma_)
          .enqueue(pass, settings.filters, {nullptr, covered, alpha_});
      if (pass.weighs_by_alpha()) weigh_by_alpha(stream_, pass, regions, alpha_);
      if (plan.region != Region::Frame) restore_unfiltered(stream_, pass, regions);
    }
  }

  void copy(const Pass& pass) {
    const ImageInfo bytes{PixelFormat::GRAY8, pass.row_bytes(), pass.height};
    stream_.copy({bytes, {pass.source}}, {bytes, {pass.target}});
  }

  Stream& stream_;
  FilterCache main_;
  FilterCache chroma_;
  ScratchFrame aligned_input_{stream_};
  ScratchFrame aligned_output_{stream_};
  ScratchFrame between_passes_{stream_};
  Table rectangles_{stream_.device()};
  Scratch flag_memory_{stream_.device(), MemoryKind::Device};
  AlphaFlag alpha_{flag_memory_.reserve<uint32_t>(1)};
};

}  // namespace

std::unique_ptr<Convolver> create_convolver_on(Stream& stream, const ConvolvePath& path) {
  return std::make_unique<CudaConvolver>(stream, &path);
}

}  // namespace cudacam::cuda

std::unique_ptr<cudacam::Convolver> cudacam::Convolver::for_cuda(Queue& queue) {
  return std::make_unique<cuda::CudaConvolver>(static_cast<cuda::Stream&>(queue));
}
