#include "weir/api/sql/syntax/token_cursor.hpp"

#include <algorithm>
#include <charconv>
#include <set>

#include "weir/api/sql/limits.hpp"
#include "weir/api/sql/syntax/secrets.hpp"
#include "weir/api/sql/syntax/suggestion.hpp"

namespace weir::sql {
namespace {

/// Only the words that the grammar could not tell from a name. Flink reserves many more.
bool is_reserved(std::string_view word) {
  static const std::set<std::string_view> words{
      "ALL",     "AND",    "AS",      "ASC",       "BETWEEN",     "BY",        "CASE",   "CAST",
      "CREATE",  "CROSS",  "DESC",    "DISTINCT",  "ELSE",        "END",       "ESCAPE", "EXCEPT",
      "EXISTS",  "FALSE",  "FETCH",   "FOR",       "FROM",        "FULL",      "GROUP",  "HAVING",
      "IN",      "INNER",  "INSERT",  "INTERSECT", "INTO",        "IS",        "JOIN",   "LATERAL",
      "LEFT",    "LIKE",   "LIMIT",   "MINUS",     "NATURAL",     "NOT",       "NULL",   "OFFSET",
      "ON",      "OR",     "ORDER",   "OUTER",     "OVER",        "PARTITION", "PIVOT",  "QUALIFY",
      "RIGHT",   "SELECT", "SIMILAR", "TABLE",     "TABLESAMPLE", "THEN",      "TRUE",   "UNION",
      "UNPIVOT", "USING",  "VALUES",  "WHEN",      "WHERE",       "WINDOW",    "WITH",   "MATCH_RECOGNIZE"};
  return words.contains(word);
}

std::string misspelt_keyword(const token& written, const std::vector<std::string_view>& phrases) {
  if (written.kind != token_kind::word) return {};
  std::vector<std::string> keywords;
  keywords.reserve(phrases.size());
  for (const std::string_view phrase : phrases) keywords.emplace_back(phrase.substr(0, phrase.find(' ')));
  std::erase_if(keywords, [](const std::string& keyword) { return keyword.size() < 3; });
  return suggestion(written.text, keywords);
}

}  // namespace

token_cursor::token_cursor(std::shared_ptr<const script> source)
    : source_(std::move(source)), tokens_(tokenize(source_)) {}

const token& token_cursor::peek(std::size_t ahead) const {
  return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
}

const token& token_cursor::advance() {
  const token& taken = peek();
  if (taken.kind != token_kind::end) ++next_;
  tried_before_.swap(tried_);
  tried_.clear();
  return taken;
}

location token_cursor::here() const { return {source_, peek().offset, peek().length}; }

location token_cursor::since(const location& start) const {
  const token& last = tokens_[next_ - 1];
  return {source_, start.offset, last.offset + last.length - start.offset};
}

std::size_t token_cursor::match(std::string_view phrase, std::size_t ahead) const {
  for (std::size_t count = 1;; ++count) {
    const token& next = peek(ahead + count - 1);
    const std::size_t space = phrase.find(' ');
    if (next.kind != token_kind::word && next.kind != token_kind::symbol) return 0;
    if (next.text != phrase.substr(0, space)) return 0;
    if (space == std::string_view::npos) return count;
    phrase.remove_prefix(space + 1);
  }
}

bool token_cursor::accept(std::string_view phrase) {
  const std::size_t count = match(phrase, 0);
  if (count == 0) tried_.push_back(phrase);
  for (std::size_t i = 0; i < count; ++i) advance();
  return count > 0;
}

void token_cursor::expect(std::string_view phrase) {
  if (!accept(phrase)) expected(phrase.size() == 1 ? "'" + std::string(phrase) + "'" : std::string(phrase));
}

std::string_view token_cursor::accept_any(std::initializer_list<std::string_view> phrases) {
  for (const std::string_view phrase : phrases) {
    if (accept(phrase)) return phrase;
  }
  return {};
}

void token_cursor::refuse_any(std::initializer_list<std::string_view> phrases) const {
  for (const std::string_view phrase : phrases) {
    if (sees(phrase)) refuse(here(), std::string(phrase));
  }
}

void token_cursor::expected(const std::string& what) const {
  constexpr std::size_t longest_shown = 60;
  const token& found = peek();
  std::string message = "expected " + what + " but found ";
  if (found.kind == token_kind::end) {
    message += "the end of the text";
  } else if (found.length > longest_shown) {
    message += "something else";
  } else {
    const std::string shown = without_secrets(here().in->text).substr(here().offset, here().length);
    message += found.kind == token_kind::text ? shown : "'" + shown + "'";
  }
  std::string hint = misspelt_keyword(found, tried_);
  // A misspelt keyword is often taken for an alias, so the error comes one token later.
  if (hint.empty() && next_ > 0 && !is_reserved(tokens_[next_ - 1].text)) {
    hint = misspelt_keyword(tokens_[next_ - 1], tried_);
    if (hint.empty()) hint = misspelt_keyword(tokens_[next_ - 1], tried_before_);
  }
  fail(here(), message + hint);
}

bool token_cursor::sees_name(std::size_t ahead) const {
  const token& next = peek(ahead);
  return next.kind == token_kind::quoted_name || (next.kind == token_kind::word && !is_reserved(next.text));
}

ast::name token_cursor::name(const std::string& what) {
  if (!sees_name()) expected(peek().kind == token_kind::word ? what + " (a keyword needs backticks)" : what);
  return any_word();
}

ast::name token_cursor::any_word() {
  if (peek().kind != token_kind::word && peek().kind != token_kind::quoted_name) expected("a name");
  const location at = here();
  const token& word = advance();
  return {word.kind == token_kind::word ? std::string(at.text()) : word.text, at};
}

ast::name token_cursor::table_name() {
  ast::name part = name("a table's name");
  for (const std::string_view prefix : {"default_catalog", "default_database"}) {
    if (part.text == prefix && accept(".")) part = any_word();
  }
  if (sees(".")) refuse(part.at, "a catalog or database other than the default");
  return part;
}

std::vector<ast::name> token_cursor::names() {
  expect("(");
  std::vector<ast::name> found = list([](token_cursor& in) { return in.name("a column's name"); });
  expect(")");
  return found;
}

ast::name token_cursor::text() {
  if (peek().kind != token_kind::text) expected("a string in single quotes");
  const location at = here();
  return {advance().text, at};
}

std::int64_t token_cursor::integer() {
  const std::string_view digits = peek().text;
  std::int64_t value = 0;
  const auto [end, problem] = std::from_chars(digits.begin(), digits.end(), value);
  if (peek().kind != token_kind::number || problem != std::errc() || end != digits.end()) {
    expected("a whole number");
  }
  advance();
  return value;
}

void token_cursor::level::deepen() {
  if (in_.depth_ == limits::nesting) fail_too_deep(in_.here());
  ++in_.depth_;
}

void fail_too_deep(const location& at) {
  fail(at, "this is nested or chained more than " + std::to_string(limits::nesting) + " levels deep");
}

ast::expression with_arguments(ast::expression node, std::vector<ast::expression> arguments) {
  for (const ast::expression& argument : arguments) node.depth = std::max(node.depth, argument.depth + 1);
  if (node.depth > limits::nesting) fail_too_deep(node.at);
  node.arguments = std::move(arguments);
  return node;
}

}  // namespace weir::sql
