#include <map>

#include "weir/api/sql/syntax/token_cursor.hpp"

namespace weir::sql {
namespace {

using ast::expression;
using ast::form;
using argument_list = std::vector<expression>;

expression keyword(const location& at, std::string_view word) {
  return {form::keyword, at, std::string(word)};
}

/// The first word of the phrase that is there, or else of the first phrase.
expression parse_choice(token_cursor& in, std::initializer_list<std::string_view> phrases) {
  const location at = in.here();
  std::string_view chosen = in.accept_any(phrases);
  if (chosen.empty()) chosen = *phrases.begin();
  return keyword(at, chosen.substr(0, chosen.find(' ')));
}

/// The singular of a unit such as SECONDS or SQL_TSI_DAY; empty if the word is none.
std::string time_unit(const token& word) {
  if (word.kind != token_kind::word) return {};
  std::string_view name = word.text;
  if (name.starts_with("SQL_TSI_")) name.remove_prefix(8);
  if (name.ends_with('S')) name.remove_suffix(1);
  for (const std::string_view unit :
       {"MILLENNIUM", "CENTURY", "DECADE", "YEAR", "ISOYEAR", "QUARTER", "MONTH", "WEEK", "DAY", "DOY", "DOW",
        "ISODOW", "HOUR", "MINUTE", "SECOND", "MILLISECOND", "MICROSECOND", "NANOSECOND", "EPOCH"}) {
    if (name == unit) return std::string(name);
  }
  return {};
}

expression parse_unit(token_cursor& in) {
  const location at = in.here();
  const std::string unit = time_unit(in.peek());
  if (unit.empty()) in.expected("a unit such as SECOND, HOUR, DAY or YEAR");
  in.advance();
  return keyword(at, unit);
}

expression parse_table_argument(token_cursor& in) {
  expression table{form::table, in.here()};
  if (in.accept("TABLE") && !in.sees("(")) {
    table.subquery = parse_table_as_query(in);
  } else {
    in.expect("(");
    table.subquery = parse_query(in);
    in.expect(")");
  }
  if (in.accept("PARTITION BY")) {
    for (ast::name& key : in.sees("(") ? in.names() : std::vector{in.name("a column's name")}) {
      table.arguments.push_back({.is = form::column, .at = key.at, .path = {key}});
    }
  }
  if (in.sees("ORDER BY")) refuse(in.here(), "ORDER BY on a table argument");
  return table;
}

expression parse_argument(token_cursor& in, bool may_be_query) {
  std::string parameter;
  if (in.sees("=>", 1)) {
    parameter = ascii_upper(in.any_word().text);
    in.advance();
  }
  const bool is_table = in.sees("TABLE") || (may_be_query && in.sees("(") && sees_query(in));
  expression argument = is_table ? parse_table_argument(in) : parse_expression(in);
  argument.parameter = std::move(parameter);
  return argument;
}

void parse_more(token_cursor& in, argument_list& given) {
  while (in.accept(",")) given.push_back(parse_expression(in));
}

void plain(token_cursor& in, expression& call, argument_list& given) {
  if (in.sees(")")) return;
  if (in.sees("* )")) {
    given.push_back({form::star, in.here()});
    in.advance();
    return;
  }
  call.distinct = in.accept_any({"DISTINCT", "ALL"}) == "DISTINCT";
  const bool over_table =
      call.text == "TUMBLE" || call.text == "HOP" || call.text == "CUMULATE" || call.text == "SESSION";
  given = in.list([&](token_cursor&) { return parse_argument(in, over_table); });
  if (in.sees("ORDER BY")) refuse(in.here(), "ORDER BY within an aggregate");
}

void cast(token_cursor& in, expression& call, argument_list& given) {
  call.is = form::cast;
  given.push_back(parse_expression(in));
  in.expect("AS");
  call.target = std::make_shared<ast::type>(parse_type(in));
}

void extract(token_cursor& in, expression& /*call*/, argument_list& given) {
  given.push_back(parse_unit(in));
  in.expect("FROM");
  given.push_back(parse_expression(in));
}

void unit_first(token_cursor& in, expression& /*call*/, argument_list& given) {
  given.push_back(parse_unit(in));
  parse_more(in, given);
}

void rounding(token_cursor& in, expression& /*call*/, argument_list& given) {
  given.push_back(parse_expression(in));
  if (in.accept("TO")) given.push_back(parse_unit(in));
}

/// SUBSTRING, OVERLAY and POSITION take words in place of commas.
void worded(token_cursor& in, expression& /*call*/, argument_list& given) {
  given.push_back(parse_operand(in));
  for (const std::string_view separator : {"IN", "PLACING", "FROM", "FOR"}) {
    if (in.accept(separator)) given.push_back(parse_operand(in));
  }
  parse_more(in, given);
}

/// Always gives the side, the characters and the text.
void trim(token_cursor& in, expression& call, argument_list& given) {
  given.push_back(parse_choice(in, {"BOTH", "LEADING", "TRAILING"}));
  given.push_back({form::text, call.at, " "});
  in.accept("FROM");
  given.push_back(parse_expression(in));
  if (in.accept("FROM")) {
    given[1] = std::move(given[2]);
    given[2] = parse_expression(in);
  }
}

/// Adds what to do ON EMPTY and then ON ERROR: each a keyword, and DEFAULT's value or NULL.
void parse_json_fallbacks(token_cursor& in, const location& at, argument_list& given) {
  const std::size_t first = given.size();
  for (int i = 0; i < 2; ++i) given.insert(given.end(), {keyword(at, "NULL"), expression{form::null, at}});
  for (;;) {
    const std::string_view action =
        in.accept_any({"NULL", "ERROR", "DEFAULT", "EMPTY ARRAY", "EMPTY OBJECT"});
    if (action.empty()) return;
    expression value = action == "DEFAULT" ? parse_expression(in) : expression{form::null, at};
    const bool on_error = in.accept("ON ERROR");
    if (!on_error) in.expect("ON EMPTY");
    given[first + (on_error ? 2 : 0)] = keyword(at, action);
    given[first + (on_error ? 3 : 1)] = std::move(value);
  }
}

void json_path(token_cursor& in, expression& call, argument_list& given) {
  given = in.list(parse_expression);
  if (call.text == "JSON_EXISTS") {
    given.push_back(
        parse_choice(in, {"FALSE ON ERROR", "TRUE ON ERROR", "UNKNOWN ON ERROR", "ERROR ON ERROR"}));
    return;
  }
  if (call.text == "JSON_VALUE") {
    given.push_back(make_call(call.at, "CAST", expression{form::null, call.at}));
    given.back().is = form::cast;
    given.back().target =
        std::make_shared<ast::type>(in.accept("RETURNING") ? parse_type(in) : ast::type{call.at, "VARCHAR"});
  } else {
    in.refuse_any({"RETURNING"});
    given.push_back(keyword(call.at, "WITHOUT"));
    if (in.accept_any({"WITH", "WITHOUT"}) == "WITH")
      given.back() = parse_choice(in, {"UNCONDITIONAL", "CONDITIONAL"});
    in.accept_any({"ARRAY WRAPPER", "WRAPPER"});
  }
  parse_json_fallbacks(in, call.at, given);
  if (call.text == "JSON_QUERY") {
    given.pop_back();
    given.erase(given.end() - 2);
  }
}

/// The first argument says what becomes of NULL.
void json_object(token_cursor& in, expression& /*call*/, argument_list& given) {
  while (!in.sees(")") && !in.sees("ON", 1)) {
    if (!given.empty()) in.expect(",");
    if (!in.sees("VALUE", 1)) in.accept("KEY");
    given.push_back(parse_expression(in));
    in.expect("VALUE");
    given.push_back(parse_expression(in));
  }
  given.insert(given.begin(), parse_choice(in, {"NULL ON NULL", "ABSENT ON NULL"}));
}

void json_array(token_cursor& in, expression& /*call*/, argument_list& given) {
  if (!in.sees(")") && !in.sees("ON", 1)) given = in.list(parse_expression);
  given.insert(given.begin(), parse_choice(in, {"ABSENT ON NULL", "NULL ON NULL"}));
}

using argument_parser = void (*)(token_cursor&, expression&, argument_list&);

argument_parser parser_for(const std::string& function) {
  static const std::map<std::string_view, argument_parser> special{{"CAST", cast},
                                                                   {"TRY_CAST", cast},
                                                                   {"EXTRACT", extract},
                                                                   {"TIMESTAMPADD", unit_first},
                                                                   {"TIMESTAMPDIFF", unit_first},
                                                                   {"FLOOR", rounding},
                                                                   {"CEIL", rounding},
                                                                   {"CEILING", rounding},
                                                                   {"SUBSTRING", worded},
                                                                   {"OVERLAY", worded},
                                                                   {"POSITION", worded},
                                                                   {"TRIM", trim},
                                                                   {"JSON_VALUE", json_path},
                                                                   {"JSON_QUERY", json_path},
                                                                   {"JSON_EXISTS", json_path},
                                                                   {"JSON_OBJECT", json_object},
                                                                   {"JSON_OBJECTAGG", json_object},
                                                                   {"JSON_ARRAY", json_array},
                                                                   {"JSON_ARRAYAGG", json_array}};
  const auto found = special.find(function);
  return found == special.end() ? plain : found->second;
}

/// Accepted only where it is what the function does anyway, or a filter can do it.
void parse_null_treatment(token_cursor& in, expression& call, const argument_list& given) {
  const location at = in.here();
  const std::string treatment(in.accept_any({"IGNORE NULLS", "RESPECT NULLS"}));
  const bool ignores = treatment == "IGNORE NULLS";
  if (treatment.empty() || (ignores && (call.text == "FIRST_VALUE" || call.text == "LAST_VALUE"))) return;
  if (call.text != "ARRAY_AGG" || given.size() != 1) refuse(at, treatment + " with " + call.text);
  if (ignores) call.filter = std::make_shared<expression>(make_call(at, "IS NOT NULL", given[0]));
}

void parse_frame(token_cursor& in, ast::window& window) {
  const std::string_view unit = in.accept_any({"ROWS", "RANGE"});
  if (unit.empty()) return;
  window.has_frame = true;
  window.by_rows = unit == "ROWS";
  const bool between = in.accept("BETWEEN");
  const location at = in.here();
  if (in.accept("CURRENT ROW")) {
    window.preceding = expression{form::number, at, "0"};
  } else if (!in.accept("UNBOUNDED PRECEDING")) {
    window.preceding = parse_operand(in);
    in.refuse_any({"FOLLOWING"});
    in.expect("PRECEDING");
  }
  if (between) in.expect("AND");
  if (between && !in.accept("CURRENT ROW")) {
    refuse(in.here(), "a frame that does not end at the CURRENT ROW, such as one with FOLLOWING,");
  }
  in.refuse_any({"EXCLUDE"});
}

}  // namespace

expression parse_interval(token_cursor& in, const location& start) {
  const bool negated = in.accept_any({"-", "+"}) == "-";
  if (in.peek().kind != token_kind::text && in.peek().kind != token_kind::number) {
    in.expected("an amount, as in INTERVAL '5' SECOND,");
  }
  expression interval{form::interval, start, in.advance().text};
  do {
    interval.arguments.push_back(parse_unit(in));
    if (in.accept("(")) {
      in.list([](token_cursor& at) { return at.integer(); });  // Precisions change no value.
      in.expect(")");
    }
  } while (interval.arguments.size() == 1 && in.accept("TO"));
  interval.at = in.since(start);
  return negated ? make_call(start, "-", std::move(interval)) : std::move(interval);
}

void skip_interval_qualifier(token_cursor& in) {
  if (time_unit(in.peek()).empty() || in.peek().text.ends_with('S')) return;
  if (in.sees("YEAR") || in.sees("MONTH")) refuse(in.here(), "a difference in months (write TIMESTAMPDIFF)");
  in.advance();
  if (in.accept("TO")) parse_unit(in);
}

ast::sort_key parse_sort_key(token_cursor& in) {
  ast::sort_key key{parse_expression(in)};
  key.descending = in.accept_any({"ASC", "DESC"}) == "DESC";
  const std::string_view nulls = in.accept_any({"NULLS FIRST", "NULLS LAST"});
  if (!nulls.empty()) key.nulls_first = nulls == "NULLS FIRST";
  return key;
}

ast::window parse_window(token_cursor& in) {
  ast::window window{in.here()};
  if (!in.accept("(")) {
    window.base = in.name("a window");
    return window;
  }
  if (in.sees_name() && !in.sees("ROWS") && !in.sees("RANGE") && !in.sees("BY", 1)) window.base = in.name();
  if (in.accept("PARTITION BY")) window.partition_by = in.list(parse_expression);
  if (in.accept("ORDER BY")) window.order_by = in.list(parse_sort_key);
  parse_frame(in, window);
  in.expect(")");
  return window;
}

expression parse_call(token_cursor& in) {
  const ast::name function = in.any_word();
  expression call{form::call, function.at, ascii_upper(function.text)};
  argument_list given;
  in.expect("(");
  parser_for(call.text)(in, call, given);
  parse_null_treatment(in, call, given);
  in.expect(")");

  parse_null_treatment(in, call, given);
  in.refuse_any({"WITHIN GROUP"});
  if (in.accept("FILTER (")) {
    in.expect("WHERE");
    expression condition = parse_expression(in);
    call.filter = std::make_shared<expression>(
        call.filter ? make_call(call.at, "AND", *call.filter, std::move(condition)) : std::move(condition));
    in.expect(")");
  }
  if (in.accept("OVER")) call.over = std::make_shared<ast::window>(parse_window(in));
  return with_arguments(std::move(call), std::move(given));
}

}  // namespace weir::sql
