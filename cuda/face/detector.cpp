#include "core/face/detector.h"

#include "cuda/face/kernels.h"

namespace cudacam {
namespace cuda {
namespace {

struct DeviceWeights final : FaceWeights {
  Block words;
  Block filters;
  StageWords starts;
};

class CudaFaceDetector final : public FaceDetector {
 public:
  explicit CudaFaceDetector(Stream& stream)
      : FaceDetector(stream, sizeof(__half)),
        stream_(stream),
        counters_(stream.device(), MemoryKind::Device),
        list_(stream.device(), MemoryKind::Host) {}

 private:
  /// Waits, so that other streams may use the memory at once.
  template <class Item>
  Block upload(const std::vector<Item>& items) {
    const size_t bytes = items.size() * sizeof(Item);
    Block block = stream_.device().allocate(MemoryKind::Device, bytes);
    stream_.copy_bytes(block.get(), items.data(), bytes, "upload the model");
    stream_.wait();
    return block;
  }

  std::shared_ptr<FaceWeights> prepare(const face::Network& network) override {
    const PackedNetwork packed(network);
    std::vector<face::HeadFilter> filters;
    filters.reserve(face::kLevels);
    for (const face::Level& level : network.levels) filters.emplace_back(level.heads.depthwise);
    auto result = std::make_shared<DeviceWeights>();
    result->words = upload(packed.words);
    result->filters = upload(filters);
    result->starts = packed.starts;
    return result;
  }

  void enqueue_shrink(const face::ColorReader& source, face::Shrinking shrinking,
                      const ImageView& target) override {
    launch_shrink(stream_, source, shrinking, target);
  }

  void enqueue_batch(const face::Batch& batch, const face::Readers& readers,
                     const face::Thresholds& thresholds, bool first) override {
    const auto& loaded = static_cast<const DeviceWeights&>(weights());
    const auto* words = reinterpret_cast<const Word*>(loaded.words.get());
    const StageWords& starts = loaded.starts;
    const bool large = network().is_large();
    const NetworkRun run{batch, workspace<__half>(), counters_.reserve<Counters>(1)};
    launch_stem(stream_, run, readers, words + starts.stem);
    launch_trunk(stream_, run, large, words + starts.trunk);
    for (int level = 0; level < face::kLevels; ++level) {
      launch_backbone(stream_, run, level, words + starts.backbones[level]);
    }
    for (int level = face::kLevels - 1; level >= 0; --level) {
      launch_neck(stream_, run, level, large, words + starts.necks[level]);
    }
    launch_selection(stream_, run, reinterpret_cast<const face::HeadFilter*>(loaded.filters.get()),
                     thresholds, first, list());
  }

  Faces faces() override {
    const int count = list()->count;
    return {std::span(list()->faces, std::min(count, face::kMaxFaces)), count > face::kMaxFaces};
  }

  FaceList* list() { return list_.reserve<FaceList>(1); }

  Stream& stream_;
  Scratch counters_;
  Scratch list_;
};

}  // namespace
}  // namespace cuda

std::unique_ptr<FaceDetector> FaceDetector::for_cuda(Queue& queue) {
  return std::make_unique<cuda::CudaFaceDetector>(static_cast<cuda::Stream&>(queue));
}

}  // namespace cudacam
