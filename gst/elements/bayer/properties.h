// The one property table of cudaisp and cudabayer2rgb.
#pragma once

#include <gst/video/video.h>

#include "core/bayer/converter.h"
#include "gst/caps/reshaping.h"
#include "gst/elements/bayer/sensor_link.h"
#include "gst/properties/table.h"

namespace cudacam::gst {

struct BayerProperties {
  /// With those as the element's defaults.
  explicit BayerProperties(const BayerSettings& defaults = {});

  Properties properties();
  /// The rows that have no effect on such frames, apart from those that a property makes void.
  Properties made_void_by(const ImageInfo& input);

  /// Throws if a text or a file is at fault.
  BayerSettings settings() const;
  Reshaping reshaping() const;

  /// The properties that need no reading.
  BayerSettings plain;
  GstVideoOrientationMethod direction = GST_VIDEO_ORIENTATION_IDENTITY;
  std::string black_levels;
  std::string color_matrix;
  std::string shading_area = "0 0 1 1";
  std::string decompand;
  File<Tuning> tuning_file;
  SensorProperties sensor;
};

struct IspProperties : BayerProperties {
  IspProperties() : BayerProperties(automatic_settings()) {}
};

/// What the last frame used.
struct BayerReadouts {
  BayerReadouts() = default;
  explicit BayerReadouts(const BayerReport& report);

  Properties properties();

  double red_gain = 1;
  double blue_gain = 1;
  double gain = 1;
  double black_level = 0;
  double kelvin = 0;
};

}  // namespace cudacam::gst
