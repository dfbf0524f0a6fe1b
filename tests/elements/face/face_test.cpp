#include <nlohmann/json.hpp>

#include "core/error.h"
#include "core/face/network.h"
#include "core/file.h"
#include "tests/elements/scenarios.h"
#include "tests/reference/face/generated.h"
#include "tests/support/temporary_file.h"

namespace cudacam::test {
namespace {

using Json = nlohmann::json;
using Boxes = std::vector<Rect>;
using FaceElement = ElementTest;

const TemporaryFile kRedFinder(GeneratedModel::red_finder().file());
const std::string kFaceDetector = "cudafacedetect model-file=" + kRedFinder.path();

/// 96x64 pixels with one spot of red.
HostImage spot(int x, int y, int red = 255) {
  HostImage picture(image_info("RGB", 96, 64));
  for (int row = 0; row < 64; ++row) std::fill_n(picture.view().planes[0].row(row), 3 * 96, 0);
  picture.set_sample(0, x, y, red);
  return picture;
}

Json first_object(const TemporaryFile& results) {
  return Json::parse(read_file(results.path(), 1 << 20)).at("objects").at(0);
}

TEST_P(FaceElement, ReportsTheConfidenceAndTheLandmarks) {
  const TemporaryFile results;
  Rig rig(backend(), concat(kFaceDetector, " results-file=", results.path()));
  EXPECT_EQ(rig.process(spot(70, 40, 160)).regions(), (Boxes{{64, 32, 32, 32}}));
  const Json face = first_object(results);
  EXPECT_NEAR(face.at("confidence").get<double>(), 0.9385, 0.001);
  EXPECT_EQ(face.at("landmarks"), Json(std::vector(5, std::array{80, 48})));
}

TEST_P(FaceElement, SettingsApplyFromTheNextFrame) {
  const TemporaryFile wide(GeneratedModel::red_finder(3).file());
  HostImage pair = spot(10, 10);
  pair.set_sample(0, 40, 10, 160);
  Rig rig(backend(), kFaceDetector);
  const auto boxes_with = [&](const char* property, const std::string& value) {
    set_property(rig.subject(), property, value);
    return rig.process(pair).regions();
  };
  EXPECT_EQ(boxes_with("score-threshold", "0.95"), (Boxes{{0, 0, 32, 32}}));
  EXPECT_EQ(boxes_with("score-threshold", "0.9"), (Boxes{{0, 0, 32, 32}, {32, 0, 32, 32}}));
  EXPECT_EQ(boxes_with("model-file", wide.path()), (Boxes{{0, 0, 64, 64}}));
  EXPECT_EQ(boxes_with("iou-threshold", "0.6"), (Boxes{{0, 0, 64, 64}, {0, 0, 96, 64}}));
  EXPECT_EQ(boxes_with("min-size-width", "65"), (Boxes{{0, 0, 96, 64}}));
}

TEST_P(FaceElement, AWeakFaceContinuesATrackButStartsNone) {
  const HostImage weak = spot(10, 10, 112);
  Rig rig(backend(), kFaceDetector + " track=true");
  EXPECT_EQ(rig.process(weak).regions().size(), 0);
  EXPECT_EQ(rig.process(spot(10, 10)).regions().size(), 1);
  EXPECT_EQ(rig.process(weak).regions().size(), 1);
}

TEST_P(FaceElement, ADoubtfulFaceIsMaskedButNotReported) {
  const HostImage doubtful = spot(10, 10, 112);
  for (const auto& [properties, red] :
       {std::pair{"", 0}, {"track=true", 0}, {"mask-threshold=0.6", 112}}) {
    const Output output =
        process_alone(backend(), concat(kFaceDetector, " mask=solid ", properties), doubtful);
    EXPECT_EQ(output.regions(), Boxes{}) << properties;
    EXPECT_EQ(output.image.sample(0, 10, 10), red) << properties;
  }
}

TEST_P(FaceElement, AMissingModelNamesTheCommandThatGetsIt) {
  Rig rig(backend(), "cudafacedetect model-file=absent.onnx", "videotestsrc num-buffers=1");
  EXPECT_TRUE(mentions(rig.first_error(), {"absent.onnx", "cudacam-download-model"}));
}

TEST_P(FaceElement, ABadModelWhilePlayingLeavesTheLastGoodOne) {
  const TemporaryFile pointer("version https://git-lfs.github.com/spec/v1\n");
  Rig rig(backend(), kFaceDetector);
  rig.process(spot(0, 0));
  set_property(rig.subject(), "model-file", pointer.path());
  EXPECT_EQ(rig.process(spot(0, 0)).regions(), (Boxes{{0, 0, 32, 32}}));
  ASSERT_EQ(rig.warnings().size(), 1);
  EXPECT_TRUE(mentions(rig.warnings()[0], {pointer.path(), "Git LFS"}));
}

TEST_P(FaceElement, ThePublishedModelFindsTheSampleAsOpenCvDoes) {
  REQUIRE_DATA(model, concat("models/", face::kDefaultModel));
  const TemporaryFile results;
  const Output output = process_alone(
      backend(),
      concat("cudafacedetect model-file=", model.string(), " results-file=", results.path()),
      load_picture(source_file("examples/sample/astronaut.png")));
  ASSERT_EQ(output.regions().size(), 1);
  // These are from FaceDetectorYN of OpenCV 5.1.
  const Json face = first_object(results);
  EXPECT_NEAR(face.at("confidence").get<double>(), 0.9323, 0.005);
  for (const auto& [name, value] :
       {std::pair{"x", 178.2}, {"y", 62.9}, {"width", 89.9}, {"height", 113.3}}) {
    EXPECT_NEAR(face.at(name).get<double>(), value, 1) << name;
  }
  const double landmarks[] = {200.1, 101.8, 247.1, 102.6, 220.4, 124.5, 198.6, 142.8, 239.7, 143.6};
  for (int i = 0; i < 10; ++i) {
    EXPECT_NEAR(face.at("landmarks").at(i / 2).at(i % 2).get<double>(), landmarks[i], 0.3) << i;
  }
}

INSTANTIATE_ELEMENT_TESTS(FaceElement);

/// It scores a red of 254 at 0.70 and one of 255 at 0.71, so each picture of noise has its own
/// faces.
const TemporaryFile kPickyFinder([] {
  GeneratedModel model = GeneratedModel::red_finder();
  model.tensors.at("cls_32db").values = {-254.5F / 16};
  return model.file();
}());

INSTANTIATE_SCENARIOS(Face, "cudafacedetect model-file=" + kPickyFinder.path(), "RGBx",
                      "score-threshold", {"0.7", "0.71"}, /*shows_faces=*/false,
                      /*finds_objects=*/true);

}  // namespace
}  // namespace cudacam::test
