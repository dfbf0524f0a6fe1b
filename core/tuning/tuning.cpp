#include "core/tuning/tuning.h"

#include <algorithm>
#include <cstdlib>
#include <span>

#include "core/file.h"
#include "core/tuning/json_value.h"

namespace cudacam {
namespace {

// Far beyond what any camera needs, and narrow enough that no product overflows.
constexpr Bounds kKelvin = {1, 1e6};
constexpr Bounds kRatio = {1e-3, 1e3};
constexpr Bounds kCoefficient = {-1024, 1024};
constexpr Bounds kCode = {0, 65535};
constexpr size_t kMaxItems = 4096;

/// Reads the next of a list of rising numbers.
float rising(const JsonValue& value, Bounds bounds, const float* earlier, int count) {
  const float number = value.number(bounds);
  if (count > 0 && number <= earlier[count - 1]) {
    value.fail("is ", number, ", but must be above the ", earlier[count - 1], " before it");
  }
  return number;
}

/// The items of a flat list of points.
std::vector<JsonValue> points(const JsonValue& list, size_t numbers_each, size_t max_points,
                              size_t least_points = 2) {
  std::vector<JsonValue> items = list.items(numbers_each * max_points);
  if (items.size() % numbers_each != 0 || items.size() < least_points * numbers_each) {
    list.fail("has ", items.size(), " numbers, but needs ", least_points, " or more points of ",
              numbers_each);
  }
  return items;
}

/// Of a curve over the analogue gain, which frames do not tell.
float level_at_unit_gain(const JsonValue& list) {
  Polyline<64> curve;
  const auto items = points(list, 2, curve.kMaxPoints, 1);
  for (size_t i = 0; i < items.size(); i += 2) {
    curve.append(rising(items[i], {0, 1e6}, curve.x, curve.count), items[i + 1].number(kCode));
  }
  return curve(1);
}

void read_black_levels(const JsonValue& block, Tuning& tuning) {
  const auto level_of = [&](const std::string& color) {
    for (const std::string& suffix : {color, std::string()}) {
      if (const auto list = block.find("black_level_func" + suffix))
        return level_at_unit_gain(*list);
    }
    return block.number_or("black_level" + color, block.number_or("black_level", 4096, kCode),
                           kCode);
  };
  tuning.black = {true, {level_of("_r"), level_of("_g"), level_of("_b")}};
}

KelvinRange read_automatic_range(const JsonValue& block, KelvinRange whole) {
  const auto modes = block.find("modes");
  const auto mode = modes ? modes->find("auto") : std::nullopt;
  if (!mode) return whole;
  const float lowest = (*mode)["lo"].number({0, kKelvin.most});
  const float highest = (*mode)["hi"].number({lowest, kKelvin.most});
  return {std::clamp(lowest, whole.lowest, whole.highest),
          std::clamp(highest, whole.lowest, whole.highest)};
}

void read_temperature_curve(const JsonValue& block, Tuning& tuning) {
  const auto list = block.find("ct_curve");
  const auto uses_curve = block.find("bayes");
  if (!list || (uses_curve && !uses_curve->flag())) return;
  TemperatureCurve& curve = tuning.temperature_curve;
  const auto items = points(*list, 3, TemperatureCurve::kMaxPoints);
  for (size_t i = 0; i < items.size(); i += 3, ++curve.count) {
    curve.kelvin[curve.count] = rising(items[i], kKelvin, curve.kelvin, curve.count);
    curve.grey[curve.count] = {items[i + 1].number(kRatio), items[i + 2].number(kRatio)};
  }
  curve.sensitivity = {block.number_or("sensitivity_r", 1, kRatio),
                       block.number_or("sensitivity_b", 1, kRatio)};
  curve.magenta_limit = block.number_or("transverse_pos", 0.01F, {0, kRatio.most});
  curve.green_limit = block.number_or("transverse_neg", 0.01F, {0, kRatio.most});
  curve.automatic_range =
      read_automatic_range(block, {curve.kelvin[0], curve.kelvin[curve.count - 1]});
}

/// Some matrices were fitted freely, and would tint grey and blown light by a few percent. A row
/// that is further off is meant to be.
void keep_grey_neutral(float (&row)[3]) {
  const float sum = row[0] + row[1] + row[2];
  if (std::abs(sum - 1) > 0.1F) return;
  for (float& coefficient : row) coefficient /= sum;
}

void read_matrices(const JsonValue& block, Tuning& tuning) {
  ColorMatrices& matrices = tuning.matrices;
  for (const JsonValue& entry : block["ccms"].items(ColorMatrices::kMaxMatrices)) {
    matrices.kelvin[matrices.count] = rising(entry["ct"], kKelvin, matrices.kelvin, matrices.count);
    const auto items = entry["ccm"].items(kMaxItems);
    if (items.size() != 9) entry["ccm"].fail("has ", items.size(), " numbers, but needs 9");
    auto& matrix = matrices.matrices[matrices.count++];
    for (int i = 0; i < 9; ++i) matrix[i / 3][i % 3] = items[i].number(kCoefficient);
    std::ranges::for_each(matrix, keep_grey_neutral);
  }
  if (matrices.empty()) block["ccms"].fail("is empty");
}

void read_tone_curve(const JsonValue& block, Tuning& tuning) {
  ToneCurve& curve = tuning.tone_curve;
  const auto items = points(block["gamma_curve"], 2, ToneCurve::kMaxPoints);
  for (size_t i = 0; i < items.size(); i += 2) {
    curve.append(rising(items[i], kCode, curve.x, curve.count), items[i + 1].number(kCode));
  }
  for (int i = 0; i < curve.count; ++i) {
    curve.x[i] /= kCode.most;
    curve.y[i] /= kCode.most;
  }
}

void read_table(const JsonValue& list, const ShadingTables& grid, float* table) {
  const auto items = list.items(kMaxItems);
  if (std::ssize(items) != grid.cells()) {
    list.fail("has ", items.size(), " numbers, but the grid of the file's target has ",
              grid.columns, "x", grid.rows);
  }
  std::ranges::transform(items, table, [](const JsonValue& item) { return item.number(kRatio); });
}

/// The fall-off of an ideal lens, with the fourth power of the cosine.
void generate_luminance(const JsonValue& block, ShadingTables& shading) {
  const double rise = std::sqrt(block["corner_strength"].number({1, 100})) - 1;
  const double asymmetry = block.number_or("asymmetry", 1, {0, 100});
  const double corner_square = shading.cells() / 4.0 * (1 + asymmetry * asymmetry);
  for (int cell = 0; cell < shading.cells(); ++cell) {
    const auto [row, column] = std::div(cell, shading.columns);
    const double x = (column - (shading.columns - 1) / 2.0) * asymmetry;
    const double y = row - (shading.rows - 1) / 2.0;
    shading.luminance[cell] = std::pow(1 + rise * (x * x + y * y) / corner_square, 2);
  }
}

void find_least_gains(int cells, ColorShading& color) {
  for (int step = 0; step <= (color.count - 1) * ColorShading::kSteps; ++step) {
    const auto [lower, part] = std::div(step, ColorShading::kSteps);
    const Blend blend = {lower, lower + (part > 0),
                         static_cast<float>(part) / ColorShading::kSteps};
    float least = INFINITY;
    for (int cell = 0; cell < cells; ++cell) {
      least = std::min(least,
                       blend.mix(color.tables[blend.lower][cell], color.tables[blend.upper][cell]));
    }
    color.least_gain.append(blend.mix(color.kelvin[blend.lower], color.kelvin[blend.upper]), least);
  }
}

void read_color_shading(const std::optional<JsonValue>& list, const ShadingTables& grid,
                        ColorShading& color) {
  if (list) {
    for (const JsonValue& entry : list->items(ColorShading::kMaxTables)) {
      color.kelvin[color.count] = rising(entry["ct"], kKelvin, color.kelvin, color.count);
      read_table(entry["table"], grid, color.tables[color.count++]);
    }
  }
  if (color.count == 0) std::ranges::fill(color.tables[color.count++], 1);
  find_least_gains(grid.cells(), color);
}

void read_shading(const JsonValue& block, bool is_pisp, ShadingTables& shading) {
  shading.columns = is_pisp ? 32 : 16;
  shading.rows = is_pisp ? 32 : 12;
  const std::span luminance(shading.luminance, shading.cells());
  if (block.find("corner_strength")) {
    generate_luminance(block, shading);
  } else if (const auto table = block.find("luminance_lut")) {
    read_table(*table, shading, shading.luminance);
  } else {
    std::ranges::fill(luminance, 1);
  }
  const float strength = block.number_or("luminance_strength", 1, {0, 10});
  for (float& gain : luminance) gain = 1 + (gain - 1) * strength;
  if (std::ranges::min(luminance) <= 0) {
    block["luminance_strength"].fail("takes a gain of luminance_lut to 0 or below");
  }
  read_color_shading(block.find("calibrations_Cr"), shading, shading.red);
  read_color_shading(block.find("calibrations_Cb"), shading, shading.blue);
}

/// The parts of a file that differ between its versions.
class Blocks {
 public:
  explicit Blocks(const JsonValue& file) {
    const float version = file.number_or("version", 1, {1, INFINITY});
    if (version >= 3) file["version"].fail("is ", version, ", but only 1 and 2 are known");
    if (version < 2 && file.find("algorithms")) file["algorithms"].fail("needs \"version\": 2.0");
    holders_ = version < 2 ? std::vector{file} : file["algorithms"].items(kMaxItems);
    const auto target = file.find("target");
    is_pisp_ = target && target->text() == "pisp";
    if (target && !is_pisp_ && target->text() != "bcm2835") target->fail("must be bcm2835 or pisp");
  }

