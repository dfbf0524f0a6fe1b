#include "core/output/plan.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/error.h"

namespace cudacam {
namespace {

// A pool goes round several pictures, so larger ones would leave the cache before they are read.
constexpr size_t kLargestCachedPicture = 4 << 20;

OutputFamily family_of(PixelFormat format) {
  switch (format) {
    case PixelFormat::RGB:
    case PixelFormat::BGR: return OutputFamily::Packed24;
    case PixelFormat::RGBP: return OutputFamily::Planar;
    case PixelFormat::GRAY8: return OutputFamily::Gray8;
    case PixelFormat::NV12:
    case PixelFormat::I420: return OutputFamily::Yuv420;
    case PixelFormat::YUY2:
    case PixelFormat::UYVY: return OutputFamily::Yuv422;
    case PixelFormat::GRAY16_LE: return OutputFamily::Gray16;
    case PixelFormat::RGBA64_LE: return OutputFamily::Rgba64;
    case PixelFormat::P010_10LE: return OutputFamily::P010;
    default:
      if (layout_of(format).component_count == 4) return OutputFamily::Packed32;
      throw Error(ErrorKind::Format, "A picture cannot be stored as ", layout_of(format).name);
  }
}

/// Green takes up the rounding, so that grey stays grey and white reaches the top of the range.
void set_weights(int (&weights)[3], double red, double blue, double sum, double scale) {
  weights[0] = std::lround(red * scale);
  weights[2] = std::lround(blue * scale);
  weights[1] = std::lround(sum * scale) - weights[0] - weights[2];
}

void plan_weights(const ImageInfo& picture, OutputPlan& plan) {
  constexpr double kGrayOne = 1 << kGrayShift;
  const FormatLayout& layout = picture.layout();
  const bool is_yuv = layout.model == ColorModel::Yuv;
  const bool is_deep = layout.sample_bytes == 2;
  const bool is_full = picture.is_full_range();
  const double red = is_yuv ? picture.encoding.red_weight : kGrayRed / kGrayOne;
  const double blue = is_yuv ? picture.encoding.blue_weight : kGrayBlue / kGrayOne;
  // In the units of a stored sample: a code of 8 bits, a code of the format's own, and full range.
  const int unit = is_deep ? 256 : 1;
  const int step = 1 << layout.padding_bits;
  const double full = 256 * unit - step;
  const double white = 256 * unit - 1;

  set_weights(plan.luma_weights, red, blue, 1,
              std::ldexp((is_full ? full : 219 * unit) / white, kLumaShift));
  plan.luma_offset = (is_full ? 0 : 16 * unit << kLumaShift) + (step << (kLumaShift - 1));
  const double chroma_scale = std::ldexp((is_full ? full : 224 * unit) / 2 / (4 * white),
                                         is_deep ? kDeepChromaShift : kChromaShift);
  set_weights(plan.chroma_weights[0], -red / (1 - blue), 1, 0, chroma_scale);
  set_weights(plan.chroma_weights[1], 1, -blue / (1 - red), 0, chroma_scale);
}

void plan_byte_order(const FormatLayout& layout, bool blue_first, OutputPlan& plan) {
  if (plan.family == OutputFamily::Yuv422) {
    const int luma_byte = layout.components[0].offset;
    plan.channel_in_byte[1 - luma_byte] = 1;
    plan.byte_selectors[0] = luma_byte == 0 ? 0x5140 : 0x1504;
  } else if (plan.family == OutputFamily::Packed32 || plan.family == OutputFamily::Packed24) {
    for (int color = 0; color < layout.component_count; ++color) {
      const bool trades_places = blue_first && color % 2 == 0;
      plan.channel_in_byte[layout.components[color].offset] = trades_places ? 2 - color : color;
    }
    for (int byte = 0; byte < 4; ++byte) {
      const int channel = plan.channel_in_byte[byte];
      plan.byte_selectors[0] |= (channel + (channel & 2)) << 4 * byte;
    }
  }
  plan.byte_selectors[1] = plan.byte_selectors[0] + 0x2222;
}

}  // namespace

OutputPlan plan_output(const ImageView& picture, bool blue_first) {
  const FormatLayout& layout = picture.info.layout();
  OutputPlan plan{};
  plan.family = family_of(picture.info.format);
  plan.width = picture.info.width;
  plan.height = picture.info.height;
  aim_output(picture, blue_first, plan);
  plan.bypasses_cache = picture.info.bytes() > kLargestCachedPicture;
  plan_byte_order(layout, blue_first, plan);
  if (layout.model != ColorModel::Rgb) plan_weights(picture.info, plan);
  if (blue_first) {
    for (int* weights : {plan.luma_weights, plan.chroma_weights[0], plan.chroma_weights[1]}) {
      std::swap(weights[0], weights[2]);
    }
  }
  return plan;
}

void aim_output(const ImageView& picture, bool blue_first, OutputPlan& plan) {
  std::copy_n(picture.planes, picture.info.plane_count(), plan.planes);
  if (blue_first && plan.family == OutputFamily::Planar) std::swap(plan.planes[0], plan.planes[2]);
  plan.is_aligned =
      std::ranges::all_of(plan.planes, [](Plane plane) { return plane.aligned_to(16); });
}

bool is_limited_rgb(const ImageInfo& picture) {
  return picture.layout().model == ColorModel::Rgb && !picture.is_full_range();
}

bool has_cosited_chroma(const ImageInfo& picture) {
  return picture.layout().components[1].x_shift != 0 &&
         picture.encoding.chroma_site == ChromaSite::Left;
}

}  // namespace cudacam
