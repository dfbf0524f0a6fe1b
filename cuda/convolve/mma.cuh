// The tensor cores' 8-bit integer product, for one warp.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

namespace cudacam::cuda {

/// Two 8x16 matrices of bytes in shared memory, whose rows lanes 0 to 7 and 8 to 15 point to.
__device__ __forceinline__ uint2 load_matrices(uint32_t shared_address) {
  uint2 fragment;
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];"
               : "=r"(fragment.x), "=r"(fragment.y)
               : "r"(shared_address)
               : "memory");
  return fragment;
}

/// sums (16x8) += digits (16x32, signed) * pixels (32x8, unsigned)
__device__ __forceinline__ void multiply_add(const uint4& digits, const uint2& pixels, int* sums) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k32.row.col.s32.s8.u8.s32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
      : "r"(digits.x), "r"(digits.y), "r"(digits.z), "r"(digits.w), "r"(pixels.x), "r"(pixels.y));
#else
  // Turing has a quarter of that product, and its fragments are laid out the same way.
  const auto quarter = [](uint32_t a, uint32_t b, int* half) {
    asm("mma.sync.aligned.m8n8k16.row.col.s32.s8.u8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+r"(half[0]), "+r"(half[1])
        : "r"(a), "r"(b));
  };
  quarter(digits.x, pixels.x, sums);
  quarter(digits.y, pixels.x, sums + 2);
  quarter(digits.z, pixels.y, sums);
  quarter(digits.w, pixels.y, sums + 2);
#endif
}

}  // namespace cudacam::cuda
