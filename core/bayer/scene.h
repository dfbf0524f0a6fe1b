// What follows the scene from frame to frame, and the controls that a frame gets from it. Both
// stay in device memory, so that no frame waits for the host.
#pragma once

#include "core/bayer/statistics.h"
#include "core/tone/mapper.h"

namespace cudacam {

/// The places in a 2x2 cell, row by row.
inline constexpr int kSites = 4;

/// Takes its first measurement as it is, and moves part of the way to each later one.
struct Smoothed {
  float value = 0;
  bool is_known = false;

  CUDACAM_INLINE void approach(float measured, float share) {
    value = is_known ? value + share * (measured - value) : measured;
    is_known = true;
  }
};

struct Scene {
  Balance balance;
  float kelvin = 0;       ///< 0 without a tuning file
  Smoothed shadow_level;  ///< The black level can be no higher.
  Smoothed black_level;
  Smoothed gain_stops;
  Smoothed noise_slope;
  Smoothed noise_floor;
  ToneRange tone_range;
  int code_bits = 0;
  float room_level = 0;  ///< What the last frame left a window out against, or 0.
};

/// Moves the scene on by a frame that follows nothing but the balance, and gives its gains.
CUDACAM_INLINE Gains follow_balance(Scene& scene, bool continues_scene, const MosaicSums& sums,
                                    const BalanceStep& step) {
  const Balance balance = next_balance(continues_scene ? scene.balance : Balance{}, sums, step);
  scene = {};
  scene.balance = balance;
  return balance.gains;
}

/// Codes are decompanded ones, from here on.
struct Controls {
  Levels levels[kSites];
  Amplifier amplifiers[kSites];
  float white;
  /// The codes that thresholds are shares of: from black to white, but no more than the format
  /// stores, since an HDR sensor's extra range lies above an ordinary one's white.
  float span;
  Noise noise;
  Grade grade;
  Gains balance;
  float gain;
  float kelvin;
  float wanted_gain;
  float clipped_share;

  CUDACAM_INLINE float black(int site) const { return levels[site].black(); }
};

/// What a frame's report is made from.
struct Measurements {
  MosaicSums sums;
  Controls controls;
};

}  // namespace cudacam
