// Output caps are true of the pixels, and every element takes every format that one gives.
#include <gst/video/video.h>

#include "core/error.h"
#include "tests/elements/rig.h"
#include "tests/reference/resample/resample.h"
#include "tests/support/environment.h"

namespace cudacam::test {
namespace {

/// What any other element would take a frame's codes to mean.
ImageInfo claimed_by(const Output& frame) {
  GstVideoInfo video;
  EXPECT_TRUE(gst_video_info_from_caps(&video, frame.caps.get()));
  ImageInfo info = frame.image.info();
  gst_video_color_matrix_get_Kr_Kb(video.colorimetry.matrix, &info.encoding.red_weight,
                                   &info.encoding.blue_weight);
  info.encoding.range =
      video.colorimetry.range == GST_VIDEO_COLOR_RANGE_16_235 ? Range::Limited : Range::Full;
  info.encoding.chroma_site =
      video.chroma_site & GST_VIDEO_CHROMA_SITE_H_COSITED ? ChromaSite::Left : ChromaSite::Centre;
  return info;
}

class OutputEncoding : public ElementTest {
 protected:
  /// Returns what the caps claim.
  ImageInfo expect_true_caps(const std::string& element, PixelFormat format, const char* fields,
                             Size size = {37, 18}) {
    HostImage mosaic(image_info("rggb", size.width, size.height));
    mosaic.fill_random(random());
    const FormatLayout& layout = layout_of(format);
    const std::string description = concat(element, " ! video/x-raw,format=", layout.name, fields);
    const Output rgb = process_alone(
        backend(),
        concat(element, " ! video/x-raw,format=", layout.sample_bytes == 1 ? "RGBx" : "RGBA64_LE"),
        mosaic);
    const Output frame = process_alone(backend(), description, mosaic);
    const ImageInfo claimed = claimed_by(frame);
    // Grey's weights have 16 bits, as its deep codes do.
    EXPECT_LE(
        max_difference(frame.image, reference::resample(rgb.image, Direction::Identity, claimed)),
        format == PixelFormat::GRAY16_LE ? 2 : 1 << layout.padding_bits)
        << description;
    return claimed;
  }
};

TEST_P(OutputEncoding, CapsAreTrueWithNothingAsked) {
  for (const PixelFormat format : picture_formats()) {
    expect_true_caps("cudaisp", format, "");
    // GStreamer's defaults change above 576 rows.
    expect_true_caps("cudabayer2rgb", format, "", {6, 578});
  }
}

TEST_P(OutputEncoding, RangeIsAsAsked) {
  for (const PixelFormat format : picture_formats()) {
    const ColorModel model = layout_of(format).model;
    const int matrix =
        model == ColorModel::Rgb ? GST_VIDEO_COLOR_MATRIX_RGB : GST_VIDEO_COLOR_MATRIX_BT601;
    for (const auto& [code, range] : {std::pair{GST_VIDEO_COLOR_RANGE_0_255, Range::Full},
                                      {GST_VIDEO_COLOR_RANGE_16_235, Range::Limited}}) {
      const std::string field = concat(",colorimetry=(string)", code, ":", matrix, ":7:1");
      EXPECT_EQ(
          expect_true_caps("cudabayer2rgb transfer=srgb", format, field.c_str()).encoding.range,
          range);
    }
  }
}

TEST_P(OutputEncoding, ChromaSiteIsAsAsked) {
  using enum PixelFormat;
  for (const PixelFormat format : {NV12, I420, YUY2, UYVY, P010_10LE}) {
    EXPECT_EQ(expect_true_caps("cudabayer2rgb", format, ",chroma-site=mpeg2").encoding.chroma_site,
              ChromaSite::Left);
    EXPECT_EQ(expect_true_caps("cudabayer2rgb", format, ",chroma-site=jpeg").encoding.chroma_site,
              ChromaSite::Centre);
  }
}

TEST_P(OutputEncoding, AListGivesItsFirstValueThatCanBeMade) {
  using enum PixelFormat;
  EXPECT_EQ(
      expect_true_caps("cudabayer2rgb", I420, ",chroma-site={cosited,mpeg2}").encoding.chroma_site,
      ChromaSite::Left);
  const ImageInfo claimed =
      expect_true_caps("cudabayer2rgb transfer=bt709", I420, ",colorimetry={smpte240m,bt709}");
  EXPECT_NEAR(claimed.encoding.red_weight, 0.2126, 1e-4);
}

TEST_P(OutputEncoding, VideoconvertReadsTheColorBack) {
  const HostImage mosaic = flat_mosaic("rggb", 16, 8, {200, 100, 50});
  for (const char* format : {"UYVY", "P010_10LE"}) {
    const Output frame =
        process_alone(backend(),
                      concat("cudabayer2rgb ! video/x-raw,format=", format,
                             " ! videoconvert dither=none ! video/x-raw,format=RGB"),
                      mosaic);
    EXPECT_NEAR(frame.image.sample(0, 8, 4), 200, 2) << format;
    EXPECT_NEAR(frame.image.sample(1, 8, 4), 100, 2) << format;
    EXPECT_NEAR(frame.image.sample(2, 8, 4), 50, 2) << format;
  }
}

TEST_P(OutputEncoding, P010AndUyvyGoThroughEveryElement) {
  const HostImage mosaic = load_raw(source_file("examples/sample/astronaut_512x512_rggb.raw"),
                                    image_info("rggb", 512, 512));
  const auto through = [&](const char* format) {
    return process_alone(
        backend(),
        concat("cudabayer2rgb ! video/x-raw,format=", format,
               ",width=256,height=256 ! cudaconvolve sigma=0.8 ! cudacascade display=false"),
        mosaic);
  };
  for (const auto& [format, peer] : {std::pair{"UYVY", "YUY2"}, {"P010_10LE", "NV12"}}) {
    const Output frame = through(format);
    const Output expected = through(peer);
    ASSERT_EQ(frame.image.info().layout().name, format);
    const bool is_deep = frame.image.info().layout().sample_bytes == 2;
    double worst = 0;
    for (int c = 0; c < 3; ++c) {
      for (int y = 0; y < frame.image.component_height(c); ++y) {
        for (int x = 0; x < frame.image.component_width(c); ++x) {
          worst = std::max(worst, std::abs(frame.image.sample(c, x, y) / (is_deep ? 256.0 : 1) -
                                           expected.image.sample(c, x, y)));
        }
      }
    }
    // NV12 is rounded to 8 bits as RGB, when it is scaled, as YUV and when it is filtered.
    EXPECT_LE(worst, is_deep ? 2 : 0) << format;
    ASSERT_EQ(frame.regions().size(), 1) << format;
    ASSERT_EQ(expected.regions().size(), 1) << peer;
    EXPECT_NEAR(frame.regions()[0].x, expected.regions()[0].x, is_deep ? 3 : 0) << format;
  }
}

INSTANTIATE_ELEMENT_TESTS(OutputEncoding);

}  // namespace
}  // namespace cudacam::test
