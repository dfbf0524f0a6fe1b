// Moving runs of words, and rearranging their bytes.
#pragma once

#include <type_traits>

#include "core/image.h"
#include "cuda/launch.cuh"

namespace cudacam::cuda {

/// The widest access that `N` words are made of. Their address must be aligned to it.
template <int N>
using WordVector =
    std::conditional_t<N % 4 == 0, uint4, std::conditional_t<N % 2 == 0, uint2, uint32_t>>;

template <int N>
__device__ __forceinline__ void load_words(const uint8_t* from, uint32_t* words) {
  using Vector = WordVector<N>;
#pragma unroll
  for (int i = 0; i < 4 * N; i += sizeof(Vector)) {
    const Vector vector = *reinterpret_cast<const Vector*>(from + i);
    memcpy(words + i / 4, &vector, sizeof(Vector));
  }
}

/// `N` words of a row, which may end among them.
template <int N>
struct Run {
  using Vector = WordVector<N>;
  static constexpr int kVectorWords = sizeof(Vector) / 4;

  uint32_t words[N] = {};

  /// A pointer from a table has lost its address space, which `__ldg` gives back.
  __device__ __forceinline__ void load_read_only(const uint8_t* from) {
#pragma unroll
    for (int i = 0; i < N; i += kVectorWords) {
      const Vector vector = __ldg(reinterpret_cast<const Vector*>(from + 4 * i));
      memcpy(words + i, &vector, sizeof vector);
    }
  }

  /// May read the row's padding, up to `kPassAlignment`.
  __device__ __forceinline__ void load(const uint8_t* from, int bytes_left) {
#pragma unroll
    for (int i = 0; i < N; i += kVectorWords) {
      if (4 * i < bytes_left) load_words<kVectorWords>(from + 4 * i, words + i);
    }
  }

  __device__ __forceinline__ void store(uint8_t* to) const {
#pragma unroll
    for (int i = 0; i < N; i += kVectorWords) {
      Vector vector;
      memcpy(&vector, words + i, sizeof vector);
      *reinterpret_cast<Vector*>(to + 4 * i) = vector;
    }
  }

  __device__ __forceinline__ void store(uint8_t* to, int bytes_left) const {
    if (bytes_left >= 4 * N) return store(to);
    if (bytes_left <= 0) return;
    uint32_t last = words[0];
#pragma unroll
    for (int i = 1; i < N; ++i) {
      if (4 * i > bytes_left) continue;
      reinterpret_cast<uint32_t*>(to)[i - 1] = last;
      last = words[i];
    }
#pragma unroll
    for (int b = 0; b < 3; ++b) {
      if (b < (bytes_left & 3)) to[(bytes_left & ~3) + b] = last >> 8 * b;
    }
  }
};

/// Pixels move in groups that make one word of each byte of a pixel.
inline constexpr int kGroup = 4;

/// A word of the four bytes at `index(0)` to `index(3)` of `words`.
template <class Index>
__device__ __forceinline__ uint32_t gather(const uint32_t* words, Index index) {
  const auto pair = [&](int a, int b) {
    return __byte_perm(words[a / 4], words[b / 4], a % 4 | (4 + b % 4) << 4);
  };
  return __byte_perm(pair(index(0), index(1)), pair(index(2), index(3)), 0x5410);
}

/// Byte `b` of each of four words that are `step` apart. Neighbouring bytes share the first step.
__device__ __forceinline__ uint32_t transposed(const uint32_t* words, int step, int b) {
  const uint32_t selector = b < 2 ? 0x5140 : 0x7362;
  return __byte_perm(__byte_perm(words[0], words[step], selector),
                     __byte_perm(words[2 * step], words[3 * step], selector),
                     b % 2 == 0 ? 0x5410 : 0x7632);
}

/// Byte `b` of each pixel of a group.
template <int PixelBytes>
__device__ __forceinline__ uint32_t plane_word(const Run<PixelBytes>& group, int b) {
  if constexpr (PixelBytes == 1) {
    return group.words[0];
  } else if constexpr (PixelBytes == 2) {
    return __byte_perm(group.words[0], group.words[1], 0x6420 + 0x1111 * b);
  } else if constexpr (PixelBytes == 3) {
    return gather(group.words, [b](int pixel) { return pixel * 3 + b; });
  } else {
    return transposed(group.words + b / 4, PixelBytes / 4, b % 4);
  }
}

/// One byte of every row of a plane, whose address takes a single instruction.
class Column {
 public:
  __device__ __forceinline__ Column(const Plane& plane, int offset)
      : top_(plane.data + offset), stride_(plane.stride) {
    asm("" : "+l"(top_));  // Or the compiler adds the offset again for every row.
    __builtin_assume(__isGlobal(top_));
  }

  __device__ __forceinline__ uint8_t* operator[](uint32_t y) const {
    return top_ + uint64_t{y} * stride_;
  }

 private:
  uint8_t* top_;
  uint32_t stride_;
};

}  // namespace cudacam::cuda
