#include "gst/caps/caps.h"

#include <string>
#include <vector>

#include "core/error.h"

namespace cudacam::gst {
namespace {

constexpr const char* kDeviceFeature = "memory:CUDAMemory";

// Upstream's CUDA pool cannot allocate the other formats, and 1.22 aborts if asked to.
constexpr PixelFormat kDeviceFormats[] = {
    PixelFormat::RGBx, PixelFormat::BGRx, PixelFormat::RGBA, PixelFormat::ARGB,
    PixelFormat::BGRA, PixelFormat::ABGR, PixelFormat::RGB,  PixelFormat::BGR,
    PixelFormat::RGBP, PixelFormat::GBR,  PixelFormat::NV12, PixelFormat::I420,
    PixelFormat::YUY2, PixelFormat::Y444, PixelFormat::UYVY, PixelFormat::P010_10LE,
};

CapsRef video_caps(const char* media_type, const std::vector<std::string>& formats,
                   int least_size) {
  std::string list;
  for (const std::string& format : formats) list += (list.empty() ? "" : ",") + format;
  const std::string sizes = concat("[", least_size, ",", kMaxDimension, "]");
  return CapsRef(
      gst_caps_from_string(concat(media_type, ",format=(string){", list, "},width=", sizes,
                                  ",height=", sizes, ",framerate=[0/1,", G_MAXINT, "/1]")
                               .c_str()));
}

bool names_device_memory(GstCaps* caps, guint index) {
  GstCapsFeatures* features = gst_caps_get_features(caps, index);
  return !gst_caps_features_is_any(features) &&
         gst_caps_features_contains(features, kDeviceFeature);
}

ImageInfo parse_image(const GstStructure* fields) {
  ImageInfo image;
  const char* name = gst_structure_get_string(fields, "format");
  if (!name || !gst_structure_get_int(fields, "width", &image.width) ||
      !gst_structure_get_int(fields, "height", &image.height)) {
    throw Error(ErrorKind::Format, "The caps need a format, a width and a height");
  }
  if (const auto bayer = parse_bayer_format(name)) {
    image.format = PixelFormat::Bayer;
    image.bayer = *bayer;
  } else if (const auto raw = parse_raw_format(name)) {
    image.format = *raw;
  } else {
    throw Error(ErrorKind::Format, "The format ", name, " is not supported");
  }
  require_within_limits(image);
  return image;
}

ColorEncoding encoding_of(const GstVideoInfo& video) {
  ColorEncoding encoding;
  const GstVideoColorRange range = video.colorimetry.range;
  if (!GST_VIDEO_INFO_IS_YUV(&video)) {
    if (range == GST_VIDEO_COLOR_RANGE_16_235) encoding.range = Range::Limited;
    return encoding;
  }
  double red = 0;
  double blue = 0;
  if (gst_video_color_matrix_get_Kr_Kb(video.colorimetry.matrix, &red, &blue))
    encoding = {red, blue};
  if (range == GST_VIDEO_COLOR_RANGE_0_255) encoding.range = Range::Full;
  if (video.chroma_site & GST_VIDEO_CHROMA_SITE_H_COSITED) encoding.chroma_site = ChromaSite::Left;
  return encoding;
}

void parse_raw_details(GstCaps* caps, StreamFormat& format) {
  GstVideoInfo video;
  if (!gst_video_info_from_caps(&video, caps)) {
    throw Error(ErrorKind::Format,
                "The caps are not valid: ", OwnedText(gst_caps_to_string(caps)).get());
  }
  format.default_size = video.size;
  for (int plane = 0; plane < format.image.plane_count(); ++plane) {
    format.default_layout.offsets[plane] = video.offset[plane];
    format.default_layout.strides[plane] = video.stride[plane];
  }
  format.image.encoding = encoding_of(video);
  format.interlacing = video.interlace_mode;
  format.transfer = video.colorimetry.transfer;
  if (gst_video_transfer_function_is_equivalent(format.transfer, 8, GST_VIDEO_TRANSFER_BT709, 8)) {
    format.transfer = GST_VIDEO_TRANSFER_BT709;
  }
}

}  // namespace

StreamFormat parse_caps(GstCaps* caps) {
  const GstStructure* fields = gst_caps_get_structure(caps, 0);
  StreamFormat format;
  format.image = parse_image(fields);
  format.on_device = names_device_memory(caps, 0);
  int frames = 0;
  int seconds = 1;
  if (gst_structure_get_fraction(fields, "framerate", &frames, &seconds) && frames > 0) {
    format.frame_duration = gst_util_uint64_scale_int(GST_SECOND, seconds, frames);
  }
  if (format.image.is_bayer()) {
    format.default_layout.strides[0] = format.image.bayer.default_stride(format.image.width);
    format.default_size = format.default_layout.strides[0] * format.image.height;
  } else {
    parse_raw_details(caps, format);
  }
  return format;
}

CapsRef raw_caps(std::span<const PixelFormat> formats) {
  std::vector<std::string> names;
  for (const PixelFormat format : formats) names.emplace_back(layout_of(format).name);
  return video_caps("video/x-raw", names, 1);
}

CapsRef bayer_caps(BayerFormats formats) {
  std::vector<std::string> names = bayer_format_names();
  if (formats == BayerFormats::Unpacked) {
    std::erase_if(names, [](const std::string& name) {
      return parse_bayer_format(name).value_or(BayerFormat{}).packed();
    });
  }
  return video_caps("video/x-bayer", names, 2);
}

void add_pad_template(GstElementClass* element_class, GstPadDirection direction, CapsRef caps) {
  GST_MINI_OBJECT_FLAG_SET(caps.get(), GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
  gst_element_class_add_pad_template(
      element_class, gst_pad_template_new(direction == GST_PAD_SINK ? "sink" : "src", direction,
                                          GST_PAD_ALWAYS, caps.get()));
}

CapsRef merge(CapsRef first, CapsRef second) {
  return CapsRef(gst_caps_merge(first.release(), second.release()));
}

CapsRef intersect(GstCaps* first, GstCaps* second) {
  return CapsRef(gst_caps_intersect_full(first, second, GST_CAPS_INTERSECT_FIRST));
}

CapsRef in_system_memory(GstCaps* caps) {
  return with_each_structure(caps, [](GstStructure*) {});
}

CapsRef in_any_memory(CapsRef caps, bool has_gpu) {
  if (!has_gpu) return caps;
  CapsRef on_device(
      gst_caps_make_writable(intersect(caps.get(), raw_caps(kDeviceFormats).get()).release()));
  gst_caps_set_features_simple(on_device.get(), gst_caps_features_from_string(kDeviceFeature));
  return merge(std::move(caps), std::move(on_device));
}

CapsRef select_memory(GstCaps* caps, bool on_device) {
  CapsRef selected(gst_caps_new_empty());
  for (guint i = 0; i < gst_caps_get_size(caps); ++i) {
    if (names_device_memory(caps, i) == on_device) {
      gst_caps_append(selected.get(), gst_caps_copy_nth(caps, i));
    }
  }
  return selected;
}

}  // namespace cudacam::gst
