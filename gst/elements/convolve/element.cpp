// cudaconvolve
#include <utility>

#include "gst/elements/convolve/properties.h"
#include "gst/filter/operation.h"
#include "gst/meta/regions.h"
#include "gst/support/bus.h"

namespace cudacam::gst {
namespace {

/// The even or the odd rows.
ImageView field_of(ImageView frame, int parity) {
  frame.info.height = (frame.info.height + 1 - parity) / 2;
  for (Plane& plane : std::span(frame.planes, frame.info.plane_count())) {
    plane = {plane.row(parity), 2 * plane.stride};
  }
  return frame;
}

/// In 4:2:0, the odd field may be left with a row of luma that has no chroma of its own.
bool odd_field_lacks_chroma(const ImageInfo& frame) {
  return frame.layout().components[1].y_shift != 0 && frame.height % 4 == 2;
}

void require_whole_fields(const StreamFormat& input) {
  if (input.interlacing == GST_VIDEO_INTERLACE_MODE_PROGRESSIVE) return;
  if (input.interlacing == GST_VIDEO_INTERLACE_MODE_FIELDS ||
      (odd_field_lacks_chroma(input.image) && input.image.layout().sample_bytes > 1)) {
    throw Error(ErrorKind::Format, "The fields of these interlaced ", input.image.layout().name,
                " frames of ", input.image.height,
                " rows cannot be filtered apart: put deinterlace before cudaconvolve");
  }
}

class Convolve final : public Operation {
 public:
  explicit Convolve(const OperationContext& context)
      : element_(context.element()), sink_(context.transform->sinkpad) {}

  void configure(const PropertyValues& values, const std::optional<StreamFormat>& input) override {
    auto [filter, text, file, border, region] = values.as<ConvolveProperties>();
    if (input) require_whole_fields(*input);
    try {
      filter.kernels = text.empty()    ? *file.get()
                       : text == text_ ? filter_.kernels
                                       : parse_kernels(text);
      if (!settings_.filters || filter != filter_) settings_.filters = design_filters(filter);
    } catch (const Error& error) {
      const std::string source = text.empty() ? concat("kernel-file '", file.path, "'") : "kernel";
      throw Error(error.origin(), source, ": ", error.what());
    }
    text_ = std::move(text);
    filter_ = std::move(filter);
    settings_.border = border;
    settings_.region = region;
    if (input) input_ = *input;
  }

  std::unique_ptr<Job> create_job(Queue& queue) override {
    return std::make_unique<FrameJob>(*this, queue);
  }

 private:
  class FrameJob final : public Job {
   public:
    FrameJob(Convolve& owner, Queue& queue) : owner_(owner), convolver_(create<Convolver>(queue)) {}

    FrameUse prepare(const FrameInfo& frame) override {
      settings_ = owner_.settings_for(frame.buffer);
      const GstVideoInterlaceMode mode = owner_.input_.interlacing;
      has_fields_ = mode == GST_VIDEO_INTERLACE_MODE_INTERLEAVED ||
                    (mode == GST_VIDEO_INTERLACE_MODE_MIXED &&
                     GST_BUFFER_FLAG_IS_SET(frame.buffer, GST_VIDEO_BUFFER_FLAG_INTERLACED));
      return FrameUse::Produce;
    }

    void enqueue(const FrameViews& views) override {
      const Size size = views.input.info.size();
      if (!has_fields_) {
        return convolver_->enqueue(views.input, views.output, settings_);
      }
      // The fields show different moments.
      const int even_height = round_up(size.height, 2);
      const Geometry to_field{{0, 0, size.width, even_height}, {}, {size.width, even_height / 2}};
      for (Rect& box : settings_.rectangles) box = to_field.to_output(box).value_or(Rect{});
      const auto filter_field = [&](int parity, PixelFormat format, int rows_left_out) {
        ImageView from = field_of(views.input, parity);
        ImageView to = field_of(views.output, parity);
        from.info.format = format;
        from.info.height -= rows_left_out;
        to.info = from.info;
        if (from.info.height > 0) convolver_->enqueue(from, to, settings_);
      };
      const bool lacks_chroma = odd_field_lacks_chroma(views.input.info);
      filter_field(0, views.input.info.format, 0);
      filter_field(1, views.input.info.format, lacks_chroma ? 1 : 0);
      if (lacks_chroma) filter_field(1, PixelFormat::GRAY8, 0);
    }

   private:
    Convolve& owner_;
    std::unique_ptr<Convolver> convolver_;
    ConvolveSettings settings_;
    bool has_fields_ = false;
  };

  /// People hide faces this way, so a frame whose regions are in doubt is filtered whole.
  ConvolveSettings settings_for(GstBuffer* frame) {
    ConvolveSettings settings = settings_;
    if (settings.region == Region::Frame) return settings;
    if (auto boxes = trusted_regions(sink_, frame, input_.image.size())) {
      settings.rectangles = std::move(*boxes);
      return settings;
    }
    regions_warning_.post(element_, ErrorKind::Format,
                          "Filtering whole frames in spite of region, because an element after a "
                          "detector drops its regions, or moves the picture without them. Put that "
                          "element before the detector, or use the detector's mask property");
    settings.region = Region::Frame;
    return settings;
  }

  GstElement* element_;
  GstPad* sink_;
  StreamFormat input_;
  std::string text_;
  FilterSettings filter_;
  ConvolveSettings settings_;
  OneWarning regions_warning_;
};

CapsRef supported_caps() { return merge(raw_caps(), bayer_caps(BayerFormats::Unpacked)); }

}  // namespace

bool register_convolve(GstPlugin* plugin) {
  static constexpr ElementDescription kDescription{
      .name = "cudaconvolve",
      .type_name = "GstCudaConvolve",
      .long_name = "CUDA convolution filter",
      .classification = "Filter/Effect/Video/Hardware",
      .summary = "Blurs, sharpens, finds edges, or applies any kernel or bank of kernels",
      .sink_caps = supported_caps,
      .source_caps = supported_caps,
      .properties = table_of<ConvolveProperties>,
      .create = create_operation<Convolve>,
  };
  return register_element(plugin, kDescription);
}

}  // namespace cudacam::gst
