// The shared formulas, on one float at a time.
#pragma once

#include "core/bayer/adaptive_fields.h"
#include "core/bayer/plan.h"
#include "cuda/launch.cuh"
#include "cuda/rows.cuh"

#define CUDACAM_FORMULA __device__ __forceinline__

namespace cudacam::cuda::bayer {

using Real = float;

CUDACAM_FORMULA float maximum(float a, float b) { return fmaxf(a, b); }
CUDACAM_FORMULA float minimum(float a, float b) { return fminf(a, b); }
CUDACAM_FORMULA float absolute(float x) { return fabsf(x); }
CUDACAM_FORMULA float saturate(float x) { return __saturatef(x); }
CUDACAM_FORMULA float select_less(float a, float b, float if_less, float otherwise) {
  return a < b ? if_less : otherwise;
}

// Each of these is one instruction and good to 2 ulp. CUDA's own functions add several more to
// look after denormal numbers, which never matter here.
CUDACAM_FORMULA float reciprocal(float x) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
CUDACAM_FORMULA float square_root(float x) {
  asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
CUDACAM_FORMULA float reciprocal_root(float x) {
  asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
CUDACAM_FORMULA float power_of_two(float x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
CUDACAM_FORMULA float power(float x, float exponent) {
  asm("lg2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return power_of_two(x * exponent);
}

/// From 2^23 on, a float's low bits are its integer part. Converting that way keeps the unit that
/// does conversions free for the roots and powers above, which it also does.
inline constexpr float kIntegerBias = 1 << 23;
inline constexpr uint32_t kIntegerBiasBits = 0x4B000000;

CUDACAM_FORMULA float look_up(const float* lines, float light) {
  // A denormal number's bits are an integer, so one multiplication scales and converts.
  const uint32_t step = __float_as_uint(__fmul_rz(light, __uint_as_float(kToneCurveSteps)));
  const float2 line = __ldg(reinterpret_cast<const float2*>(lines) + step);
  return line.x + line.y * light;
}

#include "core/bayer/formulas-inl.h"
// After the formulas that it uses.
#include "core/bayer/adaptive-inl.h"

}  // namespace cudacam::cuda::bayer
