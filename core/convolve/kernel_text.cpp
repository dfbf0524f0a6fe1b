#include "core/convolve/kernel_text.h"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <fstream>
#include <memory>
#include <span>
#include <system_error>
#include <utility>

#include "core/convolve/kernel_tokens.h"

namespace cudacam {
namespace {

using Tokens = std::vector<Token>;

bool is_digit(char sign) { return sign >= '0' && sign <= '9'; }
bool is_number(const Token& token) { return token.is_word() && to_number(token.text); }
bool is_newline(const Token& token) { return token.kind == '\n'; }

/// For messages, which must stay short and printable whatever the file holds.
std::string quoted(const Token& token) {
  constexpr size_t kShown = 24;
  std::string shown(token.text.substr(0, kShown));
  std::ranges::replace_if(shown, [](char sign) { return sign < ' ' || sign > '~'; }, '?');
  return is_newline(token) ? "the end of the line" : "'" + shown + "'";
}

/// A first line with no number is a title, unless it opens the matrix or is a row in quotes.
void drop_title(Tokens& tokens) {
  const auto begin = std::ranges::find_if_not(tokens, is_newline);
  const std::span line(begin, std::find_if(begin, tokens.end(), is_newline));
  const auto holds_values = [](const Token& token) {
    const bool numeric = token.text.find_first_not_of("0123456789+-.,;/eE ") == token.text.npos;
    return is_number(token) || (token.is_word() && (numeric || token.text.starts_with('#')));
  };
  if (std::ranges::none_of(line, holds_values) &&
      std::ranges::count(line, '[', &Token::kind) == std::ranges::count(line, ']', &Token::kind)) {
    tokens.erase(tokens.begin(), begin + std::ssize(line));
  }
}

/// Whether there are no brackets, and several lines that each have a semicolon between numbers.
bool is_semicolon_table(const Tokens& tokens) {
  int lines = 0;
  bool words = false;
  bool semicolon = false;
  bool between = false;
  for (const Token& token : tokens) {
    if (token.kind == '[') return false;
    if (is_newline(token)) {
      if (words && !between) return false;
      lines += words;
      words = semicolon = between = false;
    }
    between |= semicolon && token.is_word();
    semicolon |= words && token.kind == ';';
    words |= token.is_word();
  }
  return lines > 1;
}

bool is_comma_between_digits(const Token* token) {
  return token->kind == ',' && !token->after_blank && !token[1].after_blank &&
         token[-1].kind == Token::kWord && token[1].kind == Token::kWord &&
         is_digit(token[-1].text.back()) && is_digit(token[1].text.front());
}

/// Rewrites a table with semicolons and decimal commas as one with commas between its cells.
Tokens with_decimal_commas(const Tokens& tokens) {
  Tokens result;
  const Token* point = nullptr;
  bool commas = false;
  for (const Token* token = tokens.data(); token != tokens.data() + tokens.size(); ++token) {
    const bool after_word = !result.empty() && result.back().is_word();
    if (after_word && is_comma_between_digits(token)) {
      ++token;
      result.back().text = {std::to_address(result.back().text.begin()),
                            std::to_address(token->text.end())};
      commas = true;
    } else if (token->kind == ',' || (after_word && token->is_word())) {
      fail_at(token->line, "ambiguous: every line has a semicolon between numbers, as in a ",
              "spreadsheet, but a cell holds several; put each row on its own line");
    } else {
      result.push_back(*token);
      if (token->kind == ';') result.back().kind = ',';
    }
    if (token->text.find('.') != token->text.npos) point = token;
  }
  if (commas && point) {
    fail_at(point->line, quoted(*point), " is ambiguous among numbers with decimal commas");
  }
  return result;
}

class Parser {
 public:
  explicit Parser(const Tokens& tokens) : token_(tokens.data()), end_(token_ + tokens.size()) {}

