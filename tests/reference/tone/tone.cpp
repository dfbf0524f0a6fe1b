#include "tests/reference/tone/tone.h"

#include <algorithm>
#include <cmath>
#include <opencv2/imgproc.hpp>
#include <vector>

namespace cudacam::reference {
namespace {

constexpr int kLevels = 32;
constexpr int kLowestStop = -26;

/// Whole at each power of two, and linear in the luminance between them.
double level_of(double luminance) {
  int exponent = 0;
  const double mantissa = std::frexp(std::clamp(luminance, 0x1p-26, 31.99), &exponent);
  return exponent - 1 - kLowestStop + (2 * mantissa - 1);
}

double stops_of(double level) {
  return std::floor(level) + kLowestStop + std::log2(1 + level - std::floor(level));
}

double tent(double distance) { return std::max(1 - std::abs(distance), 0.0); }

/// The mean of the values between two shares of their total weight.
double mean_between(std::vector<std::pair<double, double>> weighted, double first, double last) {
  std::ranges::sort(weighted);
  double total = 0;
  for (const auto& [value, weight] : weighted) total += weight;
  double share = 0;
  double sum = 0;
  for (const auto& [value, weight] : weighted) {
    const double next = share + weight / total;
    sum += value * std::max(std::min(next, last) - std::max(share, first), 0.0);
    share = next;
  }
  return sum / (last - first);
}

double percentile(const cv::Mat1f& values, double share) {
  std::vector<float> sorted(values.begin(), values.end());
  std::ranges::nth_element(sorted, sorted.begin() + static_cast<int>(share * sorted.size()));
  return sorted[share * sorted.size()];
}

/// Log luminance less its 9x9 mean.
cv::Mat1f fine_detail(const cv::Mat1f& luminance) {
  cv::Mat1f logarithm;
  cv::Mat1f mean;
  cv::log(cv::max(luminance, 1e-9), logarithm);
  cv::blur(logarithm, mean, {9, 9});
  return logarithm - mean;
}

}  // namespace

cv::Mat1d local_tone_gains(const cv::Mat1f& luminance, double white_codes, double dark_variance) {
  const auto cells_for = [](int count, int side) { return (count + side - 1) / side; };
  const int step = cells_for(std::max(luminance.cols, luminance.rows), 512);
  const int side =
      std::max(4, cells_for(cells_for(std::max(luminance.cols, luminance.rows), step), 32));
  const int rows = std::max(2, cells_for(luminance.rows, side * step));
  const int columns = std::max(2, cells_for(luminance.cols, side * step));
  const std::vector<int> shape = {rows, columns, kLevels};

  cv::Mat weights(shape, CV_64F, 0.0);
  cv::Mat levels(shape, CV_64F, 0.0);
  for (int y = 0; y < luminance.rows; y += step) {
    for (int x = 0; x < luminance.cols; x += step) {
      if (luminance(y, x) * white_codes <= 0.2) continue;
      const double level = level_of(luminance(y, x));
      for (const int node : {static_cast<int>(level), static_cast<int>(level) + 1}) {
        weights.at<double>(y / step / side, x / step / side, node) += tent(level - node);
        levels.at<double>(y / step / side, x / step / side, node) += tent(level - node) * level;
      }
    }
  }

  cv::Mat bases(shape, CV_64F);
  std::vector<std::pair<double, double>> weighted_bases;
  const double taps[] = {1 / 6.0, 4 / 6.0, 1, 4 / 6.0, 1 / 6.0};
  for (int node = 0; node < rows * columns * kLevels; ++node) {
    const int row = node / kLevels / columns;
    const int column = node / kLevels % columns;
    const int level = node % kLevels;
    double weight = 1;
    double sum = level;
    for (int j = std::max(row - 2, 0); j < std::min(row + 3, rows); ++j) {
      for (int i = std::max(column - 2, 0); i < std::min(column + 3, columns); ++i) {
        for (int k = std::max(level - 2, 0); k < std::min(level + 3, kLevels); ++k) {
          const double tap = taps[j - row + 2] * taps[i - column + 2] * taps[k - level + 2];
          weight += tap * weights.at<double>(j, i, k);
          sum += tap * levels.at<double>(j, i, k);
        }
      }
    }
    bases.at<double>(row, column, level) = stops_of(sum / weight);
    // The percentiles are those of a histogram with 32 bins a stop.
    const double place = 32 * stops_of(sum / weight);
    for (const double bin : {std::floor(place), std::floor(place) + 1}) {
      const double part = weights.at<double>(row, column, level) * tent(bin - place);
      if (part > 0) weighted_bases.emplace_back(bin / 32, part);
    }
  }

  const double low = mean_between(weighted_bases, 0.019, 0.021);
  const double high = mean_between(weighted_bases, 0.989, 0.991);
  const double slope = high - low > 5 ? 5 / (high - low) : 1;
  const double top = 0.16 * std::pow(0.65 / 0.16, std::min((high - low) / 5, 1.0));
  const double capped = std::min(std::max(std::sqrt(dark_variance), 12.0) / white_codes, 0.003);
  const double most_gain = std::lerp(1, std::max(white_codes / 128, 8.0),
                                     std::clamp(std::exp2(high) / capped - 1, 0.0, 1.0));
  const auto node_gain = [&](int row, int column, int level) {
    const double base = std::max(bases.at<double>(row, column, level), low);
    return std::min(top * std::exp2(slope * (base - high) - base), most_gain);
  };

  cv::Mat1d gains(luminance.size());
  for (int y = 0; y < luminance.rows; ++y) {
    for (int x = 0; x < luminance.cols; ++x) {
      const double row = std::clamp((1.0 * y / step + 0.5) / side - 0.5, 0.0, rows - 1.0);
      const double column = std::clamp((1.0 * x / step + 0.5) / side - 0.5, 0.0, columns - 1.0);
      const double level = level_of(luminance(y, x));
      double inverse = 0;
      for (int j = std::floor(row); j <= std::ceil(row); ++j) {
        for (int i = std::floor(column); i <= std::ceil(column); ++i) {
          for (int k = std::floor(level); k <= std::ceil(level); ++k) {
            inverse += tent(j - row) * tent(i - column) * tent(k - level) / node_gain(j, i, k);
          }
        }
      }
      gains(y, x) = 1 / inverse;
    }
  }
  return gains;
}

cv::Mat1f room_with_window(int width, int height) {
  cv::Mat1f scene(height, width);
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const double across = 1.0 * x / width;
      const double down = 1.0 * y / height;
      const bool is_window = across > 0.55 && across < 0.93 && down > 0.1 && down < 0.55;
      const double stops = is_window ? -1 - 2 * down : -14 + 5 * across + 2 * down;
      scene(y, x) = std::exp2(stops + 0.4 * std::sin(0.7 * x) * std::cos(0.6 * y));
    }
  }
  double brightest = 0;
  cv::minMaxLoc(scene, nullptr, &brightest);
  return scene / brightest;
}

