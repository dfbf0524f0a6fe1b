#pragma once

#include <string>
#include <vector>

#include "core/backend.h"
#include "tests/support/device_image.h"
#include "tests/support/gtest.h"

namespace cudacam::test {

/// "cuda", and "cpu_<instruction set>" for each one that this machine runs.
std::vector<std::string> backend_names();

/// Runs a test on the GPU and on each of the CPU's instruction sets.
class KernelTest : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override;
  void TearDown() override;

  Backend& backend() const { return *backend_; }
  Queue& queue() const { return *queue_; }
  Random& random() { return random_; }
  int random_int(int low, int high) { return test::random_int(random_, low, high); }

  /// Whether this is the GPU or the CPU's best instruction set, for tests too slow to run on all.
  bool is_primary_target() const;

 private:
  std::shared_ptr<Backend> backend_;
  std::unique_ptr<Queue> queue_;
  Random random_{random_seed()};
};

}  // namespace cudacam::test

#define INSTANTIATE_KERNEL_TESTS(suite)                                                \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::ValuesIn(cudacam::test::backend_names()), \
                           [](const auto& test) { return test.param; })
