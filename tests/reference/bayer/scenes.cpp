#include "tests/reference/bayer/scenes.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

#include "tests/reference/bayer/bayer.h"

namespace cudacam::test {
namespace {

constexpr double kDegree = std::numbers::pi / 180;

template <class Value>
Rgb mean_of(const HostImage& picture, Rect area, const Value& value) {
  if (area == Rect{}) area = {0, 0, picture.info().width, picture.info().height};
  const double top = picture.info().layout().sample_bytes == 2 ? 65535 : 255;
  Rgb mean{};
  for (int c = 0; c < 3; ++c) {
    for (int y = area.y; y < area.y + area.height; ++y) {
      for (int x = area.x; x < area.x + area.width; ++x) {
        mean[c] += value(picture.sample(c, x, y) / top) / (area.width * area.height);
      }
    }
  }
  return mean;
}

Rgb decoded(Rgb codes, double factor = 1) {
  for (double& code : codes) code = factor * decode_srgb(code / 255);
  return codes;
}

struct Lab {
  double lightness;
  std::complex<double> color;  ///< a and b
};

Lab lab_of(const Rgb& light) {
  const auto f = [&](double red, double green, double blue) {
    const double t = (red * light[0] + green * light[1] + blue * light[2]) / (red + green + blue);
    return t > 0.008856 ? std::cbrt(t) : 7.787 * t + 16.0 / 116;
  };
  const double y = f(0.2126, 0.7152, 0.0722);
  return {116 * y - 16,
          {500 * (f(0.4124, 0.3576, 0.1805) - y), 200 * (y - f(0.0193, 0.1192, 0.9505))}};
}

double ciede2000(Lab one, Lab other) {
  const auto vividness = [&] {
    return 1 / std::sqrt(1 + std::pow(50 / (std::abs(one.color) + std::abs(other.color)), 7));
  };
  const double stretch = 1.5 - vividness() / 2;
  for (Lab* lab : {&one, &other}) lab->color.real(lab->color.real() * stretch);
  const double chroma = (std::abs(one.color) + std::abs(other.color)) / 2;
  const double turn = std::arg(other.color * std::conj(one.color));
  const double hue = std::fmod((std::arg(one.color) + turn / 2) / kDegree + 720, 360);
  const auto cosine = [](double degrees) { return std::cos(degrees * kDegree); };
  const double t = 1 - 0.17 * cosine(hue - 30) + 0.24 * cosine(2 * hue) +
                   0.32 * cosine(3 * hue + 6) - 0.2 * cosine(4 * hue - 63);
  const double off_grey = std::pow((one.lightness + other.lightness) / 2 - 50, 2);
  const double l =
      (other.lightness - one.lightness) / (1 + 0.015 * off_grey / std::sqrt(20 + off_grey));
  const double c = (std::abs(other.color) - std::abs(one.color)) / (1 + 0.045 * chroma);
  const double h = 2 * std::sqrt(std::abs(one.color * other.color)) * std::sin(turn / 2) /
                   (1 + 0.015 * chroma * t);
  const double rotation =
      -2 * vividness() * std::sin(60 * kDegree * std::exp(-std::pow((hue - 275) / 25, 2)));
  return std::sqrt(l * l + c * c + h * h + rotation * c * h);
}

}  // namespace

Light uniform_light(double level) {
  return [level](int, int) { return Rgb{level, level, level}; };
}

Light still_life(int seed) {
  return [seed](int x, int y) {
    constexpr int kSide = 44;
    x += 17 * seed;
    y += 11 * seed;
    std::minstd_rand random((x / kSide * 73856093U) ^ (y / kSide * 19349663U) ^ (seed * 83492791U));
    random.discard(2);
    const auto next = [&] { return random() % 1000 / 1000.0; };
    const double kind = next();
    const double level = kind < 0.15 ? 0 : 0.04 + 0.5 * std::pow(next(), 2);
    const double dx = x % kSide - kSide * next();
    const double dy = y % kSide - kSide * next();
    const bool is_inside = kind < 0.6 ? std::hypot(dx, dy) < 12 : std::abs(dx + dy / 3) < 3;
    const double light = level * (is_inside ? 0.4 : 1 + dy / 200);
    return Rgb{light * (0.6 + 0.8 * next()), light, light * (0.6 + 0.8 * next())};
  };
}

Light light_of(const HostImage& picture) {
  std::array<double, 256> linear{};
  for (int code = 0; code < 256; ++code) linear[code] = decode_srgb(code / 255.0);
  return [&picture, linear](int x, int y) {
    const auto at = [&](int c) {
      return linear[picture.sample(c, mirror(x, picture.info().width),
                                   mirror(y, picture.info().height))];
    };
    return Rgb{at(0), at(1), at(2)};
  };
}

Light scaled(const Light& light, double factor) {
  return [light, factor](int x, int y) {
    Rgb color = light(x, y);
    for (double& value : color) value *= factor;
    return color;
  };
}

HostImage SimulatedSensor::film(const Light& light, Size size, Random& random) const {
  HostImage frame(image_info(format, size.width, size.height), Placement::aligned());
  const ImageInfo& info = frame.info();
  const double top = reference::top_code(info);
  std::normal_distribution<float> normal;
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      const int color = info.is_bayer() ? reference::color_at(info.bayer.pattern, x, y) : 1;
      double level = light(x, y)[color] * sensitivity[color];
      if (noise_floor > 0) level += normal(random) * std::sqrt(noise_slope * level + noise_floor);
      frame.set_sample(0, x, y, std::lround(std::clamp(black + level * (top - black), 0.0, top)));
    }
  }
  return frame;
}

