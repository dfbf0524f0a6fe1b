// A job that gets a frame in bands is told where each lies.
#include "core/error.h"
#include "gst/filter/operation.h"
#include "tests/elements/rig.h"
#include "tests/faults/faults.h"

namespace cudacam::test {
namespace {

/// Replaces each frame with a backdrop, so its result depends on nothing but the place.
struct BackdropJob final : gst::Job {
  explicit BackdropJob(Queue& own) : queue(own) {}

  gst::FrameUse prepare(const gst::FrameInfo& /*frame*/) override { return gst::FrameUse::Produce; }
  std::optional<int> reach() const override { return 2; }
  void enqueue(const gst::FrameViews& views) override {
    ++band_count;
    queue.copy(backdrop.band(views.first_row, views.first_row + views.output.info.height),
               views.output);
  }

  static inline ImageView backdrop;
  static inline int band_count = 0;
  Queue& queue;
};

struct BackdropOperation final : gst::Operation {
  explicit BackdropOperation(const gst::OperationContext& /*context*/) {}

  void configure(const gst::PropertyValues& /*values*/,
                 const std::optional<gst::StreamFormat>& /*input*/) override {}
  std::unique_ptr<gst::Job> create_job(Queue& queue) override {
    return std::make_unique<BackdropJob>(queue);
  }
};

class Bands : public ElementTest {
 protected:
  Bands() { faults.pretends_gpu = true; }
  ~Bands() override { faults.pretends_gpu = false; }

  static void SetUpTestSuite() {
    static constexpr gst::ElementDescription kDescription{
        .name = "cudabackdrop",
        .type_name = "GstCudaBackdrop",
        .long_name = "Backdrop",
        .classification = "Filter/Effect/Video",
        .summary = "Replaces frames",
        .sink_caps = [] { return gst::raw_caps(); },
        .source_caps = [] { return gst::raw_caps(); },
        .properties = [](const gst::PropertyValues&) { return gst::Properties(); },
        .create = gst::create_operation<BackdropOperation>,
    };
    ASSERT_TRUE(gst::register_element(nullptr, kDescription));
  }
};

TEST_P(Bands, KnowTheirOrigin) {
  const HostImage blank(image_info("GRAY8", 2048, 1031));
  HostImage backdrop(blank.info());
  backdrop.fill_random(random());
  BackdropJob::backdrop = backdrop.view();
  BackdropJob::band_count = 0;

  const Harness element(gst_harness_new_parse(concat("cudabackdrop backend=", backend()).c_str()));
  gst_harness_set_src_caps_str(element.get(), caps_text(blank.info()).c_str());
  const gst::BufferRef frame(gst_harness_push_and_pull(element.get(), buffer_of(blank).release()));
  const gst::CapsRef caps(gst_pad_get_current_caps(element->sinkpad));
  EXPECT_EQ(max_difference(image_of(frame.get(), caps.get()), backdrop), 0);
  EXPECT_GT(BackdropJob::band_count, 1);
}

INSTANTIATE_ELEMENT_TESTS(Bands);

}  // namespace
}  // namespace cudacam::test