  std::vector<Kernel> parse() && {
    for (; token_ != end_; ++token_) {
      switch (token_->kind) {
        case '[': open_bracket(); break;
        case ']': close_bracket(); break;
        case ',': ++row_.pending_commas; break;
        case ';':
          if (brackets_.size() > 1) fail("inside nested brackets only ']' ends a row, not ';'");
          end_row();
          break;
        case '\n':
          if (brackets_.size() < 2) end_row();
          break;
        case '|': end_section(); break;
        case '/': divide_section(); break;
        default: read_word();
      }
    }
    --token_;
    end_section();
    return std::move(kernels_);
  }

 private:
  struct Row {
    int line = 0;
    int count = 0;
    int pending_commas = 0;
    int tight_commas = 0;  ///< between digits, so that they might be decimal
    int bare_blanks = 0;
  };
  struct Bracket {
    int line;
    int rows_before;
    int levels = 1;  ///< of brackets, this one included
  };

  template <class... Pieces>
  [[noreturn]] void fail(const Pieces&... pieces) const {
    fail_at(token_->line, pieces...);
  }

  double number() const {
    const std::string_view text = token_->text;
    if (text.find("...") != text.npos) fail("'...' stands for numbers that are left out");
    if (!is_number(*token_)) fail(quoted(*token_), " is not a number");
    const double value = to_number(text).value_or(0);
    if (!std::isfinite(value)) fail(quoted(*token_), " is not a finite number within range");
    if (token_->kind == Token::kQuoted && std::abs(value) >= 1 && text.size() > 4 &&
        text[text.size() - 4] == ',') {
      fail(quoted(*token_), " is ambiguous: its comma may be decimal or mark thousands");
    }
    return value;
  }

  double denominator() {
    ++token_;
    const double value = number();
    if (value == 0) fail("division by zero");
    return value;
  }

  double fraction() {
    const double numerator = number();
    if (token_[1].kind != '/') return numerator;
    ++token_;
    return numerator / denominator();
  }

  /// Passes over what surrounds a matrix in a program: `k =`, `np.array` and `dtype=float32`.
  bool skip_code() {
    if (token_->kind != Token::kWord || is_number(*token_)) return false;
    const bool at_start = section_is_empty() && row_.count == 0;
    if (token_->text == "dtype" && token_[1].kind == '=' && token_[2].is_word()) {
      token_ += 2;
    } else if (at_start && token_[1].kind == '=') {
      ++token_;
    } else {
      return at_start && token_[1].text == "(" && token_->text.ends_with("array");
    }
    return true;
  }

  void read_word() {
    if (skip_code()) return;
    const bool tight = row_.count > 0 && is_comma_between_digits(token_ - 1);
    if (tight && token_->text.size() > 1 && token_->text[0] == '0' && is_digit(token_->text[1])) {
      fail_decimal_commas(token_->line);
    }
    const double value = fraction();
    if (token_[1].kind == '*' && section_is_empty() && row_.count == 0) {
      factor_ *= value;  // MATLAB prints a common factor ahead of small numbers.
      ++token_;
      return;
    }
    if (closed_) fail("a number follows the end of the matrix; put '|' between kernels");
    if (!brackets_.empty() && brackets_.back().levels > 1) fail("a number is outside its row");
    if (row_.pending_commas > (row_.count > 0 ? 1 : 0)) fail("a cell is empty; write 0 there");
    if (row_.count == kMaxKernelSide) fail("a row has more than ", kMaxKernelSide, " numbers");
    if (row_.count == 0) row_.line = token_->line;
    row_.tight_commas += tight;
    row_.bare_blanks += row_.count > 0 && row_.pending_commas == 0;
    row_.pending_commas = 0;
    ++row_.count;
    kernel_.coefficients.push_back(value);
  }

  [[noreturn]] static void fail_decimal_commas(int line) {
    fail_at(line, "ambiguous: a comma may be decimal or separate numbers; write decimal points, ",
            "or a space after each comma");
  }

