#include "core/convolve/kernel_text.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <span>
#include <utility>

#include "core/convolve/kernel_tokens.h"
#include "core/file.h"

namespace cudacam {
namespace {

using Tokens = std::span<const Token>;

/// With a decimal point or comma. It may be NaN or infinite.
std::optional<double> to_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  std::string digits(text);
  std::ranges::replace(digits, ',', '.');
  double value = 0;
  const char* end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, value);
  if (error == std::errc::invalid_argument || stop != end) return std::nullopt;
  return error == std::errc{} ? value : HUGE_VAL;
}

/// For messages, which must stay short and printable whatever the file holds.
std::string quoted(std::string_view text) {
  constexpr size_t kShown = 24;
  std::string shown(text.substr(0, kShown));
  std::ranges::replace_if(shown, [](char sign) { return sign < ' ' || sign > '~'; }, '?');
  return text.empty() || text == "\n" ? "the end of the line" : "'" + shown + "'";
}

bool is_value(const Token& token) {
  return token.text.starts_with('#') ||
         to_number(token.text.substr(0, token.text.find_first_of(",/")));
}

/// Whether a word is a size, as 3x3, or has a letter before any digit. Letters that pass for digits
/// do not count, nor do the blocks of UTF-8 that hold dashes, fractions and wide digits.
bool is_name(const Token& token) {
  const auto is_letter = [](unsigned char sign) {
    if (sign > 127) return sign > 0xC2 && sign != 0xE2 && sign != 0xEF;
    return (sign | 32) >= 'a' && (sign | 32) <= 'z' && (sign | 32) != 'o' && sign != 'l' &&
           sign != 'I';
  };
  const std::string_view text = token.text;
  if (text.find_first_not_of("0123456789x") == text.npos)
    return text.find('x') != text.npos && text[0] != '0';
  return std::ranges::find_if(text, is_letter) < std::ranges::find_if(text, is_digit);
}

/// A title has a name and no number, so that a misspelt row is none. Nor is a line that opens the
/// matrix, or headings whose first is missing, as it is above row labels.
Tokens without_title(Tokens tokens) {
  const auto begin = std::ranges::find_if(tokens, [](const Token& t) { return t.kind != '\n'; });
  const Tokens line(begin, std::ranges::find(begin, tokens.end(), '\n', &Token::kind));
  const Tokens rest(line.end(), tokens.end());
  const bool named = std::ranges::any_of(line, is_name);
  const bool title =
      std::ranges::none_of(line, is_value) &&
      (named || std::ranges::none_of(line, &Token::is_word)) &&
      std::ranges::count(line, '[', &Token::kind) == std::ranges::count(line, ']', &Token::kind) &&
      std::ranges::any_of(rest, &Token::is_word);
  if (title && named && (line[0].kind == ',' || line[0].kind == ';')) {
    fail_at(line[0].line, "the first column has no heading; remove it if it holds row labels");
  }
  return title ? rest : tokens;
}

