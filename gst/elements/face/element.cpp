// cudafacedetect
#include "core/face/detector.h"
#include "gst/detector/operation.h"

namespace cudacam::gst {
namespace {

const FaceSettings kDefaults;

std::shared_ptr<const FaceModel> load_model(const std::string& model_file) {
  return std::make_shared<const FaceModel>(face::load_network(model_file));
}

struct FaceProperties {
  using Kind = FaceDetector;
  static_assert(face::kMaxFaces == 5000);
  static constexpr const char* kFloodAdvice =
      "more than 5000 faces: raise score-threshold, or lower iou-threshold";

  DetectorSettings shared;
  File<FaceModel> model_file = {{face::kDefaultModel}};
  double score_threshold = kDefaults.score_threshold;
  double mask_threshold = kDefaults.mask_threshold;
  double iou_threshold = kDefaults.iou_threshold;

  Properties properties() {
    return shared.after({
        file_property({"model-file", "Model file",
                       "A YuNet ONNX file: a path, or the name of one in cudacam's data folder "
                       "(cudacam-download-model gets the default)"},
                      model_file, load_model),
        double_property({"score-threshold", "Score threshold", "The least confidence of a face"},
                        score_threshold, 0, 1),
        double_property({"mask-threshold", "Mask threshold",
                         "The least confidence at which a face is masked, even if not reported"},
                        mask_threshold, 0, 1)
            .void_if(!shared.masks(), "mask=none"),
        double_property({"iou-threshold", "IoU threshold",
                         "Of two boxes whose intersection over union is above this, only the "
                         "better one stays"},
                        iou_threshold, 0, 1),
    });
  }

  FaceSettings resolve() const {
    return {model_file.get(), score_threshold, iou_threshold,
            shared.min_size,  shared.max_size, mask_threshold};
  }
};

}  // namespace

bool register_face(GstPlugin* plugin) {
  static constexpr ElementDescription kDescription{
      .name = "cudafacedetect",
      .type_name = "GstCudaFaceDetect",
      .long_name = "CUDA face detector",
      .classification = "Filter/Analyzer/Video/Hardware",
      .summary = "Finds faces and their landmarks with the YuNet network",
      .kind = ElementKind::Detector,
      .sink_caps = detector_caps,
      .source_caps = detector_caps,
      .properties = table_of<FaceProperties>,
      .create = create_operation<DetectorOperation<FaceProperties>>,
  };
  return register_element(plugin, kDescription);
}

}  // namespace cudacam::gst