  bool is_pisp() const { return is_pisp_; }

  /// The block of that name, if it is switched on.
  std::optional<JsonValue> find(const std::string& name) const {
    std::optional<JsonValue> found;
    for (const JsonValue& holder : holders_) {
      const auto member = holder.find(name);
      if (!member) continue;
      const JsonValue block = member->renamed(name);
      if (const auto enabled = block.find("enabled"); enabled && !enabled->flag()) continue;
      if (found) block.fail("is there twice");
      found = block;
    }
    return found;
  }

 private:
  std::vector<JsonValue> holders_;
  bool is_pisp_ = false;
};

}  // namespace

std::shared_ptr<const Tuning> parse_tuning(std::string_view text) {
  const nlohmann::json document = parse_json(text);
  const JsonValue file(document, "");
  const Blocks blocks(file);
  // Version 1 has no mark of its own, so any other JSON object would pass for an empty one.
  const auto is_block = [](const auto& item) {
    return item.key().find("rpi.") != std::string::npos;
  };
  if (!file.find("algorithms") &&
      std::none_of(document.items().begin(), document.items().end(), is_block)) {
    file.fail("is no camera tuning file: it has neither algorithms nor any rpi block");
  }

  auto tuning = std::make_shared<Tuning>();
  if (const auto block = blocks.find("rpi.black_level")) read_black_levels(*block, *tuning);
  if (const auto block = blocks.find("rpi.awb")) read_temperature_curve(*block, *tuning);
  if (const auto block = blocks.find("rpi.ccm")) read_matrices(*block, *tuning);
  if (const auto block = blocks.find("rpi.contrast")) read_tone_curve(*block, *tuning);
  if (const auto block = blocks.find("rpi.alsc")) {
    read_shading(*block, blocks.is_pisp(), tuning->shading);
  }
  return tuning;
}

std::shared_ptr<const Tuning> load_tuning(const std::string& path) try {
  return parse_tuning(read_regular_file(path, kMaxTuningBytes));
} catch (const Error& error) {
  throw Error(error.origin(), "Cannot load the tuning-file ", path, ": ", error.what());
}

}  // namespace cudacam