/// Whether there are no brackets, and several lines that each have a semicolon between numbers.
bool is_semicolon_table(Tokens tokens) {
  int lines = 0;
  bool words = false;
  bool semicolon = false;
  bool between = false;
  for (const Token& token : tokens) {
    if (token.kind == '[') return false;
    if (token.kind == '\n' || token.kind == Token::kEnd) {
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

constexpr std::string_view kAmbiguous =
    "ambiguous: a comma may be decimal or separate numbers; write decimal points, or a space after "
    "each comma";

/// Reads this grammar, and refuses all else:
///
///     text     = section {"|" section}
///     section  = [name "="] [number "*"] (rows | ["array"] brackets ["/" number])
///     brackets = "[" (rows | brackets) ["dtype" "=" name] "]" [brackets]
class Parser {
 public:
  explicit Parser(Tokens tokens) : next_(tokens.data()), is_table_(is_semicolon_table(tokens)) {}

  std::vector<Kernel> read_text() && {
    do {
      read_section();
    } while (take('|'));
    if (!at(Token::kEnd)) fail_unexpected();
    return std::move(kernels_);
  }

 private:
  /// Beyond a bank in `array(...)`, and few enough for the stack.
  static constexpr int kMaxDepth = 8;

  bool at(char kind) const { return next_->kind == kind; }
  bool at_value() const { return next_->is_word() && next_->text != "dtype"; }

  bool take(char kind) {
    if (!at(kind)) return false;
    ++next_;
    return true;
  }

  void skip(std::string_view kinds) {
    while (kinds.find(next_->kind) != kinds.npos) ++next_;
  }

  template <class... Pieces>
  [[noreturn]] void fail(const Pieces&... pieces) const {
    fail_at(next_->line, pieces...);
  }

  [[noreturn]] void fail_unexpected() const {
    if (at('/')) fail("write a fraction as 1/16, or divide all numbers as [1 2 1] / 16");
    if (at(']')) fail(quoted(next_->text), " closes no bracket");
    fail(quoted(next_->text), " is out of place: rows are all in brackets or none is, and '|' ",
         "stands between kernels");
  }

  double number(std::string_view text) const {
    if (!is_table_ && at(Token::kWord) && text.find(',') != text.npos) fail(kAmbiguous);
    if (text.find("...") != text.npos) fail("'...' stands for numbers that are left out");
    const std::optional<double> value = to_number(text);
    if (!value) fail(quoted(text), " is not a number");
    if (!std::isfinite(*value)) fail(quoted(text), " is not a finite number within range");
    return *value;
  }

  double divisor(std::string_view text) const {
    if (number(text) == 0) fail("division by zero");
    return number(text);
  }

  double fraction(std::string_view text) const {
    const size_t slash = text.find('/');
    if (slash == text.npos) return number(text);
    return number(text.substr(0, slash)) / divisor(text.substr(slash + 1));
  }

  void read_section() {
    const size_t first = kernels_.size();
    skip("\n");
    if (at(Token::kWord) && next_[1].kind == '=' && !to_number(next_->text)) next_ += 2;
    skip("\n");
    // Only before a bracket or a new line is it clear that a factor is for all numbers.
    const bool scaled = at_value() && next_[1].kind == '*' && !is_value(next_[2]);
    const double factor = scaled ? fraction(next_->text) : 1;
    next_ += scaled ? 2 : 0;
    skip("\n");
    if (next_->text.ends_with("array") && next_[1].text == "(") ++next_;
    const bool bracketed = at('[');
    bracketed ? read_brackets(0) : read_rows(0);
    const bool divided = bracketed && take('/');
    const double denominator = divided ? divisor(next_->text) : 1;
    next_ += divided ? 1 : 0;
    end_kernel();
    if (kernels_.size() == first) fail("a kernel has no numbers");
    for (Kernel& kernel : std::span(kernels_).subspan(first)) {
      for (double& value : kernel.coefficients) {
        value = value * factor / denominator;
        if (!std::isfinite(value)) fail("a number is out of range");
      }
    }
    skip(";\n");
  }

  /// Reads brackets side by side, which hold a row each or whole kernels.
  void read_brackets(int depth) {
    if (depth == kMaxDepth) fail("brackets are nested too deeply");
    for (bool more = true; more && at('['); skip(",;\n")) {
      const int line = next_++->line;
      const int rows_before = kernel_.height;
      skip("\n");
      const bool nested = at('[');
      nested ? read_brackets(depth + 1) : read_rows(depth + 1);
      if (next_->text == "dtype" && next_[1].kind == '=' && next_[2].is_word()) next_ += 3;
      skip("\n");
      if (at(Token::kEnd)) fail_at(line, "a bracket is not closed");
      if (!take(']')) fail_unexpected();
      if (!nested && kernel_.height <= rows_before + 1) continue;
      if (rows_before > 0) fail_at(line, "a matrix follows a row; put '|' between kernels");
      end_kernel();
      more = depth > 0;
    }
  }

  /// NumPy wraps lines, so nested brackets hold only one row.
  void read_rows(int depth) {
    do {
      read_row(depth);
    } while (depth < 2 && (take('\n') || take(';')));
  }

  void read_row(int depth) {
    const int line = next_->line;
    std::vector<double> row;
    int words = 0;
    bool has_list = false;     // "1,2,3"
    bool has_decimal = false;  // "1,5"
    bool has_blank = false;    // "1 2"
    for (int separators = 0;; separators = 0, ++next_) {
      for (; at(is_table_ ? ';' : ',') || (depth > 1 && at('\n')); ++next_) separators += !at('\n');
      if (!at_value()) break;
      if (separators > (row.empty() ? 0 : 1)) fail("a cell is empty; write 0 there");
      has_blank |= separators == 0 && !row.empty();
      if (is_table_ || at(Token::kQuoted)) {
        row.push_back(cell());
      } else if (++words; append_list(row) > 1) {
        has_list = true;
        has_decimal |= to_number(next_->text).has_value();
      }
      if (row.size() > kMaxKernelSide) fail("a row has more than ", kMaxKernelSide, " numbers");
    }
    if (is_table_ && (has_blank || at(','))) {
      fail("ambiguous: every line has a semicolon between numbers, as in a spreadsheet, but a ",
           "cell holds several; put each row on its own line");
    }
    if ((has_list && has_blank) || (has_decimal && words > 1)) fail_at(line, kAmbiguous);
    if (row.empty()) return;
    if (kernel_.height > 0 && std::ssize(row) != kernel_.width) {
      fail_at(line, "row ", kernel_.height + 1, " has ", row.size(), " numbers, but the first has ",
              kernel_.width);
    }
    if (++kernel_.height > kMaxKernelSide) fail("more than ", kMaxKernelSide, " rows");
    if (has_decimal && row.size() == 2 && depth < 2) decimal_lines_.push_back(line);
    kernel_.width = static_cast<int>(row.size());
    kernel_.coefficients.insert(kernel_.coefficients.end(), row.begin(), row.end());
  }

  /// A spreadsheet's cell, whose comma is decimal.
  double cell() {
    const std::string_view text = next_->text;
    const double value = fraction(text);
    has_comma_ |= text.find(',') != text.npos;
    has_point_ |= text.find('.') != text.npos;
    const bool groups =
        !is_table_ && std::abs(value) >= 1 && text.size() > 4 && text.end()[-4] == ',';
    if (groups || (has_comma_ && has_point_)) {
      fail(quoted(text), " is ambiguous: a comma or point may be decimal or mark thousands");
    }
    return value;
  }

  /// Appends the numbers between a word's commas, and returns their count.
  int append_list(std::vector<double>& row) const {
    std::string_view rest = next_->text;
    for (int count = 1;; ++count) {
      const size_t comma = rest.find(',');
      if (count > 1 && rest.size() > 1 && rest[0] == '0' && is_digit(rest[1])) fail(kAmbiguous);
      row.push_back(fraction(rest.substr(0, comma)));
      if (comma == rest.npos) return count;
      rest.remove_prefix(comma + 1);
    }
  }

  /// Two columns of whole numbers can be one of decimals. "0,1;-1,0" is a common kernel, but
  /// neither "1,5;2,5;1,5" nor a first column of zeros is.
  void end_kernel() {
    const std::vector<int> lines = std::exchange(decimal_lines_, {});
    if (kernel_.height == 0) return;
    int zeros = 0;
    for (int y = 0; y < kernel_.height; ++y) zeros += kernel_.at(0, y) == 0;
    if (std::ssize(lines) == kernel_.height &&
        (zeros >= std::min(kernel_.height, 2) || (lines.size() > 2 && lines[0] == lines.back()))) {
      fail_at(lines[0], kAmbiguous);
    }
    if (std::ssize(kernels_) == kMaxBankSize) fail("more than ", kMaxBankSize, " kernels");
    kernels_.push_back(std::exchange(kernel_, {}));
  }

  const Token* next_;
  bool is_table_;
  bool has_comma_ = false;
  bool has_point_ = false;
  std::vector<Kernel> kernels_;
  Kernel kernel_;
  std::vector<int> decimal_lines_;  ///< of the rows of `kernel_` that also read as one number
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
  const std::vector<Token> tokens = tokenize(plain);
  return Parser(without_title(tokens)).read_text();
}

std::vector<Kernel> load_kernels(const std::string& path) {
  return parse_kernels(read_file(path, kMaxKernelTextBytes));
}

}  // namespace cudacam
