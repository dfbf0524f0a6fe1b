// Events, queries, states and flow results, with frames in flight.
#include <gst/video/video.h>

#include <algorithm>
#include <atomic>
#include <thread>

#include "core/error.h"
#include "tests/elements/scenarios.h"
#include "tests/support/usage.h"

namespace cudacam::test {
namespace {

using namespace std::chrono_literals;

TEST_P(Scenarios, KeepsEventsBetweenTheirFrames) {
  Rig rig(backend(), subject().description);
  rig.delay_each_frame(1ms);
  std::vector<std::string> expected;
  for (int n = 0; n < 20; ++n) {
    rig.push(picture(n));
    expected.push_back(concat(n * kFrameTime));
    if (n % 3 != 0) continue;
    expected.push_back(concat("mark", n));
    gst_element_send_event(rig.element("src"),
                           gst_event_new_custom(GST_EVENT_CUSTOM_DOWNSTREAM,
                                                gst_structure_new_empty(expected.back().c_str())));
  }
  rig.finish();
  std::vector<std::string> seen = rig.log();
  std::erase_if(seen, [](const std::string& entry) {
    return !g_ascii_isdigit(entry[0]) && !entry.starts_with("mark");
  });
  EXPECT_EQ(seen, expected);
}

TEST_P(Scenarios, FlushingSeeksLeaveNoStaleFrame) {
  Rig rig(backend(), subject().description, generator());
  rig.delay_each_frame(1ms);
  rig.set_state(GST_STATE_PLAYING);
  rig.output(0);
  for (int n = 0; n < 15; ++n) {
    const GstClockTime target = n * 7919 % 1000 * kFrameTime;
    ASSERT_TRUE(gst_element_seek_simple(rig.get(), GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, target));
    rig.output(rig.output_count() + 1);
    const std::vector<std::string> log = rig.log();
    std::vector<std::string> since(std::find(log.rbegin(), log.rend(), "flush-stop").base(),
                                   log.end());
    since.resize(3);
    EXPECT_EQ(since,
              std::vector<std::string>({"segment", concat(target), concat(target + kFrameTime)}));
  }
}

TEST_P(Scenarios, DrainQueryReturnsAfterEveryFrame) {
  const Harness element = harness();
  for (int n = 1; n <= 12; ++n) {
    ASSERT_EQ(gst_harness_push(element.get(), buffer_of(picture(n)).release()), GST_FLOW_OK);
    if (n % 4 != 0) continue;
    const gst::MiniObjectRef<GstQuery> drain(gst_query_new_drain());
    gst_pad_peer_query(element->srcpad, drain.get());
    EXPECT_EQ(gst_harness_buffers_received(element.get()), n);
  }
}

TEST_P(Scenarios, ReconfiguresWithFramesInFlight) {
  Rig rig(backend(), subject().description);
  rig.delay_each_frame(1ms);
  rig.probe("sink", "sink", GST_PAD_PROBE_TYPE_BUFFER, [](GstPad* pad, GstPadProbeInfo* info) {
    if (gst_pad_probe_info_get_buffer(info)->pts / kFrameTime % 5 == 0) {
      gst_pad_push_event(pad, gst_event_new_reconfigure());
    }
  });
  for (int n = 0; n < 30; ++n) rig.push(picture(n));
  expect_pictures(rig.finish(), 30);
}

TEST_P(Scenarios, GetsByWithADownstreamPoolOfOneBuffer) {
  Rig rig(backend(), subject().description);
  rig.probe("sink", "sink", GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM | GST_PAD_PROBE_TYPE_PUSH,
            [](GstPad*, GstPadProbeInfo* info) {
              GstQuery* query = gst_pad_probe_info_get_query(info);
              if (GST_QUERY_TYPE(query) != GST_QUERY_ALLOCATION) return;
              const gst::PoolRef pool(gst_video_buffer_pool_new());
              gst_query_add_allocation_pool(query, pool.get(), 0, 1, 1);
            });
  for (int n = 0; n < 10; ++n) rig.push(picture(n));
  expect_pictures(rig.finish(), 10);
}

TEST_P(Scenarios, HoldsABoundedNumberOfFramesBehindABlockedSink) {
  Rig rig(backend(), subject().description, generator());
  std::atomic<int> sent = 0;
  rig.probe("src", "src", GST_PAD_PROBE_TYPE_BUFFER, [&](GstPad*, GstPadProbeInfo*) { ++sent; });
  for (int round = 0; round < 3; ++round) {
    sent = 0;
    rig.set_state(GST_STATE_PAUSED);
    rig.output(round);
    std::this_thread::sleep_for(50ms);
    // For each element three slots and one being pushed, and one waiting at the door.
    EXPECT_LE(sent, 4 * std::ssize(rig.own_elements()) + 1);
    ASSERT_EQ(rig.set_state(GST_STATE_NULL), GST_STATE_CHANGE_SUCCESS);
  }
}

TEST_P(Scenarios, TellsUpstreamOfADownstreamError) {
  Rig rig(backend(), subject().description + " ! identity error-after=5", generator());
  rig.set_state(GST_STATE_PLAYING);
  ASSERT_TRUE(rig.wait_until([&] { return rig.errors().size() == 2; }));
  EXPECT_TRUE(mentions(rig.errors()[1], {"src: ", "reason error"}));
  EXPECT_EQ(rig.output_count(), 4);
}

TEST_P(Scenarios, TellsUpstreamOfAnUnlinkedPad) {
  Rig rig(backend(), subject().description, generator());
  rig.set_state(GST_STATE_PLAYING);
  rig.output(0);
  GstPad* sink = GST_PAD(rig.element("sink")->sinkpads->data);
  gst_pad_unlink(GST_PAD_PEER(sink), sink);
  EXPECT_TRUE(mentions(rig.first_error(), {"src: ", "reason not-linked"}));
}

TEST_P(Scenarios, AnUnlinkedBranchOfATeeDoesNoHarm) {
  Pipeline pipeline(
      concat(generator(kSize, 20), " ! tee name=t ! fakesink t. ! ", subject().description));
  for (GstElement* own : pipeline.own_elements()) set_property(own, "backend", backend());
  EXPECT_EQ(pipeline.first_error(), "");
}

TEST_P(Scenarios, SurvivesRelinkingWithFramesInFlight) {
  Rig rig(backend(), subject().description);
  rig.process(picture(0));
  GstPad* sink = GST_PAD(rig.element("sink")->sinkpads->data);
  GstPad* source = GST_PAD_PEER(sink);
  // The streaming thread relinks, as an application's idle probe would, after a push has failed.
  gst_pad_unlink(source, sink);
  rig.probe("src", "src", GST_PAD_PROBE_TYPE_BUFFER, [&](GstPad* pad, GstPadProbeInfo* info) {
    if (gst_pad_probe_info_get_buffer(info)->pts != 2 * kFrameTime) return;
    gst_pad_peer_query(pad, gst::MiniObjectRef<GstQuery>(gst_query_new_drain()).get());
    gst_pad_link(source, sink);
  });
  for (int n = 1; n < 6; ++n) rig.push(picture(n));
  EXPECT_TRUE(rig.finish().back().same_result(alone(5)));
}

TEST_P(Scenarios, APresetCarriesEverySetting) {
  Rig saved(backend(), subject().description);
  Rig loaded(backend(), subject().description);
  const std::string& name = subject().property;
  set_property(saved.subject(name.c_str()), name, subject().values[0]);
  set_property(loaded.subject(name.c_str()), name, subject().values[1]);
  ASSERT_TRUE(gst_preset_save_preset(GST_PRESET(saved.subject(name.c_str())), "test"));
  ASSERT_TRUE(gst_preset_load_preset(GST_PRESET(loaded.subject(name.c_str())), "test"));
  EXPECT_TRUE(loaded.process(picture(0)).same_result(alone(0, kSize, subject().values[0])));
}

TEST_P(Scenarios, AddsItsWorkToTheLatencyButNoFramePeriod) {
  const Harness element = harness();
  gst_harness_set_upstream_latency(element.get(), GST_SECOND);
  ASSERT_EQ(gst_harness_push(element.get(), buffer_of(picture(0)).release()), GST_FLOW_OK);
  const GstClockTime latency = gst_harness_query_latency(element.get());
  EXPECT_GT(latency, GST_SECOND);
  EXPECT_LT(latency, GST_SECOND + kFrameTime);
}

TEST_P(Scenarios, DropsLateFramesWhenQosIsOn) {
  Rig rig(backend(), subject().description);
  set_property(rig.subject(), "qos", "true");
  rig.process(picture(0));
  gst_pad_push_event(GST_PAD(rig.element("sink")->sinkpads->data),
                     gst_event_new_qos(GST_QOS_TYPE_UNDERFLOW, 2, 5 * kFrameTime / 2, 0));
  for (int n = 1; n < 10; ++n) rig.push(picture(n));
  const auto& frames = rig.finish();
  const guint64 dropped = stat_of(rig.subject(), "dropped");
  EXPECT_GE(dropped, 2);
  EXPECT_EQ(frames.size(), 10 - dropped);
  EXPECT_EQ(rig.count_of(GST_MESSAGE_QOS), dropped);
  EXPECT_TRUE(GST_BUFFER_IS_DISCONT(frames.at(1).metadata.get()));
}

/// The harness goes on pushing after a restart without sending its sticky events again, and builds
/// of GStreamer with extra checks warn of that on every pad. Criticals stay fatal.
class IgnoredPadWarnings {
 public:
  IgnoredPadWarnings()
      : fatal_levels_(g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL)),
        handler_(g_log_set_handler(
            "GStreamer", G_LOG_LEVEL_WARNING,
            [](const gchar*, GLogLevelFlags, const gchar*, gpointer) {}, nullptr)) {}
  ~IgnoredPadWarnings() {
    g_log_remove_handler("GStreamer", handler_);
    g_log_set_always_fatal(fatal_levels_);
  }
  IgnoredPadWarnings(const IgnoredPadWarnings&) = delete;
  IgnoredPadWarnings& operator=(const IgnoredPadWarnings&) = delete;

