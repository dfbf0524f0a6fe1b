// cudaisp and cudabayer2rgb: one operation, with different defaults.
#include "gst/elements/bayer/properties.h"
#include "gst/filter/operation.h"
#include "gst/support/bus.h"

namespace cudacam::gst {
namespace {

OwnedStructure describe(const BayerStatistics& statistics, GstClockTime timestamp) {
  // clang-format off
  OwnedStructure message(gst_structure_new("bayer-statistics",
      "timestamp", G_TYPE_UINT64, timestamp,
      "red-mean", G_TYPE_DOUBLE, statistics.red_mean,
      "green-mean", G_TYPE_DOUBLE, statistics.green_mean,
      "blue-mean", G_TYPE_DOUBLE, statistics.blue_mean,
      "clipped", G_TYPE_DOUBLE, statistics.clipped,
      nullptr));
  // clang-format on
  GValue histogram = G_VALUE_INIT;
  gst_value_array_init(&histogram, kHistogramBins);
  for (const uint32_t count : statistics.histogram) {
    GValue bin = G_VALUE_INIT;
    g_value_set_uint(g_value_init(&bin, G_TYPE_UINT), count);
    gst_value_array_append_and_take_value(&histogram, &bin);
  }
  gst_structure_take_value(message.get(), "histogram", &histogram);
  return message;
}

class BayerOperation final : public Operation {
 public:
  explicit BayerOperation(const OperationContext& context)
      : context_(context), state_(context.backend), sensor_(context.element()) {}

  void configure(const PropertyValues& values, const std::optional<StreamFormat>& input) override {
    auto properties = values.as<BayerProperties>();
    BayerSettings settings = properties.settings();
    if (input) check_settings(settings, input->image);
    sensor_.configure(properties.sensor, settings, input);
    if (input) context_.properties.warn_of_void(properties.made_void_by(input->image), void_names_);
    as_set_ = std::move(settings);
  }

  void set_formats(const Formats& formats) override {
    BayerSettings settings = as_set_;
    settings.direction = formats.geometry.direction;
    if (settings.transfer != Transfer::None) {
      if (formats.output.transfer == GST_VIDEO_TRANSFER_SRGB) settings.transfer = Transfer::Srgb;
      if (formats.output.transfer == GST_VIDEO_TRANSFER_BT709) settings.transfer = Transfer::Bt709;
    }
    reach_ = band_reach(formats.input.image, formats.output.image, settings);
    input_rows_ = formats.input.image.height;
    settings_ = std::make_shared<const BayerSettings>(std::move(settings));
  }

  std::unique_ptr<Job> create_job(Queue& queue) override {
    return std::make_unique<FrameJob>(*this, queue);
  }

  void reset() override { state_.reset(); }

 private:
  class FrameJob final : public Job {
   public:
    FrameJob(BayerOperation& owner, Queue& queue)
        : owner_(owner), converter_(create<RawConverter>(queue)) {}

    FrameUse prepare(const FrameInfo& frame) override {
      elapsed_seconds_ = frame.elapsed_seconds.value_or(0);
      if (std::exchange(settings_, owner_.settings_) != owner_.settings_) {
        converter_->configure(*settings_);
        converter_->expect_bands_of(owner_.input_rows_);
      }
      return FrameUse::Produce;
    }

    std::optional<int> reach() const override { return owner_.reach_; }

    void enqueue(const FrameViews& views) override {
      converter_->enqueue(views.input, views.output, &owner_.state_, elapsed_seconds_);
    }

    void finish(GstBuffer* output) override { owner_.publish(converter_->report(), output); }

   private:
    BayerOperation& owner_;
    std::unique_ptr<RawConverter> converter_;
    std::shared_ptr<const BayerSettings> settings_;
    double elapsed_seconds_ = 0;
  };

  void publish(const BayerReport& report, GstBuffer* frame) {
    sensor_.observe(report);
    context_.properties.publish(BayerReadouts(report));
    if (!report.statistics) return;
    post_report(context_.element(), describe(*report.statistics, GST_BUFFER_PTS(frame)));
  }

  OperationContext context_;
  // For the streaming thread.
  BayerSettings as_set_;
  std::shared_ptr<const BayerSettings> settings_;  ///< with what the caps have settled
  std::optional<int> reach_;
  int input_rows_ = 0;
  RawState state_;
  std::set<std::string_view> void_names_;  ///< that have had their warning

  SensorLink sensor_;
};

CapsRef picture_caps() { return raw_caps(picture_formats()); }

GstVideoTransferFunction transfer_of(const PropertyValues& values) {
  switch (values.as<BayerProperties>().plain.transfer) {
    case Transfer::Srgb: return GST_VIDEO_TRANSFER_SRGB;
    case Transfer::Bt709: return GST_VIDEO_TRANSFER_BT709;
    default: return GST_VIDEO_TRANSFER_UNKNOWN;
  }
}

Reshaping reshaping_of(const PropertyValues& values) {
  return values.as<BayerProperties>().reshaping();
}

}  // namespace

bool register_bayer2rgb(GstPlugin* plugin) {
  static constexpr ElementDescription kDescription{
      .name = "cudabayer2rgb",
      .type_name = "GstCudaBayer2Rgb",
      .long_name = "CUDA Bayer to RGB converter",
      .classification = "Filter/Converter/Video/Hardware",
      .summary = "Turns raw sensor frames into RGB, grey or YUV pictures",
      .kind = ElementKind::Converter,
      .sink_caps = [] { return bayer_caps(BayerFormats::All); },
      .source_caps = picture_caps,
      .properties = table_of<BayerProperties, BayerReadouts>,
      .create = create_operation<BayerOperation>,
      .reshaping = reshaping_of,
      .transfer = transfer_of,
  };
  return register_element(plugin, kDescription);
}

bool register_isp(GstPlugin* plugin) {
  static constexpr PixelFormat kGrayFormats[] = {PixelFormat::GRAY16_LE, PixelFormat::GRAY8};
  static constexpr ElementDescription kDescription{
      .name = "cudaisp",
      .type_name = "GstCudaIsp",
      .long_name = "CUDA image signal processor",
      .classification = "Filter/Converter/Scaler/Video/Hardware",
      .summary = "Makes a finished picture from any Bayer or monochrome sensor, with nothing set",
      .kind = ElementKind::Converter,
      .sink_caps = [] { return merge(bayer_caps(BayerFormats::All), raw_caps(kGrayFormats)); },
      .source_caps = picture_caps,
      .properties = table_of<IspProperties, BayerReadouts>,
      .create = create_operation<BayerOperation>,
      .reshaping = reshaping_of,
      .transfer = transfer_of,
  };
  return register_element(plugin, kDescription);
}

}  // namespace cudacam::gst
