// Choosing the back end, and the properties that all elements have.
#include "core/error.h"
#include "tests/elements/rig.h"

namespace cudacam::test {
namespace {

// No machine has this GPU, so the fallback is tested where there is one too.
constexpr const char* kMissingGpu = "cudabayer2rgb cuda-device-id=99";

HostImage flat() { return flat_mosaic("rggb", 8, 8, {200, 100, 50}); }

std::string missing_gpu_cause() {
  return CUDACAM_HAVE_CUDA ? missing_gpu_reason().value_or("cuda-device-id is 99") : "without CUDA";
}

TEST(Backend, AutoFallsBackToTheCpuWithOneWarningThatSaysWhy) {
  Rig rig("auto", kMissingGpu);
  for (int i = 0; i < 3; ++i) EXPECT_TRUE(is_flat(rig.process(flat()).image, {200, 100, 50}));
  EXPECT_EQ(enum_nick(rig.subject(), "active-backend"), "cpu");
  ASSERT_EQ(rig.warnings().size(), 1);
  EXPECT_TRUE(mentions(rig.warnings()[0], {"CPU", missing_gpu_cause()}));
}

TEST(Backend, CudaWithoutAGpuIsOneErrorAndTheElementStartsAgain) {
  Rig rig("cuda", kMissingGpu);
  EXPECT_TRUE(mentions(rig.first_error(), {"backend=cuda", missing_gpu_cause()}));
  EXPECT_EQ(rig.errors().size(), 1);
  ASSERT_EQ(rig.set_state(GST_STATE_NULL), GST_STATE_CHANGE_SUCCESS);
  set_property(rig.subject(), "backend", "cpu");
  rig.push(flat());
  EXPECT_TRUE(rig.wait_until([&] { return rig.output_count() == 1; }));
}

TEST(Backend, AutoTakesTheGpuSilently) {
  REQUIRE_GPU();
  Rig rig("auto", "cudabayer2rgb");
  rig.process(flat());
  EXPECT_EQ(enum_nick(rig.subject(), "active-backend"), "cuda");
  EXPECT_GT(stat_of(rig.subject(), "device-bytes"), 0);
  EXPECT_TRUE(rig.warnings().empty());
}

TEST(Backend, TheCpuOffersNoDeviceMemory) {
  EXPECT_THROW(Pipeline("cudabayer2rgb backend=cpu ! video/x-raw(memory:CUDAMemory) ! fakesink"),
               std::invalid_argument);
}

TEST(Properties, ThoseOfTheSetUpDoNotChangeWhilePlaying) {
  Rig rig("cpu", "cudabayer2rgb");
  rig.process(flat());
  set_property(rig.subject(), "backend", "cuda");
  set_property(rig.subject(), "frames-in-flight", "3");
  EXPECT_EQ(enum_nick(rig.subject(), "backend"), "cpu");
  ASSERT_EQ(rig.warnings().size(), 1);
  EXPECT_TRUE(mentions(rig.warnings()[0], {"backend", "READY"}));
}

TEST(Properties, PresetsKeepAnyTextAndLeaveOutTheMachine) {
  const Rig saved("cpu", "cudabayer2rgb cuda-device-id=5");
  const Rig loaded("auto", "cudabayer2rgb");
  for (const char* text : {"1 0 0;\n0 \"1\" 0\\; 0% 0 +1 # \u00e9", ""}) {
    set_property(saved.subject(), "color-matrix", text);
    ASSERT_TRUE(gst_preset_save_preset(GST_PRESET(saved.subject()), "text"));
    ASSERT_TRUE(gst_preset_load_preset(GST_PRESET(loaded.subject()), "text"));
    gchar* matrix = nullptr;
    int device = 0;
    g_object_get(loaded.subject(), "color-matrix", &matrix, "cuda-device-id", &device, nullptr);
    EXPECT_STREQ(gst::OwnedText(matrix).get(), text);
    EXPECT_EQ(device, -1);
    EXPECT_EQ(enum_nick(loaded.subject(), "backend"), "auto");
  }
}

}  // namespace
}  // namespace cudacam::test
