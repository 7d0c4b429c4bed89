#include <set>

#include "weir/api/sql/syntax/token_cursor.hpp"

namespace weir::sql {
namespace {

using ast::expression;
using ast::form;

/// How tightly an operator binds.
enum class precedence : std::uint8_t {
  lowest,
  disjunction,
  conjunction,
  negation,
  test,
  comparison,
  predicate,
  sum,
  product,
  sign
};

expression parse_from_level(token_cursor& in, precedence least);

expression negated_if(bool negate, expression value) {
  const location at = value.at;
  return negate ? make_call(at, "NOT", std::move(value)) : std::move(value);
}

ast::query_ptr parse_subquery(token_cursor& in) {
  in.expect("(");
  ast::query_ptr subquery = parse_query(in);
  in.expect(")");
  return subquery;
}

/// The arguments are pairs of a condition and a result, then the result of ELSE. With an operand, that
/// comes first, and lists of values take the place of conditions.
expression parse_case(token_cursor& in, const location& start) {
  std::vector<expression> arguments;
  const bool has_operand = !in.sees("WHEN");
  if (has_operand) arguments.push_back(parse_expression(in));
  in.expect("WHEN");
  do {
    const location at = in.here();
    arguments.push_back(has_operand ? with_arguments({form::call, at, "ROW"}, in.list(parse_expression))
                                    : parse_expression(in));
    in.expect("THEN");
    arguments.push_back(parse_expression(in));
  } while (in.accept("WHEN"));
  arguments.push_back(in.accept("ELSE") ? parse_expression(in) : expression{form::null, start});
  in.expect("END");
  return with_arguments({form::call, start, has_operand ? "CASE OF" : "CASE"}, std::move(arguments));
}

expression parse_parenthesised(token_cursor& in, const location& start) {
  if (in.sees("SELECT", 1) || in.sees("WITH", 1) || in.sees("VALUES", 1)) {
    return {.is = form::scalar_query, .at = start, .subquery = parse_subquery(in)};
  }
  in.expect("(");
  std::vector<expression> items = in.list(parse_expression);
  in.expect(")");
  if (items.size() == 1 && items[0].calls("-") && items[0].arguments.size() == 2) skip_interval_qualifier(in);
  if (items.size() == 1) return std::move(items.front());
  return with_arguments({form::call, in.since(start), "ROW"}, std::move(items));
}

expression parse_column(token_cursor& in, const location& start) {
  expression column{form::column, start};
  column.path.push_back(in.name("an expression"));
  token_cursor::level fields(in);
  while (column.is == form::column && in.accept(".")) {
    fields.deepen();
    if (in.accept("*")) {
      column.is = form::star;
    } else {
      column.path.push_back(in.any_word());
    }
  }
  column.at = in.since(start);
  return column;
}

bool sees_typed_text(const token_cursor& in) {
  if (in.sees("TIMESTAMP WITH LOCAL")) return true;
  return (in.sees("DATE") || in.sees("TIME") || in.sees("TIMESTAMP")) && in.peek(1).kind == token_kind::text;
}

expression parse_word(token_cursor& in, const location& start) {
  static const std::set<std::string_view> without_parentheses{
      "CURRENT_DATE", "CURRENT_TIME", "CURRENT_TIMESTAMP", "LOCALTIME", "LOCALTIMESTAMP"};
  const std::string word = in.peek().text;
  if (word == "NULL" || word == "TRUE" || word == "FALSE" || word == "UNKNOWN") {
    in.advance();
    return {word == "NULL" ? form::null : form::boolean, start, word};
  }
  if (word == "CASE") {
    in.advance();
    return parse_case(in, start);
  }
  if (word == "EXISTS") {
    in.advance();
    return {.is = form::exists, .at = start, .subquery = parse_subquery(in)};
  }
  if (word == "INTERVAL") {
    in.advance();
    return parse_interval(in, start);
  }
  if (sees_typed_text(in)) {
    auto target = std::make_shared<ast::type>(parse_type(in));
    std::string text = in.text().text;
    return {
        .is = form::typed_text, .at = in.since(start), .text = std::move(text), .target = std::move(target)};
  }
  if (in.accept("ARRAY [") || in.accept("MAP [")) {
    std::vector<expression> items = in.list(parse_expression);
    in.expect("]");
    return with_arguments({form::call, start, word}, std::move(items));
  }
  if (in.sees("(", 1) && (in.sees_name() || word == "CAST" || word == "LEFT" || word == "RIGHT")) {
    return parse_call(in);
  }
  if (without_parentheses.contains(word)) return make_call(start, in.advance().text);
  return parse_column(in, start);
}

expression parse_primary(token_cursor& in) {
  const location start = in.here();
  switch (in.peek().kind) {
    case token_kind::number:
      return {form::number, start, in.advance().text};
    case token_kind::text:
      return {form::text, start, in.advance().text};
    case token_kind::bytes:
      return {form::bytes, start, in.advance().text};
    case token_kind::word:
      return parse_word(in, start);
    case token_kind::quoted_name:
      return in.sees("(", 1) ? parse_call(in) : parse_column(in, start);
    default:
      if (!in.sees("(")) in.expected("an expression");
      return parse_parenthesised(in, start);
  }
}

expression parse_postfix(token_cursor& in) {
  expression value = parse_primary(in);
  for (;;) {
    const location at = in.here();
    if (in.sees("::")) refuse(at, "the operator :: (write CAST(x AS type))");
    if (in.accept("[")) {
      value = make_call(at, "ITEM", std::move(value), parse_expression(in));
      in.expect("]");
    } else if (in.accept(".")) {
      const ast::name field = in.any_word();
      value = make_call(field.at, field.text, std::move(value));
      value.is = form::field;
    } else {
      return value;
    }
  }
}

expression parse_prefix(token_cursor& in) {
  const location start = in.here();
  if (in.sees("NOT")) {
    in.advance();
    return make_call(start, "NOT", parse_from_level(in, precedence::negation));
  }
  const std::string_view sign = in.accept_any({"-", "+"});
  if (sign.empty()) return parse_postfix(in);
  // Part of the literal, so that the smallest BIGINT can be written.
  if (sign == "-" && in.peek().kind == token_kind::number) {
    std::string digits = "-" + in.advance().text;
    return {form::number, in.since(start), std::move(digits)};
  }
  return make_call(start, std::string(sign), parse_from_level(in, precedence::sign));
}

/// What follows IS.
expression parse_test(token_cursor& in, const location& at, expression value) {
  const bool negate = in.accept("NOT");
  if (in.accept("DISTINCT FROM")) {
    return make_call(at, negate ? "IS NOT DISTINCT FROM" : "IS DISTINCT FROM", std::move(value),
                     parse_from_level(in, precedence::predicate));
  }
  if (in.accept("JSON")) {
    const std::string_view shape = in.accept_any({"VALUE", "SCALAR", "ARRAY", "OBJECT"});
    return negated_if(negate,
                      make_call(at, "IS JSON", std::move(value),
                                expression{form::keyword, at, std::string(shape.empty() ? "VALUE" : shape)}));
  }
  std::string_view outcome = in.accept_any({"NULL", "TRUE", "FALSE", "UNKNOWN"});
  if (outcome.empty()) in.expected("NULL, TRUE, FALSE, UNKNOWN or DISTINCT FROM");
  if (outcome == "UNKNOWN") outcome = "NULL";
  return make_call(at, (negate ? "IS NOT " : "IS ") + std::string(outcome), std::move(value));
}

expression parse_in(token_cursor& in, const location& at, expression value) {
  if (in.sees("(") && sees_query(in)) {
    expression test = make_call(at, "IN", std::move(value));
    test.is = form::in_query;
    test.subquery = parse_subquery(in);
    return test;
  }
  in.expect("(");
  std::vector<expression> arguments = in.list(parse_expression);
  in.expect(")");
  arguments.insert(arguments.begin(), std::move(value));
  return with_arguments({form::call, at, "IN"}, std::move(arguments));
}

expression parse_predicate(token_cursor& in, const location& at, expression value) {
  if (in.accept("IN")) return parse_in(in, at, std::move(value));
  if (in.accept("BETWEEN")) {
    const bool symmetric = in.accept_any({"SYMMETRIC", "ASYMMETRIC"}) == "SYMMETRIC";
    expression low = parse_operand(in);
    in.expect("AND");
    return make_call(at, symmetric ? "BETWEEN SYMMETRIC" : "BETWEEN", std::move(value), std::move(low),
                     parse_operand(in));
  }
  const std::string name(in.accept_any({"LIKE", "SIMILAR TO", "OVERLAPS"}));
  if (name.empty()) in.expected("IN, BETWEEN, LIKE or SIMILAR TO");
  expression pattern = parse_operand(in);
  if (!in.accept("ESCAPE")) return make_call(at, name, std::move(value), std::move(pattern));
  return make_call(at, name, std::move(value), std::move(pattern), parse_operand(in));
}

precedence precedence_ahead(const token_cursor& in) {
  const token& next = in.peek();
  const std::string& text = next.text;
  if (next.kind == token_kind::symbol) {
    if (text == "*" || text == "/" || text == "%" || text == "||") return precedence::product;
    if (text == "+" || text == "-") return precedence::sum;
    if (text == "==") fail(in.here(), "SQL compares with a single =");
    const bool compares = text == "=" || text == "<>" || text == "!=" || text == "<" || text == "<=" ||
                          text == ">" || text == ">=";
    return compares ? precedence::comparison : precedence::lowest;
  }
  if (next.kind != token_kind::word) return precedence::lowest;
  if (text == "OR") return precedence::disjunction;
  if (text == "AND") return precedence::conjunction;
  if (text == "IS")
    return in.sees("IS DISTINCT") || in.sees("IS NOT DISTINCT") ? precedence::comparison : precedence::test;
  in.refuse_any({"ILIKE", "RLIKE", "COLLATE", "AT TIME ZONE"});
  const bool tests = text == "IN" || text == "BETWEEN" || text == "LIKE" || text == "SIMILAR" ||
                     text == "OVERLAPS" || text == "NOT";
  return tests ? precedence::predicate : precedence::lowest;
}

expression parse_infix(token_cursor& in, precedence level, expression left) {
  const location at = in.here();
  const auto tighter = static_cast<precedence>(static_cast<int>(level) + 1);
  if (level == precedence::predicate) {
    const bool negate = in.accept("NOT");
    return negated_if(negate, parse_predicate(in, at, std::move(left)));
  }
  const std::string name = in.advance().text;
  if (name == "IS") return parse_test(in, at, std::move(left));
  if (level == precedence::comparison && (in.sees("ALL (") || in.sees("ANY (") || in.sees("SOME ("))) {
    refuse(in.here(), "a comparison with " + in.peek().text);
  }
  if (level > precedence::conjunction) {
    return make_call(at, name == "!=" ? "<>" : name, std::move(left), parse_from_level(in, tighter));
  }
  // One node for a whole chain, so that generated conditions may be long.
  std::vector<expression> terms;
  terms.push_back(std::move(left));
  do {
    terms.push_back(parse_from_level(in, tighter));
  } while (in.accept(level == precedence::conjunction ? "AND" : "OR"));
  return with_arguments({form::call, at, name}, std::move(terms));
}

expression parse_from_level(token_cursor& in, precedence least) {
  const token_cursor::level nested(in);
  expression value = parse_prefix(in);
  for (precedence next = precedence_ahead(in); next >= least; next = precedence_ahead(in)) {
    value = parse_infix(in, next, std::move(value));
  }
  return value;
}

}  // namespace

expression parse_expression(token_cursor& in) {
  const location start = in.here();
  expression parsed = parse_from_level(in, precedence::disjunction);
  parsed.whole = in.since(start);
  return parsed;
}

expression parse_operand(token_cursor& in) { return parse_from_level(in, precedence::sum); }

}  // namespace weir::sql
