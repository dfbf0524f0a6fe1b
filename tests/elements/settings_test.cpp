// Changing properties: together, through presets, and in vain.
#include <fstream>

#include "core/error.h"
#include "core/file.h"
#include "tests/elements/rig.h"

namespace cudacam::test {
namespace {

std::string property_text(GstElement* element, const char* property) {
  gchar* text = nullptr;
  g_object_get(element, property, &text, nullptr);
  return gst::OwnedText(text).get();
}

class Presets : public testing::Test {
 protected:
  Presets() { gst_preset_save_preset(preset(), "saved"); }
  ~Presets() override { gst_preset_delete_preset(preset(), "saved"); }

  static std::string path() {
    return concat(g_get_user_data_dir(), "/gstreamer-1.0/presets/GstCudaConvolve.prs");
  }
  GstElement* element() const { return rig_.subject(); }
  GstPreset* preset() const { return GST_PRESET(element()); }
  std::vector<std::string> warnings() const { return rig_.warnings(); }

  /// As an editor on Windows would save it.
  bool load(const std::string& lines) {
    std::ofstream(path()) << "\uFEFF[_presets_]\r\nelement-name=GstCudaConvolve\r\n[typed]\r\n"
                          << lines << "\r\n";
    return gst_preset_load_preset(preset(), "typed");
  }

 private:
  Rig rig_{"cpu", "cudaconvolve"};
};

TEST_F(Presets, AMissingNumberAndANameThatCannotBeStoredAreRefused) {
  EXPECT_FALSE(load("sigma="));
  for (const char* name : {"", "a[1]", "a\nb"})
    EXPECT_FALSE(gst_preset_save_preset(preset(), name));
  EXPECT_EQ(warnings().size(), 4);
}

TEST(VoidSettings, AStrideForRawVideoHasAWarning) {
  Rig rig("cpu", "cudaisp stride=64");
  for (int i = 0; i < 2; ++i) rig.process(HostImage(image_info("GRAY8", 16, 16)));
  ASSERT_EQ(rig.warnings().size(), 1);
  EXPECT_TRUE(mentions(rig.warnings()[0], {"stride", "GRAY8"}));
}

TEST_F(Presets, HoldEachValueOnceAndFollowAnEdit) {
  set_property(element(), "kernel", "1 2 1");
  set_property(element(), "qos", "true");
  ASSERT_TRUE(gst_preset_save_preset(preset(), "saved"));
  std::string text = read_file(path(), 1 << 20);
  const size_t line = text.find("kernel=", text.find("[saved]"));
  text.replace(line, text.find('\n', line) - line, "kernel=-1 3 -1");
  EXPECT_EQ(text.find("_meta/kernel"), std::string::npos);
  std::ofstream(path()) << text;

  set_property(element(), "qos", "false");
  ASSERT_TRUE(gst_preset_load_preset(preset(), "saved"));
  EXPECT_EQ(property_text(element(), "kernel"), "-1 3 -1");
  gboolean qos = FALSE;
  g_object_get(element(), "qos", &qos, nullptr);
  EXPECT_TRUE(qos);
}

TEST_F(Presets, SavingOrRenamingOneKeepsTheEditsToOthers) {
  ASSERT_TRUE(load("# mine\nkernel=1 2 1"));
  set_property(element(), "kernel", "7");
  ASSERT_TRUE(gst_preset_save_preset(preset(), "other"));
  ASSERT_TRUE(gst_preset_set_meta(preset(), "other", "comment", "a b"));
  ASSERT_TRUE(gst_preset_rename_preset(preset(), "other", "saved"));
  gchar** names = gst_preset_get_preset_names(preset());
  EXPECT_EQ(std::string(gst::OwnedText(g_strjoinv(" ", names)).get()), "saved typed");
  g_strfreev(names);
  gchar* comment = nullptr;
  gst_preset_get_meta(preset(), "saved", "comment", &comment);
  EXPECT_STREQ(gst::OwnedText(comment).get(), "a b");
  ASSERT_TRUE(gst_preset_load_preset(preset(), "typed"));
  EXPECT_EQ(property_text(element(), "kernel"), "1 2 1");
  EXPECT_TRUE(mentions(read_file(path(), 1 << 20), {"# mine"}));
}

TEST_F(Presets, CarryAnyText) {
  for (const char* text : {"", "NULL", "\"", " 100% \"caf\u00e9\" \\o/\n1\t2; 3 | 4 ", "\"1\""}) {
    set_property(element(), "kernel", text);
    ASSERT_TRUE(gst_preset_save_preset(preset(), "saved"));
    set_property(element(), "kernel", "7");
    ASSERT_TRUE(gst_preset_load_preset(preset(), "saved"));
    EXPECT_EQ(property_text(element(), "kernel"), text);
  }
}

TEST_F(Presets, TextIsReadAsFormatOneHasItAndAsPeopleTypeIt) {
  for (const char* lines :
       {R"(kernel="1\\ 2\\ 1")", R"(kernel="1\ 2\ 1")", R"(kernel="1 2 1")", "kernel = 1 2 1 ",
        "kernel=\"3\\\\ 4\"\n_meta/kernel=1%202%201", "kernel=1 2 1\n_meta/kernel=3%204"}) {
    set_property(element(), "kernel", "7");
    ASSERT_TRUE(load(lines)) << lines;
    EXPECT_EQ(property_text(element(), "kernel"), "1 2 1") << lines;
  }
  ASSERT_EQ(warnings().size(), 1);
  EXPECT_TRUE(mentions(warnings()[0], {"_meta/kernel"}));
}

TEST_F(Presets, ABadLineIsNamed) {
  for (const char* line : {"sigma=1,5", "sigma=-1", "filter=blur"}) {
    EXPECT_FALSE(load(concat("kernel=7\n", line))) << line;
    EXPECT_EQ(property_text(element(), "kernel"), "");
    const std::string_view text(line);
    EXPECT_TRUE(mentions(warnings().back(), {path(), std::string(text.substr(0, text.find('=')))}));
  }
  EXPECT_TRUE(load("sigmma=3"));
  EXPECT_TRUE(mentions(warnings().back(), {"sigmma"}));
}

class Changes : public ElementTest {
 protected:
  /// Passes a frame at each `notify`, which is as early as anybody can learn of a change.
  void process_at_each_notify(Rig& rig) {
    rig.process(grey());
    g_signal_connect_swapped(rig.subject(), "notify",
                             G_CALLBACK(+[](Rig* self) { self->process(grey()); }), &rig);
  }

