// What users set, and the reading and checking of it.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string_view>

#include "core/image.h"
#include "core/tuning/decompand.h"
#include "core/tuning/shading.h"

namespace cudacam {

struct Tuning;

/// `None` is not for users: it is what a monochrome sensor gets.
enum class DemosaicMethod { Bilinear, Malvar, Adaptive, None };
/// `Auto` is as the input's format says. The next four are in the order of `BayerPattern`.
enum class PatternChoice { Auto, Bggr, Rggb, Grbg, Gbrg, Mono };
enum class ToneMapping { None, Global, Local };
enum class Transfer { None, Srgb, Bt709 };

using ColorMatrix = std::array<double, 9>;
inline constexpr ColorMatrix kIdentityMatrix = {1, 0, 0, 0, 1, 0, 0, 0, 1};

inline constexpr double kAutomaticBlackLevel = -1;
/// Red, green beside red, green beside blue, blue.
using BlackLevels = std::array<double, 4>;

/// The defaults change no value. docs/cudaisp.md explains the properties of the same names.
struct BayerSettings {
  DemosaicMethod method = DemosaicMethod::Malvar;
  PatternChoice pattern = PatternChoice::Auto;
  int bit_shift = 0;
  double black_level = 0;  ///< codes, or `kAutomaticBlackLevel`
  std::optional<BlackLevels> black_levels = {};
  double white_level = 0;  ///< codes; 0 is the highest there is
  double gain = 1;
  double red_gain = 1;
  double blue_gain = 1;
  ColorMatrix color_matrix = kIdentityMatrix;
  double saturation = 1;
  double contrast = 1;
  ToneMapping tone_mapping = ToneMapping::None;
  Transfer transfer = Transfer::None;

  bool auto_white_balance = false;
  bool auto_color_matrix = false;
  bool auto_exposure = false;
  double exposure_target = 0.16;
  double max_gain = 8;
  bool drives_sensor = false;

  bool corrects_defects = false;
  double denoise = 0;
  double temporal_denoise = 0;

  Crop crop = {};
  Direction direction = Direction::Identity;

  std::shared_ptr<const Tuning> tuning = {};
  double shading = 1;
  ShadingArea shading_area = {};
  Decompanding decompanding = {};

  bool gather_statistics = false;
};

/// The defaults of `cudaisp`: a finished picture from a sensor that nothing is known about.
BayerSettings automatic_settings();

/// Nine numbers in the text form of a kernel, as three rows or as one. Empty text is the identity.
ColorMatrix parse_color_matrix(std::string_view text);

/// Four numbers in the same form, or empty text for none.
std::optional<BlackLevels> parse_black_levels(std::string_view text);

/// Throws if the settings make no sense for the input, which is a mosaic or grey.
void check_settings(const BayerSettings& settings, const ImageInfo& input);

bool is_monochrome(const ImageInfo& input, const BayerSettings& settings);

/// Grey caps do not say how many of 16 bits the sensor uses.
bool infers_depth(const ImageInfo& input, const BayerSettings& settings);

/// How the input's samples are stored, with the pattern that starts at the crop's corner.
BayerFormat mosaic_format(const ImageInfo& input, const BayerSettings& settings);

/// Those that are set, else the tuning file's; none if they must be estimated.
std::optional<BlackLevels> known_black_levels(const BayerSettings& settings,
                                              const BayerFormat& format);

/// The white level in codes, with 0 resolved.
double white_level_of(const BayerSettings& settings, const BayerFormat& format);

/// The matrix, unless a tuning file has a better one.
const ColorMatrix& untuned_matrix(const BayerSettings& settings);

}  // namespace cudacam
