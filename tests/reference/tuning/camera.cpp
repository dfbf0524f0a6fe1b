#include "tests/reference/tuning/camera.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

namespace cudacam::reference {
namespace {

using nlohmann::json;
using Numbers = TunedCamera::Numbers;
using ByKelvin = TunedCamera::ByKelvin;

Numbers interpolate(const ByKelvin& entries, double key) {
  const auto above = entries.upper_bound(key);
  if (above == entries.begin()) return above->second;
  const auto below = std::prev(above);
  if (above == entries.end()) return below->second;
  const double share = (key - below->first) / (above->first - below->first);
  Numbers result = below->second;
  for (size_t i = 0; i < result.size(); ++i) {
    result[i] = (1 - share) * result[i] + share * above->second[i];
  }
  return result;
}

ByKelvin from_flat_list(const Numbers& list, int numbers_each) {
  ByKelvin entries;
  for (auto item = list.begin(); item != list.end(); item += numbers_each) {
    entries[*item] = Numbers(item + 1, item + numbers_each);
  }
  return entries;
}

ByKelvin from_objects(const json& list, const char* key) {
  ByKelvin entries;
  for (const json& entry : list) entries[entry["ct"]] = entry[key].get<Numbers>();
  return entries;
}

json blocks_of(std::string text) {
  for (size_t i = 0; (i = text.find_first_of("]}", i + 1)) != text.npos;) {
    char& before = text[text.find_last_not_of(" \t\r\n", i - 1)];
    if (before == ',') before = ' ';
  }
  json blocks = json::parse(text, nullptr, true, /*ignore_comments=*/true);
  for (const json& block : blocks.value("algorithms", json::array())) blocks.update(block);
  return blocks;
}

Numbers luminance_of(const json& block, int columns, int rows) {
  Numbers table = block.value("luminance_lut", Numbers(columns * rows, 1));
  if (block.contains("corner_strength")) {
    const double corner = block["corner_strength"];
    const double a = block.value("asymmetry", 1.0);
    for (int row = 0; row < rows; ++row) {
      for (int column = 0; column < columns; ++column) {
        const double r = std::hypot(a * (column + 0.5 - columns / 2.0), row + 0.5 - rows / 2.0);
        const double root =
            1 + (std::sqrt(corner) - 1) * r * r * 4 / (columns * rows * (1 + a * a));
        table[row * columns + column] = root * root;
      }
    }
  }
  for (double& gain : table) gain = 1 + (gain - 1) * block.value("luminance_strength", 1.0);
  return table;
}

/// `level` at (`x`, `y`), and `rise` more for each squared sensor width from there.
Numbers bowl(bool is_pisp, double level, double rise, double x, double y) {
  const int columns = is_pisp ? 32 : 16;
  const int rows = is_pisp ? 32 : 12;
  Numbers table;
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < columns; ++column) {
      const double distance = std::hypot((column + 0.5) / columns - x, (row + 0.5) / rows - y);
      table.push_back(level * (1 + rise * distance * distance));
    }
  }
  return table;
}

}  // namespace

TunedCamera::TunedCamera(const std::string& text) {
  json blocks = blocks_of(text);
  black_level = blocks["rpi.black_level"].value("black_level", 4096);
  if (const json& awb = blocks["rpi.awb"]; awb.contains("ct_curve") && awb.value("bayes", 1)) {
    curve = from_flat_list(awb["ct_curve"], 3);
    sensitivity = {awb.value("sensitivity_r", 1.0), awb.value("sensitivity_b", 1.0)};
    lowest_kelvin = std::max<double>(curve.begin()->first, awb["modes"]["auto"]["lo"]);
    highest_kelvin = std::min<double>(curve.rbegin()->first, awb["modes"]["auto"]["hi"]);
  }
  matrices = from_objects(blocks["rpi.ccm"]["ccms"], "ccm");
  for (auto& [kelvin, matrix] : matrices) {
    const Numbers given = matrix;
    for (int i = 0; i < 9; ++i) {
      const double grey = given[i / 3 * 3] + given[i / 3 * 3 + 1] + given[i / 3 * 3 + 2];
      if (grey >= 0.9 && grey <= 1.1) matrix[i] /= grey;
    }
  }
  if (blocks.contains("rpi.contrast")) {
    gamma = from_flat_list(blocks["rpi.contrast"]["gamma_curve"], 2);
  }
  if (blocks["target"] == "pisp") columns = rows = 32;
  if (json& alsc = blocks["rpi.alsc"]; alsc.is_object()) {
    luminance = luminance_of(alsc, columns, rows);
    red_tables = from_objects(alsc["calibrations_Cr"], "table");
    blue_tables = from_objects(alsc["calibrations_Cb"], "table");
  }
}

