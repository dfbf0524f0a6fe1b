#include "core/bayer/raw_plan.h"

#include <algorithm>
#include <cmath>

namespace cudacam {
namespace {

constexpr double kGainSeconds = 0.2;
// An estimate of the black level can only be too high, so a higher one is believed slowly.
constexpr double kRisingBlackSeconds = 10;

void plan_blocks(const ImageInfo& mosaic, RawPlan& plan) {
  const int columns = ceil_div(mosaic.width, 2);
  const int rows = ceil_div(mosaic.height, 2);
  const int fit_across = ceil_div(columns, kBlockSide);
  const int fit_down = ceil_div(rows, kBlockSide);
  const double density = std::sqrt(1.0 * kMaxBlocks / (fit_across * fit_down));
  const int across = std::clamp(static_cast<int>(density * fit_across), 1, fit_across);
  plan.across = {across, columns};
  plan.down = {std::min(fit_down, kMaxBlocks / across), rows};
}

/// The index into `BayerSettings::black_levels` of each site.
std::array<int, kSites> black_level_order(BayerPattern pattern) {
  switch (pattern) {
    case BayerPattern::Bggr: return {3, 2, 1, 0};
    case BayerPattern::Grbg: return {1, 0, 3, 2};
    case BayerPattern::Gbrg: return {2, 3, 0, 1};
    default: return {0, 1, 2, 3};
  }
}

void plan_sites(const ImageInfo& input, const BayerFormat& format, const BayerSettings& settings,
                RawPlan& plan) {
  const Decompanding& decompanding = settings.decompanding;
  plan.max_stored_code = format.max_code();
  plan.max_code = decompanding.empty() ? format.max_code() : std::ceil(decompanding.last_value());
  plan.white_level = infers_depth(input, settings) ? 0 : white_level_of(settings, format);

  const std::optional<BlackLevels> black = known_black_levels(settings, format);
  const bool is_tuned = !settings.black_levels && settings.black_level == kAutomaticBlackLevel;
  plan.black_source = !black                            ? BlackSource::Scene
                      : is_tuned && plan.infers_depth() ? BlackSource::GivenFor16Bits
                                                        : BlackSource::Given;
  for (int site = 0; site < kSites; ++site) {
    const int index = black_level_order(format.pattern)[site];
    plan.colors[site] = plan.is_monochrome ? 1 : (index + 1) / 2;
    plan.black_levels[site] = black.value_or(BlackLevels{})[index];
  }
}

/// Its inverse square must stay finite.
float strength_of(double setting) { return setting > 0 ? std::max(setting, 1e-3) : 0; }

bool uses_tone_curve(const BayerSettings& settings) {
  return settings.tone_mapping == ToneMapping::Global && settings.tuning &&
         !settings.tuning->tone_curve.empty();
}

double decode_srgb(double value) {
  return value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4);
}

}  // namespace

RawPlan plan_raw_stage(const ImageInfo& input, const ImageInfo& mosaic, const BayerPlan& demosaic,
                       const BayerSettings& settings, double elapsed_seconds) {
  const Tuning* tuning = settings.tuning.get();
  RawPlan plan{};
  plan.is_monochrome = is_monochrome(input, settings);
  plan.blue_first = demosaic.blue_first;
  plan.takes_roots = demosaic.color.curve.active;
  plan_blocks(mosaic, plan);
  plan_sites(input, mosaic.bayer, settings, plan);

  plan.corrects_defects = settings.corrects_defects;
  plan.temporal_strength = strength_of(settings.temporal_denoise);
  plan.spatial_strength = strength_of(settings.denoise);
  if (tuning && !tuning->shading.empty()) {
    plan.shading_strength = settings.shading;
    plan.shading = place_shading(tuning->shading, settings.shading_area, input.width, input.height,
                                 settings.crop.left, settings.crop.top);
  }

  plan.auto_balance = settings.auto_white_balance && !plan.is_monochrome;
  plan.manual_balance = plan.is_monochrome ? Gains{} : demosaic.manual_gains;
  plan.auto_exposure = settings.auto_exposure;
  plan.manual_gain = settings.gain;
  plan.exposure_target = settings.exposure_target;
  plan.max_gain = settings.max_gain;

  plan.uses_tuned_matrix =
      settings.auto_color_matrix && !plan.is_monochrome && tuning && !tuning->matrices.empty();
  const ColorMatrix& matrix = plan.is_monochrome ? kIdentityMatrix : untuned_matrix(settings);
  for (int i = 0; i < 9; ++i) plan.matrix[i / 3][i % 3] = matrix[i];
  plan.saturation = settings.saturation;
  plan.rolls_off = settings.tone_mapping != ToneMapping::None && !uses_tone_curve(settings);
  plan.maps_locally = settings.tone_mapping == ToneMapping::Local;

  const float gain_share = share_after(elapsed_seconds, kGainSeconds);
  plan.shares = {.usual = share_after(elapsed_seconds, kSceneSeconds),
                 .rising_gain = gain_share,
                 // A sensor takes the gain's work over in one leap, which would show as a flash.
                 .falling_gain = settings.drives_sensor ? 1 : gain_share,
                 .rising_black = share_after(elapsed_seconds, kRisingBlackSeconds)};
  return plan;
}

RawTables::RawTables(const BayerSettings& settings, int max_code)
    : source_(settings), max_code_(max_code) {
  if (!settings.decompanding.empty()) {
    for (int code = 0; code <= max_code; ++code)
      decompanded_.push_back(settings.decompanding(code));
  }
  if (!uses_tone_curve(settings)) return;
  // The file's curve ends in sRGB. Any other transfer is what the caps say, so it must hold too.
  const TransferCurve transfer = curve_of(settings.transfer, 1);
  std::vector<double> values;
  for (int step = 0; step <= kToneCurveSteps + 1; ++step) {
    const double value = settings.tuning->tone_curve(static_cast<float>(step) / kToneCurveSteps);
    values.push_back(settings.transfer == Transfer::Srgb ? value : transfer(decode_srgb(value)));
  }
  tone_curve_ = lines_through(values);
  tone_codes_ = codes_through(values);
}

bool RawTables::suit(const BayerSettings& settings, int max_code) const {
  return max_code == max_code_ && settings.tuning == source_.tuning &&
         settings.decompanding == source_.decompanding && settings.transfer == source_.transfer &&
         settings.tone_mapping == source_.tone_mapping;
}

}  // namespace cudacam
