// What tests and benchmarks find around them: a GPU, and data.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "core/backend.h"

namespace cudacam::test {

/// Why the CUDA back end cannot run, or nothing if it can.
const std::optional<std::string>& missing_gpu_reason();

/// The CUDA back end, in the primary context. `shared_bytes` poses as a card with that much
/// shared memory per block.
std::shared_ptr<Backend> create_gpu_backend(std::optional<int> shared_bytes = std::nullopt);

/// A file of the source tree: under `$CUDACAM_SOURCE_DIR`, else where this was built from.
std::filesystem::path source_file(const std::string& name);

/// A file or folder under `$CUDACAM_DATA_DIR`, which holds data that is not ours to ship.
std::optional<std::filesystem::path> external_data(const std::string& name);

/// `$CUDACAM_SEED`, else a fixed number.
unsigned random_seed();

}  // namespace cudacam::test
