// The first stage of reading kernel text: its words, numbers and punctuation.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"

namespace cudacam {

struct Token {
  static constexpr char kWord = 'w';
  static constexpr char kQuoted = '"';

  /// One of the above or of `[ ] , ; | = * /` and newline. Every kind of bracket is a square one.
  char kind;
  std::string_view text;
  int line;
  bool after_blank;

  bool is_word() const { return kind == kWord || kind == kQuoted; }
};

/// Drops the byte-order mark, and gives ASCII for typographic signs and for every line ending.
std::string plain_text(std::string_view text);

/// Leaves out blanks and comments. The tokens point into `plain`, and the last is a newline.
std::vector<Token> tokenize(std::string_view plain);

/// A decimal number with a point or a comma. It may be NaN or infinite.
std::optional<double> to_number(std::string_view word);

template <class... Pieces>
[[noreturn]] void fail_at(int line, const Pieces&... pieces) {
  throw Error(ErrorKind::Setting, "line ", line, ": ", pieces...);
}

}  // namespace cudacam
