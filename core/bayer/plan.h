// A frame's settings, worked out into the numbers that both back ends' kernels use.
//
// Kernels know a single cell:    first  green     "First" is whichever of red and blue shares
//                                green  second    a column with the cell's left edge.
// A pattern that starts with green is that cell upside down, and every filter is symmetric, so
// kernels walk such a mosaic upwards. Red and blue trade places in the plan, never in a kernel.
#pragma once

#include <cmath>
#include <type_traits>

#include "core/bayer/converter.h"
#include "core/output/plan.h"

namespace cudacam {

struct Gains {
  float red = 1;
  float blue = 1;
};

/// The gain of the colour that clips first, where all must clip for blown light to stay neutral.
/// A colour that is switched off never clips.
CUDACAM_INLINE float weakest_gain(Gains balance) {
  return fminf(fminf(balance.red > 0 ? balance.red : 1, balance.blue > 0 ? balance.blue : 1), 1);
}

/// From a stored sample to the scale from black (0) to white (1).
struct Levels {
  int shift;
  int max_code;
  /// The black level in two parts, so that a sample at that level gives exactly 0.
  int black_whole;
  float black_fraction;
  float scale;

  CUDACAM_INLINE float black() const { return static_cast<float>(black_whole) + black_fraction; }
};

CUDACAM_INLINE Levels levels_between(double black, double white, int max_code) {
  const int whole = static_cast<int>(black);
  return {0, max_code, whole, static_cast<float>(black - whole),
          static_cast<float>(1 / (white - black))};
}

/// The levels and one colour's gain.
struct Amplifier {
  float ceiling;  ///< The least of the format's maximum and the code at which light is clipped.
  float scale;
  float offset;
};

/// With a transfer curve the demosaic works on square roots, so that an edge's overshoot does not
/// swamp the shadows that the curve lifts. They are halved: any overshoot of white then stays below
/// 1, and the clamp at 0 can be a saturation, which a GPU does for free.
CUDACAM_INLINE Amplifier amplifier(const Levels& levels, float gain, float ceiling,
                                   bool takes_roots) {
  const float scale = levels.scale * gain;
  const auto highest = static_cast<float>(levels.max_code - levels.black_whole);
  const float clip = levels.black_fraction + ceiling * (1 / scale);
  const float share = takes_roots ? 0.25F : 1;
  return {clip < highest ? clip : highest, share * scale, -levels.black_fraction * share * scale};
}

/// Of linear light with BT.709's primaries.
CUDACAM_INLINE float luminance_of(float red, float green, float blue) {
  return 0.2126F * red + 0.7152F * green + 0.0722F * blue;
}

/// Makes the one matrix that takes a demosaiced (first, green, second) to red, green and blue.
CUDACAM_INLINE void fold_matrix(const float (&matrix)[3][3], float saturation, bool blue_first,
                                bool takes_roots, float (&folded)[3][3]) {
  // The square of half a root is a quarter of the light.
  const float scale = takes_roots ? 4 : 1;
  CUDACAM_UNROLL
  for (int column = 0; column < 3; ++column) {
    const float grey = luminance_of(matrix[0][column], matrix[1][column], matrix[2][column]);
    CUDACAM_UNROLL
    for (int row = 0; row < 3; ++row) {
      folded[row][blue_first ? 2 - column : column] =
          scale * (saturation * matrix[row][column] + (1 - saturation) * grey);
    }
  }
}

/// Light above this is compressed, so that the ceiling becomes white.
inline constexpr float kRollOffKnee = 0.6F;

/// The colour steps that follow the scene, and so are known only on the device.
struct Grade {
  float matrix[3][3];
  float roll_off;  ///< 0 does nothing
};

CUDACAM_INLINE float roll_off_for(float ceiling) {
  return ceiling > 1 ? 1 / (1 - kRollOffKnee) - 1 / (ceiling - kRollOffKnee) : 0;
}

/// From light to output codes: x < knee ? slope * x : scale * x^exponent - offset.
/// One that is not active is its slope alone.
struct TransferCurve {
  bool active;
  float knee;
  float slope;
  float scale;
  float exponent;
  float offset;

  double operator()(double light) const;
};

/// `top` is the code for white.
TransferCurve curve_of(Transfer transfer, float top);

/// The published tuning files have their curves' points on these steps.
inline constexpr int kToneCurveSteps = 1024;

/// From demosaiced (first, green, second) to red, green and blue codes.
struct ColorPlan {
  float matrix[3][3];  ///< unless there is a `Grade`
  TransferCurve curve;
  bool has_deep_codes;  ///< 16 bits, not 8
  float contrast;
  /// Takes the place of `curve`, and goes from 0 to 1. For each step from no light to white, it has
  /// the offset and the slope of the line to the next. The back end sets it.
  const float* tone_curve;

  /// Whether codes are more than `curve` of the light. That comes only with a `Grade`.
  CUDACAM_INLINE bool is_shaped() const { return contrast != 1 || tone_curve; }
  /// Whether the transfer's own `CurveTable` gives the codes.
  CUDACAM_INLINE bool uses_curve_table() const {
    return curve.active && !has_deep_codes && !is_shaped();
  }
};

struct BayerPlan {
  DemosaicMethod method;
  /// Whether 8-bit integer arithmetic gives the result, with no levels and no colour steps.
  bool exact;
  bool upwards;
  bool blue_first;
  Levels levels;
  float gain;
  Gains manual_gains;
  ColorPlan color;  ///< empty if `exact`
  /// Its channels are (first, green, second) on the exact path, and else (red, green, blue).
  OutputPlan output;

  bool writes_blue_first() const { return exact && blue_first; }

  /// The picture's row for row `row` of a band of `rows` rows, an even number, that starts at
  /// `top`.
  CUDACAM_INLINE int row_in_band(int top, int rows, int row) const {
    return (upwards ? top + rows - 1 : top) + (upwards ? -1 : 1) * row;
  }
};

/// Whether the settings ask for more than the demosaic kernels do on their own.
bool needs_raw_stage(const ImageInfo& input, const BayerSettings& settings);

BayerPlan plan_bayer(const ImageInfo& input, const ImageView& picture,
                     const BayerSettings& settings);

}  // namespace cudacam
