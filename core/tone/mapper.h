// Local tone mapping, as both back ends offer it. A bilateral grid splits the luminance into a base
// and detail. Only the base is compressed, so texture stays, and a strong edge gets no halo.
//
// It works on the mosaic, so the demosaic meets edges of a few stops rather than of twenty.
#pragma once

#include <memory>

#include "core/backend.h"

namespace cudacam {

/// Balanced light as floats in device memory, with the sensor's white at 1.
struct LightMosaic {
  Plane plane;  ///< Its rows start on multiples of 8 bytes.
  Size cells;   ///< of 2x2 samples, which get one gain
  /// In device memory: the light of one sensor code, which says how dark a scene it can show.
  const float* code_light = nullptr;
  const float* dark_variance = nullptr;  ///< likewise, in codes
  /// Whether the result is half the square root of the light, as the demosaic may want it.
  bool takes_roots = false;
};

/// The part of the base that is shown, in stops of the sensor's white. It follows the stream.
struct ToneRange {
  float middle = 0;
  float below = 0;  ///< from the middle down to the darkest
  float above = 0;
  float brightest = 0;  ///< the last frame's own
  bool has_seen_light = false;
};

/// Details may be brighter than the display's white, and should be rolled off from here.
inline constexpr float kLocalToneCeiling = 2.5F;

class ToneMapper {
 public:
  static std::unique_ptr<ToneMapper> for_cpu(Queue& queue);
  static std::unique_ptr<ToneMapper> for_cuda(Queue& queue);
  virtual ~ToneMapper() = default;

  /// Enqueues the mapping, in place. `range` is the stream's, in device memory, so frames must take
  /// turns.
  virtual void enqueue(const LightMosaic& mosaic, ToneRange* range, double elapsed_seconds) = 0;
};

}  // namespace cudacam
