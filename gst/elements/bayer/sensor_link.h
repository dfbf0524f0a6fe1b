// The sensor-device property and its companions.
#pragma once

#include <mutex>

#include "core/bayer/converter.h"
#include "core/sensor/sensor.h"
#include "gst/caps/caps.h"
#include "gst/properties/table.h"

namespace cudacam::gst {

struct SensorProperties {
  Properties properties(bool is_exposure_automatic);

  std::string device;
  std::string controls = "auto";
  int mains_frequency = 0;
};

/// Hands each frame's metering to the sensor, if there is one.
class SensorLink {
 public:
  explicit SensorLink(GstElement* element) : element_(element) {}

  /// If it throws, nothing has changed.
  void configure(const SensorProperties& properties, const BayerSettings& settings,
                 const std::optional<StreamFormat>& input);
  /// From any thread.
  void observe(const BayerReport& report);

 private:
  GstElement* element_;
  SensorProperties in_use_;
  bool has_warned_of_mains_ = false;

  std::mutex mutex_;  ///< For the members below, which only `configure` changes.
  std::unique_ptr<Sensor> sensor_;
  SensorMode mode_;
  double max_code_ = 0;
};

}  // namespace cudacam::gst
