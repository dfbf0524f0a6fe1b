#include "core/detect/detector.h"

#include <algorithm>
#include <numeric>

#include "core/detect/box_tree.h"

namespace cudacam {
namespace {

/// Where areas overlap, each finds the same object. The surest keeps it.
Detections without_repeats(const Detections& detections, const std::vector<size_t>& area_of) {
  constexpr double kSameObjectIou = 0.5;
  std::vector<int> surest_first(detections.size());
  std::iota(surest_first.begin(), surest_first.end(), 0);
  std::ranges::stable_sort(surest_first, std::greater(), [&](int index) {
    return std::pair(detections[index].confidence.value_or(0), detections[index].neighbors);
  });
  BoxTree undecided(detections);
  std::vector<bool> is_repeat(detections.size());
  Detections kept;
  for (const int index : surest_first) {
    if (is_repeat[index]) continue;
    kept.push_back(detections[index]);
    while (const auto match = undecided.best_match(kept.back().box, kSameObjectIou)) {
      undecided.remove(match->index);
      is_repeat[match->index] = area_of[match->index] != area_of[index];
    }
  }
  return kept;
}

}  // namespace

void Detector::enqueue(const ImageView& frame, const SearchRequest& request) {
  const Geometry whole = Geometry::identity(frame.info.size());
  const SearchArea everything{whole.crop};
  purpose_ = request.purpose;
  drops_repeats_ = request.drops_repeats;
  areas_.clear();
  parents_.clear();
  for (const SearchArea& area :
       request.areas ? std::span(*request.areas) : std::span(&everything, 1)) {
    if (const auto crop = whole.to_output(area.box)) {
      areas_.push_back(Geometry::unscaled(*crop, request.direction));
      parents_.push_back(area.parent);
    }
  }
  if (!areas_.empty()) enqueue_search(frame, areas_, purpose_);
}

DetectorReport Detector::report() {
  if (areas_.empty()) return {};
  const Findings findings = collect();
  DetectorReport report{in_frame(findings.objects, drops_repeats_), findings.truncated};
  if (purpose_ != Purpose::Mask) return report;
  if (!findings.suspects.empty()) {
    report.suspects = in_frame(findings.suspects, false);
  } else {
    // A repeat may be the only one that covers the whole face.
    report.suspects = drops_repeats_ ? in_frame(findings.objects, false) : report.detections;
  }
  return report;
}

Detections Detector::in_frame(const std::vector<Detections>& by_area, bool drops_repeats) const {
  size_t count = 0;
  for (const Detections& found : by_area) count += found.size();
  Detections detections;
  detections.reserve(count);
  std::vector<size_t> area_of;
  for (size_t i = 0; i < by_area.size(); ++i) {
    const Geometry& area = areas_[i];
    for (const Detection& found : by_area[i]) {
      const auto clipped = Geometry::identity(area.output).to_output(found.box);
      if (!clipped) continue;
      Detection& detection = detections.emplace_back(found);
      detection.box = area.to_input(*clipped);
      detection.parent = parents_[i];
      if (detection.landmarks) {
        for (Point& point : *detection.landmarks) point = area.to_input(point);
      }
    }
    area_of.resize(detections.size(), i);
  }
  if (drops_repeats) detections = without_repeats(detections, area_of);
  sort_by_position(detections);
  return detections;
}

}  // namespace cudacam
