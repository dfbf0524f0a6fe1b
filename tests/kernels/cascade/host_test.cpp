// The parts of the detector that run on the host for both back ends.
#include <zlib.h>

#include "tests/kernels/cascade/fixture.h"
#include "tests/support/temporary_file.h"
#include "tests/support/text.h"

namespace cudacam::test {
namespace {

using namespace cascade;

std::string small_model() {
  ModelText model{FeatureKind::Haar, {20, 10}};
  model.add_haar_feature({"0 0 20 10 -1.", "5 0 5 10 4."});
  model.add_haar_feature({"4 1 3 4 1."}, true);
  model.add_stage("-0.5", {{"1 0 0 1.5e-002 -1 -2 1 0.25", "1. 2. 3."}, {"0 -1 1 0.", "4. 5."}});
  return model.xml();
}

const std::string kOldModel = R"(<?xml version="1.0"?>
<opencv_storage><any_name><size>20 10</size><stages><_><trees><_>
  <_><feature><rects><_>0 0 20 10 -1.</_><_>5 0 5 10 4.</_><_>0 0 1 1 1e-8</_></rects></feature>
     <threshold>0.5</threshold><left_val>1.</left_val><right_node>1</right_node></_>
  <_><feature><rects><_>4 1 3 4 1.</_></rects><tilted>1</tilted></feature>
     <threshold>0.25</threshold><left_val>2.</left_val><right_val>3.</right_val></_>
</_></trees><stage_threshold>-0.5</stage_threshold></_></stages></any_name></opencv_storage>)";

void expect_refusal(const std::filesystem::path& file, const std::string& cause) {
  try {
    load_model(file);
    ADD_FAILURE() << "loaded a model that should fail with: " << cause;
  } catch (const Error& error) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, file.string(), error.what());
    EXPECT_PRED_FORMAT2(testing::IsSubstring, cause, error.what());
  }
}

TEST(CascadeModel, ReadsTheNewFormatHoweverItIsSaved) {
  const std::string plain = small_model();
  for (const std::string& xml :
       {plain, replaced(plain, "\n", "\r\n"), "\xEF\xBB\xBF" + plain,
        replaced(plain, "1. 2. 3.", "\n\t+1. <!-- a -- b --> 2e0\n3"),
        replaced(plain, "<cascade>", "<!-- first --><cascade type_id=\"x\">")}) {
    const Model model = parse_model(xml);
    EXPECT_EQ(model.window, (Size{20, 10}));
    EXPECT_TRUE(model.has_tilted);
    EXPECT_EQ(model.stages.at(0).threshold, -0.5F - 1e-5F);
    ASSERT_EQ(model.nodes.size(), 3);
    EXPECT_EQ(model.nodes[0].threshold, 0.015F);
    EXPECT_EQ(model.nodes[0].branches[0].next, 2);
    EXPECT_EQ(model.nodes[0].branches[1].leaf, 1);
    EXPECT_EQ(model.nodes[2].branches[0].leaf, 2);
    EXPECT_EQ(model.nodes[2].branches[1].leaf, 3);
  }
}

TEST(CascadeModel, ReadsTheOldFormat) {
  const Model model = parse_model(kOldModel);
  ASSERT_EQ(model.nodes.size(), 2);
  EXPECT_EQ(model.nodes[0].feature.weights, (std::array{-1.0F, 4.0F, 0.0F}));
  EXPECT_EQ(model.nodes[0].branches[1].next, 1);
  EXPECT_TRUE(model.nodes[1].feature.tilted);
  EXPECT_EQ(model.nodes[1].branches[1].leaf, 3);
}

TEST(CascadeModel, IgnoresTheLinksOfStumps) {
  const Model model = parse_model(
      replaced(replaced(accept_all_model({9, 9}), ">0 -1 0", ">-1 7 0"), "1. 1.", "1. 2."));
  EXPECT_EQ(model.nodes.at(0).branches[0].leaf, 1);
  EXPECT_EQ(model.nodes.at(0).branches[1].next, 0);
}

