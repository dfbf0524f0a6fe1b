#include "core/convolve/filter.h"

#include <cmath>

#include "core/error.h"
#include "tests/support/gtest.h"

namespace cudacam::test {
namespace {

Filter designed(const FilterSettings& settings) {
  return design_filters(settings)->main.value_or(Filter());
}
Factors factors_of(const Filter& filter) { return filter.factors.value_or(Factors()); }

std::string refusal(const FilterSettings& settings) {
  try {
    design_filters(settings);
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

Kernel printed_gaussian(int size, double decimals) {
  const std::vector<double> taps = factors_of(designed({.sigma = size / 6.0, .size = size})).row;
  const double scale = std::pow(10, decimals);
  Kernel kernel{size, size, {}};
  for (const double down : taps) {
    for (const double across : taps) {
      kernel.coefficients.push_back(std::round(down * across * scale) / scale);
    }
  }
  return kernel;
}

TEST(FilterDesign, SizesFollowSigma) {
  EXPECT_EQ(designed({}).width(), 9);
  EXPECT_EQ(designed({.sigma = kMaxSigma}).height(), 253);
  EXPECT_EQ(designed({.name = NamedFilter::Box}).width(), 3);
  EXPECT_FALSE(design_filters({.sigma = 0})->main);
}

TEST(FilterDesign, BoxCoversTheSameAreaOfChroma) {
  const Factors factors =
      factors_of(design_filters({.name = NamedFilter::Box})->chroma_422.value_or(Filter()));
  EXPECT_EQ(factors.row, (std::vector{1.0 / 6, 4.0 / 6, 1.0 / 6}));
  EXPECT_EQ(factors.column, std::vector(3, 1.0 / 3));
}

TEST(FilterDesign, TinySigmaWithAnEvenSizeIsAMeanOfTwo) {
  EXPECT_EQ(factors_of(designed({.sigma = 1e-300, .size = 2})).row, (std::vector{0.5, 0.5, 0.0}));
}

TEST(FilterDesign, WholeNumbersGetWholeFactors) {
  const Factors factors =
      factors_of(designed({.kernels = parse_kernels("6 9 -3; 4 6 -2; 10 15 -5")}));
  EXPECT_EQ(factors.row, (std::vector<double>{2, 3, -1}));
  EXPECT_EQ(factors.column, (std::vector<double>{3, 2, 5}));
  EXPECT_FALSE(designed({.kernels = parse_kernels("9000 9001; 9001 9002")}).factors);
}

TEST(FilterDesign, FindsAPrintedGaussianSeparable) {
  EXPECT_TRUE(designed({.kernels = {printed_gaussian(101, 8)}}).factors);
  EXPECT_FALSE(designed({.kernels = {printed_gaussian(31, 4)}}).factors);
}

TEST(FilterDesign, RefusesWithTheCause) {
  const Kernel wide{64, 1, std::vector<double>(64, 1)};
  EXPECT_EQ(refusal({.kernels = {wide}}), "accepted");
  EXPECT_EQ(refusal({.kernels = {wide, wide}}),
            "the kernel is 64x1, but only a lone separable kernel may be wider or higher than 63");
  EXPECT_TRUE(refusal({.kernels = {printed_gaussian(65, 4)}}).starts_with("the kernel is 65x65"));
  for (const char* text : {"0", "1 -1", "100 -99"}) {
    EXPECT_TRUE(refusal({.kernels = parse_kernels(text), .divisor = 0}).starts_with("divisor=0"));
  }
  EXPECT_EQ(refusal({.kernels = parse_kernels("100 -98"), .divisor = 0}), "accepted");
  EXPECT_TRUE(
      refusal({.kernels = parse_kernels("1"), .divisor = 1e-320}).ends_with("limit is 1e+09"));
}

}  // namespace
}  // namespace cudacam::test
