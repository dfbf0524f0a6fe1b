#pragma once

#include <algorithm>

namespace cudacam::cpu {

/// Asks for memory ahead of its use, where the runs are too short for the CPU to foresee the next.
inline void prefetch_bytes(const void* first, int count) {
  constexpr int kLine = 64;
  // GCC drops the calls to a function that does nothing but prefetch.
  asm volatile("");
  for (int at = 0; at < count + kLine - 1; at += kLine) {
    __builtin_prefetch(static_cast<const char*>(first) + std::min(at, count - 1));
  }
}

}  // namespace cudacam::cpu
