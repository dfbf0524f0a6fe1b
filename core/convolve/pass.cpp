#include "core/convolve/pass.h"

#include "core/error.h"

namespace cudacam {
namespace {

std::vector<Rect> clipped(const std::vector<Rect>& rectangles, const ImageInfo& info) {
  const Geometry whole = Geometry::identity(info.size());
  std::vector<Rect> inside;
  for (const Rect& rect : rectangles) {
    if (const auto seen = whole.to_output(rect)) inside.push_back(*seen);
  }
  std::ranges::sort(inside, {}, &Rect::x);
  return inside;
}

const Filter* filter_for(const FilterSet& set, const FormatLayout& layout, int index) {
  const Component& component = layout.components[index];
  const auto& filter = layout.model != ColorModel::Yuv || index == 0 ? set.main
                       : component.y_shift != 0                      ? set.chroma_420
                       : component.x_shift != 0                      ? set.chroma_422
                                                                     : set.chroma_444;
  return filter ? &*filter : nullptr;
}

bool has_alpha(PixelFormat format) {
  using enum PixelFormat;
  return format == RGBA || format == ARGB || format == BGRA || format == ABGR ||
         format == RGBA64_LE;
}

/// Each colour phase is a channel of the even rows or of the odd ones.
std::vector<Pass> mosaic_passes(const ImageView& input, const ImageView& output,
                                const FilterSet& filters) {
  const ImageInfo& info = input.info;
  if (info.bayer.packed()) throw Error(ErrorKind::Format, "Packed Bayer cannot be filtered");
  std::vector<Pass> passes;
  for (const int row : {0, 1}) {
    passes.push_back({.source = {input.planes[0].row(row), 2 * input.planes[0].stride},
                      .target = {output.planes[0].row(row), 2 * output.planes[0].stride},
                      .filter = filter_for(filters, info.layout(), 0),
                      .height = (info.height + 1 - row) / 2,
                      .row_samples = info.width,
                      .picture_samples = info.width,
                      .channels = 2,
                      .filtered = 3,
                      .sample_bytes = info.bayer.row_bytes(1),
                      .big_endian = info.bayer.packing == BayerPacking::Big,
                      .max_code = info.bayer.max_code(),
                      .mosaic_row = row});
  }
  return passes;
}

/// Components that share a plane and a grid share a pass. Alpha is the fourth, and gets none.
std::vector<Pass> component_passes(const ImageView& input, const ImageView& output,
                                   const FilterSet& filters) {
  const ImageInfo& info = input.info;
  const FormatLayout& layout = info.layout();
  const int bytes = layout.sample_bytes;
  std::vector<Pass> passes;
  for (int index = 0; index < std::min(layout.component_count, 3); ++index) {
    const Component& component = layout.components[index];
    const Component& previous = layout.components[std::max(index - 1, 0)];
    if (index == 0 || component.plane != previous.plane || component.step != previous.step) {
      const int channels = component.step / bytes;
      passes.push_back({.source = input.planes[component.plane],
                        .target = output.planes[component.plane],
                        .filter = filter_for(filters, layout, index),
                        .height = info.rows(component.plane),
                        .row_samples = info.row_bytes(component.plane) / bytes,
                        .picture_samples = ceil_div(info.width, 1 << component.x_shift) * channels,
                        .channels = channels,
                        .filtered = 0,
                        .sample_bytes = bytes,
                        .max_code = (1 << 8 * bytes) - (1 << layout.padding_bits),
                        .padding_bits = layout.padding_bits,
                        .x_shift = component.x_shift,
                        .y_shift = component.y_shift});
    }
    passes.back().filtered |= 1U << component.offset / bytes;
  }
  if (filters.is_blur && has_alpha(info.format)) {
    passes[0].alpha_channel = layout.components[3].offset / bytes;
  }
  return passes;
}

}  // namespace

ConvolvePlan plan_convolve(const ImageView& input, const ImageView& output,
                           const ConvolveSettings& settings,
                           const std::function<ImageView()>& spare_frame) {
  ConvolvePlan plan;
  if (settings.region != Region::Frame) plan.rectangles = clipped(settings.rectangles, input.info);
  if (!plan.rectangles.empty()) plan.region = settings.region;

  const FilterSet none;
  const bool untouched = settings.region == Region::Roi && plan.rectangles.empty();
  const FilterSet& filters = untouched ? none : *settings.filters;
  plan.passes = input.info.is_bayer() ? mosaic_passes(input, output, filters)
                                      : component_passes(input, output, filters);
  for (Pass& pass : plan.passes) pass.border = settings.border;

  // Luma and chroma share a plane, and each pass writes all of it.
  if (input.info.layout().model == ColorModel::Yuv && input.info.plane_count() == 1) {
    if (plan.passes[1].filter) {
      plan.passes[0].target = plan.passes[1].source = spare_frame().planes[0];
    } else {
      plan.passes.pop_back();
    }
  }
  return plan;
}

}  // namespace cudacam