  void end_row() {
    const Row row = std::exchange(row_, {});
    if (row.count == 0) return;
    const bool in_pairs = row.count == 2 * row.tight_commas;
    if ((row.tight_commas > 0 && row.bare_blanks > 0) || (in_pairs && row.count > 2)) {
      fail_decimal_commas(row.line);
    }
    if (kernel_.height > 0 && row.count != kernel_.width) {
      fail_at(row.line, "row ", kernel_.height + 1, " has ", row.count,
              " numbers, but the first has ", kernel_.width);
    }
    if (kernel_.height == kMaxKernelSide) fail_at(row.line, "more than ", kMaxKernelSide, " rows");
    like_decimals_ += in_pairs && kernel_.coefficients.end()[-2] == 0;
    last_row_line_ = row.line;
    kernel_.width = row.count;
    ++kernel_.height;
  }

  void end_kernel() {
    end_row();
    if (kernel_.height == 0) return;
    // As in "0,25;0,5;0,25": nobody wants two columns of which the first is all zero.
    if (std::exchange(like_decimals_, 0) == kernel_.height) fail_decimal_commas(last_row_line_);
    if (std::ssize(kernels_) == kMaxBankSize) fail("more than ", kMaxBankSize, " kernels");
    kernels_.push_back(std::exchange(kernel_, {}));
  }

  void open_bracket() {
    if (row_.count > 0) fail("a bracket opens in the middle of a row");
    row_ = {};
    brackets_.push_back({token_->line, kernel_.height});
  }

  /// The innermost brackets hold a row, or MATLAB's rows; the next a kernel; the next a bank.
  void close_bracket() {
    if (brackets_.empty()) fail(quoted(*token_), " closes no bracket");
    const Bracket bracket = brackets_.back();
    brackets_.pop_back();
    end_row();
    if (bracket.levels > 1 || kernel_.height > bracket.rows_before + 1) {
      end_kernel();
      closed_ = brackets_.empty();
    }
    if (!brackets_.empty()) brackets_.back().levels = bracket.levels + 1;
  }

  void divide_section() {
    if (section_is_empty() || token_[-1].kind != ']' || !brackets_.empty()) fail("a stray '/'");
    divisor_ = denominator();
    closed_ = true;
  }

  bool section_is_empty() const { return kernel_.height == 0 && kernels_.size() == section_begin_; }

  /// A section is the text between two bars.
  void end_section() {
    if (!brackets_.empty()) fail_at(brackets_.back().line, "a bracket is not closed");
    end_kernel();
    if (section_is_empty()) fail("a kernel has no numbers");
    for (; section_begin_ < kernels_.size(); ++section_begin_) {
      for (double& value : kernels_[section_begin_].coefficients) {
        value = value * factor_ / divisor_;
        if (!std::isfinite(value)) fail("a number is out of range");
      }
    }
    factor_ = divisor_ = 1;
    closed_ = false;
  }

  const Token* token_;
  const Token* end_;
  std::vector<Kernel> kernels_;
  std::vector<Bracket> brackets_;
  Kernel kernel_;
  Row row_;
  int last_row_line_ = 0;
  int like_decimals_ = 0;  ///< rows of this kernel that read like "0,5"
  size_t section_begin_ = 0;
  double factor_ = 1;
  double divisor_ = 1;
  bool closed_ = false;
};

}  // namespace

std::vector<Kernel> parse_kernels(std::string_view text) {
  if (text.size() > kMaxKernelTextBytes) {
    throw Error(ErrorKind::Setting, "the text is longer than ", kMaxKernelTextBytes >> 20, " MiB");
  }
  if (text.find('\0') != text.npos) {
    throw Error(ErrorKind::Setting, "the text has zero bytes; save it as UTF-8");
  }
  const std::string plain = plain_text(text);
  Tokens tokens = tokenize(plain);
  // Without any number, the first word makes a better message than a missing kernel.
  if (std::ranges::any_of(tokens, is_number)) drop_title(tokens);
  if (is_semicolon_table(tokens)) tokens = with_decimal_commas(tokens);
  return Parser(tokens).parse();
}

std::vector<Kernel> load_kernels(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text;
  for (char chunk[4096]; file && text.size() <= kMaxKernelTextBytes;) {
    text.append(chunk, file.read(chunk, sizeof chunk).gcount());
  }
  if (!file && !file.eof()) {
    throw Error(ErrorKind::Read, "cannot be read: ", std::generic_category().message(errno));
  }
  return parse_kernels(text);
}

}  // namespace cudacam
