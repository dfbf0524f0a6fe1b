// cudaisp and cudabayer2rgb: cropping, turning and scaling, and the metas that follow.
#include <gst/video/video.h>
#if CUDACAM_HAVE_ANALYTICS
#include <gst/analytics/analytics.h>
#endif

#include "core/error.h"
#include "tests/elements/rig.h"
#include "tests/reference/resample/resample.h"

namespace cudacam::test {
namespace {

using Rects = std::vector<Rect>;

constexpr const char* kToRgb = " ! video/x-raw,format=RGBx";
constexpr const char* kDirections[] = {"identity", "90r",  "180",   "90l",
                                       "horiz",    "vert", "ul-lr", "ur-ll"};

class OutputGeometry : public ElementTest {
 protected:
  HostImage random_mosaic(const char* format, int width, int height) {
    HostImage mosaic(image_info(format, width, height));
    mosaic.fill_random(random());
    return mosaic;
  }

  HostImage picture(const std::string& description, const HostImage& input) {
    return process_alone(backend(), description, input).image;
  }

  static void send_orientation(Rig& rig, const char* orientation) {
    gst_element_send_event(
        rig.element("src"),
        gst_event_new_tag(gst_tag_list_new(GST_TAG_IMAGE_ORIENTATION, orientation, nullptr)));
  }

