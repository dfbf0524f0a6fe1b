// Reading frames of every format.
#include "tests/kernels/cascade/fixture.h"

namespace cudacam::test {
namespace {

class CascadeFrames : public CascadeTest {
 protected:
  /// An LBP model of one-pixel cells notices almost any change of one grey level.
  CascadeSettings sensitive_search(Size window = {3, 3}) {
    CascadeSettings settings = search(2, 0);
    settings.model = std::make_shared<cascade::Model>(cascade::parse_model(
        random_model({cascade::FeatureKind::Lbp, window, false, 1, 2}, random())));
    return settings;
  }
};

TEST_P(CascadeFrames, EveryFormatIsReadAsOpenCvGray) {
  const CascadeSettings settings = sensitive_search();
  for (const PixelFormat format : raw_formats()) {
    HostImage picture({format, random_int(250, 270), random_int(9, 13)},
                      Placement::random(random()));
    picture.fill_random(random());
    const Detections expected = run(gray_of(picture), settings).detections;
    EXPECT_FALSE(expected.empty());
    EXPECT_TRUE(same(run(picture, settings).detections, expected)) << layout_of(format).name;
  }
}

TEST_P(CascadeFrames, BayerIsReadAsItsBilinearGray) {
  const CascadeSettings settings = sensitive_search();
  const auto demosaic = create<RawConverter>(queue());
  demosaic->configure({.method = DemosaicMethod::Bilinear});
  for (const char* format : {"rggb", "gbrg12le", "bggr10m"}) {
    HostImage mosaic(image_info(format, 131, 47), Placement::random(random()));
    mosaic.fill_random(random());
    const DeviceImage input(backend(), mosaic);
    DeviceImage gray(backend(), HostImage(image_info("GRAY8", 131, 47)));
    demosaic->enqueue(input.view(), gray.view());
    queue().wait();
    const Detections expected = run(gray.fetch(), settings).detections;
    EXPECT_FALSE(expected.empty());
    EXPECT_TRUE(same(run(mosaic, settings).detections, expected)) << format;
  }
}

/// Turns by quarters and mirrors, without `Geometry`.
HostImage shown(HostImage gray, Direction direction) {
  constexpr int kQuartersAndMirror[][2] = {{0, 0}, {1, 0}, {2, 0}, {3, 0},
                                           {0, 1}, {2, 1}, {1, 1}, {3, 1}};
  const auto [quarters, mirrors] = kQuartersAndMirror[static_cast<int>(direction)];
  for (int step = 0; step < quarters + mirrors; ++step) {
    const auto [width, height] = gray.info().size();
    const bool turns = step < quarters;
    HostImage next(image_info("GRAY8", turns ? height : width, turns ? width : height));
    for (int i = 0; i < width * height; ++i) {
      const int x = i % width;
      const int y = i / width;
      next.set_sample(0, turns ? height - 1 - y : width - 1 - x, turns ? x : y,
                      gray.sample(0, x, y));
    }
    gray = next;
  }
  return gray;
}

HostImage cropped(const HostImage& gray, const Rect& area) {
  HostImage part(image_info("GRAY8", area.width, area.height));
  for (int y = 0; y < area.height; ++y) {
    for (int x = 0; x < area.width; ++x) {
      part.set_sample(0, x, y, gray.sample(0, area.x + x, area.y + y));
    }
  }
  return part;
}

TEST_P(CascadeFrames, EachTurnedAreaIsSearchedAsAPictureOfItsOwn) {
  // Hits of a smaller window would be too far apart to be grouped.
  CascadeSettings settings = sensitive_search({10, 10});
  const Geometry frame = Geometry::identity({150, 41});
  // Two overlap, one overhangs the frame, one is too small for a window, and one is outside.
  const std::vector<SearchArea> areas = {{{3, 5, 140, 20}, 7},
                                         {{10, 1, 33, 37}, 8},
                                         {{120, 30, 99, 99}, 9},
                                         {{0, 0, 2, 9}, 10},
                                         {{150, 0, 9, 9}, 11}};
  for (const char* format : {"GRAY8", "BGRx"}) {
    HostImage picture(image_info(format, 150, 41), Placement::random(random()));
    picture.fill_random(random());
    for (int i = 0; i < 8; ++i) {
      const auto direction = static_cast<Direction>(i);
      settings.min_neighbors = i % 2;
      Detections expected;
      for (const auto& [box, parent] : areas) {
        const auto crop = frame.to_output(box);
        if (!crop) continue;
        const HostImage alone = shown(cropped(gray_of(picture), *crop), direction);
        for (Detection found : run(alone, settings).detections) {
          found.box = Geometry::unscaled(*crop, direction).to_input(found.box);
          found.parent = parent;
          expected.push_back(found);
        }
      }
      sort_by_position(expected);
      EXPECT_FALSE(expected.empty());
      EXPECT_TRUE(same(run(picture, settings, {areas, direction}).detections, expected))
          << format << ", direction " << i;
    }
    EXPECT_TRUE(run(picture, settings, {std::vector<SearchArea>{}}).detections.empty());
  }
}

TEST_P(CascadeFrames, ChangingAreasAllocateNothing) {
  const CascadeSettings settings = sensitive_search();
  const HostImage picture = noise_picture(200, 100, random());
  run(picture, settings, {std::vector<SearchArea>{{{0, 0, 9, 9}}}});
  const size_t bytes = backend().device_bytes();
  run(picture, settings, {std::vector<SearchArea>{{{0, 0, 90, 90}}, {{100, 0, 80, 90}}}});
  EXPECT_EQ(backend().device_bytes(), bytes);
}

INSTANTIATE_KERNEL_TESTS(CascadeFrames);

}  // namespace
}  // namespace cudacam::test
