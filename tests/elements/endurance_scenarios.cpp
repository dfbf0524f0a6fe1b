// Long runs, many restarts, a slow consumer, and everything at once from several threads.
#include <gst/app/gstappsink.h>

#include <atomic>
#include <iostream>
#include <thread>

#include "core/error.h"
#include "tests/elements/scenarios.h"
#include "tests/support/usage.h"

namespace cudacam::test {
namespace {

using namespace std::chrono_literals;

void expect_flat(const Usage& before, const Usage& after) {
  EXPECT_EQ(after.growth_since(before), "");
  if (soak_scale() > 1) std::cout << "before: " << before << "\nafter:  " << after << '\n';
}

/// The leak tests would pass if `Usage` were blind.
TEST(Usage, LargeBlocksOfGpuAndPinnedMemoryShow) {
  REQUIRE_GPU();
  const auto backend = create_gpu_backend();
  const Usage before = Usage::now();
  const Block pinned = backend->allocate(MemoryKind::Host, 8 << 20);
  const Block on_device = backend->allocate(MemoryKind::Device, 8 << 20);
  EXPECT_TRUE(mentions(Usage::now().growth_since(before), {"pinned MB", "device MB"}));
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

/// Sets a property to each of two values in turn.
struct Toggle {
  GstElement* element;
  const Subject& subject;
  int turn = 0;
};

TEST_P(Scenarios, SurvivesStressFromManyThreads) {
  const IgnoredPadWarnings ignored;
  const Harness element = harness();
  gst_harness_set_drop_buffers(element.get(), TRUE);
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  const gst::CapsRef input_caps(gst_caps_from_string(caps().c_str()));
  const gst::BufferRef buffer = buffer_of(picture(0));
  const gst::MiniObjectRef<GstEvent> reconfigure(gst_event_new_reconfigure());
  const gst::MiniObjectRef<GstEvent> serialized(
      gst_event_new_custom(GST_EVENT_CUSTOM_DOWNSTREAM, gst_structure_new_empty("mark")));
  GstElement* owner = owner_of(element->element, subject().property.c_str());
  Toggle toggle{owner, subject()};
  // The harness's own property thread sets one value only, so that nothing would change.
  const auto change_property = [](gpointer, gpointer data) {
    auto& [target, wanted, turn] = *static_cast<Toggle*>(data);
    set_property(target, wanted.property, wanted.values[turn++ % 2]);
    stat_of(target, "frames");
  };

  GstHarnessThread* threads[] = {
      gst_harness_stress_push_buffer_start(element.get(), input_caps.get(), &segment, buffer.get()),
      gst_harness_stress_push_event_start_full(element.get(), serialized.get(), 1000),
      gst_harness_stress_send_upstream_event_start(element.get(), reconfigure.get()),
      gst_harness_stress_custom_start(element.get(), nullptr, change_property, &toggle, 100),
  };
  // The restarts slow down until frames get through between them.
  guint frames = 0;
  for (std::chrono::microseconds period = 5ms; frames < 20 && period < 10s; period *= 4) {
    GstHarnessThread* restarts =
        gst_harness_stress_statechange_start_full(element.get(), period.count());
    const guint before = gst_harness_buffers_received(element.get());
    std::this_thread::sleep_for(soak_scale() * 400ms + 2 * period);
    frames += gst_harness_buffers_received(element.get()) - before;
    EXPECT_GT(gst_harness_stress_thread_stop(restarts), 0);
  }
  EXPECT_GE(frames, 20);
  for (GstHarnessThread* thread : threads) EXPECT_GT(gst_harness_stress_thread_stop(thread), 0);
  set_property(owner, subject().property, subject().values[0]);

  // It must still work.
  gst_element_set_state(element->element, GST_STATE_NULL);
  gst_element_set_state(element->element, GST_STATE_PLAYING);
  gst_harness_set_drop_buffers(element.get(), FALSE);
  gst_harness_push_event(element.get(), gst_event_new_stream_start("again"));
  gst_harness_set_src_caps_str(element.get(), caps().c_str());
  ASSERT_EQ(gst_harness_push(element.get(), buffer_of(picture(1)).release()), GST_FLOW_OK);
  const gst::BufferRef output(gst_harness_pull(element.get()));
  ASSERT_NE(output, nullptr);
  const Output& expected = alone(1, kSize, subject().values[0]);
  EXPECT_EQ(max_difference(image_of(output.get(), expected.caps.get()), expected.image), 0);
}

TEST_P(Scenarios, AStopSoonAfterTheStartIsNoError) {
  // Without a capsfilter, which itself fails an event that arrives while its pads close.
  Pipeline pipeline(concat("videotestsrc ! ", subject().description, " ! fakesink"));
  pipeline.use_backend(backend());
  pipeline.ignore(GST_MESSAGE_ELEMENT);
  for (int n = 0; n < 30; ++n) {
    pipeline.set_state(GST_STATE_PLAYING);
    std::this_thread::sleep_for(n * n * 3us);
    ASSERT_EQ(pipeline.set_state(GST_STATE_NULL), GST_STATE_CHANGE_SUCCESS);
  }
  EXPECT_EQ(pipeline.errors(), std::vector<std::string>());
}

TEST_P(Scenarios, BuffersOfBothPoolsOutliveThePipeline) {
  constexpr int kCount = 12;
  std::vector<gst::BufferRef> inputs;
  std::vector<gst::BufferRef> outputs;
  const auto keep_in = [](std::vector<gst::BufferRef>& kept) {
    return [&kept](GstPad*, GstPadProbeInfo* info) {
      kept.emplace_back(gst_buffer_ref(gst_pad_probe_info_get_buffer(info)));
    };
  };
  std::deque<Output> seen;
  {
    Rig rig(backend(), subject().description, generator(kSize, kCount));
    rig.probe("src", "src", GST_PAD_PROBE_TYPE_BUFFER, keep_in(inputs));
    rig.probe("sink", "sink", GST_PAD_PROBE_TYPE_BUFFER, keep_in(outputs));
    seen = std::move(rig.finish());
    ASSERT_EQ(stat_of(rig.subject(), "staged-bytes"), 0) << "the source took another pool";
  }
  ASSERT_EQ(outputs.size(), kCount);
  const gst::CapsRef input_caps(gst_caps_from_string(caps().c_str()));
  for (int n = 0; n < kCount; ++n) {
    EXPECT_EQ(max_difference(image_of(outputs[n].get(), seen[n].caps.get()), seen[n].image), 0);
    const HostImage input = image_of(inputs[n].get(), input_caps.get());
    if (n % 4 != 0) continue;
    EXPECT_TRUE(process_alone(backend(), subject().description, input).same_result(seen[n]));
  }
  // An application's thread frees them, on which no CUDA context has ever been current.
  std::jthread([&] {
    inputs.clear();
    outputs.clear();
  }).join();
}

TEST_P(Scenarios, LargeBacklogBehindASlowConsumerLeaksNothing) {
  Pipeline pipeline(concat(generator({320, 240}), " ! ", subject().description,
                           " ! appsink name=sink sync=false max-buffers=2"));
  pipeline.use_backend(backend());
  pipeline.ignore(GST_MESSAGE_ELEMENT);
  std::atomic<int> sent = 0;
  pipeline.probe("src", "src", GST_PAD_PROBE_TYPE_BUFFER,
                 [&](GstPad*, GstPadProbeInfo*) { ++sent; });
  // Each element's three slots and its push, the sink's two, and one waiting at the door.
  const int most_held = 4 * std::ssize(pipeline.own_elements()) + 2 + 1;
  pipeline.set_state(GST_STATE_PLAYING);
  Usage before;
  for (int n = 0; n < 100; ++n) {
    // The consumer is the slower one on any machine: it waits until everything is full.
    for (int naps = 0; sent < n + most_held && naps < 30'000; ++naps) {
      std::this_thread::sleep_for(1ms);
    }
    std::this_thread::sleep_for(1ms);
    ASSERT_EQ(sent, n + most_held);
    if (n == 30) before = Usage::now();
    const gst::MiniObjectRef<GstSample> sample(
        gst_app_sink_pull_sample(GST_APP_SINK(pipeline.element("sink"))));
    ASSERT_EQ(gst_sample_get_buffer(sample.get())->pts, n * kFrameTime);
  }
  expect_flat(before, Usage::now());
  pipeline.set_state(GST_STATE_NULL);
}

TEST_P(Scenarios, LargeNumberOfRestartsLeaksNothing) {
  Pipeline pipeline(concat(generator(kSize, 3), " ! ", subject().description, " ! fakesink"));
  pipeline.use_backend(backend());
  pipeline.ignore(GST_MESSAGE_ELEMENT);
  Usage before;
  for (int cycle = -10; cycle < soak_scale() * 40; ++cycle) {
    if (cycle == 0) before = Usage::now();
    if (cycle % 2 == 0) {
      pipeline.run();
      ASSERT_EQ(stat_of(pipeline.own_elements().back(), "frames"), 3);
    } else {
      // This one stops with frames in flight, behind the one that the sink holds.
      pipeline.set_state(GST_STATE_PAUSED);
      ASSERT_EQ(gst_element_get_state(pipeline.get(), nullptr, nullptr, 30 * GST_SECOND),
                GST_STATE_CHANGE_SUCCESS);
    }
    ASSERT_EQ(pipeline.set_state(GST_STATE_NULL), GST_STATE_CHANGE_SUCCESS);
    pipeline.forget_messages();
  }
  expect_flat(before, Usage::now());
}

TEST_P(Scenarios, LargeNumberOfFramesLeaksNothing) {
  const int count = soak_scale() == 1 ? 5000 : soak_scale() * 40'000;
  Pipeline pipeline(
      concat(generator({32, 32}, count), " ! ", subject().description, " ! fakesink name=sink"));
  pipeline.use_backend(backend());
  pipeline.ignore(GST_MESSAGE_ELEMENT);
  int seen = 0;
  Usage early;
  Usage late;
  pipeline.probe("sink", "sink", GST_PAD_PROBE_TYPE_BUFFER, [&](GstPad*, GstPadProbeInfo*) {
    if (++seen == count / 5) early = Usage::now();
    if (seen == count - 100) late = Usage::now();
    if (seen % 50'000 == 0)
      std::cout << "at " << seen << ": " << Usage::now() << '\n' << std::flush;
  });
  pipeline.set_state(GST_STATE_PLAYING);
  pipeline.wait_until(
      [&] {
        return pipeline.count_of(GST_MESSAGE_EOS) + pipeline.count_of(GST_MESSAGE_ERROR) != 0;
      },
      soak_scale() * Pipeline::kPatience);
  pipeline.set_state(GST_STATE_NULL);
  EXPECT_EQ(seen, count);
  expect_flat(early, late);
}

}  // namespace
}  // namespace cudacam::test
