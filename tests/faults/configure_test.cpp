// What an operation is told of a change of shape, and in which order.
#include "core/error.h"
#include "gst/filter/operation.h"
#include "tests/elements/rig.h"

namespace cudacam::test {
namespace {

using Calls = std::vector<std::string>;

struct Settings {
  int shrink = 1;

  gst::Properties properties() {
    return {gst::int_property({"shrink", "Shrink", "Divides the size"}, shrink, 1, 4)};
  }
};

struct IdleJob final : gst::Job {
  gst::FrameUse prepare(const gst::FrameInfo& /*frame*/) override { return gst::FrameUse::Produce; }
  void enqueue(const gst::FrameViews& /*views*/) override {}
};

struct NotingOperation final : gst::Operation {
  explicit NotingOperation(const gst::OperationContext& /*context*/) {}

  void configure(const gst::PropertyValues& values,
                 const std::optional<gst::StreamFormat>& /*input*/) override {
    const int shrink = values.as<Settings>().shrink;
    if (shrink == 3) throw Error(ErrorKind::Setting, "shrink cannot be 3");
    calls.push_back(concat("shrink ", shrink));
  }
  void set_formats(const gst::Formats& formats) override {
    calls.push_back(concat(formats.input.image.width, " to ", formats.output.image.width));
  }
  std::unique_ptr<gst::Job> create_job(Queue& /*queue*/) override {
    return std::make_unique<IdleJob>();
  }

  static inline Calls calls;
};

class Configuring : public ElementTest {
 protected:
  static void SetUpTestSuite() {
    static constexpr gst::ElementDescription kDescription{
        .name = "cudanoting",
        .type_name = "GstCudaNoting",
        .long_name = "Noting",
        .classification = "Filter/Effect/Video",
        .summary = "Notes what it is told",
        .sink_caps = [] { return gst::raw_caps(); },
        .source_caps = [] { return gst::raw_caps(); },
        .properties = gst::table_of<Settings>,
        .create = gst::create_operation<NotingOperation>,
        .reshaping =
            [](const gst::PropertyValues& values) {
              return gst::Reshaping{.shrink = values.as<Settings>().shrink};
            },
    };
    ASSERT_TRUE(gst::register_element(nullptr, kDescription));
  }
};

TEST_P(Configuring, AChangeComesOnceAndItsFormatsFollow) {
  const HostImage frame(image_info("GRAY8", 48, 24));
  const Harness element(gst_harness_new_parse(concat("cudanoting backend=", backend()).c_str()));
  const gst::ObjectRef<GstElement> subject(gst_harness_find_element(element.get(), "cudanoting"));
  gst_harness_set_src_caps_str(element.get(), caps_text(frame.info()).c_str());
  const auto calls_for = [&](int shrink) {
    NotingOperation::calls.clear();
    g_object_set(subject.get(), "shrink", shrink, nullptr);
    EXPECT_TRUE(
        gst::BufferRef(gst_harness_push_and_pull(element.get(), buffer_of(frame).release())));
    return NotingOperation::calls;
  };
  EXPECT_EQ(calls_for(1), (Calls{"48 to 48"}));
  EXPECT_EQ(calls_for(2), (Calls{"shrink 2", "48 to 24"}));
  EXPECT_EQ(calls_for(2), Calls{});
  EXPECT_EQ(calls_for(3), Calls{});
  EXPECT_EQ(calls_for(4), (Calls{"shrink 4", "48 to 12"}));
}

INSTANTIATE_ELEMENT_TESTS(Configuring);

}  // namespace
}  // namespace cudacam::test
