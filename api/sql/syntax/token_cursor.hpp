#pragma once

#include <initializer_list>

#include "weir/api/sql/syntax/ast.hpp"
#include "weir/api/sql/syntax/lexer.hpp"

namespace weir::sql {

/// The parser's place in a script. A phrase is keywords and symbols with a space between them.
class token_cursor {
 public:
  explicit token_cursor(std::shared_ptr<const script> source);

  const token& peek(std::size_t ahead = 0) const;
  const token& advance();
  location here() const;
  /// From `start` to the end of the last token taken.
  location since(const location& start) const;

  bool sees(std::string_view phrase, std::size_t ahead = 0) const { return match(phrase, ahead) > 0; }
  bool accept(std::string_view phrase);
  void expect(std::string_view phrase);
  /// The first of the phrases that is there, or nothing.
  std::string_view accept_any(std::initializer_list<std::string_view> phrases);
  /// Refuses by name the first of the phrases that is there.
  void refuse_any(std::initializer_list<std::string_view> phrases) const;

  /// Fails with what was found instead, and a keyword that would have fitted if one is spelt like it.
  [[noreturn]] void expected(const std::string& what) const;

  bool sees_name(std::size_t ahead = 0) const;
  ast::name name(const std::string& what = "a name");
  /// A name or any keyword, as after a dot.
  ast::name any_word();
  /// A table's name, without the default catalog and database.
  ast::name table_name();
  /// In parentheses.
  std::vector<ast::name> names();
  ast::name text();
  std::int64_t integer();

  template <class Parse>
  auto list(Parse parse_one) {
    std::vector<decltype(parse_one(*this))> items;
    do {
      items.push_back(parse_one(*this));
    } while (accept(","));
    return items;
  }

  /// Counts one level of nesting for as long as it lives.
  class level {
   public:
    explicit level(token_cursor& in) : in_(in), outer_depth_(in.depth_) { deepen(); }
    level(const level&) = delete;
    level& operator=(const level&) = delete;
    ~level() { in_.depth_ = outer_depth_; }

    /// One more, for a loop that nests what it has built.
    void deepen();

   private:
    token_cursor& in_;
    std::size_t outer_depth_;
  };

 private:
  std::size_t match(std::string_view phrase, std::size_t ahead) const;

  std::shared_ptr<const script> source_;
  std::vector<token> tokens_;
  std::size_t next_ = 0;
  std::size_t depth_ = 0;
  /// The phrases that were looked for at this token and at the one before.
  std::vector<std::string_view> tried_;
  std::vector<std::string_view> tried_before_;
};

// The grammar's entry points.
ast::type parse_type(token_cursor& in);
ast::expression parse_expression(token_cursor& in);
/// An expression that ends before any comparison, IN or AND.
ast::expression parse_operand(token_cursor& in);
/// What follows a function's name, which the cursor is at.
ast::expression parse_call(token_cursor& in);
/// What follows INTERVAL.
ast::expression parse_interval(token_cursor& in, const location& start);
/// The units in `(end - start) DAY TO SECOND`, if there are any.
void skip_interval_qualifier(token_cursor& in);
ast::sort_key parse_sort_key(token_cursor& in);
ast::window parse_window(token_cursor& in);
ast::query_ptr parse_query(token_cursor& in);
/// A table's name as the query for all its rows.
ast::query_ptr parse_table_as_query(token_cursor& in);
ast::relation parse_from(token_cursor& in);
std::vector<ast::option> parse_options(token_cursor& in);
/// Gives what an OPTIONS hint holds, if there is one. A STATE_TTL hint is allowed if `state_ttls` is set.
std::vector<ast::option> parse_hints(token_cursor& in, std::vector<ast::option>* state_ttls = nullptr);

/// Whether a query starts here, perhaps within parentheses.
bool sees_query(const token_cursor& in, std::size_t ahead = 0);

[[noreturn]] void fail_too_deep(const location& at);

/// Gives a node its arguments, and refuses a tree that has grown too deep.
ast::expression with_arguments(ast::expression node, std::vector<ast::expression> arguments);

template <class... Arguments>
ast::expression make_call(const location& at, std::string function, Arguments... given) {
  std::vector<ast::expression> arguments;
  (arguments.push_back(std::move(given)), ...);
  return with_arguments({ast::form::call, at, std::move(function)}, std::move(arguments));
}

}  // namespace weir::sql