  static std::string text_field(const Output& frame, const char* name) {
    const GValue* value =
        gst_structure_get_value(gst_caps_get_structure(frame.caps.get(), 0), name);
    return value ? gst::OwnedText(gst_value_serialize(value)).get() : "";
  }
};

TEST_P(OutputGeometry, CropIsAsIfTheSensorWereSmaller) {
  const HostImage mosaic = random_mosaic("rggb", 75, 52);
  for (const auto& [crop, pattern] : {std::pair{Rect{2, 4, 70, 48}, "rggb"},
                                      {{3, 0, 71, 51}, "grbg"},
                                      {{0, 5, 75, 40}, "gbrg"},
                                      {{7, 1, 64, 49}, "bggr"}}) {
    HostImage part(image_info(pattern, crop.width, crop.height));
    for (int y = 0; y < crop.height; ++y) {
      for (int x = 0; x < crop.width; ++x) {
        part.set_sample(0, x, y, mosaic.sample(0, crop.x + x, crop.y + y));
      }
    }
    for (const char* element : {"cudabayer2rgb", "cudaisp"}) {
      const std::string cropping = concat(element, " crop-left=", crop.x, " crop-top=", crop.y,
                                          " crop-right=", 75 - crop.x - crop.width,
                                          " crop-bottom=", 52 - crop.y - crop.height);
      EXPECT_EQ(max_difference(picture(cropping + kToRgb, mosaic),
                               picture(concat(element, kToRgb), part)),
                0)
          << cropping;
    }
  }
}

TEST_P(OutputGeometry, DirectionsAreVideoflips) {
  const HostImage mosaic = random_mosaic("gbrg", 67, 38);
  for (const char* element : {"cudabayer2rgb", "cudaisp"}) {
    const HostImage upright = picture(concat(element, kToRgb), mosaic);
    for (const char* direction : kDirections) {
      EXPECT_EQ(
          max_difference(picture(concat(element, " video-direction=", direction, kToRgb), mosaic),
                         picture(concat("videoflip video-direction=", direction), upright)),
          0)
          << element << " " << direction;
    }
  }
}

TEST_P(OutputGeometry, AutoFollowsTheOrientationTag) {
  const HostImage mosaic = random_mosaic("rggb", 22, 14);
  Rig rig(backend(), concat("cudabayer2rgb video-direction=auto", kToRgb));
  const HostImage upright = rig.process(mosaic).image;
  // The tag means a flip and then a turn. videoflip 1.18's own `auto` has two of the eight swapped.
  for (const bool flips : {true, false}) {
    for (int turns = 0; turns < 4; ++turns) {
      const std::string orientation = concat(flips ? "flip-" : "", "rotate-", 90 * turns);
      send_orientation(rig, orientation.c_str());
      const HostImage expected =
          picture(concat("videoflip video-direction=", flips ? "horiz" : "identity",
                         " ! videoflip video-direction=", kDirections[turns]),
                  upright);
      EXPECT_EQ(max_difference(rig.process(mosaic).image, expected), 0) << orientation;
    }
  }
}

TEST_P(OutputGeometry, AutoLeavesNothingForDownstreamToTurn) {
  const HostImage mosaic = random_mosaic("rggb", 22, 14);
  Rig rig(backend(), concat("cudabayer2rgb video-direction=auto", kToRgb,
                            " ! videoflip video-direction=auto"));
  rig.process(mosaic);
  send_orientation(rig, "rotate-90");
  EXPECT_TRUE(rig.process(mosaic).same_result(
      process_alone(backend(), concat("cudabayer2rgb video-direction=90r", kToRgb), mosaic)));
}

TEST_P(OutputGeometry, ChangesWhilePlaying) {
  const HostImage mosaic = random_mosaic("rggb", 40, 24);
  Rig rig(backend(), concat("cudabayer2rgb", kToRgb));
  rig.process(mosaic);
  std::string settings;
  for (const auto& [name, value] : {std::pair{"video-direction", "90l"},
                                    {"crop-left", "3"},
                                    {"video-direction", "ul-lr"},
                                    {"crop-bottom", "6"},
                                    {"video-direction", "identity"}}) {
    set_property(rig.subject(), name, value);
    settings += concat(" ", name, "=", value);
    EXPECT_TRUE(rig.process(mosaic).same_result(
        process_alone(backend(), concat("cudabayer2rgb", settings, kToRgb), mosaic)))
        << settings;
  }
}

TEST_P(OutputGeometry, ScalesToTheSizeThatCapsAskFor) {
  const HostImage mosaic = random_mosaic("grbg", 96, 54);
  const char* element = "cudaisp crop-left=5 crop-bottom=2";
  const HostImage whole = picture(concat(element, kToRgb), mosaic);
  for (const auto& [width, height] : {std::pair{26, 45}, {130, 201}, {13, 150}, {1, 1}}) {
    const HostImage scaled = picture(
        concat(element, " video-direction=90r", kToRgb, ",width=", width, ",height=", height),
        mosaic);
    EXPECT_LE(max_difference(scaled, reference::resample(whole, Direction::Right,
                                                         image_info("RGBx", width, height))),
              1)
        << width << "x" << height;
  }
}

TEST_P(OutputGeometry, KeepsItsOwnSizeWhereCapsAllowIt) {
  const HostImage result =
      picture("cudaisp video-direction=90r ! video/x-raw,width=[16,640],height=[16,480]",
              random_mosaic("rggb", 96, 54));
  EXPECT_EQ(result.info().size(), (Size{54, 96}));
}

TEST_P(OutputGeometry, CirclesStayRound) {
  const HostImage mosaic = random_mosaic("rggb", 96, 54);
  const auto shape = [&](const char* settings, const char* input_caps, const char* output_caps) {
    Rig rig(backend(), concat("cudaisp ", settings, kToRgb, output_caps));
    rig.push(buffer_of(mosaic), caps_text(mosaic.info()) + input_caps);
    const Output& frame = rig.output(0);
    const std::string ratio = text_field(frame, "pixel-aspect-ratio");
    return concat(frame.image.info().width, "x", frame.image.info().height, " ",
                  ratio.empty() ? "1/1" : ratio);
  };
  EXPECT_EQ(shape("", "", ",width=32"), "32x18 1/1");
  EXPECT_EQ(shape("video-direction=90r", "", ",height=32"), "18x32 1/1");
  EXPECT_EQ(shape("", "", ",width=48,height=54"), "48x54 2/1");
  EXPECT_EQ(shape("video-direction=90r", ",pixel-aspect-ratio=4/3", ""), "54x96 3/4");
  EXPECT_EQ(shape("", ",pixel-aspect-ratio=2/1", ",pixel-aspect-ratio=1/1"), "192x54 1/1");
  EXPECT_EQ(shape("", ",pixel-aspect-ratio=1/1", ",pixel-aspect-ratio=2/1"), "48x54 2/1");
}

TEST_P(OutputGeometry, RegionsFollowThePicture) {
  const HostImage mosaic = random_mosaic("rggb", 100, 60);
  const auto regions = [&](const std::string& description) {
    gst::BufferRef buffer = buffer_of(mosaic);
    gst_buffer_add_video_region_of_interest_meta(buffer.get(), "face", 20, 10, 30, 20);
    gst_buffer_add_video_region_of_interest_meta(buffer.get(), "face", 0, 40, 8, 8);
    Rig rig(backend(), description);
    rig.push(std::move(buffer), caps_text(mosaic.info()));
    return rig.output(0).regions();
  };
  EXPECT_EQ(regions("cudaisp"), (Rects{{20, 10, 30, 20}, {0, 40, 8, 8}}));
  EXPECT_EQ(regions("cudaisp video-direction=horiz"), (Rects{{50, 10, 30, 20}, {92, 40, 8, 8}}));
  EXPECT_EQ(regions("cudaisp video-direction=90r"), (Rects{{30, 20, 20, 30}, {12, 0, 8, 8}}));
  EXPECT_EQ(regions("cudaisp crop-left=25 crop-top=3"), (Rects{{0, 7, 25, 20}}));
  EXPECT_EQ(regions("cudaisp crop-left=10 video-direction=90l ! video/x-raw,width=30,height=45"),
            (Rects{{5, 25, 10, 15}}));
}

TEST_P(OutputGeometry, AnalyticsMetasFollowThePicture) {
#if CUDACAM_HAVE_ANALYTICS
  const HostImage mosaic = random_mosaic("rggb", 100, 60);
  gst::BufferRef buffer = buffer_of(mosaic);
  GstAnalyticsODMtd object;
  gst_analytics_relation_meta_add_od_mtd(gst_buffer_add_analytics_relation_meta(buffer.get()),
                                         g_quark_from_static_string("face"), 20, 10, 30, 20, 1,
                                         &object);
  Rig rig(backend(), "cudaisp crop-left=10 video-direction=90l ! video/x-raw,width=30,height=45");
  rig.push(std::move(buffer), caps_text(mosaic.info()));
  GstAnalyticsRelationMeta* meta =
      gst_buffer_get_analytics_relation_meta(rig.output(0).metadata.get());
  ASSERT_NE(meta, nullptr);
  ASSERT_TRUE(gst_analytics_relation_meta_get_od_mtd(meta, 0, &object));
  Rect box;
  gst_analytics_od_mtd_get_location(&object, &box.x, &box.y, &box.width, &box.height, nullptr);
  EXPECT_EQ(box, (Rect{5, 25, 10, 15}));
#else
  GTEST_SKIP() << "needs GStreamer 1.24";
#endif
}

INSTANTIATE_ELEMENT_TESTS(OutputGeometry);

}  // namespace
}  // namespace cudacam::test
