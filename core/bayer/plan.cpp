#include "core/bayer/plan.h"

#include <algorithm>

namespace cudacam {
namespace {

Levels plan_levels(const BayerFormat& format, const BayerSettings& settings) {
  Levels levels = levels_between(std::max(settings.black_level, 0.0),
                                 white_level_of(settings, format), format.max_code());
  if (format.bits > 8 && !format.packed()) levels.shift = settings.bit_shift;
  return levels;
}

ColorPlan plan_color(const BayerSettings& settings, bool blue_first, int sample_bytes) {
  const bool deep = sample_bytes == 2;
  ColorPlan plan{};
  plan.curve = curve_of(settings.transfer, deep ? 65535 : 255);
  plan.has_deep_codes = deep;
  plan.contrast = settings.contrast;
  const ColorMatrix& given = untuned_matrix(settings);
  float matrix[3][3];
  for (int i = 0; i < 9; ++i) matrix[i / 3][i % 3] = given[i];
  fold_matrix(matrix, settings.saturation, blue_first, plan.curve.active, plan.matrix);
  return plan;
}

bool changes_no_value(const BayerFormat& format, const BayerSettings& settings) {
  return settings.black_level == 0 && white_level_of(settings, format) == format.max_code() &&
         settings.gain == 1 && settings.red_gain == 1 && settings.blue_gain == 1 &&
         !settings.auto_white_balance && untuned_matrix(settings) == kIdentityMatrix &&
         settings.saturation == 1 && settings.transfer == Transfer::None;
}

}  // namespace

double TransferCurve::operator()(double light) const {
  return !active || light < knee ? slope * light : scale * std::pow(light, exponent) - offset;
}

TransferCurve curve_of(Transfer transfer, float top) {
  switch (transfer) {
    case Transfer::Srgb:
      return {true, 0.0031308F, 12.92F * top, 1.055F * top, 1 / 2.4F, 0.055F * top};
    case Transfer::Bt709: return {true, 0.018F, 4.5F * top, 1.099F * top, 0.45F, 0.099F * top};
    default: return {false, 0, top, 0, 0, 0};
  }
}

bool needs_raw_stage(const ImageInfo& input, const BayerSettings& settings) {
  return is_monochrome(input, settings) || infers_depth(input, settings) ||
         settings.black_level == kAutomaticBlackLevel || settings.black_levels ||
         settings.auto_exposure || settings.contrast != 1 || settings.corrects_defects ||
         settings.denoise > 0 || settings.temporal_denoise > 0 || settings.tuning ||
         !settings.decompanding.empty() || settings.tone_mapping != ToneMapping::None;
}

BayerPlan plan_bayer(const ImageInfo& input, const ImageView& picture,
                     const BayerSettings& settings) {
  const BayerFormat format = mosaic_format(input, settings);
  const int sample_bytes = picture.info.layout().sample_bytes;
  const bool exact = format.bits == 8 && sample_bytes == 1 &&
                     settings.method != DemosaicMethod::Adaptive &&
                     !needs_raw_stage(input, settings) && changes_no_value(format, settings);
  const bool blue_first =
      format.pattern == BayerPattern::Bggr || format.pattern == BayerPattern::Grbg;
  return {.method = is_monochrome(input, settings) ? DemosaicMethod::None : settings.method,
          .exact = exact,
          .upwards = format.pattern == BayerPattern::Grbg || format.pattern == BayerPattern::Gbrg,
          .blue_first = blue_first,
          .levels = plan_levels(format, settings),
          .gain = static_cast<float>(settings.gain),
          .manual_gains = {static_cast<float>(settings.red_gain),
                           static_cast<float>(settings.blue_gain)},
          .color = exact ? ColorPlan{} : plan_color(settings, blue_first, sample_bytes),
          .output = plan_output(picture, exact && blue_first)};
}

}  // namespace cudacam
