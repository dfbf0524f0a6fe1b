// The raw stage: all that happens to a mosaic before the demosaic, when that is more than levels
// and gains.
//
//   measure   sums over a sample of blocks
//   analyze   from those, the scene and this frame's `Controls`
//   clean     defects and temporal denoising, into the stream's history
//   prepare   spatial denoising, shading, gains and the clip, into a mosaic of floats
//
// It works on 2x2 cells, and treats each site as a plane of its own that is mirrored at its edges.
#pragma once

#include <array>
#include <vector>

#include "core/bayer/curve_table.h"
#include "core/bayer/scene.h"
#include "core/tuning/tuning.h"

namespace cudacam {

/// The column or row of the mosaic, which has `size` of them, that a site of one of its cells
/// reads.
CUDACAM_INLINE int sample_position(int cell, int site, int size) {
  const int position = 2 * cell + site;
  // An odd size leaves half a cell. It borrows from two cells back, or a defect next to it would
  // hide behind its own copy.
  return position < size ? position : position >= 4 ? position - 4 : position - 2;
}

/// In cells.
inline constexpr int kBlockSide = 8;
/// Half a million samples tell as much as a whole frame, and one thread block can analyze them.
inline constexpr int kMaxBlocks = 2048;

/// Blocks that are spread evenly along one axis.
struct BlockAxis {
  int blocks = 1;
  int cells = 1;
  float spacing = static_cast<float>(cells) / static_cast<float>(blocks);

  CUDACAM_INLINE int first_cell(int block) const {
    const int first = static_cast<int>((block + 0.5F) * spacing) - kBlockSide / 2;
    const int last_fitting = cells - kBlockSide;
    return first <= 0 || last_fitting <= 0 ? 0 : first < last_fitting ? first : last_fitting;
  }
};

struct BlockTable {
  float means[kSites][kMaxBlocks];
  /// The variance, if the block has nothing but noise and a gradient.
  float roughness[kSites][kMaxBlocks];
  float peaks[kMaxBlocks];
  /// Its highest bit is the highest that any code of the frame has, if the plan infers the depth.
  int code_bits;
};

/// One site's share of a block's mean and roughness.
struct BlockPart {
  float mean;
  float roughness;
};

/// From that site's samples in a square of four cells, row by row.
CUDACAM_INLINE BlockPart block_part(float a, float b, float c, float d) {
  constexpr float kShare = 1.0F / (kBlockSide * kBlockSide);
  const float twist = (a - b) - (c - d);
  return {kShare * ((a + b) + (c + d)), kShare * twist * twist};
}

/// The shading tables at a frame's temperature, for red, green and blue.
struct ShadingGrid {
  /// With a column and a row to spare, so that a place's four neighbours are at fixed offsets.
  static constexpr int kSide = kMaxShadingSide + 1;

  float gains[3][kSide * kSide];

  CUDACAM_INLINE float at(int color, const Blend& column, const Blend& row) const {
    const float* corner = gains[color] + (row.lower * kSide + column.lower);
    return row.mix(column.mix(corner[0], corner[1]), column.mix(corner[kSide], corner[kSide + 1]));
  }
};

enum class BlackSource {
  Given,
  GivenFor16Bits,  ///< to be scaled to the inferred depth
  Scene,
};

/// How far a `Smoothed` moves in this frame.
struct Shares {
  float usual;
  float rising_gain;
  float falling_gain;
  float rising_black;
};

struct RawPlan {
  BlockAxis across;
  BlockAxis down;
  /// 0, 1 or 2 for red, green or blue. A monochrome sensor has green alone.
  int colors[kSites];
  bool is_monochrome;
  bool blue_first;
  bool takes_roots;

  int max_stored_code;
  int max_code;
  float white_level;  ///< 0 infers the depth
  BlackSource black_source;
  float black_levels[kSites];

  bool corrects_defects;
  float temporal_strength;
  float spatial_strength;

  float shading_strength;  ///< 0 also without tables
  ShadingPlacement shading;

  bool auto_balance;
  Gains manual_balance;
  bool auto_exposure;
  float manual_gain;
  float exposure_target;
  float max_gain;

  bool uses_tuned_matrix;
  float matrix[3][3];
  float saturation;
  bool rolls_off;
  /// A `ToneMapper` then takes the place of the gain, and takes the roots.
  bool maps_locally;

  Shares shares;

  CUDACAM_INLINE int block_count() const { return across.blocks * down.blocks; }
  CUDACAM_INLINE bool infers_depth() const { return white_level == 0; }
  CUDACAM_INLINE bool prepares_roots() const { return takes_roots && !maps_locally; }
  CUDACAM_INLINE bool cleans() const { return corrects_defects || temporal_strength > 0; }
  CUDACAM_INLINE bool needs_noise() const { return cleans() || spatial_strength > 0; }
  CUDACAM_INLINE bool needs_blocks() const {
    return needs_noise() || auto_balance || auto_exposure || black_source == BlackSource::Scene;
  }
};

/// `mosaic` is the part of `input` that the crop leaves.
RawPlan plan_raw_stage(const ImageInfo& input, const ImageInfo& mosaic, const BayerPlan& demosaic,
                       const BayerSettings& settings, double elapsed_seconds);

/// What kernels look up. It takes a while to build, and changes only with the settings.
class RawTables {
 public:
  RawTables(const BayerSettings& settings, int max_code);

  bool suit(const BayerSettings& settings, int max_code) const;

  /// Null without a tuning file.
  const Tuning* tuning() const { return source_.tuning.get(); }
  /// The linear value of each stored code, or empty.
  const std::vector<float>& decompanded() const { return decompanded_; }
  /// For `ColorPlan::tone_curve`, or empty.
  const std::vector<float>& tone_curve() const { return tone_curve_; }
  /// The tone curve to 8 bits, or null.
  const CurveTable* tone_codes() const { return tone_codes_ ? &*tone_codes_ : nullptr; }

 private:
  BayerSettings source_;
  int max_code_;
  std::vector<float> decompanded_;
  std::vector<float> tone_curve_;
  std::optional<CurveTable> tone_codes_;
};

/// Cleaned cells, in codes: a float for each site, and one for the frames that they are worth.
/// Each back end has its own layout.
struct CellHistory {
  static constexpr int kFloatsPerCell = kSites + 1;
  static constexpr int kPitchMultiple = 32;

  float* data = nullptr;
  int pitch = 0;  ///< cells
  int rows = 0;
};

}  // namespace cudacam
