#include "core/bayer/converter.h"

#include <algorithm>
#include <utility>

#include "core/bayer/frame.h"
#include "core/resample/resampler.h"

namespace cudacam {
namespace {

/// Without its plane.
SensorImage cropped(const ImageInfo& input, const BayerSettings& settings) {
  const Rect kept = settings.crop.of(input.size());
  const BayerFormat format = mosaic_format(input, settings);
  // Four samples fill whole bytes in every packing.
  return {{{PixelFormat::Bayer, kept.width, kept.height, format}},
          format.packed() ? kept.x % 4 : 0};
}

CellHistory cells_of(Size size) {
  return {nullptr, round_up(ceil_div(size.width, 2), CellHistory::kPitchMultiple),
          ceil_div(size.height, 2)};
}

void add_settings(const BayerSettings& settings, const BayerFormat& format, BayerReport& report) {
  report.red_gain = settings.red_gain;
  report.blue_gain = settings.blue_gain;
  report.gain = settings.gain;
  report.black_levels.fill(settings.black_level);
  report.white_level = white_level_of(settings, format);
}

void add_controls(const RawPlan& plan, const Controls& controls, BayerReport& report) {
  if (plan.auto_exposure || plan.maps_locally) report.gain = controls.gain;
  for (int site = 0; site < kSites; ++site) report.black_levels[site] = controls.black(site);
  report.white_level = controls.white;
  report.kelvin = controls.kelvin;
  report.noise = controls.noise;
  report.wanted_gain = controls.wanted_gain;
  report.clipped_share = controls.clipped_share;
}

}  // namespace

RawState::RawState(Backend& backend)
    : scene_(backend, MemoryKind::Device), history_(backend, MemoryKind::Device) {}

RawConverter::RawConverter(Queue& queue)
    : queue_(queue),
      still_(queue.backend()),
      working_(queue.backend(), MemoryKind::Device),
      reported_(queue.backend(), MemoryKind::Host),
      prepared_(queue.backend(), MemoryKind::Device),
      finished_(queue.backend(), MemoryKind::Device),
      last_frame_(std::make_unique<RawFrame>()) {}

RawConverter::~RawConverter() = default;

void RawConverter::configure(const BayerSettings& settings) {
  settings_ = settings;
  planned_input_ = {};
}

void RawConverter::plan(const ImageInfo& input, const ImageInfo& picture) {
  planned_input_ = {};  // in case this fails
  const SensorImage kept = cropped(input, settings_);
  const ImageInfo& mosaic = kept.view.info;
  const bool resamples = needs_resampler(mosaic.size(), settings_.direction, picture);
  const ImageView finished = resamples
                                 ? finished_.reserve_image(resampler_input(mosaic.size(), picture))
                                 : ImageView{picture};
  const bool has_raw_stage = needs_raw_stage(input, settings_);
  *last_frame_ = {.mosaic = kept,
                  .picture = finished,
                  .plan = plan_bayer(input, finished, settings_),
                  .transfer = settings_.transfer,
                  .gathers_statistics = settings_.gather_statistics,
                  .balances = settings_.auto_white_balance && !has_raw_stage,
                  .has_raw_stage = has_raw_stage};
  add_settings(settings_, mosaic.bayer, as_set_);
  cut_bytes_ = mosaic.bayer.row_bytes(settings_.crop.left - kept.left);
  resamples_ = resamples;
  planned_input_ = input;
  planned_picture_ = picture;
}

void RawConverter::enqueue(const ImageView& input, const ImageView& picture, RawState* state,
                           double elapsed_seconds) {
  if (!state) {
    state = &still_;
    state->reset();
  }
  // A small frame is bound by the host, so the plan is kept for as long as it fits.
  if (input.info != planned_input_ || picture.info != planned_picture_) {
    plan(input.info, picture.info);
  }
  RawFrame& frame = *last_frame_;
  ImageView& mosaic = frame.mosaic.view;
  mosaic.planes[0] = {input.planes[0].row(settings_.crop.top) + cut_bytes_, input.planes[0].stride};
  frame.most_rows = std::max(mosaic.info.height, rows_of_banded_frames_);
  if (!resamples_) {
    frame.picture = picture;
    aim_output(picture, frame.plan.writes_blue_first(), frame.plan.output);
  }

  if (frame.has_raw_stage) {
    frame.raw = plan_raw_stage(input.info, mosaic.info, frame.plan, settings_, elapsed_seconds);
    add_raw_stage(input.info, *state, frame);
  } else if (frame.balances) {
    frame.balance_step = plan_balance_step(mosaic.info, frame.plan, elapsed_seconds);
  }
  if (!frame.next.data) state->history_source_.reset();
  const bool follows_scene = frame.has_raw_stage || frame.balances;
  frame.continues_scene = std::exchange(state->has_scene_, follows_scene);
  if (follows_scene) frame.scene = state->scene_.reserve<Scene>(1);
  if (follows_scene || frame.gathers_statistics) {
    frame.working = working_.reserve<WorkingMemory>(1);
    frame.reported = reported_.reserve<Measurements>(1);
  }

  measure(frame);
  if (frame.scene) {
    state->order_.in_turn(queue_, [&] {
      follow_scene(frame);
      if (frame.has_raw_stage && frame.raw.maps_locally) map_tones(frame, elapsed_seconds);
    });
  }
  demosaic(frame);
  if (!resamples_) return;
  if (!resampler_) resampler_ = create<Resampler>(queue_);
  resampler_->enqueue(frame.picture, settings_.direction, picture);
}

void RawConverter::add_raw_stage(const ImageInfo& input, RawState& state, RawFrame& frame) {
  const int max_code = frame.mosaic.view.info.bayer.max_code();
  if (!state.tables_ || !state.tables_->suit(settings_, max_code)) {
    state.tables_ = std::make_shared<RawTables>(settings_, max_code);
  }
  frame.tables = state.tables_;

  // Memory is for the uncropped input, so that it does not grow under frames in flight.
  const CellHistory whole = cells_of(input.size());
  const size_t cell_count = static_cast<size_t>(whole.pitch) * whole.rows;
  const CellHistory cells = cells_of(frame.mosaic.view.info.size());
  frame.prepared = {prepared_.reserve(cell_count * kSites * sizeof(float)),
                    static_cast<ptrdiff_t>(2 * sizeof(float) * cells.pitch)};
  if (!frame.raw.cleans()) return;

  // A frame reads its neighbours' history while it writes its own, so there are two.
  const size_t half = cell_count * CellHistory::kFloatsPerCell;
  auto* history = state.history_.reserve<float>(2 * half);
  const RawState::HistorySource source{settings_.crop, settings_.bit_shift, settings_.decompanding};
  frame.previous = {};
  if (std::exchange(state.history_source_, source) == source && settings_.temporal_denoise > 0) {
    frame.previous = {history + state.newer_half_ * half, cells.pitch, cells.rows};
  }
  state.newer_half_ ^= 1;
  frame.next = {history + state.newer_half_ * half, cells.pitch, cells.rows};
}

void RawConverter::map_tones(const RawFrame& frame, double elapsed_seconds) {
  if (!tone_mapper_) tone_mapper_ = create<ToneMapper>(queue_);
  const ImageInfo& mosaic = frame.mosaic.view.info;
  const Controls& controls = frame.working->measurements.controls;
  const LightMosaic light{frame.prepared,
                          {ceil_div(mosaic.width, 2), ceil_div(mosaic.height, 2)},
                          &controls.levels[0].scale,
                          &controls.noise.floor,
                          frame.plan.color.curve.active};
  tone_mapper_->enqueue(light, &frame.scene->tone_range, elapsed_seconds);
}

BayerReport RawConverter::report() const {
  const RawFrame& frame = *last_frame_;
  BayerReport report = as_set_;
  if (frame.balances ||
      (frame.has_raw_stage && (frame.raw.auto_balance || frame.raw.is_monochrome))) {
    report.red_gain = frame.reported->controls.balance.red;
    report.blue_gain = frame.reported->controls.balance.blue;
  }
  if (frame.has_raw_stage) add_controls(frame.raw, frame.reported->controls, report);
  if (frame.gathers_statistics) {
    report.statistics = statistics_of(frame.reported->sums, frame.mosaic.view.info, frame.plan);
  }
  return report;
}

std::optional<int> band_reach(const ImageInfo& input, const ImageInfo& picture,
                              const BayerSettings& settings) {
  if (needs_raw_stage(input, settings) || settings.auto_white_balance ||
      settings.gather_statistics || settings.crop != Crop{} ||
      needs_resampler(input.size(), settings.direction, picture)) {
    return std::nullopt;
  }
  return settings.method == DemosaicMethod::Adaptive ? 14 : 2;
}

}  // namespace cudacam
