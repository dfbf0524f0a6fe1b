// cudacascade
#include <climits>

#include "core/cascade/detector.h"
#include "gst/detector/operation.h"

namespace cudacam::gst {
namespace {

const CascadeSettings kDefaults;

struct CascadeProperties {
  using Kind = CascadeDetector;
  static_assert(Kind::kMaxCandidates == 1'000'000);
  static constexpr const char* kFloodAdvice =
      "more than 1000000 raw hits: check the profile, or raise scale-factor or the minimum size";

  DetectorSettings shared = {.min_size = kDefaults.min_size};
  File<cascade::Model> profile = {{"haarcascade_frontalface_default.xml"}};
  double scale_factor = kDefaults.scale_factor;
  int min_neighbors = kDefaults.min_neighbors;

  Properties properties() {
    return shared.after({
        file_property({"profile", "Profile",
                       "An OpenCV cascade file: a path, or the name of one that OpenCV installs"},
                      profile, cascade::load_model),
        double_property({"scale-factor", "Scale factor", "Ratio of each size searched to the last"},
                        scale_factor, cascade::kMinScaleFactor, 10),
        int_property({"min-neighbors", "Minimum neighbors",
                      "An object needs more raw hits than this (0 = report every raw hit)"},
                     min_neighbors, 0, INT_MAX),
    });
  }

  CascadeSettings resolve() const {
    return {profile.get(), scale_factor, min_neighbors, shared.min_size, shared.max_size};
  }
};

}  // namespace

bool register_cascade(GstPlugin* plugin) {
  static constexpr ElementDescription kDescription{
      .name = "cudacascade",
      .type_name = "GstCudaCascade",
      .long_name = "CUDA cascade object detector",
      .classification = "Filter/Analyzer/Video/Hardware",
      .summary = "Finds faces and other objects with OpenCV's Haar and LBP cascades",
      .kind = ElementKind::Detector,
      .sink_caps = detector_caps,
      .source_caps = detector_caps,
      .properties = table_of<CascadeProperties>,
      .create = create_operation<DetectorOperation<CascadeProperties>>,
  };
  return register_element(plugin, kDescription);
}

}  // namespace cudacam::gst
