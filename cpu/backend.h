#pragma once

#include <memory>

#include "core/backend.h"

namespace cudacam::cpu {

std::shared_ptr<Backend> create_backend(int thread_count);

}  // namespace cudacam::cpu
