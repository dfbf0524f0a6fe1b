// The properties that are lists of numbers, which are written like a kernel.
#include <algorithm>
#include <cmath>

#include "core/bayer/settings.h"
#include "core/convolve/kernel_text.h"
#include "core/error.h"

namespace cudacam {
namespace {

// Far beyond any sensor's matrix, and small enough that single precision cannot overflow.
constexpr double kMaxCoefficient = 1024;

Kernel parse_table(std::string_view property, std::string_view text) try {
  std::vector<Kernel> tables = parse_kernels(text);
  if (tables.size() > 1) throw Error(ErrorKind::Setting, "there is more than one list");
  return std::move(tables.front());
} catch (const Error& error) {
  throw Error(error.origin(), property, ": ", error.what());
}

bool is_blank(std::string_view text) { return text.find_first_not_of(" \t\r\n") == text.npos; }

}  // namespace

ColorMatrix parse_color_matrix(std::string_view text) {
  if (is_blank(text)) return kIdentityMatrix;
  const Kernel numbers = parse_table("color-matrix", text);
  ColorMatrix matrix{};
  if (numbers.coefficients.size() != matrix.size()) {
    throw Error(ErrorKind::Setting, "color-matrix needs 3 rows of 3 numbers, not ", numbers.height,
                " rows of ", numbers.width);
  }
  std::ranges::copy(numbers.coefficients, matrix.begin());
  for (const double coefficient : matrix) {
    if (std::abs(coefficient) > kMaxCoefficient) {
      throw Error(ErrorKind::Setting, "color-matrix has ", coefficient,
                  ", but its numbers must be from -", kMaxCoefficient, " to ", kMaxCoefficient);
    }
  }
  return matrix;
}

std::optional<BlackLevels> parse_black_levels(std::string_view text) {
  if (is_blank(text)) return std::nullopt;
  const std::vector<double> numbers = parse_table("black-levels", text).coefficients;
  BlackLevels levels{};
  if (numbers.size() != levels.size()) {
    throw Error(ErrorKind::Setting,
                "black-levels needs 4 numbers (red, green beside red, green beside blue, blue), "
                "not ",
                numbers.size());
  }
  std::ranges::copy(numbers, levels.begin());
  if (const double least = std::ranges::min(levels); least < 0) {
    throw Error(ErrorKind::Setting, "black-levels has ", least, ", but none can be negative");
  }
  return levels;
}

ShadingArea parse_shading_area(std::string_view text) {
  if (is_blank(text)) return {};
  const std::vector<double> numbers = parse_table("shading-area", text).coefficients;
  if (numbers.size() != 4) {
    throw Error(ErrorKind::Setting, "shading-area has ", numbers.size(),
                " numbers, but needs x, y, width and height");
  }
  const ShadingArea area = {numbers[0], numbers[1], numbers[2], numbers[3]};
  // Fractions that were rounded to three places may add up to a little more than 1.
  constexpr double kEdge = 1.002;
  if (area.x < 0 || area.y < 0 || area.width <= 0 || area.height <= 0 ||
      area.x + area.width > kEdge || area.y + area.height > kEdge) {
    throw Error(ErrorKind::Setting,
                "shading-area must be a part of the sensor, which is 0 0 1 1, but is ", area.x, " ",
                area.y, " ", area.width, " ", area.height);
  }
  return area;
}

Decompanding parse_decompanding(std::string_view text) {
  if (is_blank(text)) return {};
  const Kernel table = parse_table("decompand", text);
  if (table.width != 2 || table.height < 2 || table.height > Decompanding::kMaxPoints) {
    throw Error(ErrorKind::Setting, "decompand needs 2 to ", Decompanding::kMaxPoints,
                " knees as \"code linear; code linear\", but has ", table.height, " rows of ",
                table.width);
  }
  constexpr int kMaxCode = 1 << 16;
  Decompanding knees;
  for (int i = 0; i < table.height; ++i) {
    const auto code = static_cast<float>(table.at(0, i));
    const auto linear = static_cast<float>(table.at(1, i));
    if (code < 0 || code > kMaxCode || linear < 0 || linear > kMaxLinearValue) {
      throw Error(ErrorKind::Setting, "decompand: knee ", i + 1, " needs a code from 0 to ",
                  kMaxCode, " and a linear value from 0 to ", kMaxLinearValue);
    }
    if (i > 0 && (code <= knees.x[i - 1] || linear <= knees.y[i - 1])) {
      throw Error(ErrorKind::Setting, "decompand: both numbers of knee ", i + 1,
                  " must be above those of knee ", i);
    }
    knees.append(code, linear);
  }
  return knees;
}

}  // namespace cudacam
