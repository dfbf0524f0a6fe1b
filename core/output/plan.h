// The output stage, which takes finished RGB codes to the bytes of any picture format: the numbers
// that both back ends' store code uses.
#pragma once

#include "core/image.h"

namespace cudacam {

/// (red, green, blue), or a mosaic's (first, green, second).
template <class Value>
struct Pixel {
  Value channels[3];
};

/// The kinds of output that need their own code. From `Gray16` on, they take 16-bit codes.
enum class OutputFamily { Packed32, Packed24, Planar, Gray8, Yuv420, Yuv422, Gray16, Rgba64, P010 };

/// Luma is (weights . channels + offset) >> kLumaShift.
inline constexpr int kLumaShift = 16;
/// Chroma is (weights . the channels summed over four pixels + kChromaOffset) >> kChromaShift.
inline constexpr int kChromaShift = 18;
inline constexpr int kChromaOffset = (128 << kChromaShift) + (1 << (kChromaShift - 1));
/// The same from 16-bit channels to a P010 word, of which `kP010Mask` is kept.
inline constexpr int kDeepChromaShift = 15;
inline constexpr int kDeepChromaOffset = (0x8000 + 32) << kDeepChromaShift;
inline constexpr int kP010Mask = 0xFFC0;

struct OutputPlan {
  OutputFamily family;
  int width;
  int height;
  /// For the GPU: every row starts on a multiple of 16 bytes.
  bool is_aligned;
  /// For the CPU: the picture would leave the cache before it is read.
  bool bypasses_cache;
  /// For planar RGB, in the order of the channels. NV12 and P010 have no third one.
  Plane planes[kMaxPlanes];
  /// For packed RGB, the channel in each byte of a pixel; 3 is opaque alpha. For 4:2:2, 0 is luma
  /// and 1 is chroma.
  int channel_in_byte[4];
  /// The same for a GPU's byte permutation, for each of two words. RGB's channels lie as
  /// 0 1 0 1 2 3 2 3, and 4:2:2 has four bytes of luma and then four of chroma.
  uint32_t byte_selectors[2];
  int luma_weights[3];  ///< Also for grey.
  int luma_offset;
  int chroma_weights[2][3];
};

/// For channels that are (red, green, blue), or else the other way round.
OutputPlan plan_output(const ImageView& picture, bool blue_first = false);
/// Makes the plan write another picture of the same format and size.
void aim_output(const ImageView& picture, bool blue_first, OutputPlan& plan);

/// These two take more than the output stage, so only a `Resampler` gives them.
bool is_limited_rgb(const ImageInfo& picture);
bool has_cosited_chroma(const ImageInfo& picture);

}  // namespace cudacam
