#include "gst/elements/bayer/properties.h"

#include <numeric>

#include "core/error.h"
#include "core/tuning/tuning.h"

namespace cudacam::gst {
namespace {

constexpr double kMaxGain = 1024;
constexpr double kMaxStrength = 8;
constexpr std::string_view kAutomaticMatrix = "auto";

constexpr GEnumValue kMethods[] = {
    choice(DemosaicMethod::Bilinear, "bilinear", "Mean of the nearest samples, as in bayer2rgb"),
    choice(DemosaicMethod::Malvar, "malvar", "Malvar-He-Cutler 5x5: sharper, and as fast"),
    choice(DemosaicMethod::Adaptive, "adaptive", "Follows edges: fewest colour fringes, slowest"),
    {},
};
constexpr GEnumValue kPatterns[] = {
    choice(PatternChoice::Auto, "auto", "As the caps say"),
    choice(PatternChoice::Bggr, "bggr", "Blue, green / green, red"),
    choice(PatternChoice::Rggb, "rggb", "Red, green / green, blue"),
    choice(PatternChoice::Grbg, "grbg", "Green, red / blue, green"),
    choice(PatternChoice::Gbrg, "gbrg", "Green, blue / red, green"),
    choice(PatternChoice::Mono, "mono", "No colour filter: the samples are grey"),
    {},
};
constexpr GEnumValue kExposures[] = {
    choice(false, "manual", "Use gain"),
    choice(true, "auto", "Follow the scene"),
    {},
};
constexpr GEnumValue kWhiteBalances[] = {
    choice(false, "manual", "Use red-gain and blue-gain"),
    choice(true, "auto", "Follow the scene"),
    {},
};
constexpr GEnumValue kToneMappings[] = {
    choice(ToneMapping::None, "none", "Clip at white"),
    choice(ToneMapping::Global, "global", "Roll highlights off, or apply the tuning file's curve"),
    choice(ToneMapping::Local, "local", "Show shadows and highlights together, for HDR scenes"),
    {},
};
constexpr GEnumValue kTransfers[] = {
    choice(Transfer::None, "none", "Leave the values as they are"),
    choice(Transfer::Srgb, "srgb", "sRGB, for displays and stills"),
    choice(Transfer::Bt709, "bt709", "BT.709, for video"),
    {},
};

std::shared_ptr<const Tuning> read_tuning(const std::string& path) {
  return path.empty() ? nullptr : load_tuning(path);
}

Property bit_shift_property(BayerSettings& plain) {
  return uint_property({"bit-shift", "Bit shift",
                        "Bits by which each 16-bit word is shifted right, for MSB-aligned sensors"},
                       plain.bit_shift, 0, 15);
}

Properties sensor_properties(BayerProperties& own) {
  BayerSettings& plain = own.plain;
  const bool is_untuned = own.tuning_file.path.empty();
  constexpr const char* kUntuned = "an empty tuning-file";
  return {
      enum_property(
          {"pattern", "Pattern", "The top-left 2x2 cell, if the caps do not say it rightly"},
          plain.pattern, enum_type("GstCudacamBayerPattern", kPatterns)),
      bit_shift_property(plain),
      string_property({"decompand", "Decompand",
                       "The knee points of an HDR sensor: code linear; code linear; ..."},
                      own.decompand),
      double_property(
          {"black-level", "Black level",
           "The sensor code that becomes black (-1 = the tuning file's, else estimated)"},
          plain.black_level, kAutomaticBlackLevel, kMaxLinearValue)
          .void_if(!own.black_levels.empty(), "black-levels"),
      string_property({"black-levels", "Black levels",
                       "One each for red, green beside red, green beside blue, and blue"},
                      own.black_levels),
      double_property({"white-level", "White level",
                       "The sensor code that becomes full scale (0 = the highest there is)"},
                      plain.white_level, 0, kMaxLinearValue),
      file_property({"tuning-file", "Tuning file",
                     "A Raspberry Pi camera tuning file, for lens shading and whatever is on auto"},
                    own.tuning_file, read_tuning)
          .reloading(),
      double_property({"shading", "Shading", "Strength of the lens-shading correction (0 = off)"},
                      plain.shading, 0, 2)
          .void_if(is_untuned, kUntuned),
      string_property(
          {"shading-area", "Shading area",
           "The part of the sensor that the input covers: x y width height, from 0 to 1"},
          own.shading_area)
          .void_if(is_untuned, kUntuned)
          .void_if(plain.shading == 0, "shading=0"),
  };
}

Properties cleaning_properties(BayerSettings& plain) {
  return {
      bool_property({"defect-correction", "Defect correction", "Replace hot and dead pixels"},
                    plain.corrects_defects),
      double_property(
          {"denoise", "Denoise",
           "Strength of denoising within a frame, relative to the measured noise (0 = off)"},
          plain.denoise, 0, kMaxStrength),
      double_property(
          {"temporal-denoise", "Temporal denoise",
           "Strength of denoising across frames, relative to the measured noise (0 = off)"},
          plain.temporal_denoise, 0, kMaxStrength),
  };
}

Properties tone_properties(BayerProperties& own) {
  BayerSettings& plain = own.plain;
  const bool is_manual = !plain.auto_exposure;
  const bool is_local = plain.tone_mapping == ToneMapping::Local;
  return {
      enum_property({"exposure", "Exposure", "Where the gain comes from"}, plain.auto_exposure,
                    enum_type("GstCudacamExposure", kExposures)),
      double_property({"gain", "Gain", "Linear factor for all three colours, with manual exposure"},
                      plain.gain, 0, kMaxGain)
          .void_if(is_local, "tone-mapping=local")
          .void_if(!is_manual, "exposure=auto"),
      double_property({"exposure-target", "Exposure target",
                       "The mean linear luminance that automatic exposure aims at"},
                      plain.exposure_target, 0.001, 1)
          .void_if(is_local && own.sensor.device.empty(), "tone-mapping=local")
          .void_if(is_manual, "exposure=manual"),
      double_property({"max-gain", "Maximum gain", "The most gain that automatic exposure uses"},
                      plain.max_gain, 1, kMaxGain)
          .void_if(is_local, "tone-mapping=local")
          .void_if(is_manual, "exposure=manual"),
      enum_property({"tone-mapping", "Tone mapping", "What becomes of light beyond white"},
                    plain.tone_mapping, enum_type("GstCudacamToneMapping", kToneMappings)),
      enum_property({"transfer", "Transfer", "The curve that encodes linear light"}, plain.transfer,
                    enum_type("GstCudacamTransfer", kTransfers)),
      double_property({"contrast", "Contrast", "Steepness of the middle tones (1 = unchanged)"},
                      plain.contrast, 0.25, 4),
  };
}

Properties color_properties(BayerProperties& own) {
  BayerSettings& plain = own.plain;
  Properties rows = {
      enum_property({"method", "Method", "How the missing colours are interpolated"}, plain.method,
                    enum_type("GstCudacamDemosaicMethod", kMethods)),
      enum_property({"white-balance", "White balance", "Where the red and blue gains come from"},
                    plain.auto_white_balance, enum_type("GstCudacamWhiteBalance", kWhiteBalances)),
      double_property({"red-gain", "Red gain", "Linear factor for red, with manual white balance"},
                      plain.red_gain, 0, kMaxGain)
          .void_if(plain.auto_white_balance, "white-balance=auto"),
      double_property(
          {"blue-gain", "Blue gain", "Linear factor for blue, with manual white balance"},
          plain.blue_gain, 0, kMaxGain)
          .void_if(plain.auto_white_balance, "white-balance=auto"),
      string_property({"color-matrix", "Colour matrix",
                       "From sensor RGB to output RGB: nine numbers, row by row, or auto"},
                      own.color_matrix),
      double_property(
          {"saturation", "Saturation", "Strength of the colours (0 = grey, 1 = unchanged)"},
          plain.saturation, 0, 4),
  };
  for (Property& row : rows) {
    row = std::move(row).void_if(plain.pattern == PatternChoice::Mono, "pattern=mono");
  }
  return rows;
}

Properties geometry_properties(BayerProperties& own) {
  Crop& crop = own.plain.crop;
  const auto side = [](const PropertyInfo& info, int& pixels) {
    return int_property(info, pixels, 0, kMaxDimension);
  };
  return {
      side({"crop-left", "Crop left", "Columns to cut off the input's left"}, crop.left),
      side({"crop-right", "Crop right", "Columns to cut off the input's right"}, crop.right),
      side({"crop-top", "Crop top", "Rows to cut off the input's top"}, crop.top),
      side({"crop-bottom", "Crop bottom", "Rows to cut off the input's bottom"}, crop.bottom),
      enum_property(
          {"video-direction", "Video direction", "How the cropped picture is turned or flipped"},
          own.direction, GST_TYPE_VIDEO_ORIENTATION_METHOD),
  };
}

}  // namespace

BayerProperties::BayerProperties(const BayerSettings& defaults)
    : plain(defaults),
      color_matrix(defaults.auto_color_matrix ? kAutomaticMatrix : "1 0 0; 0 1 0; 0 0 1") {}

Properties BayerProperties::properties() {
  return joined({{bool_property({"post-statistics", "Post statistics",
                                 "Post a bayer-statistics element message for each frame"},
                                plain.gather_statistics)},
                 sensor_properties(*this),
                 cleaning_properties(plain),
                 tone_properties(*this),
                 sensor.properties(plain.auto_exposure),
                 color_properties(*this),
                 geometry_properties(*this)});
}

Properties BayerProperties::made_void_by(const ImageInfo& input) {
  Properties rows;
  const auto add = [&](Property row, const char* cause) {
    if (!row.voided_by) rows.push_back(std::move(row).void_if(true, cause));
  };
  if (is_monochrome(input, plain)) {
    for (const Property& row : color_properties(*this)) add(row, "grey caps and pattern=auto");
  }
  if (const BayerFormat format = mosaic_format(input, plain); format.bits == 8 || format.packed()) {
    add(bit_shift_property(plain), "an 8-bit or packed format");
  }
  return rows;
}

BayerSettings BayerProperties::settings() const {
  if (direction == GST_VIDEO_ORIENTATION_CUSTOM) {
    throw Error(ErrorKind::Setting, "video-direction cannot be custom");
  }
  BayerSettings settings = plain;
  settings.drives_sensor = !sensor.device.empty();
  settings.auto_color_matrix = color_matrix == kAutomaticMatrix;
  if (!settings.auto_color_matrix) settings.color_matrix = parse_color_matrix(color_matrix);
  settings.black_levels = parse_black_levels(black_levels);
  settings.shading_area = parse_shading_area(shading_area);
  settings.decompanding = parse_decompanding(decompand);
  settings.tuning = tuning_file.get();
  return settings;
}

Reshaping BayerProperties::reshaping() const {
  const bool is_fixed = direction < GST_VIDEO_ORIENTATION_AUTO;
  return {.crop = plain.crop,
          .direction = is_fixed ? static_cast<Direction>(direction) : Direction::Identity,
          .obeys_tag = direction == GST_VIDEO_ORIENTATION_AUTO,
          .scales = true};
}

BayerReadouts::BayerReadouts(const BayerReport& report)
    : red_gain(report.red_gain),
      blue_gain(report.blue_gain),
      gain(report.gain),
      black_level(std::reduce(report.black_levels.begin(), report.black_levels.end()) / 4),
      kelvin(report.kelvin) {}

Properties BayerReadouts::properties() {
  const auto readout = [](const char* name, const char* nick, const char* blurb, double& value,
                          double most) {
    return double_property({name, nick, blurb, Access::ReadOnly}, value, 0, most);
  };
  return {
      readout("active-red-gain", "Active red gain", "The last frame's linear factor for red",
              red_gain, kMaxGain),
      readout("active-blue-gain", "Active blue gain", "The last frame's linear factor for blue",
              blue_gain, kMaxGain),
      readout("active-gain", "Active gain", "The last frame's linear factor for all colours", gain,
              kMaxGain),
      readout("active-black-level", "Active black level",
              "The last frame's black level, or the mean of its four", black_level,
              kMaxLinearValue),
      readout("active-color-temperature", "Active colour temperature",
              "The last frame's light in kelvin (0 without a tuning file)", kelvin, G_MAXFLOAT),
  };
}

}  // namespace cudacam::gst
