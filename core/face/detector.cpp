#include "core/face/detector.h"

#include "core/face/findings.h"

namespace cudacam {
namespace {

using namespace face;

Size blocks_of(Size picture) {
  return {ceil_div(picture.width, kBlockSide), ceil_div(picture.height, kBlockSide)};
}

/// The memory that passes take.
struct Room {
  explicit Room(const std::vector<Pass>& passes) {
    for (const auto& [size, factor, coarseness, shrinking] : passes) {
      blocks += blocks_of(size).width * blocks_of(size).height;
      if (factor > 1) shrunk_pixels += size.width * size.height;
    }
  }

  int blocks = 0;
  size_t shrunk_pixels = 0;
};

BayerSettings development_of(const ImageInfo& raw) {
  // Eight bits have often been developed already, and a second time loses faces.
  const bool is_linear = !raw.is_bayer() || raw.bayer.bits > 8;
  return {.black_level = kAutomaticBlackLevel,
          .tone_mapping = ToneMapping::Global,
          .transfer = is_linear ? Transfer::Srgb : Transfer::None,
          .auto_white_balance = is_linear && raw.is_bayer(),
          .auto_exposure = true};
}

}  // namespace

FaceDetector::FaceDetector(Queue& queue, size_t value_bytes)
    : queue_(queue),
      value_bytes_(value_bytes),
      demosaiced_(queue.backend(), MemoryKind::Device),
      shrunk_(queue.backend(), MemoryKind::Device) {}

void FaceDetector::configure(const FaceSettings& settings) {
  if (settings.model != settings_.model) {
    weights_ = settings.model->weights_for(queue_.backend(),
                                           [&] { return prepare(settings.model->network()); });
  }
  settings_ = settings;
}

void FaceDetector::enqueue_search(const ImageView& frame, std::span<const Geometry> areas,
                                  Purpose purpose) {
  purpose_ = purpose;
  // No area needs more than the whole frame, so areas that change cost no allocation.
  const Room room(passes_over(frame.info.size()));
  reserve_workspace(room.blocks);
  auto* const shrunk = shrunk_.reserve<uint32_t>(room.shrunk_pixels);
  const ImageView source = in_color(frame);

  Batch batch;
  Readers readers;
  size_t shrunk_pixels = 0;
  const auto flush = [&] {
    workspace_->order.in_turn(
        queue_, [&] { enqueue_batch(batch, readers, thresholds(), batch.pictures[0].area == 0); });
    batch = {};
    shrunk_pixels = 0;
  };
  const auto shrink = [&](const ColorReader& larger, const Pass& pass) {
    const auto [width, height] = pass.size;
    const ImageView target{{PixelFormat::BGRx, width, height},
                           {{reinterpret_cast<uint8_t*>(shrunk + shrunk_pixels), 4 * width}}};
    enqueue_shrink(larger, pass.shrinking, target);
    shrunk_pixels += width * height;
    return ColorReader(target, {0, 0, width, height}, Direction::Identity);
  };
  area_sizes_.clear();
  for (const Geometry& area : areas) {
    const std::vector<Pass> passes = passes_over(area.output);
    const Room needed(passes);
    if (batch.count + passes.size() > Batch::kCapacity ||
        batch.blocks + needed.blocks > room.blocks ||
        shrunk_pixels + needed.shrunk_pixels > room.shrunk_pixels) {
      flush();
    }
    ColorReader larger(source, area.crop, area.direction);
    for (const Pass& pass : passes) {
      readers[batch.count] = pass.factor > 1 ? shrink(larger, pass) : larger;
      if (!pass.shrinking.is_second_look) larger = readers[batch.count];
      const Size blocks = blocks_of(pass.size);
      batch.pictures[batch.count++] = {
          blocks,          batch.blocks, static_cast<int>(area_sizes_.size()),
          pass.coarseness, pass.factor,  pass.shrinking.is_second_look};
      batch.blocks += blocks.width * blocks.height;
    }
    area_sizes_.push_back(area.output);
  }
  flush();
}

Findings FaceDetector::collect() {
  const auto [found, truncated] = faces();
  Findings findings = findings_of(found, area_sizes_, settings_, purpose_);
  findings.truncated = truncated;
  return findings;
}

std::vector<Pass> FaceDetector::passes_over(Size area) const {
  return face::passes_over(area, settings_.min_size, settings_.largest_box(),
                           purpose_ == Purpose::Mask);
}

Thresholds FaceDetector::thresholds() const {
  const auto sure = static_cast<float>(settings_.score_threshold);
  float least = purpose_ == Purpose::Report ? sure : std::min(sure, kWeakScore);
  if (purpose_ == Purpose::Mask) least = std::min<float>(least, settings_.mask_threshold);
  return {least, sure, static_cast<float>(settings_.iou_threshold)};
}

void FaceDetector::reserve_workspace(int blocks) {
  const size_t bytes = value_bytes_ * kWorkspaceValues * blocks;
  std::shared_ptr<FaceWorkspace>& latest = weights_->workspace;
  if (!latest || latest->bytes < bytes) {
    // Let go first: the old and the new memory may not fit together.
    workspace_ = latest = nullptr;
    latest = std::make_shared<FaceWorkspace>(
        FaceWorkspace{queue_.backend().allocate(MemoryKind::Device, bytes), bytes, {}});
  }
  workspace_ = latest;
}

ImageView FaceDetector::in_color(const ImageView& frame) {
  // A sensor's samples may be too dark to show a face to the network, and still hold one.
  const bool develops = purpose_ == Purpose::Mask &&
                        (frame.info.is_bayer() || frame.info.format == PixelFormat::GRAY16_LE);
  if (!develops && !frame.info.is_bayer()) return frame;
  if (!demosaic_) demosaic_ = create<RawConverter>(queue_);
  const ImageView picture =
      demosaiced_.reserve_image({PixelFormat::RGBx, frame.info.width, frame.info.height});
  demosaic_->configure(develops ? development_of(frame.info) : BayerSettings{});
  demosaic_->enqueue(frame, picture);
  return picture;
}

}  // namespace cudacam