std::vector<Defect> plant_defects(HostImage& mosaic, int black, Random& random) {
  constexpr int kSide = 24;
  std::vector<Defect> defects;
  for (int top = 0; top + kSide <= mosaic.info().height; top += kSide) {
    for (int left = 0; left + kSide <= mosaic.info().width; left += kSide) {
      const int x = left + random_int(random, 2, kSide - 3);
      const int y = top + random_int(random, 2, kSide - 3);
      mosaic.set_sample(0, x, y,
                        random_int(random, 0, 1) ? reference::top_code(mosaic.info()) : black);
      defects.push_back({x, y});
    }
  }
  return defects;
}

double decode_srgb(double value) {
  return value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4);
}

double encode_srgb(double light) {
  return light <= 0.0031308 ? 12.92 * light : 1.055 * std::pow(light, 1 / 2.4) - 0.055;
}

double psnr(const HostImage& picture, const Light& light) {
  double sum = 0;
  int count = 0;
  for (int y = 10; y < picture.info().height - 10; ++y) {
    for (int x = 10; x < picture.info().width - 10; ++x) {
      const Rgb wanted = light(x, y);
      for (int c = 0; c < 3; ++c, ++count) {
        sum += std::pow(picture.sample(c, x, y) / 255.0 - encode_srgb(wanted[c]), 2);
      }
    }
  }
  return 10 * std::log10(count / sum);
}

Rgb mean_codes(const HostImage& picture, Rect area) {
  return mean_of(picture, area, [](double value) { return 255 * value; });
}

Rgb mean_light(const HostImage& picture, Rect area) { return mean_of(picture, area, decode_srgb); }

double luminance(const Rgb& light) {
  return 0.2126 * light[0] + 0.7152 * light[1] + 0.0722 * light[2];
}

const std::array<Rgb, 24>& chart_colors() {
  static constexpr std::array<Rgb, 24> kColors = {{
      {115, 82, 68},   {194, 150, 130}, {98, 122, 157}, {87, 108, 67},   {133, 128, 177},
      {103, 189, 170}, {214, 126, 44},  {80, 91, 166},  {193, 90, 99},   {94, 60, 108},
      {157, 188, 64},  {224, 163, 46},  {56, 61, 150},  {70, 148, 73},   {175, 54, 60},
      {231, 199, 31},  {187, 86, 149},  {8, 133, 161},  {243, 243, 242}, {200, 200, 200},
      {160, 160, 160}, {122, 122, 121}, {85, 85, 85},   {52, 52, 52},
  }};
  return kColors;
}

double chart_error(const std::vector<Rgb>& patches) {
  double wanted = 0;
  double found = 0;
  for (int grey = 19; grey < 23; ++grey) {
    wanted += luminance(decoded(chart_colors()[grey]));
    found += luminance(decoded(patches.at(grey)));
  }
  double sum = 0;
  for (int i = 0; i < 24; ++i) {
    sum += ciede2000(lab_of(decoded(patches.at(i), wanted / found)),
                     lab_of(decoded(chart_colors()[i])));
  }
  return sum / 24;
}

}  // namespace cudacam::test
