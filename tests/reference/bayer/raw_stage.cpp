#include "tests/reference/bayer/raw_stage.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tests/reference/tone/tone.h"

namespace cudacam::reference {
namespace {

using test::HostImage;
using Planes = RawStream::Planes;

constexpr int kMargin = 4;

int reflected(int index, int size) {
  while (size > 1 && (index < 0 || index >= size))
    index = index < 0 ? -index : 2 * size - 2 - index;
  return size > 1 ? index : 0;
}

double square(double value) { return value * value; }

template <class Function>
Planes planes_of(int columns, int rows, int margin, const Function& value) {
  const auto plane = [&](int site) {
    return Grid::of(columns, rows, margin, [&](int x, int y) { return value(site, x, y); });
  };
  return {plane(0), plane(1), plane(2), plane(3)};
}

Grid extended(const Grid& grid) {
  return Grid::of(grid.width(), grid.height(), kMargin, [&](int x, int y) {
    return grid(reflected(x, grid.width()), reflected(y, grid.height()));
  });
}

double decompanded(double code, const Decompanding& knees) {
  if (knees.count == 0) return code;
  double linear = knees.y[0];
  for (int i = 1; i < knees.count; ++i) {
    const double share = (code - knees.x[i - 1]) / (knees.x[i] - knees.x[i - 1]);
    linear += std::clamp(share, 0.0, 1.0) * (knees.y[i] - knees.y[i - 1]);
  }
  return linear;
}

Planes read_planes(const HostImage& input, const BayerSettings& settings, const Rect& area) {
  const int columns = (area.width + 1) / 2;
  const int rows = (area.height + 1) / 2;
  const auto position = [](int cell, int cells, int site, int size) {
    const int wanted = 2 * reflected(cell, cells) + site;
    return wanted < size ? wanted : wanted - (size == 3 ? 2 : 4);
  };
  return planes_of(columns, rows, kMargin, [&](int site, int x, int y) {
    return decompanded(code_at(input, settings, area.x + position(x, columns, site % 2, area.width),
                               area.y + position(y, rows, site / 2, area.height)),
                       settings.decompanding);
  });
}

struct Sensor {
  std::array<double, 4> black;
  double span;
  double slope;
  double floor;