 private:
  GLogLevelFlags fatal_levels_;
  guint handler_;
};

TEST_P(Scenarios, SurvivesStressFromFourThreads) {
  const IgnoredPadWarnings ignored;
  const Harness element = harness();
  gst_harness_set_drop_buffers(element.get(), TRUE);
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  const gst::CapsRef input_caps(gst_caps_from_string(caps().c_str()));
  const gst::BufferRef buffer = buffer_of(picture(0));
  const gst::MiniObjectRef<GstEvent> event(gst_event_new_reconfigure());
  GValue stride = G_VALUE_INIT;
  g_value_init(&stride, G_TYPE_UINT);
  // The property thread needs the element itself, not the bin around it.
  const gst::ObjectRef<GstElement> last(
      GST_ELEMENT(gst_object_ref(GST_BIN_CHILDREN(element->element)->data)));
  const Harness inner(gst_harness_new_empty());
  inner->element = last.get();

  GstHarnessThread* threads[] = {
      gst_harness_stress_statechange_start_full(element.get(), 2000),
      gst_harness_stress_push_buffer_start(element.get(), input_caps.get(), &segment, buffer.get()),
      gst_harness_stress_send_upstream_event_start(element.get(), event.get()),
      gst_harness_stress_property_start(inner.get(), "stride", &stride),
  };
  std::this_thread::sleep_for(400ms);
  for (GstHarnessThread* thread : threads) EXPECT_GT(gst_harness_stress_thread_stop(thread), 0);
  inner->element = nullptr;

  // It must still work.
  gst_element_set_state(element->element, GST_STATE_NULL);
  gst_element_set_state(element->element, GST_STATE_PLAYING);
  gst_harness_set_drop_buffers(element.get(), FALSE);
  gst_harness_push_event(element.get(), gst_event_new_stream_start("again"));
  gst_harness_set_src_caps_str(element.get(), caps().c_str());
  ASSERT_EQ(gst_harness_push(element.get(), buffer_of(picture(1)).release()), GST_FLOW_OK);
  const gst::BufferRef output(gst_harness_pull(element.get()));
  ASSERT_NE(output, nullptr);
  EXPECT_EQ(max_difference(image_of(output.get(), alone(1).caps.get()), alone(1).image), 0);
}

TEST_P(Scenarios, LargeNumberOfRestartsLeaksNothing) {
  Pipeline pipeline(concat(generator(kSize, 3), " ! ", subject().description, " ! fakesink"));
  for (GstElement* own : pipeline.own_elements()) set_property(own, "backend", backend());
  Usage before;
  for (int cycle = -10; cycle < soak_scale() * 40; ++cycle) {
    if (cycle == 0) before = Usage::now();
    pipeline.run();
    ASSERT_EQ(stat_of(pipeline.own_elements().back(), "frames"), 3);
    ASSERT_EQ(pipeline.set_state(GST_STATE_NULL), GST_STATE_CHANGE_SUCCESS);
  }
  EXPECT_EQ(Usage::now().growth_since(before), "");
}

TEST_P(Scenarios, LargeNumberOfFramesLeaksNothing) {
  const int count = soak_scale() == 1 ? 5000 : soak_scale() * 40'000;
  Pipeline pipeline(
      concat(generator({32, 32}, count), " ! ", subject().description, " ! fakesink name=sink"));
  for (GstElement* own : pipeline.own_elements()) set_property(own, "backend", backend());
  pipeline.ignore(GST_MESSAGE_ELEMENT);
  int seen = 0;
  Usage early;
  Usage late;
  pipeline.probe("sink", "sink", GST_PAD_PROBE_TYPE_BUFFER, [&](GstPad*, GstPadProbeInfo*) {
    if (++seen == count / 5) early = Usage::now();
    if (seen == count - 100) late = Usage::now();
  });
  pipeline.set_state(GST_STATE_PLAYING);
  pipeline.wait_until(
      [&] {
        return pipeline.count_of(GST_MESSAGE_EOS) + pipeline.count_of(GST_MESSAGE_ERROR) != 0;
      },
      soak_scale() * Pipeline::kPatience);
  pipeline.set_state(GST_STATE_NULL);
  EXPECT_EQ(seen, count);
  EXPECT_EQ(late.growth_since(early), "");
}

}  // namespace
}  // namespace cudacam::test
