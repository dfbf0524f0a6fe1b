// Made-up scenes, a sensor that films them, and measures of the pictures that come of it.
#pragma once

#include <functional>

#include "tests/reference/output/output.h"

namespace cudacam::test {

using reference::Rgb;

/// Linear red, green and blue at each pixel, with white at 1.
using Light = std::function<Rgb(int x, int y)>;

Light uniform_light(double level);
/// Discs and bars of many colours on gradients, some of it black. Each seed gives another.
Light still_life(int seed);
/// An sRGB picture, mirrored beyond its edges. It must outlive the result.
Light light_of(const HostImage& picture);
Light scaled(const Light& light, double factor);

struct SimulatedSensor {
  const char* format = "rggb12le";
  double black = 256;
  Rgb sensitivity = {1, 1, 1};
  /// The variance at a level v, from 0 to 1, is slope * v + floor.
  double noise_slope = 0;
  double noise_floor = 0;

  /// Only for unpacked mosaics and grey.
  HostImage film(const Light& light, Size size, Random& random) const;
};

/// A small sensor in a dim room.
inline constexpr SimulatedSensor kNoisySensor{.noise_slope = 0.0035, .noise_floor = 8.8e-6};

struct Defect {
  int x;
  int y;
};

/// Sticks one sample in each square of 24x24 at `black` or at the top code.
std::vector<Defect> plant_defects(HostImage& mosaic, int black, Random& random);

double decode_srgb(double value);
double encode_srgb(double light);

/// Of an 8-bit sRGB picture against the light that it should show, without ten pixels at each edge.
double psnr(const HostImage& picture, const Light& light);

/// Of an RGB picture, from 0 to 255; in `area`, or all over.
Rgb mean_codes(const HostImage& picture, Rect area = {});
/// The same for the linear light of an sRGB picture.
Rgb mean_light(const HostImage& picture, Rect area = {});
double luminance(const Rgb& light);

/// The mean CIEDE2000 difference of a ColorChecker's 24 patches, given as sRGB codes, once they are
/// scaled to the luminance of its four middle greys.
double chart_error(const std::vector<Rgb>& patches);
/// X-Rite's sRGB codes for those patches.
const std::array<Rgb, 24>& chart_colors();

}  // namespace cudacam::test