std::array<double, 2> TunedCamera::grey(double kelvin) const {
  const Numbers ratios = interpolate(curve, kelvin);
  return {ratios[0] / sensitivity[0], ratios[1] / sensitivity[1]};
}

Numbers TunedCamera::matrix(double kelvin) const { return interpolate(matrices, kelvin); }

double TunedCamera::tone(double light) const {
  return interpolate(gamma, light * 65535)[0] / 65535;
}

std::array<Numbers, 3> TunedCamera::shading(double kelvin) const {
  const Numbers green = luminance.empty() ? Numbers(columns * rows, 1) : luminance;
  const auto color = [&](const ByKelvin& tables) {
    if (tables.empty()) return Numbers(green);
    Numbers table = interpolate(tables, kelvin);
    const double least = std::ranges::min(table);
    for (size_t i = 0; i < table.size(); ++i) table[i] *= green[i] / least;
    return table;
  };
  return {color(red_tables), green, color(blue_tables)};
}

double TunedCamera::gain_at(const Numbers& table, double x, double y) const {
  const double column = std::clamp(x * columns - 0.5, 0.0, columns - 1.0);
  const double row = std::clamp(y * rows - 0.5, 0.0, rows - 1.0);
  double gain = 0;
  for (int j = std::floor(row); j <= std::ceil(row); ++j) {
    for (int i = std::floor(column); i <= std::ceil(column); ++i) {
      gain += table[j * columns + i] * (1 - std::abs(i - column)) * (1 - std::abs(j - row));
    }
  }
  return gain;
}

std::string invented_tuning(const TuningForm& form) {
  json blocks = json::parse(R"({
    "rpi.black_level": {"black_level": 3840},
    "rpi.agc": {"y_target": [0, 0.16]},
    "rpi.awb": {
      "ct_curve": [2400, 0.98, 0.33, 3200, 0.76, 0.43, 4600, 0.58, 0.59, 6000, 0.5, 0.7,
                   8500, 0.43, 0.8],
      "modes": {"auto": {"lo": 2600, "hi": 9000}},
      "sensitivity_r": 1.05, "sensitivity_b": 0.97,
      "transverse_pos": 0.02, "transverse_neg": 0.04},
    "rpi.ccm": {"ccms": [
      {"ct": 2800, "ccm": [1.5, -0.3, -0.2, -0.45, 1.7, -0.25, 0.1, -1.0, 1.9]},
      {"ct": 6000, "ccm": [1.9, -0.7, -0.2, -0.2, 1.6, -0.4, 0.0, -0.5, 1.5]}]},
    "rpi.contrast": {"gamma_curve": [0, 0, 2000, 9000, 8000, 25000, 24000, 48000, 65535, 65535]}
  })");
  if (!form.has_tone_curve) blocks.erase("rpi.contrast");
  const auto table = [&](double kelvin, double level, double rise, double x, double y) {
    return json{{"ct", kelvin}, {"table", bowl(form.is_pisp, level, rise, x, y)}};
  };
  blocks["rpi.alsc"] = {
      {"luminance_strength", 0.8},
      {"luminance_lut", bowl(form.is_pisp, 1, 2.5, 0.45, 0.56)},
      {"calibrations_Cr", {table(3000, 1.2, 0.6, 0.4, 0.5), table(6500, 2.1, 0.2, 0.6, 0.4)}},
      {"calibrations_Cb",
       {table(2800, 2.4, 0.1, 0.5, 0.7), table(4000, 1.8, -0.2, 0.5, 0.5),
        table(7000, 1.3, 0.3, 0.3, 0.5)}}};
  if (form.version == 1) return blocks.dump(1);
  json file = {{"version", 2.0}, {"target", form.is_pisp ? "pisp" : "bcm2835"}};
  for (const auto& [name, block] : blocks.items()) file["algorithms"].push_back({{name, block}});
  return file.dump(1);
}

}  // namespace cudacam::reference
