// Small arithmetic that host and device code share.
#pragma once

#include <cmath>
#include <cstdint>

#ifdef __CUDACC__
#define CUDACAM_INLINE __host__ __device__ __forceinline__
#else
#define CUDACAM_INLINE inline __attribute__((always_inline))
#endif

#if defined(__CUDA_ARCH__) || defined(__clang__)
#define CUDACAM_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define CUDACAM_UNROLL
#else
#define CUDACAM_UNROLL _Pragma("GCC unroll 16")
#endif

namespace cudacam {

template <class T>
CUDACAM_INLINE constexpr T ceil_div(T value, int divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T>
CUDACAM_INLINE constexpr T round_up(T value, int multiple) {
  return ceil_div(value, multiple) * multiple;
}

/// 0 at `from`, 1 at `to`, and held beyond.
CUDACAM_INLINE float ramp(float value, float from, float to) {
  return fminf(fmaxf((value - from) * (1 / (to - from)), 0), 1);
}

/// Folds any index into [0, size) without repeating the edge, which keeps the Bayer phase.
CUDACAM_INLINE constexpr int mirror(int index, int size) {
  if (index >= 0 && index < size) return index;
  if (size == 1) return 0;
  const int period = 2 * (size - 1);
  const int folded = (index < 0 ? -index : index) % period;
  return folded < size ? folded : period - folded;
}

/// OpenCV's weights for red, green and blue in grey, over 2^kGrayShift.
inline constexpr int kGrayRed = 9798;
inline constexpr int kGrayGreen = 19235;
inline constexpr int kGrayBlue = 3735;
inline constexpr int kGrayShift = 15;

}  // namespace cudacam
