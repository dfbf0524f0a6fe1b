// Frames that stay on the GPU, between our elements and upstream's.
#include "core/bayer/settings.h"
#include "core/error.h"
#include "tests/elements/rig.h"

namespace cudacam::test {
namespace {

constexpr const char* kOnDevice = "video/x-raw(memory:CUDAMemory)";

#define REQUIRE_ELEMENT(name)                                             \
  if (!gst::ObjectRef<GstElementFactory>(gst_element_factory_find(name))) \
  GTEST_SKIP() << "this GStreamer has no " << (name)

class DeviceMemory : public testing::Test {
 protected:
  void SetUp() override { REQUIRE_GPU(); }

  HostImage noise(const char* format, int width, int height) {
    HostImage image(image_info(format, width, height));
    image.fill_random(random_);
    return image;
  }

 private:
  Random random_{random_seed()};
};

TEST_F(DeviceMemory, EveryOfferedFormatComesBackThroughCudadownload) {
  REQUIRE_ELEMENT("cudadownload");
  for (const char* format : {"RGBx", "BGRx", "RGBA", "ARGB", "BGRA", "ABGR", "RGB", "BGR", "RGBP",
                             "NV12", "I420", "YUY2"}) {
    for (const auto& [width, height] : {std::pair{640, 480}, {67, 35}}) {
      // cudadownload leaves out the last chroma sample of an odd YUY2 row.
      if (format == std::string_view("YUY2") && width % 2 != 0) continue;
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

}  // namespace
}  // namespace cudacam::test
