#pragma once

#include <string>

#include "core/detect/detector.h"
#include "core/mask/masker.h"
#include "gst/properties/table.h"

namespace cudacam::gst {

/// The values and nicks are facedetect's.
enum class Updates { EveryFrame, OnChange, OnFace, None };

/// The properties that every detector has.
struct DetectorSettings {
  Size min_size = {};
  Size max_size = {};
  std::string label = "face";
  std::string inside = {};
  int interval = 1;
  int hold = 0;
  bool track = false;
  MaskMode mask = MaskMode::None;
  double mask_margin = 0.3;
  int mask_hold = 10;
  bool display = false;
  Updates updates = Updates::EveryFrame;
  std::string results_file = {};

  Properties properties();
  /// An element's own rows, and then these.
  Properties after(const Properties& own) { return joined({own, properties()}); }

  bool masks() const { return mask != MaskMode::None; }
  Purpose purpose() const {
    return masks() ? Purpose::Mask : track ? Purpose::Track : Purpose::Report;
  }
};

}  // namespace cudacam::gst