  static HostImage grey() { return flat_mosaic("rggb", 16, 16, {50, 50, 50}); }
};

TEST_P(Changes, NoFrameShowsHalfAPreset) {
  Rig saved(backend(), "cudabayer2rgb red-gain=2 blue-gain=3");
  ASSERT_TRUE(gst_preset_save_preset(GST_PRESET(saved.subject()), "warm"));
  Rig rig(backend(), "cudabayer2rgb");
  process_at_each_notify(rig);
  ASSERT_TRUE(gst_preset_load_preset(GST_PRESET(rig.subject()), "warm"));
  ASSERT_GE(rig.output_count(), 3);
  for (size_t n = 1; n < rig.output_count(); ++n)
    EXPECT_TRUE(is_flat(rig.output(n).image, {100, 50, 150})) << n;
}

TEST_P(Changes, NorHalfOfOneCall) {
  Rig rig(backend(), "cudabayer2rgb");
  rig.process(grey());
  // This is what g_object_set does around its properties.
  g_object_freeze_notify(G_OBJECT(rig.subject()));
  set_property(rig.subject(), "red-gain", "2");
  EXPECT_TRUE(is_flat(rig.process(grey()).image, {50, 50, 50}));
  set_property(rig.subject(), "blue-gain", "3");
  g_object_thaw_notify(G_OBJECT(rig.subject()));
  EXPECT_TRUE(is_flat(rig.process(grey()).image, {100, 50, 150}));
}

TEST_P(Changes, AValueThatIsPutBackIsNotified) {
  Rig rig(backend(), "cudaconvolve kernel=1");
  rig.process(grey());
  std::vector<std::string> shown;
  g_signal_connect(rig.subject(), "notify::kernel",
                   G_CALLBACK(+[](GstElement* element, GParamSpec*, std::vector<std::string>* all) {
                     all->push_back(property_text(element, "kernel"));
                   }),
                   &shown);
  set_property(rig.subject(), "kernel", "1 x");
  rig.process(grey());
  EXPECT_EQ(shown, std::vector<std::string>({"1 x", "1"}));
}

TEST_P(Changes, AVoidSettingGetsOneWarningThatNamesBoth) {
  for (const auto& [element, setting, other] :
       {std::tuple{"cudabayer2rgb", "red-gain=2", "white-balance=auto"},
        {"cudaconvolve", "sigma=3", "filter=sobel"},
        {"cudaconvolve", "amount=3", "filter=box"},
        {"cudaconvolve", "filter=box", "kernel=1"},
        {"cudaconvolve", "divisor=3", "filter=emboss"}}) {
    Rig rig(backend(), concat(element, " ", setting, " ", other));
    rig.process(grey());
    set_property(rig.subject(), "stride", "16");
    rig.process(grey());
    ASSERT_EQ(rig.warnings().size(), 1) << setting;
    const auto name = [](std::string text) { return text.erase(text.find('=')); };
    EXPECT_TRUE(mentions(rig.warnings()[0], {name(setting), name(other)}));
  }
}

INSTANTIATE_ELEMENT_TESTS(Changes);

}  // namespace
}  // namespace cudacam::test
