// From four demosaiced pixels to their codes: the matrix, the transfer curve and the rounding.
#pragma once

#include "cuda/bayer/formulas.cuh"
#include "cuda/bayer/kernels.h"
#include "cuda/output/store.cuh"

namespace cudacam::cuda::bayer {

/// What `light_of` takes.
template <bool kIsPrepared>
__device__ __forceinline__ decltype(auto) look_of(const Conversion& conversion) {
  if constexpr (kIsPrepared) {
    return Grade(conversion.controls->grade);
  } else {
    return (conversion.plan.color);
  }
}

/// `to_codes` turns the light of all channels into words, and `selector` picks the codes out of two
/// such words.
template <bool kHasCurve, class Look, class ToCodes>
__device__ __forceinline__ Quad develop_with(const Pixel<float> (&pixels)[4], const Look& look,
                                             const ToCodes& to_codes, uint32_t selector) {
  float values[4 * 3];
#pragma unroll
  for (int x = 0; x < 4; ++x) {
    const Pixel<float> light = light_of<kHasCurve>(pixels[x], look);
#pragma unroll
    for (int c = 0; c < 3; ++c) values[3 * x + c] = light.channels[c];
  }
  to_codes(values);
  Quad quad;
#pragma unroll
  for (int i = 0; i < 2 * 3; ++i) {
    (i < 3 ? quad.even : quad.odd).channels[i % 3] =
        __byte_perm(__float_as_uint(values[i]), __float_as_uint(values[i + 2 * 3]), selector);
  }
  return quad;
}

/// By formula.
template <bool kHasCurve, class Look>
__device__ __forceinline__ Quad develop_quad(const Pixel<float> (&pixels)[4], const Look& look,
                                             const ColorPlan& plan) {
  // The bias leaves a code in the float's low bytes, or for 8 bits above a byte of fraction that
  // keeps the curve's offset exact enough.
  const float bias = plan.has_deep_codes ? kIntegerBias : kIntegerBias / 256 + 0.5F;
  const auto to_codes = [&](auto& values) {
    if (std::is_same_v<Look, Grade> && plan.is_shaped()) {
      return encode_shaped<kHasCurve>(values, plan, bias);
    }
#pragma unroll
    for (float& value : values) value = encode<kHasCurve>(value, plan.curve, bias);
  };
  return develop_with<kHasCurve>(pixels, look, to_codes, plan.has_deep_codes ? 0x5410 : 0x6521);
}

/// Copies a curve into shared memory. All threads of the block, of `kLeastWarps` rows or more, must
/// call it.
template <int kLeastWarps>
__device__ __forceinline__ const uint8_t* share_curve(const CurveTable& curve) {
  constexpr int kPieces = sizeof(CurveTable) / sizeof(uint4);
  __shared__ uint4 pieces[kPieces];
#pragma unroll
  for (int round = 0; round < ceil_div(kPieces, kLeastWarps * kWarpSize); ++round) {
    const unsigned i = (round * blockDim.y + threadIdx.y) * kWarpSize + threadIdx.x;
    if (i < kPieces) pieces[i] = __ldg(reinterpret_cast<const uint4*>(&curve) + i);
  }
  __syncthreads();
  return reinterpret_cast<const uint8_t*>(pieces);
}

/// To 8 bits, by a `CurveTable`, which is quickest from `share_curve`.
template <class Look>
__device__ __forceinline__ Quad develop_quad(const Pixel<float> (&pixels)[4], const Look& look,
                                             const uint8_t* curve) {
  // A denormal number's bits are an integer, so one multiplication scales, rounds and converts.
  const float last_step = __uint_as_float(kCurveSteps - 1);
  const auto to_codes = [&](auto& values) {
#pragma unroll
    for (float& value : values) value = __uint_as_float(curve[__float_as_uint(value * last_step)]);
  };
  return develop_with<true>(pixels, look, to_codes, 0x5410);
}

}  // namespace cudacam::cuda::bayer
