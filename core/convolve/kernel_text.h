// Matrices as people, NumPy, MATLAB and spreadsheets write them. docs/cudaconvolve.md has the
// rules.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cudacam {

inline constexpr int kMaxKernelSide = 255;
inline constexpr int kMaxBankSize = 16;
/// Several times the largest kernel at NumPy's 25 characters a number.
inline constexpr size_t kMaxKernelTextBytes = 8 << 20;

struct Kernel {
  int width = 0;
  int height = 0;
  std::vector<double> coefficients;  ///< row by row

  double at(int x, int y) const { return coefficients[y * width + x]; }

  bool operator==(const Kernel&) const = default;
};

/// Gives at least one kernel. Throws `ErrorKind::Setting` with the line and the cause, to which the
/// caller adds the name of the property or the file.
std::vector<Kernel> parse_kernels(std::string_view text);

/// The same for a UTF-8 file. Throws `ErrorKind::Read` if it cannot be read.
std::vector<Kernel> load_kernels(const std::string& path);

}  // namespace cudacam
