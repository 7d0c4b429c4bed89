#include <limits>
#include <map>

#include "weir/api/sql/syntax/suggestion.hpp"
#include "weir/api/sql/syntax/token_cursor.hpp"

namespace weir::sql {
namespace {

struct spelling {
  std::string_view family;
  std::size_t most_sizes;
};

const std::map<std::string_view, spelling>& spellings() {
  static const std::map<std::string_view, spelling> all{{"BOOLEAN", {"BOOLEAN", 0}},
                                                        {"TINYINT", {"TINYINT", 0}},
                                                        {"SMALLINT", {"SMALLINT", 0}},
                                                        {"INT", {"INT", 0}},
                                                        {"INTEGER", {"INT", 0}},
                                                        {"BIGINT", {"BIGINT", 0}},
                                                        {"FLOAT", {"FLOAT", 0}},
                                                        {"REAL", {"FLOAT", 0}},
                                                        {"DOUBLE", {"DOUBLE", 0}},
                                                        {"DECIMAL", {"DECIMAL", 2}},
                                                        {"DEC", {"DECIMAL", 2}},
                                                        {"NUMERIC", {"DECIMAL", 2}},
                                                        {"CHAR", {"CHAR", 1}},
                                                        {"CHARACTER", {"CHAR", 1}},
                                                        {"VARCHAR", {"VARCHAR", 1}},
                                                        {"STRING", {"VARCHAR", 0}},
                                                        {"BINARY", {"BINARY", 1}},
                                                        {"VARBINARY", {"VARBINARY", 1}},
                                                        {"BYTES", {"VARBINARY", 0}},
                                                        {"DATE", {"DATE", 0}},
                                                        {"TIME", {"TIME", 1}},
                                                        {"TIMESTAMP", {"TIMESTAMP", 1}},
                                                        {"TIMESTAMP_LTZ", {"TIMESTAMP_LTZ", 1}},
                                                        {"ARRAY", {"ARRAY", 0}},
                                                        {"MULTISET", {"MULTISET", 0}},
                                                        {"MAP", {"MAP", 0}},
                                                        {"ROW", {"ROW", 0}}};
  return all;
}

void parse_fields(token_cursor& in, ast::type& row) {
  const bool angled = in.accept("<");
  if (!angled) in.expect("(");
  do {
    row.field_names.push_back(in.any_word());
    row.parts.push_back(parse_type(in));
    if (in.peek().kind == token_kind::text) in.advance();  // The field's description.
  } while (in.accept(","));
  in.expect(angled ? ">" : ")");
}

void parse_sizes(token_cursor& in, ast::type& result, std::size_t most) {
  if (most == 0 || !in.accept("(")) return;
  do {
    const location at = in.here();
    const std::int64_t size = in.integer();
    if (size > std::numeric_limits<int>::max()) fail(at, "this size is too large");
    result.sizes.push_back(static_cast<int>(size));
  } while (result.sizes.size() < most && in.accept(","));
  in.expect(")");
}

void parse_nullability(token_cursor& in, ast::type& result) {
  result.not_null = in.accept("NOT NULL");
  if (!result.not_null) in.accept("NULL");
}

}  // namespace

ast::type parse_type(token_cursor& in) {
  token_cursor::level nested(in);
  const location start = in.here();
  if (in.sees("RAW") || in.sees("VARIANT") || in.sees("INTERVAL") || in.sees("STRUCTURED")) {
    refuse(start, "the type " + in.peek().text);
  }
  if (in.peek().kind != token_kind::word) in.expected("a type");
  const auto known = spellings().find(in.peek().text);
  if (known == spellings().end()) {
    std::vector<std::string> names;
    for (const auto& each : spellings()) names.emplace_back(each.first);
    fail(start, "unknown type '" + std::string(start.text()) + "'" + suggestion(start.text(), names));
  }
  in.advance();

  ast::type result{start, std::string(known->second.family)};
  if (result.family == "DOUBLE") in.accept("PRECISION");
  if (result.family == "CHAR" && in.accept("VARYING")) result.family = "VARCHAR";
  parse_sizes(in, result, known->second.most_sizes);
  if (result.family == "ROW") {
    parse_fields(in, result);
  } else if (result.family == "ARRAY" || result.family == "MULTISET" || result.family == "MAP") {
    in.expect("<");
    result.parts.push_back(parse_type(in));
    if (result.family == "MAP") {
      in.expect(",");
      result.parts.push_back(parse_type(in));
    }
    in.expect(">");
  } else if (result.family == "TIMESTAMP" || result.family == "TIME") {
    in.refuse_any({"WITH TIME ZONE"});
    if (result.family == "TIMESTAMP" && in.accept("WITH LOCAL TIME ZONE")) result.family = "TIMESTAMP_LTZ";
    in.accept("WITHOUT TIME ZONE");
  }
  parse_nullability(in, result);

  while (in.sees("ARRAY") || in.sees("MULTISET")) {
    nested.deepen();
    ast::type collection{start, in.advance().text};
    collection.parts.push_back(std::move(result));
    result = std::move(collection);
    parse_nullability(in, result);
  }
  result.at = in.since(start);
  return result;
}

}  // namespace weir::sql
