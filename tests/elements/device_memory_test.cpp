// Frames that stay on the GPU, between our elements and upstream's.
#include <gst/app/gstappsrc.h>

#include <set>

#include "core/error.h"
#include "core/file.h"
#include "tests/elements/rig.h"
#include "tests/support/temporary_file.h"

namespace cudacam::test {
namespace {

constexpr const char* kOnDevice = "video/x-raw(memory:CUDAMemory)";

class DeviceMemory : public testing::Test {
 protected:
  void SetUp() override { REQUIRE_GPU(); }

  HostImage noise(const char* format, int width, int height) {
    HostImage image(image_info(format, width, height));
    image.fill_random(random_);
    return image;
  }

  static guint64 total(const Rig& rig, const char* field) {
    guint64 sum = 0;
    for (GstElement* own : rig.own_elements()) sum += stat_of(own, field);
    return sum;
  }

  static HostImage portrait() {
    return mosaic_of(load_picture(source_file("examples/sample/astronaut.png")), "rggb");
  }

  /// A checksum of each of many frames that all differ, at full speed, so that a missing wait
  /// shows. Nothing is checked on the way, which would slow the pipeline down.
  static std::vector<guint> checksums(const std::string& input_format, const std::string& chain) {
    constexpr int kFrames = 2000;
    Pipeline pipeline(
        concat("appsrc name=src format=time block=true caps=", caps_text(input_format, 640, 480),
               " ! ", chain, " ! fakesink name=sink sync=false"));
    std::vector<guint> sums;
    pipeline.probe("sink", "sink", GST_PAD_PROBE_TYPE_BUFFER, [&](GstPad*, GstPadProbeInfo* info) {
      sums.push_back(checksum(gst_pad_probe_info_get_buffer(info)));
    });
    // Each frame is another window on one block of noise.
    const size_t size = image_info(input_format, 640, 480).bytes();
    HostImage block(image_info("GRAY8", 4096, 1024));
    Random random(random_seed());
    block.fill_random(random);
    const gst::BufferRef noise = buffer_of(block);
    pipeline.set_state(GST_STATE_PLAYING);
    for (int n = 0; n < kFrames; ++n) {
      GstBuffer* frame =
          gst_buffer_copy_region(noise.get(), GST_BUFFER_COPY_MEMORY, 1001 * n, size);
      frame->pts = n * kFrameTime;
      gst_app_src_push_buffer(GST_APP_SRC(pipeline.element("src")), frame);
    }
    gst_app_src_end_of_stream(GST_APP_SRC(pipeline.element("src")));
    pipeline.await_eos();
    for (GstElement* own : pipeline.own_elements())
      EXPECT_EQ(enum_nick(own, "active-backend"), "cuda");
    EXPECT_EQ(std::set(sums.begin(), sums.end()).size(), kFrames) << chain;
    return sums;
  }

 private:
  /// Of every 61st word.
  static guint checksum(GstBuffer* buffer) {
    GstMapInfo map;
    EXPECT_TRUE(gst_buffer_map(buffer, &map, GST_MAP_READ));
    guint sum = 0;
    for (gsize at = 0; at + 4 <= map.size; at += 4 * 61)
      sum = sum * 31 + GST_READ_UINT32_LE(map.data + at);
    gst_buffer_unmap(buffer, &map);
    return sum;
  }

