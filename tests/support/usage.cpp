#include "tests/support/usage.h"

#include <malloc.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "core/error.h"
#include "tests/support/environment.h"
#if CUDACAM_HAVE_CUDA
#include "cuda/context.h"
#endif

namespace cudacam::test {
namespace {

constexpr double kMegabyte = 1e6;

int entries_in(const char* folder) {
  return std::distance(std::filesystem::directory_iterator(folder), {});
}

double device_megabytes() {
  size_t free = 0;
  size_t total = 0;
#if CUDACAM_HAVE_CUDA
  if (!missing_gpu_reason()) cuda::check(cudaMemGetInfo(&free, &total), "query GPU memory");
#endif
  return (total - free) / kMegabyte;
}

}  // namespace

Usage Usage::now() {
  const double device_mb = device_megabytes();
  malloc_trim(0);
  const struct mallinfo2 heap = mallinfo2();
  double all_pages = 0;
  double resident_pages = 0;
  std::ifstream("/proc/self/statm") >> all_pages >> resident_pages;
  return {(heap.uordblks + heap.hblkhd) / kMegabyte, resident_pages * getpagesize() / kMegabyte,
          device_mb, entries_in("/proc/self/task"), entries_in("/proc/self/fd")};
}

std::string Usage::growth_since(const Usage& before) const {
  std::string growth;
  const auto compare = [&](const char* what, double change, double noise) {
    if (change > noise) growth += concat(what, " +", change, "; ");
  };
  compare("heap MB", heap_mb - before.heap_mb, 0.5);
#ifndef __SANITIZE_ADDRESS__  // It keeps freed memory resident, and finds leaks itself.
  compare("resident MB", resident_mb - before.resident_mb, 4);
#endif
  compare("device MB", device_mb - before.device_mb, 0);
  // GLib keeps up to two idle threads in its pool.
  compare("threads", threads - before.threads, 2);
  compare("descriptors", descriptors - before.descriptors, 0);
  return growth;
}

int soak_scale() {
  const char* scale = std::getenv("CUDACAM_SOAK");
  return scale ? std::stoi(scale) : 1;
}

}  // namespace cudacam::test
