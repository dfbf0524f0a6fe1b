#pragma once

#include <cuda_runtime.h>

#include "core/image.h"

namespace cudacam::cuda {

/// Strides fit 32 bits, which makes this one instruction where `Plane::row` takes four. ptxas would
/// split a `mad.wide` into three, but joins these two halves.
__device__ __forceinline__ uint8_t* in_row(uint8_t* in_first_row, const Plane& plane, int y) {
  uint8_t* address = nullptr;
  asm("{ .reg .b32 low, high; mov.b64 {low, high}, %3;"
      "mad.lo.cc.s32 low, %1, %2, low; madc.hi.s32 high, %1, %2, high; mov.b64 %0, {low, high}; }"
      : "=l"(address)
      : "r"(y), "r"(static_cast<int32_t>(plane.stride)), "l"(in_first_row));
  __builtin_assume(__isGlobal(address));
  return address;
}

}  // namespace cudacam::cuda
