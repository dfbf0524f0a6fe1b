#include "tests/support/environment.h"

#include <cstdlib>

#include "core/error.h"
#if CUDACAM_HAVE_CUDA
#include "cuda/device.h"
#endif

namespace cudacam::test {

std::shared_ptr<Backend> create_gpu_backend([[maybe_unused]] std::optional<int> shared_bytes) {
#if CUDACAM_HAVE_CUDA
  cuda::require_usable_device(0);
  auto device = std::make_shared<cuda::Device>(std::make_shared<cuda::Context>(), 0);
  if (shared_bytes && *shared_bytes < device->limits().shared_bytes_per_block) {
    device->limit_shared_memory(*shared_bytes);
  }
  return device;
#else
  throw Error(ErrorKind::Device, "This build has no CUDA back end");
#endif
}

const std::optional<std::string>& missing_gpu_reason() {
  static const auto reason = []() -> std::optional<std::string> {
    try {
      create_gpu_backend();
      return std::nullopt;
    } catch (const Error& error) {
      return error.what();
    }
  }();
  return reason;
}

std::filesystem::path source_file(const std::string& name) {
  const char* folder = std::getenv("CUDACAM_SOURCE_DIR");
  return std::filesystem::path(folder ? folder : CUDACAM_SOURCE_DIR) / name;
}

std::optional<std::filesystem::path> external_data(const std::string& name) {
  const char* folder = std::getenv("CUDACAM_DATA_DIR");
  if (!folder) return std::nullopt;
  auto path = std::filesystem::path(folder) / name;
  return std::filesystem::exists(path) ? std::optional(std::move(path)) : std::nullopt;
}

unsigned random_seed() {
  const char* seed = std::getenv("CUDACAM_SEED");
  return seed ? std::stoul(seed) : 1927;
}

}  // namespace cudacam::test