  double variance(double code, int site) const {
    return slope * std::max(code - black[site], 0.0) + floor;
  }
};

double corrected(const Planes& planes, const Sensor& sensor, int site, int cell_x, int cell_y) {
  struct Sample {
    int site;
    double code;
    std::array<double, 8> ring;
  };
  const auto sample_at = [&](int dx, int dy) {
    const int x = 2 * (cell_x + kMargin) + site % 2 + dx;
    const int y = 2 * (cell_y + kMargin) + site / 2 + dy;
    Sample sample{y % 2 * 2 + x % 2, 0, {}};
    for (int i = 0; i < 9; ++i) {
      const double code =
          planes[sample.site](x / 2 - kMargin + i % 3 - 1, y / 2 - kMargin + i / 3 - 1);
      (i == 4 ? sample.code : sample.ring[i - i / 5]) = code;
    }
    std::ranges::sort(sample.ring);
    return sample;
  };
  const auto root = [&](const Sample& sample, double code) {
    return std::sqrt(std::max(code - sensor.black[sample.site], 0.0) / sensor.span);
  };
  const Sample own = sample_at(0, 0);
  const double bound = std::clamp(own.code, own.ring.front(), own.ring.back());
  if (std::abs(own.code - bound) <= 4 * std::sqrt(sensor.variance((own.code + bound) / 2, site))) {
    return own.code;
  }
  double support = 0;
  for (const Sample& near :
       {sample_at(-1, 0), sample_at(1, 0), sample_at(0, -1), sample_at(0, 1)}) {
    const double mean = std::accumulate(near.ring.begin(), near.ring.end(), 0.0) / 8;
    support += (own.code > bound ? 1 : -1) * (root(near, near.code) - root(near, mean)) / 4;
  }
  const bool is_defect =
      std::abs(root(own, own.code) - root(own, bound)) >
      0.05 + 0.1 * root(own, std::min(own.code, bound)) + 2 * std::max(support, 0.0);
  return is_defect ? std::accumulate(own.ring.begin() + 1, own.ring.end() - 1, 0.0) / 6 : own.code;
}

/// The new frame's share of each cell.
Grid fresh_shares(const Planes& now, const Planes& history, const Grid& frames,
                  const Sensor& sensor, double strength) {
  const int columns = frames.width();
  const int rows = frames.height();
  const Planes deviations = planes_of(columns, rows, 2, [&](int site, int x, int y) {
    const double variance = sensor.variance((now[site](x, y) + history[site](x, y)) / 2, site);
    return (now[site](x, y) - history[site](x, y)) / std::sqrt(variance * (1 + 1 / frames(x, y))) /
           strength;
  });
  return Grid::of(columns, rows, 0, [&](int x, int y) {
    double mean = 0;
    double mean_square = 0;
    for (int i = 0; i < 25; ++i) {
      const auto at = [&](int site) { return deviations[site](x + i % 5 - 2, y + i / 5 - 2); };
      const double shared = (at(0) + at(1) + at(2) + at(3)) / 4;
      double scatter = 0;
      for (int site = 0; site < 4; ++site) scatter += square(at(site) - shared) / 3;
      mean += shared / 25;
      // Each of the two is an estimate of the noise's variance.
      mean_square += (4 * square(shared) + scatter) / 2 / 25;
    }
    const double distrust = std::max((mean_square - 1.25) / 1.05, (10 * std::abs(mean) - 3) / 2);
    const double trust = 1 - std::clamp(distrust, 0.0, 1.0);
    return 1 - trust * (1 - 1 / std::min(frames(x, y) + 1, 16.0));
  });
}

Planes non_local_means(const Planes& codes, const Grid& frames, const Sensor& sensor,
                       double strength) {
  const int columns = frames.width();
  const int rows = frames.height();
  const double deviation = std::sqrt(sensor.floor);
  const Planes stable = planes_of(columns, rows, 3, [&](int site, int x, int y) {
    const double code = codes[site](x, y);
    return 2 * (code - sensor.black[site]) / (std::sqrt(sensor.variance(code, site)) + deviation);
  });
  std::vector<Grid> weights;
  weights.reserve(25);
  for (int i = 0; i < 25; ++i) {
    weights.push_back(Grid::of(columns, rows, 0, [&](int x, int y) {
      double distance = 0;
      for (const Grid& plane : stable) {
        for (int row = y - 1; row <= y + 1; ++row) {
          for (int column = x - 1; column <= x + 1; ++column) {
            distance += square(plane(column, row) - plane(column + i % 5 - 2, row + i / 5 - 2));
          }
        }
      }
      return std::exp(std::min(2 - distance / 36 * frames(x, y) / square(strength), 0.0));
    }));
  }
  return planes_of(columns, rows, 0, [&](int site, int x, int y) {
    double sum = 0;
    double total = 0;
    for (int i = 0; i < 25; ++i) {
      sum += weights[i](x, y) * stable[site](x + i % 5 - 2, y + i / 5 - 2);
      total += weights[i](x, y);
    }
    const double mean = sum / total;
    return sensor.black[site] + mean * deviation + (mean > 0 ? sensor.slope * square(mean) / 4 : 0);
  });
}

}  // namespace

std::vector<Rgb> RawStream::develop(const HostImage& input, const BayerSettings& settings,
                                    const BayerReport& measured) {
  const ImageInfo& info = input.info();
  const Crop& crop = settings.crop;
  const Rect area{crop.left, crop.top, info.width - crop.left - crop.right,
                  info.height - crop.top - crop.bottom};
  const Sensor sensor{
      measured.black_levels,
      std::min<double>(measured.white_level - measured.black_levels[0], top_code(info)),
      measured.noise.slope, measured.noise.floor};
  Planes cells = read_planes(input, settings, area);
  const int columns = cells[0].width();
  const int rows = cells[0].height();
  if (settings.corrects_defects) {
    cells = planes_of(columns, rows, 2,
                      [&](int site, int x, int y) { return corrected(cells, sensor, site, x, y); });
  }
  Grid frames = Grid::of(columns, rows, 0, [](int, int) { return 1; });
  if (settings.temporal_denoise > 0 && history_ && frames_) {
    const Planes& history = *history_;
    const Grid shares = fresh_shares(cells, history, *frames_, sensor, settings.temporal_denoise);
    cells = planes_of(columns, rows, 0, [&](int site, int x, int y) {
      return std::lerp(history[site](x, y), cells[site](x, y), shares(x, y));
    });
    frames = Grid::of(columns, rows, 0, [&](int x, int y) { return 1 / shares(x, y); });
  }
  history_ =
      cells = {extended(cells[0]), extended(cells[1]), extended(cells[2]), extended(cells[3])};
  frames_ = extended(frames);
  if (settings.denoise > 0) cells = non_local_means(cells, frames, sensor, settings.denoise);

  Look look = look_of(info, settings, measured);
  std::array<std::vector<double>, 3> shading;
  if (camera_) {
    shading = camera_->shading(measured.kelvin);
    if (settings.auto_color_matrix && look.pattern && !camera_->matrices.empty()) {
      std::ranges::copy(camera_->matrix(measured.kelvin), look.matrix.begin());
    }
    if (settings.tone_mapping == ToneMapping::Global && !camera_->gamma.empty()) {
      look.tone_curve = [this](double light) { return camera_->tone(light); };
      look.rolls_off_to = look.ceiling = std::min(look.ceiling, 1.0);
    }
  }
  const Rgb balance = {measured.red_gain, 1, measured.blue_gain};
  const auto light_at = [&](int x, int y) {
    const int site = y % 2 * 2 + x % 2;
    const int color = look.pattern ? color_at(*look.pattern, x, y) : 1;
    double gain = measured.gain * balance[color];
    if (camera_) {
      const ShadingArea& part = settings.shading_area;
      const double lens =
          camera_->gain_at(shading[color], part.x + part.width * (area.x + x + 0.5) / info.width,
                           part.y + part.height * (area.y + y + 0.5) / info.height);
      gain *= 1 + (lens - 1) * settings.shading;
    }
    return gain * (cells[site](x / 2, y / 2) - sensor.black[site]) /
           (measured.white_level - sensor.black[site]);
  };
  if (settings.tone_mapping != ToneMapping::Local) {
    return finish(Grid::of(area.width, area.height, 0, light_at), look, settings);
  }
  const Grid light = Grid::of(2 * columns, 2 * rows, 0, [&](int x, int y) {
    return std::clamp(light_at(x, y), 0.0, look.ceiling);
  });
  cv::Mat1f luminance(rows, columns, 0.0F);
  for (int y = 0; y < 2 * rows; ++y) {
    for (int x = 0; x < 2 * columns; ++x) luminance(y / 2, x / 2) += light(x, y) / 4;
  }
  const cv::Mat1d gains =
      local_tone_gains(luminance, measured.white_level - sensor.black[0], measured.noise.floor);
  look.ceiling = INFINITY;
  look.rolls_off_to = 2.5;
  return finish(Grid::of(area.width, area.height, 0,
                         [&](int x, int y) { return light(x, y) * gains(y / 2, x / 2); }),
                look, settings);
}

BayerReport measure_scene(const HostImage& mosaic, const BayerSettings& settings) {
  struct Block {
    std::array<double, 4> means = {};
    int peak = 0;
  };
  const ImageInfo& info = mosaic.info();
  std::vector<Block> blocks(info.width / 16 * (info.height / 16));
  std::array<double, 4> means = {};
  for (int y = 0; y < info.height; ++y) {
    for (int x = 0; x < info.width; ++x) {
      Block& block = blocks[y / 16 * (info.width / 16) + x / 16];
      const int code = code_at(mosaic, settings, x, y);
      block.means[y % 2 * 2 + x % 2] += code / 64.0;
      block.peak = std::max(block.peak, code);
      means[y % 2 * 2 + x % 2] += code / 64.0 / blocks.size();
    }
  }
  const auto percentile = [&](int per_mille, const auto& value) {
    std::vector<double> values(blocks.size());
    std::ranges::transform(blocks, values.begin(), value);
    std::ranges::sort(values);
    return values[values.size() * per_mille / 1000];
  };

  const double white = top_code(info);
  const auto [weakest, strongest] = std::ranges::minmax(means);
  const double darkest =
      percentile(1, [](const Block& block) { return std::ranges::min(block.means); });
  const double shadow =
      percentile(1, [](const Block& block) { return std::ranges::max(block.means); });
  const double tint = std::min({strongest - weakest, shadow - darkest, (white + 1) / 8});
  const double black = std::max(0.0, std::min({darkest, (white + 1) / 16, weakest - tint / 3}));
  const auto color_of = [&](const Block& block) {
    Rgb color{};
    for (int site = 0; site < 4; ++site) {
      const int index = color_at(info.bayer.pattern, site % 2, site / 2);
      color[index] += (block.means[site] - black) / (white - black) / (index == 1 ? 2 : 1);
    }
    return color;
  };
  const auto brightness = [&](const Block& block) {
    const Rgb color = color_of(block);
    return (color[0] + 2 * color[1] + color[2]) / 4;
  };
  const double bright = percentile(800, brightness);
  Rgb grey{};
  Rgb metered{};
  double metered_weight = 0;
  for (const Block& block : blocks) {
    const Rgb color = color_of(block);
    const double multiple = brightness(block) / bright;
    const double weight = std::clamp((6 - multiple) / 3, 0.0, 1.0);
    const bool is_usable = block.peak < black + 0.95 * (white - black) && color[1] >= 0.004;
    metered_weight += weight;
    for (int c = 0; c < 3; ++c) {
      metered[c] += weight * color[c];
      if (!is_usable) continue;
      grey[c] += color[c] * color[1] * std::max(color[2], color[1] / 8) /
                 std::pow(std::max(multiple / 6, 1.0), 3);
    }
  }

  BayerReport report;
  report.black_levels.fill(black);
  report.red_gain = grey[1] / grey[0];
  report.blue_gain = grey[1] / grey[2];
  report.wanted_gain = settings.exposure_target * metered_weight /
                       (0.2126 * metered[0] * report.red_gain + 0.7152 * metered[1] +
                        0.0722 * metered[2] * report.blue_gain);
  const double least = 1 / std::min({report.red_gain, 1.0, report.blue_gain});
  report.gain = std::min(std::max(report.wanted_gain, least), settings.max_gain);
  return report;
}

}  // namespace cudacam::reference
