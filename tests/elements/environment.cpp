// What holds for the whole run of the element tests.
#include <malloc.h>

#include <filesystem>

#include "tests/support/gtest.h"
#include "tests/support/pipeline.h"

namespace cudacam::test {
namespace {

class GStreamerEnvironment final : public testing::Environment {
 public:
  void SetUp() override {
    // Each new thread would touch another arena, which the leak tests would see as growth.
    mallopt(M_ARENA_MAX, 1);
    // Saved presets must not land among the user's own.
    data_folder_.reset(g_dir_make_tmp("cudacam-XXXXXX", nullptr));
    g_setenv("XDG_DATA_HOME", data_folder_.get(), TRUE);
    init_gstreamer();
    g_log_set_always_fatal(static_cast<GLogLevelFlags>(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING));
    if (missing_gpu_reason()) return;
    // Keeps the shared CUDA context alive, which would otherwise cost each test a third of a
    // second.
    context_holder_.reset(gst_element_factory_make("cudabayer2rgb", nullptr));
    gst_element_set_state(context_holder_.get(), GST_STATE_PAUSED);
  }

  void TearDown() override {
    if (context_holder_) gst_element_set_state(context_holder_.get(), GST_STATE_NULL);
    context_holder_.reset();
    // This is when the leak tracer reports.
    gst_deinit();
    std::filesystem::remove_all(data_folder_.get());
  }

 private:
  gst::OwnedText data_folder_;
  gst::ObjectRef<GstElement> context_holder_;
};

const auto* const kEnvironment = testing::AddGlobalTestEnvironment(new GStreamerEnvironment);

}  // namespace
}  // namespace cudacam::test
