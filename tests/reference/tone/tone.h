// Local tone mapping in double precision, and the measures by which it is judged.
#pragma once

#include <opencv2/core.hpp>
#include <string>

namespace cudacam::reference {

/// The gain of each 2x2 cell of a stream's first frame, from the cells' luminance.
cv::Mat1d local_tone_gains(const cv::Mat1f& luminance, double white_codes, double dark_variance);

/// A dim, textured room with a sunlit window: 15 stops, with the brightest pixel at 1.
cv::Mat1f room_with_window(int width, int height);

struct ToneQuality {
  double clipped_share = 0;  ///< of the pixels
  /// For the scene's darkest and brightest tenth.
  double dark_code = 0;
  double bright_code = 0;
  double dark_contrast = 0;  ///< fine contrast, as a share of the scene's
  double bright_contrast = 0;

  /// Names each measure that misses its bar.
  std::string shortfalls() const;
};

/// `codes` is the 8-bit sRGB picture of a scene of that luminance.
ToneQuality judge_tone(const cv::Mat1f& scene, const cv::Mat3b& codes);

}  // namespace cudacam::reference
