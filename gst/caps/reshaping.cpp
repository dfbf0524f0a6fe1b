#include "gst/caps/reshaping.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "gst/caps/caps.h"

namespace cudacam::gst {
namespace {

constexpr const char* kAspect = "pixel-aspect-ratio";

std::optional<Size> size_of(const GstStructure* fields) {
  Size size;
  const bool is_fixed = gst_structure_get_int(fields, "width", &size.width) &&
                        gst_structure_get_int(fields, "height", &size.height);
  return is_fixed ? std::optional(size) : std::nullopt;
}

void set_size(GstStructure* fields, Size size) {
  gst_structure_set(fields, "width", G_TYPE_INT, size.width, "height", G_TYPE_INT, size.height,
                    nullptr);
}

/// A pixel's width and height, in proportion.
Size aspect_of(const GstStructure* fields) {
  Size aspect{1, 1};
  gst_structure_get_fraction(fields, kAspect, &aspect.width, &aspect.height);
  return aspect;
}

void set_aspect(GstStructure* fields, Size aspect) {
  gst_structure_set(fields, kAspect, GST_TYPE_FRACTION, aspect.width, aspect.height, nullptr);
}

double ratio_of(Size size) { return static_cast<double>(size.width) / size.height; }

int side_near(double length) { return std::lround(std::clamp<double>(length, 1, kMaxDimension)); }

/// A crop that leaves nothing gets one pixel here, and its error from the operation.
Size own_size(Size input, const Reshaping& shape) {
  const Rect kept = shape.crop.of(input);
  const auto side = [&](int length) { return ceil_div(side_near(length), shape.shrink); };
  return turned({side(kept.width), side(kept.height)}, shape.direction);
}

Size input_for(Size output, const Reshaping& shape) {
  const Size cropped = turned(output, shape.direction);
  const auto side = [&](double length, int cut) { return side_near(length * shape.shrink + cut); };
  return {side(cropped.width, shape.crop.left + shape.crop.right),
          side(cropped.height, shape.crop.top + shape.crop.bottom)};
}

void free_size(GstStructure* fields) {
  gst_structure_remove_fields(fields, "width", "height", kAspect, nullptr);
}

}  // namespace

CapsRef reshape_caps(CapsRef caps, GstPadDirection from, const Reshaping& reshaping) {
  const bool keeps_size = reshaping == Reshaping{.scales = reshaping.scales};
  CapsRef unscaled = with_each_structure(caps.get(), [&](GstStructure* fields) {
    if (keeps_size) return;
    const std::optional<Size> size = size_of(fields);
    if (!size) return free_size(fields);
    set_size(fields, (from == GST_PAD_SINK ? own_size : input_for)(*size, reshaping));
    if (gst_structure_has_field_typed(fields, kAspect, GST_TYPE_FRACTION)) {
      set_aspect(fields, turned(aspect_of(fields), reshaping.direction));
    }
  });
  // Several inputs shrink to one output.
  const bool allows_others = reshaping.scales || (from == GST_PAD_SRC && reshaping.shrink > 1);
  if (!allows_others) return unscaled;
  return merge(std::move(unscaled), with_each_structure(caps.get(), free_size));
}

CapsRef prefer_own_size(CapsRef candidates, GstCaps* input, const Reshaping& reshaping) {
  const GstStructure* given = gst_caps_get_structure(input, 0);
  CapsRef own(gst_caps_new_empty_simple("video/x-raw"));
  gst_caps_set_features_simple(own.get(), gst_caps_features_new_any());
  GstStructure* fields = gst_caps_get_structure(own.get(), 0);
  set_size(fields, own_size(size_of(given).value_or(Size{}), reshaping));
  if (gst_structure_has_field(given, kAspect)) {
    set_aspect(fields, turned(aspect_of(given), reshaping.direction));
  }
  CapsRef unscaled = intersect(candidates.get(), own.get());
  return gst_caps_is_empty(unscaled.get()) ? std::move(candidates) : std::move(unscaled);
}

void fixate_size(GstStructure* output, GstCaps* input, const Reshaping& reshaping) {
  const GstStructure* given = gst_caps_get_structure(input, 0);
  const Size own = own_size(size_of(given).value_or(Size{}), reshaping);
  const Size own_aspect = turned(aspect_of(given), reshaping.direction);
  const double shape = ratio_of(own) * ratio_of(own_aspect);

  const auto nearest = [](GstStructure* fields, const char* name, double wanted) {
    int side = 0;
    gst_structure_fixate_field_nearest_int(fields, name, side_near(wanted));
    gst_structure_get_int(fields, name, &side);
    return side;
  };
  const auto fixate_aspect = [](GstStructure* fields, Size wanted) {
    if (gst_structure_has_field(fields, kAspect)) {
      gst_structure_fixate_field_nearest_fraction(fields, kAspect, wanted.width, wanted.height);
    } else {
      set_aspect(fields, wanted);
    }
  };
  // A trial finds the width that downstream allows, and so the height to ask for.
  const OwnedStructure trial(gst_structure_copy(output));
  fixate_aspect(trial.get(), own_aspect);
  const double proportion = shape / ratio_of(aspect_of(trial.get()));
  const int trial_width = nearest(trial.get(), "width", own.height * proportion);
  const int height = nearest(output, "height", trial_width / proportion);
  const bool keeps_trial = height == side_near(trial_width / proportion);
  const int width = nearest(output, "width", keeps_trial ? trial_width : height * proportion);

  // Whole pixels may miss the shape by less than one of them, which is no reason for odd ones.
  Size aspect = aspect_of(trial.get());
  if (std::abs(width - height * proportion) >= std::max(1.0, proportion)) {
    gst_util_double_to_fraction(shape * height / width, &aspect.width, &aspect.height);
  }
  if (aspect != Size{1, 1} || gst_structure_has_field(output, kAspect) ||
      gst_structure_has_field(given, kAspect)) {
    fixate_aspect(output, aspect);
  }
}

}  // namespace cudacam::gst
