// Apart from error.h, so that the kernels need not be compiled with the standard streams.
#pragma once

namespace cudacam {

/// The place of the call that leaves it to its default. Older nvcc lacks `std::source_location`.
struct SourceLocation {
  static SourceLocation here(const char* file = __builtin_FILE(),
                             const char* function = __builtin_FUNCTION(),
                             int line = __builtin_LINE()) {
    return {file, function, line};
  }

  const char* file;
  const char* function;
  int line;
};

}  // namespace cudacam
