#include "weir/api/sql/syntax/lexer.hpp"

#include <array>
#include <charconv>

#include <boost/locale/utf.hpp>

#include "weir/api/sql/limits.hpp"
#include "weir/runtime/core/characters.hpp"

namespace weir::sql {
namespace {

using namespace std::string_view_literals;
using utf8 = boost::locale::utf::utf_traits<char>;

constexpr std::array symbols{"<>"sv, "!="sv, "<="sv, ">="sv, "=>"sv, "||"sv, "::"sv, "=="sv,
                             "("sv,  ")"sv,  "["sv,  "]"sv,  ","sv,  "."sv,  ";"sv,  "+"sv,
                             "-"sv,  "*"sv,  "/"sv,  "%"sv,  "="sv,  "<"sv,  ">"sv};
/// Besides ASCII's: the byte order mark, and the no-break and wide spaces of text pasted from a page.
constexpr std::array wide_spaces{"\uFEFF"sv, "\u00A0"sv, "\u3000"sv};
constexpr std::array curly_quotes{"\u2018"sv, "\u2019"sv, "\u201C"sv, "\u201D"sv};

using runtime::characters::is_digit;

class lexer {
 public:
  explicit lexer(std::shared_ptr<const script> source) : source_(std::move(source)), text_(source_->text) {}

  std::vector<token> run() {
    check_encoding();
    std::vector<token> tokens;
    for (skip_blanks(); next_ < text_.size(); skip_blanks()) {
      start_ = next_;
      token found = read();
      found.offset = start_;
      found.length = next_ - start_;
      tokens.push_back(std::move(found));
    }
    const std::size_t end = tokens.empty() ? 0 : tokens.back().offset + tokens.back().length;
    tokens.push_back({token_kind::end, {}, end, 0});
    return tokens;
  }

  /// The error was that the text ended within quotes or a comment.
  bool ran_out() const { return ran_out_; }

 private:
  void check_encoding() {
    if (text_.size() > limits::script_bytes) {
      reject("a script may have at most " + std::to_string(limits::script_bytes >> 20U) + " MiB");
    }
    if (text_.starts_with("\xFF\xFE") || text_.starts_with("\xFE\xFF")) {
      reject("the script is in UTF-16; save it as UTF-8");
    }
    for (const auto* at = text_.begin(); at != text_.end();) {
      start_ = static_cast<std::size_t>(at - text_.begin());
      if (!boost::locale::utf::is_valid_codepoint(utf8::decode(at, text_.end()))) {
        reject("the script is not valid UTF-8");
      }
    }
  }

  [[noreturn]] void reject(const std::string& message) const { fail({source_, start_, 1}, message); }

  [[noreturn]] void unclosed(const std::string& what) {
    ran_out_ = true;
    reject("this " + what + " is never closed");
  }

  char peek(std::size_t ahead = 0) const {
    return next_ + ahead < text_.size() ? text_[next_ + ahead] : '\0';
  }
  bool sees(std::string_view prefix) const { return text_.substr(next_).starts_with(prefix); }

  template <std::size_t N>
  std::size_t length_of_any(const std::array<std::string_view, N>& choices) const {
    for (const std::string_view choice : choices) {
      if (sees(choice)) return choice.size();
    }
    return 0;
  }

  void skip_blanks() {
    for (;;) {
      start_ = next_;
      if (peek() == ' ' || (peek() >= '\t' && peek() <= '\r')) {
        ++next_;
      } else if (const std::size_t length = length_of_any(wide_spaces)) {
        next_ += length;
      } else if (sees("--") || sees("//")) {
        next_ = std::min(text_.find_first_of("\r\n", next_), text_.size());
      } else if (sees("/*") && !sees("/*+")) {
        const std::size_t end = text_.find("*/", next_ + 2);
        if (end == std::string_view::npos) unclosed("comment");
        next_ = end + 2;
      } else {
        return;
      }
    }
  }

  bool sees_letter() const {
    const char c = peek();
    if (static_cast<unsigned char>(c) >= 0x80)
      return length_of_any(wide_spaces) + length_of_any(curly_quotes) == 0;
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$';
  }

