// Handing changed settings to the operation, before the caps follow them.
#include <utility>

#include "gst/caps/conversion.h"
#include "gst/filter/filter.h"

namespace cudacam::gst {

void AsyncFilter::apply_changed_settings() {
  properties_.apply_changes([&](const PropertyValues& values) { configure(values); });
}

void AsyncFilter::adopt_orientation() {
  const Direction now = orientation_.shown();
  if (shown_.exchange(now) != now) ask_for_output(properties_.applied());
}

void AsyncFilter::configure(const PropertyValues& values) {
  if (!negotiated_) return session_->operation->configure(values, std::nullopt);
  const int stride = values.as<CommonSettings>().stride;
  check_stride(stride, negotiated_->formats.input.image);
  if (description_.kind == ElementKind::Converter) {
    require_convertible(negotiated_->output_caps.get(), description_.transfer(values));
  }
  session_->operation->configure(values, negotiated_->formats.input);
  stride_ = stride;
  ask_for_output(values);
}

/// If the output's shape or curve changes, the next frame negotiates its caps first.
void AsyncFilter::ask_for_output(const PropertyValues& values) {
  if (!negotiated_) return;
  negotiated_->is_handed_over = false;
  const std::pair wanted(reshaping(values), description_.transfer(values));
  if (std::exchange(wanted_output_, wanted) != wanted)
    gst_base_transform_reconfigure_src(transform_);
}

Reshaping AsyncFilter::reshaping(const PropertyValues& values) const {
  Reshaping own = description_.reshaping ? description_.reshaping(values) : Reshaping{};
  if (own.obeys_tag) own.direction = shown_;
  return own;
}

}  // namespace cudacam::gst