std::string ToneQuality::shortfalls() const {
  std::string text;
  const auto need = [&](const std::string& name, double value, double least, double most) {
    const bool is_within = value >= least && value <= most;
    if (!is_within) text += name + " is " + std::to_string(value) + "; ";
  };
  need("clipped_share", clipped_share, 0, 0.02);
  need("dark_code", dark_code, 25, INFINITY);
  need("bright_code", bright_code, 150, 230);
  need("dark_contrast", dark_contrast, 0.65, INFINITY);
  need("bright_contrast", bright_contrast, 0.4, INFINITY);
  return text;
}

ToneQuality judge_tone(const cv::Mat1f& scene, const cv::Mat3b& codes) {
  const auto linear = [](double code) {
    const double x = code / 255;
    return x <= 0.04045 ? x / 12.92 : std::pow((x + 0.055) / 1.055, 2.4);
  };
  cv::Mat1f shown(scene.size());
  cv::Mat1f mean_code(scene.size());
  ToneQuality quality;
  for (int i = 0; i < scene.rows * scene.cols; ++i) {
    const cv::Vec3b& pixel = codes(i);
    const int largest = std::max({pixel[0], pixel[1], pixel[2]});
    quality.clipped_share += (largest >= 254 || largest <= 2) / static_cast<double>(scene.total());
    shown(i) = 0.2126 * linear(pixel[0]) + 0.7152 * linear(pixel[1]) + 0.0722 * linear(pixel[2]);
    mean_code(i) = (pixel[0] + pixel[1] + pixel[2]) / 3.0;
  }
  const cv::Mat1f scene_detail = fine_detail(scene);
  const cv::Mat1f shown_detail = fine_detail(shown);
  cv::Mat1f nearby_detail;
  cv::dilate(cv::abs(scene_detail), nearby_detail, cv::Mat1b::ones(9, 9));
  const auto contrast = [&](const cv::Mat& part) {
    const cv::Mat away_from_edges = part & (nearby_detail < std::log(2));
    return cv::norm(shown_detail, cv::NORM_L2, away_from_edges) /
           cv::norm(scene_detail, cv::NORM_L2, away_from_edges);
  };
  const cv::Mat dark = scene <= percentile(scene, 0.1);
  const cv::Mat bright = scene >= percentile(scene, 0.9);
  quality.dark_code = cv::mean(mean_code, dark)[0];
  quality.bright_code = cv::mean(mean_code, bright)[0];
  quality.dark_contrast = contrast(dark);
  quality.bright_contrast = contrast(bright);
  return quality;
}

}  // namespace cudacam::reference
