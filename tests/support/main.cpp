#include <gtest/gtest.h>

#include <cstdio>

#include "tests/support/environment.h"

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  std::printf("CUDACAM_SEED=%u\n", cudacam::test::random_seed());
  return RUN_ALL_TESTS();
}
