#include "core/cascade/detector.h"

#include <numeric>

#include "core/detect/box_tree.h"
#include "cuda/cascade/plan.h"

namespace cudacam::cuda {
namespace {

using cascade::Candidate;

class CudaCascade final : public CascadeDetector {
 public:
  CudaCascade(Stream& stream, const std::optional<CascadeTuning>& tuning)
      : CascadeDetector(stream.device(), RawConverter::for_cuda(stream)),
        stream_(stream),
        forced_(tuning),
        plan_(stream) {}

 private:
  void use_model(const std::shared_ptr<const cascade::Model>& model) override {
    tuning_ = forced_.value_or(CascadeTuning::best_for(model->kind));
    plan_.set_model(model, tuning_);
  }

  void use_levels(const cascade::LevelSet& level_set) override { plan_.set_levels(level_set); }

  void enqueue_gray(const cascade::GrayReader& reader, const Plane& gray,
                    const std::vector<Rect>& areas) override {
    // Converting what lies between the areas costs less than a launch for each.
    launch_gray(stream_, reader, gray,
                std::accumulate(areas.begin(), areas.end(), areas[0], enclosing));
  }

  void enqueue_scan(const Plane& gray) override {
    const ScanParams& params = plan_.params();
    launch_pyramid(stream_, params, gray);
    tuning_.scan(stream_, params);
    launch_collect(stream_, params);
  }

  cascade::Hits hits() override {
    if (plan_.lengthen_full_list()) scan_again();
    const Summary& summary = *plan_.params().summary;
    if (summary.candidate_count <= Summary::kCapacity) return read_summary(summary);
    fetch_whole_list(summary.candidate_count);
    std::erase_if(candidates_, [](const Candidate& each) { return each.level == kWithdrawn; });
    return {candidates_};
  }

  /// The pyramid is still there.
  void scan_again() {
    const ScanParams& params = plan_.params();
    stream_.clear_bytes(&params.device_summary->candidate_count,
                        sizeof(DeviceSummary::candidate_count), "empty the list of detections");
    tuning_.scan(stream_, params);
    launch_collect(stream_, params);
    stream_.wait();
  }

  cascade::Hits read_summary(const Summary& summary) {
    const auto count = static_cast<int>(summary.candidate_count);
    candidates_.assign(summary.candidates, summary.candidates + count);
    components_.resize(count);
    for (int i = 0, next = 0; i < count; ++i) {
      components_[i] = summary.parents[i] == i ? next++ : components_[summary.parents[i]];
    }
    size_t kept = 0;
    for (int i = 0; i < count; ++i) {
      if (candidates_[i].level == kWithdrawn) continue;
      candidates_[kept] = candidates_[i];
      components_[kept++] = components_[i];
    }
    return {{candidates_.data(), kept}, {components_.data(), kept}};
  }

  void fetch_whole_list(size_t count) {
    candidates_.resize(count);
    stream_.copy_bytes(candidates_.data(), plan_.params().candidates, count * sizeof(Candidate),
                       "fetch the detections from the GPU");
    stream_.wait();
  }

  Stream& stream_;
  std::optional<CascadeTuning> forced_;
  CascadeTuning tuning_ = {};
  CascadePlan plan_;
  std::vector<Candidate> candidates_;
  std::vector<int> components_;
};

}  // namespace

CascadeTuning CascadeTuning::best_for(cascade::FeatureKind kind) {
  if (kind == cascade::FeatureKind::Haar) return {2, 1024, 100, 24, {50, 64, 4, 2, 40}};
  return {3, 768, 200, 32, {12, 24, 1, 2, 8}};
}

std::unique_ptr<CascadeDetector> create_cascade(Stream& stream,
                                                const std::optional<CascadeTuning>& tuning) {
  return std::make_unique<CudaCascade>(stream, tuning);
}

}  // namespace cudacam::cuda

std::unique_ptr<cudacam::CascadeDetector> cudacam::CascadeDetector::for_cuda(Queue& queue) {
  return cuda::create_cascade(static_cast<cuda::Stream&>(queue), std::nullopt);
}
