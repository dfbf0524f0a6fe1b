// GoogleTest, and the two reasons for which a test may be skipped.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>

#include "tests/support/environment.h"

/// Skips the test on a machine without a GPU, or fails it under `tests/run --gpu`.
#define REQUIRE_GPU()                                             \
  if (const auto& reason = cudacam::test::missing_gpu_reason()) { \
    if (std::getenv("CUDACAM_REQUIRE_GPU")) FAIL() << *reason;    \
    GTEST_SKIP() << *reason;                                      \
  }

/// Declares `variable` as the path of `external_data(name)`, or skips the test.
#define REQUIRE_DATA(variable, name)                                     \
  const auto variable = cudacam::test::external_data(name).value_or(""); \
  if (variable.empty()) GTEST_SKIP() << "CUDACAM_DATA_DIR has no " << (name)