  Random random_{random_seed()};
};

TEST_F(DeviceMemory, EveryOfferedFormatComesBackThroughCudadownload) {
  REQUIRE_ELEMENT("cudadownload");
  for (const char* format : {"RGBx", "BGRx", "RGBA", "ARGB", "BGRA", "ABGR", "RGB", "BGR", "RGBP",
                             "NV12", "I420", "YUY2", "UYVY", "P010_10LE"}) {
    for (const auto& [width, height] : {std::pair{640, 480}, {67, 35}}) {
      // cudadownload leaves out the last chroma sample of an odd 4:2:2 row.
      if ((format == std::string_view("YUY2") || format == std::string_view("UYVY")) &&
          width % 2 != 0)
        continue;
      const HostImage mosaic = noise("rggb", width, height);
      Rig rig("cuda", concat("cudabayer2rgb ! ", kOnDevice, ",format=", format,
                             " ! cudadownload ! video/x-raw"));
      rig.push(mosaic);
      EXPECT_TRUE(rig.finish().at(0).same_result(
          process_alone("cuda", concat("cudabayer2rgb ! video/x-raw,format=", format), mosaic)))
          << format << " " << width;
      EXPECT_EQ(stat_of(rig.subject(), "downloaded-bytes"), 0);
    }
  }
}

TEST_F(DeviceMemory, AChainUploadsOnceAndDownloadsOnce) {
  const HostImage mosaic = portrait();
  const Output expected = process_alone(
      "cuda", "cudabayer2rgb ! video/x-raw ! cudaconvolve ! video/x-raw ! cudacascade display=true",
      mosaic);
  ASSERT_EQ(expected.regions().size(), 1);
  // From 1.28 on, a videorate would repeat the last frame.
  for (const char* link :
       {" ! ", " ! queue ! ", " ! tee ! queue ! ", " ! videorate drop-only=true ! "}) {
    for (const bool stays_on_device : {false, true}) {
      Rig rig("cuda",
              concat("cudabayer2rgb", link, "cudaconvolve", link, "cudacascade display=true",
                     stays_on_device ? concat(" ! ", kOnDevice) : ""));
      for (int i = 0; i < 5; ++i) rig.push(mosaic);
      EXPECT_TRUE(rig.finish().at(4).same_result(expected)) << link;
      EXPECT_EQ(total(rig, "uploaded-bytes"), 5 * mosaic.info().bytes()) << link;
      EXPECT_EQ(total(rig, "downloaded-bytes"), stays_on_device ? 0 : 5 * expected.size) << link;
    }
  }
}

TEST_F(DeviceMemory, ADetectorPassesDeviceFramesOnOrDownloadsThem) {
  const HostImage mosaic = portrait();
  const Output expected =
      process_alone("cuda", "cudabayer2rgb ! video/x-raw ! cudacascade", mosaic);
  for (const std::string& end : {std::string("video/x-raw"), std::string(kOnDevice)}) {
    Rig rig("cuda", "cudabayer2rgb ! cudacascade interval=2 ! " + end);
    for (int i = 0; i < 2; ++i) rig.push(mosaic);
    for (const Output& frame : rig.finish()) EXPECT_TRUE(frame.same_result(expected)) << end;
    EXPECT_EQ(total(rig, "downloaded-bytes"), end == kOnDevice ? 0 : 2 * expected.size);
  }
}

TEST_F(DeviceMemory, APrivacyBlurNeverLeavesTheDevice) {
  const HostImage mosaic = portrait();
  const char* blur = "cudaconvolve sigma=12 region=roi";
  Rig rig("cuda", concat("cudabayer2rgb ! cudacascade hold=5 ! ", blur));
  rig.push(mosaic);
  const Output& frame = rig.finish().at(0);
  EXPECT_EQ(total(rig, "downloaded-bytes"), frame.size);
  EXPECT_GT(max_difference(frame.image, process_alone("cuda", "cudabayer2rgb", mosaic).image), 50);
  EXPECT_TRUE(frame.same_result(process_alone(
      "cuda", concat("cudabayer2rgb ! video/x-raw ! cudacascade ! video/x-raw ! ", blur), mosaic)));
}

TEST_F(DeviceMemory, AFileBesideACudaElementGetsNoRowPadding) {
  const HostImage mosaic = noise("rggb", 322, 200);
  const TemporaryFile file;
  Rig rig("cuda", concat("cudabayer2rgb ! tee name=t ! queue ! filesink async=false location=",
                         file.path(), " t. ! queue ! cudaconvolve"));
  rig.push(mosaic);
  rig.finish();
  const gst::BufferRef expected = buffer_of(process_alone("cuda", "cudabayer2rgb", mosaic).image);
  const std::string written = read_file(file.path(), 1 << 20);
  ASSERT_EQ(written.size(), 322 * 200 * 4);
  EXPECT_EQ(gst_buffer_memcmp(expected.get(), 0, written.data(), written.size()), 0);
}

TEST_F(DeviceMemory, AStockElementThatTakesAnyMemoryGetsSystemMemory) {
  const HostImage mosaic = portrait();
  for (const char* last : {"cudaconvolve", "cudacascade"}) {
    EXPECT_TRUE(process_alone("cuda", concat("cudabayer2rgb ! videocrop left=8 ! ", last), mosaic)
                    .same_result(process_alone(
                        "cuda", concat("cudabayer2rgb ! video/x-raw ! videocrop left=8 ! ", last),
                        mosaic)));
  }
}

TEST_F(DeviceMemory, BackEndsCanBeMixed) {
  const HostImage mosaic = portrait();
  const auto chain = [](const char* a, const char* b, const char* c) {
    return concat("cudabayer2rgb backend=", a, " ! cudaconvolve filter=sharpen backend=", b,
                  " ! cudacascade backend=", c);
  };
  const Output expected = process_alone("", chain("cpu", "cpu", "cpu"), mosaic);
  EXPECT_TRUE(process_alone("", chain("cuda", "cpu", "cuda"), mosaic).same_result(expected));
  EXPECT_TRUE(process_alone("", chain("cpu", "cuda", "cuda"), mosaic).same_result(expected));
  EXPECT_TRUE(process_alone("", chain("cuda", "cuda", "cpu"), mosaic).same_result(expected));
}

TEST_F(DeviceMemory, MemoryOfAnotherContextGivesTheRightPixels) {
  REQUIRE_ELEMENT("cudaupload");
  const HostImage picture = noise("RGBA", 322, 200);
  const std::string device_caps =
      concat(kOnDevice, ",format=RGBA,width=322,height=200,framerate=25/1");
  // Alone in its pipeline, cudaupload makes a context of its own.
  const Harness upload(gst_harness_new("cudaupload"));
  gst_harness_set_caps_str(upload.get(), caps_text(picture.info()).c_str(), device_caps.c_str());
  Rig rig("cuda", "cudaconvolve");
  rig.push(gst::BufferRef(gst_harness_push_and_pull(upload.get(), buffer_of(picture).release())),
           device_caps);
  EXPECT_TRUE(rig.finish().at(0).same_result(process_alone("cuda", "cudaconvolve", picture)));
  EXPECT_EQ(total(rig, "staged-bytes"), picture.info().bytes());
}

TEST_F(DeviceMemory, LargeRunsAgreeWithUpstreamsTransfers) {
  REQUIRE_ELEMENT("cudaupload");
  const std::string up = concat("cudaupload ! ", kOnDevice, " ! ");
  const std::string down = concat(" ! ", kOnDevice, " ! cudadownload ! video/x-raw");
  EXPECT_EQ(checksums("rggb", "cudabayer2rgb" + down), checksums("rggb", "cudabayer2rgb"));
  for (const std::string element :
       {"cudaconvolve", "cudacascade min-size-width=200 min-size-height=200"}) {
    EXPECT_EQ(checksums("RGBA", concat(up, element, down)), checksums("RGBA", element)) << element;
  }
}

TEST_F(DeviceMemory, LargeRunsAgreeWithUpstreamsConverters) {
  REQUIRE_ELEMENT("cudaconvert");
  const std::string convert = concat("cudaconvert ! ", kOnDevice, ",format=BGRA ! ");
  const std::string scale = concat("cudascale ! ", kOnDevice, ",width=1280,height=720 ! ");
  const std::string down = "cudadownload ! video/x-raw";
  // Without the allocation query cudadownload really copies, and so waits for everything before it.
  const std::string detour =
      concat(down, " ! identity drop-allocation=true ! cudaupload ! ", kOnDevice, " ! ");
  const std::string demosaic = concat("cudabayer2rgb ! ", kOnDevice, ",format=RGBA ! ");
  const std::string filter = concat("cudaconvolve ! ", kOnDevice, " ! ");
  EXPECT_EQ(checksums("rggb", demosaic + convert + filter + scale + filter + down),
            checksums("rggb", demosaic + detour + convert + detour + filter + detour + scale +
                                  detour + filter + down));
}

TEST_F(DeviceMemory, LargeRunsAgreeWithUpstreamsJpegEncoder) {
  REQUIRE_ELEMENT("nvjpegenc");
  EXPECT_EQ(checksums("rggb", concat("cudabayer2rgb ! ", kOnDevice, ",format=I420 ! nvjpegenc")),
            checksums("rggb", "cudabayer2rgb ! video/x-raw,format=I420 ! nvjpegenc"));
}

}  // namespace
}  // namespace cudacam::test
