#include "gst/elements/bayer/sensor_link.h"

#include <utility>

#include "core/error.h"
#include "gst/support/bus.h"

namespace cudacam::gst {

Properties SensorProperties::properties(bool is_exposure_automatic) {
  constexpr const char* kNoDevice = "an empty sensor-device";
  return {
      string_property({"sensor-device", "Sensor device",
                       "The V4L2 device or sub-device whose controls automatic exposure drives",
                       Access::Live, false},
                      device)
          .void_if(!is_exposure_automatic, "exposure=manual"),
      string_property(
          {"sensor-controls", "Sensor controls",
           "Their names as v4l2-ctl lists them, in the order of use, or auto", Access::Live, false},
          controls)
          .void_if(device.empty(), kNoDevice),
      uint_property({"mains-frequency", "Mains frequency",
                     "50 or 60 keeps the exposure time clear of the lamps' flicker (0 = off)",
                     Access::Live, false},
                    mains_frequency, 0, 60)
          .void_if(device.empty(), kNoDevice),
  };
}

void SensorLink::configure(const SensorProperties& properties, const BayerSettings& settings,
                           const std::optional<StreamFormat>& input) {
  SensorProperties wanted = properties;
  if (!settings.auto_exposure) wanted.device.clear();
  const int mains = wanted.mains_frequency;
  if (mains != 0 && mains != 50 && mains != 60) {
    throw Error(ErrorKind::Setting, "mains-frequency is ", mains, ", but must be 50, 60 or 0");
  }
  const std::vector<std::string> controls = parse_sensor_controls(wanted.controls);
  const bool is_another = wanted.device != in_use_.device || wanted.controls != in_use_.controls;
  auto another = is_another && !wanted.device.empty()
                     ? std::make_unique<Sensor>(wanted.device, controls)
                     : nullptr;
  in_use_ = std::move(wanted);
  {
    // The old sensor must have let go of the device before the new one sees a frame.
    const std::scoped_lock lock(mutex_);
    if (is_another) sensor_ = std::move(another);
    if (input) {
      const bool has_rate = GST_CLOCK_TIME_IS_VALID(input->frame_duration);
      mode_ = {input->image.size(), has_rate ? 1.0 * input->frame_duration / GST_SECOND : 0, mains};
      max_code_ = mosaic_format(input->image, settings).max_code();
    }
  }
  const bool ignores_mains = sensor_ && mains != 0 && !sensor_->knows_exposure_time();
  if (!std::exchange(has_warned_of_mains_, ignores_mains) && ignores_mains) {
    post_warning(element_,
                 Error(ErrorKind::Setting, "mains-frequency has no effect with the sensor-device ",
                       in_use_.device, ", whose controls do not tell the exposure's time"));
  }
}

void SensorLink::observe(const BayerReport& report) {
  std::unique_lock lock(mutex_);
  if (!sensor_) return;
  // An HDR sensor's extra range is for what lies above an ordinary one's white.
  const double ordinary_white = std::min(max_code_ / report.white_level, 1.0);
  const auto warning =
      sensor_->observe({report.wanted_gain * ordinary_white, report.clipped_share}, mode_);
  lock.unlock();
  if (warning) post_warning(element_, Error(ErrorKind::Write, *warning));
}

}  // namespace cudacam::gst
