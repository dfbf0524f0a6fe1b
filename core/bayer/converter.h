// From a sensor's samples to a picture, as both back ends offer it.
#pragma once

#include "core/bayer/settings.h"
#include "core/frame_order.h"
#include "core/scratch.h"

namespace cudacam {

class RawTables;
class Resampler;
class ToneMapper;
struct RawFrame;

inline constexpr int kHistogramBins = 64;

/// Of a frame's whole 2x2 cells, after the levels and before the gains; all from 0 to 1.
struct BayerStatistics {
  double red_mean = 0;
  double green_mean = 0;
  double blue_mean = 0;
  double clipped = 0;                                   ///< the share of samples at the white level
  std::array<uint32_t, kHistogramBins> histogram = {};  ///< of the green samples
};

/// A sample that is x codes above black has a variance of slope * x + floor.
struct Noise {
  float slope = 0;
  float floor = 0;
};

/// What a frame was developed with.
struct BayerReport {
  double red_gain = 1;
  double blue_gain = 1;
  double gain = 1;
  /// By the sites of the cropped frame's first cell, row by row.
  std::array<double, 4> black_levels = {};
  double white_level = 0;
  double kelvin = 0;  ///< 0 without a tuning file
  Noise noise;        ///< if a step needed it
  /// With automatic exposure: the gain that would take this frame to the target, neither limited
  /// nor smoothed, and the share of what was metered that has a sample near the white level.
  double wanted_gain = 1;
  double clipped_share = 0;
  std::optional<BayerStatistics> statistics;
};

/// What the frames of one stream hand on to each other, in device memory: the levels, the gains,
/// the noise and the history. It must not outlive the back end.
class RawState {
 public:
  explicit RawState(Backend& backend);

  /// The next frame is treated as the first. Frames may be in flight.
  void reset() {
    has_scene_ = false;
    history_source_.reset();
  }

 private:
  friend class RawConverter;

  /// A history is of no use once any of this has changed.
  struct HistorySource {
    Crop crop;
    int bit_shift;
    Decompanding decompanding;

    bool operator==(const HistorySource&) const = default;
  };

  FrameOrder order_;
  Scratch scene_;
  bool has_scene_ = false;
  Scratch history_;
  int newer_half_ = 0;
  std::optional<HistorySource> history_source_;
  std::shared_ptr<const RawTables> tables_;
};

class RawConverter {
 public:
  static std::unique_ptr<RawConverter> for_cpu(Queue& queue);
  static std::unique_ptr<RawConverter> for_cuda(Queue& queue);
  virtual ~RawConverter();

  /// For the frames that are enqueued from now on.
  void configure(const BayerSettings& settings);

  /// Enqueues the conversion of a mosaic, or of grey samples, to a picture of any size. Both are in
  /// device memory. `elapsed_seconds` is the stream time since the state's last frame, whose input
  /// had the same format and size unless it was reset since. Without a state, the frame is a still.
  void enqueue(const ImageView& input, const ImageView& picture, RawState* state = nullptr,
               double elapsed_seconds = 0);

  /// Makes room for frames of this height, so that memory does not grow between their bands.
  void expect_bands_of(int rows) { rows_of_banded_frames_ = rows; }

  /// About the last frame, once its queue is done.
  BayerReport report() const;

 protected:
  explicit RawConverter(Queue& queue);

 private:
  // A back end enqueues a frame in these three parts. The second uses the stream's state, and so
  // waits for the frame before; a frame that has no `scene` goes without it.
  virtual void measure(const RawFrame& frame) = 0;
  virtual void follow_scene(const RawFrame& frame) = 0;
  virtual void demosaic(const RawFrame& frame) = 0;

  void plan(const ImageInfo& input, const ImageInfo& picture);
  void add_raw_stage(const ImageInfo& input, RawState& state, RawFrame& frame);
  void map_tones(const RawFrame& frame, double elapsed_seconds);

  Queue& queue_;
  RawState still_;
  Scratch working_;
  Scratch reported_;
  Scratch prepared_;
  Scratch finished_;
  std::unique_ptr<ToneMapper> tone_mapper_;
  std::unique_ptr<Resampler> resampler_;
  BayerSettings settings_;
  int rows_of_banded_frames_ = 0;

  // What `plan` has worked out.
  ImageInfo planned_input_;
  ImageInfo planned_picture_;
  std::unique_ptr<RawFrame> last_frame_;
  BayerReport as_set_;
  int cut_bytes_ = 0;  ///< at the start of each input row
  bool resamples_ = false;
};

/// The rows above and below that each row of the picture depends on, if the picture can be made in
/// bands with no other care.
std::optional<int> band_reach(const ImageInfo& input, const ImageInfo& picture,
                              const BayerSettings& settings);

}  // namespace cudacam
