// Where and which way up a detector searches.
#include <gst/video/video.h>

#include <set>

#include "core/error.h"
#include "tests/elements/detector/clips.h"
#include "tests/reference/cascade/synthetic.h"

namespace cudacam::test {
namespace {

class DetectorSearch : public ElementTest {};

constexpr const char* kEyes =
    "inside=face label=eye profile=haarcascade_eye.xml min-size-width=0 min-size-height=0 "
    "scale-factor=1.1";

TEST_P(DetectorSearch, FindsEyesInsideFaces) {
  DetectorRig rig(backend(), kEyes, "cudacascade track=true !");
  const Output& output = rig.process(face());
  const Json eyes = rig.lines().at(0).at("objects");
  ASSERT_EQ(eyes.size(), 2);
  for (const int i : {0, 1}) {
    EXPECT_EQ(eyes[i].at("parent"), 1);
    EXPECT_TRUE(contains(output.regions().at(0), box_of(eyes[i])));
    const auto* region =
        gst_buffer_get_video_region_of_interest_meta_id(output.metadata.get(), 2 + i);
    ASSERT_NE(region, nullptr);
    EXPECT_EQ(region->parent_id, 1);
  }
  EXPECT_STREQ(gst_structure_get_string(rig.messages("facedetect").at(1), "label"), "eye");
}

TEST_P(DetectorSearch, SearchesOnlyRegionsOfThatLabel) {
  DetectorRig rig(backend(), "inside=door interval=2");
  const HostImage picture = stage_with({0, 100, 200, 300});
  const auto parents_with = [&](const char* label, int first_id) {
    gst::BufferRef buffer = buffer_of(picture);
    const auto add = [&](const char* type, int id, guint x, guint width) {
      gst_buffer_add_video_region_of_interest_meta(buffer.get(), type, x, 0, width, 500)->id = id;
    };
    add(label, first_id, 90, 100);
    add("window", 3, 190, 100);
    add(label, first_id + 1, 290, 4000);
    const size_t index = rig.output_count();
    rig.push(std::move(buffer), caps_text(picture.info()));
    rig.output(index);
    std::map<int, int> parents;
    for (const auto lines = rig.lines(); const Json& object : lines.back().at("objects")) {
      parents[object.at("parent")] = box_of(object).x / 100;
    }
    return parents;
  };
  EXPECT_EQ(parents_with("door", 40), (std::map<int, int>{{40, 1}, {41, 3}}));
  // Repeated objects name the regions of their own frame.
  EXPECT_EQ(parents_with("door", 50), (std::map<int, int>{{50, 1}, {51, 3}}));
  EXPECT_TRUE(parents_with("gate", 60).empty());
}

TEST_P(DetectorSearch, AFaceInTwoOverlappingRegionsIsOneObject) {
  DetectorRig rig(backend(), "inside=person mask=solid");
  const HostImage picture = stage_with({100, 300});
  gst::BufferRef buffer = buffer_of(picture);
  gst_buffer_add_video_region_of_interest_meta(buffer.get(), "person", 41, 0, 160, kStage.height);
  gst_buffer_add_video_region_of_interest_meta(buffer.get(), "person", 90, 0, 310, kStage.height);
  rig.push(std::move(buffer), caps_text(picture.info()));
  rig.finish();
  std::multiset<int> places;
  for (const auto lines = rig.lines(); const Json& object : lines.at(0).at("objects")) {
    places.insert(box_of(object).x / 100);
  }
  EXPECT_EQ(places, (std::multiset{1, 3}));
  EXPECT_EQ(masks_of(rig.lines().at(0)).size(), 3);
}

TEST_P(DetectorSearch, RegionsThatWereLostOnTheWayLeaveNoFaceBare) {
  DetectorRig rig(backend(), "inside=face mask=solid", "cudacascade ! videocrop left=100 !");
  // From 1.28 on, videocrop would take them along.
  rig.probe("detector", "sink", GST_PAD_PROBE_TYPE_BUFFER, [](GstPad*, GstPadProbeInfo* info) {
    const gst::BufferRef marked(gst_pad_probe_info_get_buffer(info));
    info->data = gst_buffer_copy_region(
        marked.get(),
        static_cast<GstBufferCopyFlags>(GST_BUFFER_COPY_MEMORY | GST_BUFFER_COPY_TIMESTAMPS), 0,
        -1);
  });
  const Json line = rig.play({{200}}).at(0);
  EXPECT_TRUE(contains(masks_of(line).at(0), features_at(100)));
  ASSERT_EQ(rig.warnings().size(), 1);
  EXPECT_TRUE(mentions(rig.warnings()[0], {"inside", "whole frames"}));
}

TEST_P(DetectorSearch, ObeysEveryOrientationTagAndAChangeOfIt) {
  const Rect upright = process_alone(backend(), "cudacascade", face()).regions().at(0);
  // Each tag, after the turn that it undoes.
  const std::pair<const char*, const char*> cases[] = {
      {"90l", "rotate-90"},        {"180", "rotate-180"},       {"90r", "rotate-270"},
      {"horiz", "flip-rotate-0"},  {"vert", "flip-rotate-180"}, {"ul-lr", "flip-rotate-270"},
      {"ur-ll", "flip-rotate-90"}, {"identity", "rotate-0"}};
  HostImage marked = blank();
  for (int i = 0; i < upright.width * upright.height; ++i) {
    marked.set_sample(0, upright.x + i % upright.width, upright.y + i / upright.width, 0);
  }
  Rig rig(backend(), "cudacascade interval=100 mask=solid mask-margin=0");
  rig.process(blank());
  for (const auto& [turn, tag] : cases) {
    const auto stored = [flip =
                             concat("videoflip video-direction=", turn)](const HostImage& shown) {
      return process_alone("auto", flip, shown).image;
    };
    const gst::ObjectRef<GstPad> pad(gst_element_get_static_pad(rig.subject(), "sink"));
    gst_pad_send_event(
        pad.get(), gst_event_new_tag(gst_tag_list_new(GST_TAG_IMAGE_ORIENTATION, tag, nullptr)));
    const HostImage picture = stored(face());
    const HostImage box = stored(marked);
    const Output& output = rig.process(picture);
    ASSERT_EQ(output.regions().size(), 1) << tag;
    const auto [x, y, width, height] = output.regions()[0];
    EXPECT_EQ((Size{width, height}), (Size{upright.width, upright.height})) << tag;
    for (const auto& [i, j] : {std::pair{x, y}, {x + width - 1, y + height - 1}}) {
      EXPECT_EQ(box.sample(0, i, j), 0) << tag;
      EXPECT_EQ(output.image.sample(0, i, j), 0) << tag;
    }
  }
  EXPECT_GE(std::ranges::count(rig.log(), "tag"), std::size(cases));
}

constexpr const char* kPhone =
    "videoflip video-direction=90l ! taginject tags=image-orientation=rotate-90 ! ";

TEST_P(DetectorSearch, APictureThatWasTurnedAsItsTagAsksIsNotTurnedAgain) {
  for (const char* turn :
       {"auto", "90r", "auto ! videoflip video-direction=horiz",
        "90r ! videoflip video-direction=horiz", "90r ! videoflip video-direction=90l"}) {
    DetectorRig rig(backend(), "",
                    concat(kPhone, "videoflip video-direction=", turn, " ! queue !"));
    rig.process(face());
    EXPECT_EQ(rig.process(face()).regions().size(), 1) << turn;
  }
}

TEST_P(DetectorSearch, ALaterTagDoesNotHideThatThePictureWasTurned) {
  DetectorRig rig(backend(), "",
                  concat(kPhone,
                         "taginject tags=title=x ! videoflip video-direction=auto ! queue "
                         "min-threshold-buffers=3 !"));
  for (int i = 0; i < 4; ++i) rig.push(face());
  EXPECT_EQ(rig.finish().at(3).regions().size(), 1);
}

TEST_P(DetectorSearch, AnElementOnAutoHasNotObeyedATagThatWasInjectedAfterIt) {
  DetectorRig rig(backend(), "",
                  concat("taginject tags=title=x ! videoflip video-direction=auto ! ", kPhone));
  rig.process(face());
  EXPECT_EQ(rig.process(face()).regions().size(), 1);
}

TEST_P(DetectorSearch, FollowsATurnThatChangesWhilePlaying) {
  DetectorRig rig(backend(), "", concat(kPhone, "videoflip name=turn !"));
  // Not square, since the videoflip of 1.24 then obeys a switch to auto a frame late.
  const HostImage picture = stage_with({50});
  rig.process(picture);
  for (const char* turn : {"90r", "identity", "auto"}) {
    set_property(rig.element("turn"), "video-direction", turn);
    EXPECT_EQ(rig.process(picture).regions().size(), 1) << turn;
  }
}

/// Claims to have turned its frames as `vapostproc` does: by a plain property, and keeping the tag.
void register_plain_turner() {
  const auto init = [](gpointer type, gpointer) {
    G_OBJECT_CLASS(type)->get_property = [](GObject*, guint, GValue* value, GParamSpec*) {
      g_value_set_enum(value, GST_VIDEO_ORIENTATION_AUTO);
    };
    g_object_class_install_property(
        G_OBJECT_CLASS(type), 1,
        g_param_spec_enum("video-direction", "", "", GST_TYPE_VIDEO_ORIENTATION_METHOD,
                          GST_VIDEO_ORIENTATION_AUTO, G_PARAM_READABLE));
  };
  const gst::ObjectRef<GstElement> identity(
      GST_ELEMENT(gst_object_ref_sink(gst_element_factory_make("identity", nullptr))));
  GTypeQuery parent{};
  g_type_query(G_OBJECT_TYPE(identity.get()), &parent);
  static const GType type =
      g_type_register_static_simple(parent.type, "PlainTurner", parent.class_size, init,
                                    parent.instance_size, nullptr, GTypeFlags{});
  ASSERT_TRUE(gst_element_register(nullptr, "plainturner", GST_RANK_NONE, type));
}

TEST_P(DetectorSearch, NorIfTheTurnerLacksTheDirectionInterface) {
  register_plain_turner();
  DetectorRig rig(backend(), "", "taginject tags=image-orientation=rotate-90 ! plainturner !");
  rig.process(face());
  EXPECT_EQ(rig.process(face()).regions().size(), 1);
}

TEST_P(DetectorSearch, AnOrientationLastsAsLongAsItsStream) {
  const HostImage sideways = process_alone("auto", "videoflip video-direction=90l", face()).image;
  for (const GstTagScope scope : {GST_TAG_SCOPE_STREAM, GST_TAG_SCOPE_GLOBAL}) {
    Rig rig(backend(), "cudacascade");
    rig.process(blank());
    const gst::ObjectRef<GstPad> pad(gst_element_get_static_pad(rig.subject(), "sink"));
    GstTagList* tags = gst_tag_list_new(GST_TAG_IMAGE_ORIENTATION, "rotate-90", nullptr);
    gst_tag_list_set_scope(tags, scope);
    for (GstEvent* event : {gst_event_new_stream_start("portrait"), gst_event_new_tag(tags),
                            gst_event_new_stream_start("portrait")}) {
      gst_pad_send_event(pad.get(), event);
    }
    EXPECT_EQ(rig.process(sideways).regions().size(), 1) << scope;
    gst_pad_send_event(pad.get(), gst_event_new_stream_start("landscape"));
    EXPECT_EQ(rig.process(face()).regions().size(), 1) << scope;
  }
}

TEST_P(DetectorSearch, ANewStreamStartsWithoutBoxes) {
  Rig rig(backend(), "cudacascade interval=5 hold=5 track=true");
  EXPECT_EQ(rig.process(face()).regions().size(), 1);
  const gst::ObjectRef<GstPad> pad(gst_element_get_static_pad(rig.subject(), "sink"));
  gst_pad_send_event(pad.get(), gst_event_new_stream_start("second"));
  EXPECT_TRUE(rig.process(blank()).regions().empty());
}

/// Work that grew with the square of the hits would run out of the rig's patience.
TEST_P(DetectorSearch, LargeNumbersOfRawHitsAreHeld) {
  const TemporaryFile model(accept_all_model({256, 256}));
  Rig rig(backend(), concat("cudacascade hold=10 min-neighbors=0 updates=none scale-factor=10 ",
                            "profile=", model.path()));
  const HostImage picture(image_info("GRAY8", 1255, 1255));
  for (int frame = 0; frame < 2; ++frame) EXPECT_EQ(rig.process(picture).regions().size(), 250'000);
}

INSTANTIATE_ELEMENT_TESTS(DetectorSearch);

}  // namespace
}  // namespace cudacam::test