TEST(CascadeModel, RefusesDamageAndSaysWhere) {
  const std::string good = small_model();
  const std::string lbp = accept_all_model({9, 9});
  const std::pair<std::string, std::string> cases[] = {
      {"", "empty"},
      {good.substr(0, good.size() / 2), "damaged"},
      {"%YAML:1.0\ncascade:\n", "it is YAML"},
      {"a cascade", "not XML"},
      {"<opencv_storage><a>1</a></opencv_storage>", "not an OpenCV cascade"},
      {replaced(good, "HAAR", "HOG"), "HOG"},
      {replaced(good, "BOOST", "OTHER"), "only BOOST"},
      {replaced(good, "<width>20", "<width>257"), "from 3 to 256"},
      {replaced(good, "<height>10", "<height>-10"), "from 3 to 256"},
      {replaced(good, "features>", "others>"), "has no <features>"},
      {replaced(good, "5 0 5 10", "16 0 5 10"), "features[0]/rects[1] reaches outside"},
      {replaced(good, "5 0 5 10", "-1 0 5 10"), "a coordinate"},
      {replaced(good, "5 0 5 10", "5 0 5.5 10"), "whole number"},
      {replaced(good, "4 1 3 4", "3 1 3 4"), "reaches outside"},
      {replaced(good, "4 1 3 4", "4 4 3 4"), "reaches outside"},
      {replaced(good, "4.</_>", "4.</_><_>0 0 1 1 1</_><_>0 0 1 1 1</_>"), "more than three"},
      {replaced(good, "0 -1 1 0.", "0 -1 2 0."),
       "weakClassifiers[1]/internalNodes gives a feature"},
      {replaced(good, "0 -1 1 0.", "0 -1 1"), "needs 4 for each node"},
      {replaced(good, "-1 -2 1", "-1 -3 1"), "a link"},
      {replaced(good, "-1 -2 1", "-1 2 1"), "a link"},
      {replaced(good, "-1 -2 1", "-1 1 1"), "not a tree"},
      {replaced(good, "1. 2. 3.", "1. 2."), "needs 3"},
      {replaced(good, "1. 2. 3.", "1. 2. 3. 4."), "needs 3"},
      {replaced(good, "0.25", "0,25"), "'0,25', which is not a number"},
      {replaced(lbp, "0 0 1 1", "1 0 3 1"), "reaches outside"},
      {replaced(lbp, ">256<", ">128<"), "must be 256"},
      {replaced(kOldModel, "<right_node>1", "<right_node>2"), "a link"},
      {replaced(kOldModel, "<left_val>1.</left_val>", ""), "has no <left_val>"},
  };
  for (const auto& [xml, cause] : cases) expect_refusal(TemporaryFile(xml).path(), cause);
}

TEST(CascadeModel, AnErrorKeepsThePlaceWhereItArose) {
  const TemporaryFile file(replaced(small_model(), "4. 5.", "4."));
  try {
    load_model(file.path());
    ADD_FAILURE() << "a node without one of its leaves was taken";
  } catch (const Error& error) {
    EXPECT_EQ(std::filesystem::path(error.origin().location.file).filename(), "model_xml.cpp");
  }
}

TEST(CascadeModel, RefusesWhatIsNoModelFile) {
  expect_refusal("/no/such/model.xml", "No such file");
  expect_refusal("no_such_model.xml", "opencv-data");
  expect_refusal(std::filesystem::temp_directory_path(), "directory");
  expect_refusal("/dev/null", "not a regular file");
  const TemporaryFile huge;
  std::filesystem::resize_file(huge.path(), kMaxModelBytes + 1);
  expect_refusal(huge.path(), "64 MiB");
}

/// Each call adds a member to the file, as `gzip -c text >> file` does.
void append_gzipped(const TemporaryFile& file, std::string_view text) {
  gzFile out = gzopen(file.path().c_str(), "ab1");
  EXPECT_EQ(gzwrite(out, text.data(), text.size()), text.size());
  gzclose(out);
}

TEST(CascadeModel, ReadsGzippedFilesUpToTheLimitOnTheirText) {
  const std::string xml = small_model();
  const TemporaryFile file;
  append_gzipped(file, xml.substr(0, 100));
  append_gzipped(file, xml.substr(100));
  EXPECT_EQ(load_model(file.path())->nodes.at(2).branches[1].leaf, 3);
  std::filesystem::resize_file(file.path(), std::filesystem::file_size(file.path()) - 3);
  expect_refusal(file.path(), "damaged gzip");

  const TemporaryFile yaml;
  append_gzipped(yaml, "%YAML:1.0\n");
  expect_refusal(yaml.path(), "it is YAML");
  const TemporaryFile huge;
  append_gzipped(huge, std::string(kMaxModelBytes + 1, ' '));
  expect_refusal(huge.path(), "more than 64 MiB");
}

TEST(CascadeModel, FindsInstalledModelsByName) {
  EXPECT_EQ(load_model("haarcascade_smile.xml")->window, (Size{36, 18}));
  EXPECT_EQ(load_model("lbpcascade_silverware.xml")->kind, FeatureKind::Lbp);
}

TEST(CascadePyramid, HasOpenCvsLevels) {
  const Pyramid pyramid({{1920, 1080}, {24, 24}, 1.1, {}, {}});
  int pixels = 0;
  int positions = 0;
  for (const Level& level : pyramid.levels) {
    pixels += level.size.width * level.size.height;
    positions += level.positions.width * level.positions.height;
  }
  EXPECT_EQ(pyramid.levels.size(), 40);
  EXPECT_EQ(pixels, 11'944'011);
  EXPECT_EQ(positions, 4'514'050);
  EXPECT_THROW(Pyramid({{99, 99}, {24, 24}, 1, {}, {}}), Error);
}

}  // namespace
}  // namespace cudacam::test
