#include "gst/caps/conversion.h"

#include "core/error.h"

namespace cudacam::gst {
namespace {

bool can_make_site(const char* site, bool is_shared_by_rows) {
  return !is_shared_by_rows ||
         !(gst_video_chroma_site_from_string(site) & GST_VIDEO_CHROMA_SITE_V_COSITED);
}

bool can_make_curve(GstVideoTransferFunction asked, GstVideoTransferFunction set) {
  return set == GST_VIDEO_TRANSFER_UNKNOWN || asked == GST_VIDEO_TRANSFER_UNKNOWN ||
         asked == GST_VIDEO_TRANSFER_SRGB ||
         gst_video_transfer_function_is_equivalent(asked, 8, GST_VIDEO_TRANSFER_BT709, 8);
}

/// Takes `preferred` where downstream allows it, and else the first on its list that can be made.
template <class CanMake>
void choose_text(GstStructure* fields, const char* name, const char* preferred, CanMake can_make) {
  const GValue* list = gst_structure_get_value(fields, name);
  if (!list) return gst_structure_set(fields, name, G_TYPE_STRING, preferred, nullptr);
  std::string choice;
  for (guint i = 0; GST_VALUE_HOLDS_LIST(list) && i < gst_value_list_get_size(list); ++i) {
    const GValue* item = gst_value_list_get_value(list, i);
    if (!G_VALUE_HOLDS_STRING(item)) continue;
    const char* text = g_value_get_string(item);
    if (g_str_equal(text, preferred) || (choice.empty() && can_make(text))) choice = text;
  }
  gst_structure_fixate_field_string(fields, name, choice.c_str());
}

}  // namespace

CapsRef convert_caps(GstCaps* caps, GstPadDirection from) {
  const auto as = [&](const char* media_type) {
    return with_each_structure(caps, [&](GstStructure* fields) {
      const bool names_interlacing = gst_structure_has_field(fields, "interlace-mode");
      gst_structure_set_name(fields, media_type);
      gst_structure_remove_fields(fields, "format", "colorimetry", "chroma-site", "bpp",
                                  "interlace-mode", "field-order", nullptr);
      // A pixel's colours come from the rows of both fields.
      if (names_interlacing && from == GST_PAD_SINK) {
        gst_structure_set(fields, "interlace-mode", G_TYPE_STRING, "progressive", nullptr);
      }
    });
  };
  return merge(as("video/x-bayer"), as("video/x-raw"));
}

void fixate_encoding(GstStructure* fields, GstVideoTransferFunction transfer, bool is_for_jpeg) {
  GstVideoInfo video;
  int height = 0;
  gst_structure_get_int(fields, "height", &height);
  const GstVideoFormat format =
      gst_video_format_from_string(gst_structure_get_string(fields, "format"));
  // GStreamer's default colorimetry depends on the format and the height alone.
  gst_video_info_set_format(&video, format, 2, height);
  if (transfer != GST_VIDEO_TRANSFER_UNKNOWN) {
    // The colour matrix is taken to lead to the primaries that sRGB and BT.709 share.
    video.colorimetry.primaries = GST_VIDEO_COLOR_PRIMARIES_BT709;
    video.colorimetry.transfer = transfer;
  }
  if (GST_VIDEO_INFO_IS_YUV(&video) && is_for_jpeg) {
    video.colorimetry.range = GST_VIDEO_COLOR_RANGE_0_255;
    video.colorimetry.matrix = GST_VIDEO_COLOR_MATRIX_BT601;
  }
  const OwnedText colorimetry(gst_video_colorimetry_to_string(&video.colorimetry));
  choose_text(fields, "colorimetry", colorimetry.get(), [&](const char* text) {
    GstVideoColorimetry asked;
    return gst_video_colorimetry_from_string(&asked, text) &&
           can_make_curve(asked.transfer, transfer);
  });
  if (!GST_VIDEO_INFO_IS_YUV(&video)) return;
  // The centre of the pixels covered is the fastest, as their mean.
  choose_text(fields, "chroma-site", "jpeg",
              [&](const char* site) { return can_make_site(site, video.finfo->h_sub[1] != 0); });
}

void require_convertible(GstCaps* output, GstVideoTransferFunction transfer) {
  const StreamFormat format = parse_caps(output);
  const GstStructure* fields = gst_caps_get_structure(output, 0);
  const auto refuse = [&](const char* name, const char* reason) {
    throw Error(ErrorKind::Format, "Downstream asks for ", name, "=",
                gst_structure_get_string(fields, name), ", but ", reason);
  };
  if (format.interlacing != GST_VIDEO_INTERLACE_MODE_PROGRESSIVE) {
    refuse("interlace-mode", "the pictures are progressive");
  }
  const char* site = gst_structure_get_string(fields, "chroma-site");
  if (site && !can_make_site(site, format.image.layout().components[1].y_shift != 0)) {
    refuse("chroma-site", "only jpeg and mpeg2 can be made");
  }
  if (!can_make_curve(format.transfer, transfer)) {
    refuse("colorimetry", "transfer has only the curves of sRGB and BT.709");
  }
}

}  // namespace cudacam::gst
