// What the demosaic benchmarks work on, and the check of their results.
#pragma once

#include "tests/bench/bench.h"
#include "tests/reference/bayer/bayer.h"
#include "tests/support/environment.h"

namespace cudacam::bench {

/// A sensor's whole colour pipeline.
inline constexpr BayerSettings kDeveloped{
    .black_level = 12.5,
    .red_gain = 1.9,
    .blue_gain = 1.6,
    .color_matrix = {1.6, -0.5, -0.1, -0.3, 1.5, -0.2, 0.0, -0.6, 1.6},
    .transfer = Transfer::Srgb};

/// Random samples over the format's whole range.
inline test::HostImage random_mosaic(
    const ImageInfo& info, const test::Placement& placement = test::Placement::aligned()) {
  test::HostImage mosaic(info, placement);
  test::Random random(test::random_seed());
  mosaic.fill_random(random);
  if (info.bayer.bits > 8 && !info.bayer.packed()) {
    for (int y = 0; y < info.height; ++y) {
      for (int x = 0; x < info.width; ++x) {
        mosaic.set_sample(0, x, y, mosaic.sample(0, x, y) & info.bayer.max_code());
      }
    }
  }
  return mosaic;
}

/// The first `rows` rows of a frame.
inline test::HostImage top_of(const test::HostImage& image, int rows) {
  ImageView part = image.view();
  part.info.height = rows;
  test::HostImage top(part.info);
  Workers(1).copy(part, top.view());
  return top;
}

/// Holds the first `rows` rows against the reference, which takes seconds for a whole 4K frame.
inline void require_reference(const test::HostImage& mosaic, const test::HostImage& picture,
                              const BayerSettings& settings, int rows = kMaxDimension) {
  constexpr int kLargestRadius = 14;
  rows = std::min(rows, mosaic.info().height);
  const test::HostImage input =
      top_of(mosaic, std::min(rows + kLargestRadius, mosaic.info().height));
  ImageInfo output = picture.info();
  output.height = input.info().height;
  const test::HostImage expected = top_of(reference::convert(input, output, settings), rows);
  require(max_difference(top_of(picture, rows), expected) <=
              reference::tolerance(input.info(), output, settings),
          "the picture differs from the reference");
}

}  // namespace cudacam::bench