  token read() {
    if (peek() == '\'') return {token_kind::text, quoted("string")};
    if (peek() == '`') {
      token name{token_kind::quoted_name, quoted("name")};
      if (name.text.empty()) reject("a name cannot be empty");
      return name;
    }
    if (is_digit(peek()) || (peek() == '.' && is_digit(peek(1)))) return number();
    if (sees_letter()) return word();
    if (peek() == '"')
      reject("double quotes are not Flink SQL: write 'text' for a string and `name` for a name");
    if (length_of_any(curly_quotes) > 0) reject("this is a typographic quote; write a plain ' instead");

    std::size_t length = length_of_any(symbols);
    if (sees(within_hint_ ? "*/" : "/*+")) {
      length = within_hint_ ? 2 : 3;
      within_hint_ = !within_hint_;
    }
    if (length == 0) reject("unexpected character");
    next_ += length;
    return {token_kind::symbol, std::string(text_.substr(start_, length))};
  }

  /// The quote stands for itself when it is doubled.
  std::string quoted(const std::string& what) {
    const char quote = text_[next_++];
    std::string content;
    for (;;) {
      const std::size_t end = text_.find(quote, next_);
      if (end == std::string_view::npos) unclosed(what);
      content += text_.substr(next_, end - next_);
      next_ = end + 1;
      if (peek() != quote) return content;
      content += text_[next_++];
    }
  }

  token number() {
    const auto digits = [&] {
      while (is_digit(peek())) ++next_;
    };
    digits();
    if (peek() == '.') ++next_;
    digits();
    const std::size_t sign = peek(1) == '+' || peek(1) == '-' ? 1 : 0;
    if ((peek() == 'e' || peek() == 'E') && is_digit(peek(1 + sign))) {
      next_ += 1 + sign;
      digits();
    }
    if (sees_letter()) reject("a name that starts with a digit needs backticks");
    return {token_kind::number, std::string(text_.substr(start_, next_ - start_))};
  }

  token word() {
    while (sees_letter() || is_digit(peek())) ++next_;
    std::string letters = ascii_upper(text_.substr(start_, next_ - start_));
    if (letters == "U" && sees("&'")) {
      ++next_;
      return {token_kind::text, with_code_points(quoted("string"))};
    }
    if (peek() != '\'') return {token_kind::word, std::move(letters)};
    if (letters == "X") return {token_kind::bytes, quoted("string")};
    if (letters == "N" || letters == "_UTF8" || letters == "_UTF16")
      return {token_kind::text, quoted("string")};
    if (letters == "E") refuse({source_, start_, 1}, "a string with C escapes (write U&'\\000A')");
    return {token_kind::word, std::move(letters)};
  }

  std::uint32_t hex(std::string_view text, std::size_t first, std::size_t count) const {
    const std::string_view digits = text.substr(std::min(first, text.size()), count);
    std::uint32_t value = 0;
    const char* const end = std::from_chars(digits.begin(), digits.end(), value, 16).ptr;
    if (digits.size() != count || end != digits.end()) {
      reject("expected " + std::to_string(count) + " hexadecimal digits");
    }
    return value;
  }

  /// Replaces \XXXX and \+XXXXXX.
  std::string with_code_points(std::string_view text) const {
    std::string result;
    for (std::size_t i = 0; i < text.size(); ++i) {
      if (text[i] != '\\' || text.substr(i).starts_with("\\\\")) {
        result += text[i];
        if (text[i] == '\\') ++i;
        continue;
      }
      const bool wide = text.substr(i).starts_with("\\+");
      const std::uint32_t code = wide ? hex(text, i + 2, 6) : hex(text, i + 1, 4);
      if (!boost::locale::utf::is_valid_codepoint(code)) reject("this string escapes no valid character");
      utf8::encode(code, std::back_inserter(result));
      i += wide ? 7 : 4;
    }
    return result;
  }

  std::shared_ptr<const script> source_;
  std::string_view text_;
  std::size_t start_ = 0;
  std::size_t next_ = 0;
  bool within_hint_ = false;
  bool ran_out_ = false;
};

}  // namespace

std::vector<token> tokenize(const std::shared_ptr<const script>& source) { return lexer(source).run(); }

bool is_complete(std::string_view text) {
  lexer reader(std::make_shared<script>(script{{}, std::string(text)}));
  std::vector<token> tokens;
  try {
    tokens = reader.run();
  } catch (const sql_error&) {
    return !reader.ran_out();
  }
  const auto is = [&](std::size_t i, std::string_view spelling) {
    return (tokens[i].kind == token_kind::word || tokens[i].kind == token_kind::symbol) &&
           tokens[i].text == spelling;
  };
  bool within_set = false;
  for (std::size_t i = 1; i < tokens.size(); ++i) {
    if (is(i - 1, "STATEMENT") && is(i, "SET")) within_set = true;
    if (is(i - 1, ";") && is(i, "END")) within_set = false;
  }
  return tokens.size() == 1 || (!within_set && is(tokens.size() - 2, ";"));
}

}  // namespace weir::sql
