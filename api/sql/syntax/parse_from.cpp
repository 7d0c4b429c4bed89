#include <set>

#include "weir/api/sql/limits.hpp"
#include "weir/api/sql/syntax/token_cursor.hpp"

namespace weir::sql {
namespace {

using ast::relation;

void parse_alias(token_cursor& in, relation& item) {
  if (!in.accept("AS") && !in.sees_name()) return;
  item.alias = in.name("an alias");
  if (in.sees("(")) item.column_aliases = in.names();
}

/// Tells `((SELECT ...) UNION ...)` from `((SELECT ...) AS a JOIN ...)`.
bool sees_subquery(const token_cursor& in) {
  if (!in.sees("(") || !sees_query(in)) return false;
  std::size_t opened = 0;
  while (in.sees("(", opened)) ++opened;
  std::size_t depth = opened;
  for (std::size_t i = opened; opened > 1 && in.peek(i).kind != token_kind::end; ++i) {
    if (in.sees("(", i)) ++depth;
    if (!in.sees(")", i) || --depth >= opened) continue;
    opened = depth;
    static const std::set<std::string_view> continuations{")",      "UNION", "INTERSECT",
                                                          "EXCEPT", "ORDER", "LIMIT"};
    if (!continuations.contains(in.peek(i + 1).text)) return false;
  }
  return true;
}

relation parse_item(token_cursor& in) {
  const token_cursor::level nested(in);
  relation item{relation::form::table, in.here()};
  item.lateral = in.accept("LATERAL");
  if (sees_subquery(in)) {
    in.advance();
    item.is = relation::form::subquery;
    item.subquery = parse_query(in);
    in.expect(")");
  } else if (in.accept("(")) {
    item = parse_from(in);
    in.expect(")");
    if (in.sees("AS") || in.sees_name()) refuse(in.here(), "an alias for a join");
  } else if (const bool wrapped = in.accept("TABLE ("); wrapped || (in.sees_name() && in.sees("(", 1))) {
    item.is = relation::form::function;
    item.call = parse_call(in);
    if (wrapped) in.expect(")");
    item.with_ordinality = in.accept("WITH ORDINALITY");
  } else {
    item.table = in.table_name();
    item.options = parse_hints(in);
  }
  if (in.accept("FOR SYSTEM_TIME AS OF")) item.as_of = parse_operand(in);
  in.refuse_any({"MATCH_RECOGNIZE", "TABLESAMPLE", "PIVOT", "UNPIVOT"});
  parse_alias(in, item);
  in.refuse_any({"MATCH_RECOGNIZE", "TABLESAMPLE", "PIVOT", "UNPIVOT"});
  return item;
}

/// Takes the words of a join up to its right side. Returns whether it needs a condition.
std::optional<bool> parse_join_words(token_cursor& in, relation& join) {
  in.refuse_any({"CROSS APPLY", "OUTER APPLY", "LEFT SEMI JOIN", "LEFT ANTI JOIN"});
  if (in.accept(",") || in.accept("CROSS JOIN")) return false;
  join.natural = in.accept("NATURAL");
  const std::string_view kind = in.accept_any({"INNER", "LEFT", "RIGHT", "FULL"});
  if (kind == "LEFT") join.kind = ast::join_kind::left;
  if (kind == "RIGHT") join.kind = ast::join_kind::right;
  if (kind == "FULL") join.kind = ast::join_kind::full;
  if (join.kind != ast::join_kind::inner) in.accept("OUTER");
  if (in.accept("JOIN")) return !join.natural;
  if (join.natural || !kind.empty()) in.expected("JOIN");
  return std::nullopt;
}

}  // namespace

bool sees_query(const token_cursor& in, std::size_t ahead) {
  while (ahead <= limits::nesting && in.sees("(", ahead)) ++ahead;
  return in.sees("SELECT", ahead) || in.sees("WITH", ahead) || in.sees("VALUES", ahead) ||
         (in.sees("TABLE", ahead) && !in.sees("(", ahead + 1));
}

relation parse_from(token_cursor& in) {
  token_cursor::level nested(in);
  relation left = parse_item(in);
  for (;;) {
    relation join{relation::form::join, in.here()};
    const std::optional<bool> needs_condition = parse_join_words(in, join);
    if (!needs_condition) return left;
    nested.deepen();
    join.sides.push_back(std::move(left));
    join.sides.push_back(parse_item(in));
    if (*needs_condition && in.accept("USING")) {
      join.using_columns = in.names();
    } else if (*needs_condition) {
      in.expect("ON");
      join.condition = parse_expression(in);
    }
    left = std::move(join);
  }
}

std::vector<ast::option> parse_options(token_cursor& in) {
  in.expect("(");
  if (in.accept(")")) return {};
  std::vector<ast::option> options = in.list([](token_cursor& at) {
    ast::name key = at.text();
    at.expect("=");
    return ast::option{std::move(key), at.text()};
  });
  in.expect(")");
  return options;
}

std::vector<ast::option> parse_hints(token_cursor& in, std::vector<ast::option>* state_ttls) {
  std::vector<ast::option> options;
  if (!in.accept("/*+")) return options;
  do {
    if (in.accept("OPTIONS")) {
      options = parse_options(in);
      continue;
    }
    if (in.sees("STATE_TTL")) {
      if (state_ttls == nullptr) fail(in.here(), "a STATE_TTL hint belongs after SELECT");
      in.expect("STATE_TTL");
      state_ttls->append_range(parse_options(in));
      continue;
    }
    // These choose between Flink's join algorithms and change no result.
    if (in.accept_any({"BROADCAST", "SHUFFLE_HASH", "SHUFFLE_MERGE", "NEST_LOOP"}).empty()) {
      refuse(in.here(), "the hint " + in.peek().text);
    }
    in.names();
  } while (in.accept(","));
  in.expect("*/");
  return options;
}

}  // namespace weir::sql
