#include "core/cascade/detector.h"

#include "core/error.h"

namespace cudacam {

using namespace cascade;

void CascadeDetector::enqueue_search(const ImageView& frame, std::span<const Geometry> areas,
                                     Purpose purpose) {
  // Each is forgotten first, so that a failure leaves nothing half prepared in use.
  if (settings_.model != model_) {
    model_.reset();
    whole_frame_.reset();
    use_model(settings_.model);
    model_ = settings_.model;
  }
  const Geometry upright =
      Geometry::unscaled({0, 0, frame.info.width, frame.info.height}, areas[0].direction);
  if (const PyramidSpec spec = spec_for(upright.output); whole_frame_ != spec) {
    whole_frame_.reset();
    // Whatever the areas are: with memory for the whole frame, later ones will find enough.
    prepare({{0, 0, spec.picture.width, spec.picture.height}});
    whole_frame_ = spec;
  }
  std::vector<Rect> upright_areas;
  for (const Geometry& area : areas) {
    upright_areas.push_back(upright.to_output(area.crop).value_or(Rect{}));
  }
  if (upright_areas != areas_) prepare(upright_areas);
  if (!level_set_.levels.empty()) enqueue_scan(to_gray(frame, upright, purpose));
}

PyramidSpec CascadeDetector::spec_for(Size picture) const {
  return {picture, model_->window, settings_.scale_factor, settings_.min_size, settings_.max_size};
}

/// The levels of all areas are scanned together, so that they share the launches or the threads.
void CascadeDetector::prepare(const std::vector<Rect>& areas) {
  areas_.clear();
  pyramids_.clear();
  level_set_ = {};
  for (const auto& [x, y, width, height] : areas) {
    level_set_.append(pyramids_.emplace_back(spec_for({width, height})), x, y);
    if (level_set_.levels.size() > kMaxLevels) {
      throw Error(ErrorKind::Setting, "The ", areas.size(), " regions to search inside have over ",
                  kMaxLevels, " scales between them: raise scale-factor or the minimum size");
    }
  }
  use_levels(level_set_);
  areas_ = areas;
}

Plane CascadeDetector::to_gray(ImageView frame, const Geometry& upright, Purpose purpose) {
  // A sensor's samples may be too dark to show a face to the cascade, and still hold one.
  const bool exposes = purpose == Purpose::Mask &&
                       (frame.info.is_bayer() || frame.info.format == PixelFormat::GRAY16_LE);
  if (frame.info.is_bayer() || exposes) {
    const ImageView gray =
        demosaiced_.reserve_image({PixelFormat::GRAY8, frame.info.width, frame.info.height});
    demosaic_->configure({.method = DemosaicMethod::Bilinear, .auto_exposure = exposes});
    demosaic_->enqueue(frame, gray);
    frame = gray;
  }
  const GrayReader reader(frame, upright.direction);
  if (const auto plane = reader.as_plane()) return *plane;
  const auto [width, height] = upright.output;
  const Plane gray = gray_.reserve_image({PixelFormat::GRAY8, width, height}).planes[0];
  enqueue_gray(reader, gray, areas_);
  return gray;
}

Findings CascadeDetector::collect() {
  if (level_set_.levels.empty()) return {};
  Hits kept = hits();
  const bool truncated = kept.candidates.size() > kMaxCandidates;
  if (truncated) kept = {kept.candidates.first(kMaxCandidates)};
  if (pyramids_.size() > 1) return {group_each_area(kept.candidates), truncated};
  Findings findings{{}, truncated};
  findings.objects.push_back(group(pyramids_[0], kept, settings_.min_neighbors));
  return findings;
}

/// A back end's components are of no use here, as it does not tell the areas apart.
std::vector<Detections> CascadeDetector::group_each_area(
    std::span<const Candidate> candidates) const {
  std::vector<std::pair<size_t, uint16_t>> area_and_level;
  for (size_t area = 0; area < pyramids_.size(); ++area) {
    for (size_t level = 0; level < pyramids_[area].levels.size(); ++level) {
      area_and_level.emplace_back(area, level);
    }
  }
  std::vector<std::vector<Candidate>> by_area(pyramids_.size());
  for (const Candidate& candidate : candidates) {
    const auto [area, level] = area_and_level[candidate.level];
    by_area[area].push_back({level, candidate.column, candidate.row});
  }
  std::vector<Detections> groups(pyramids_.size());
  for (size_t area = 0; area < pyramids_.size(); ++area) {
    groups[area] = group(pyramids_[area], {by_area[area]}, settings_.min_neighbors);
  }
  return groups;
}

}  // namespace cudacam
