#include "weir/api/sql/syntax/token_cursor.hpp"

namespace weir::sql {
namespace {

using ast::expression;
using ast::form;
using owned_query = std::shared_ptr<ast::query>;

template <class Body>
owned_query query_of(const location& at, Body body) {
  auto result = std::make_shared<ast::query>(ast::query{at});
  result->body = std::move(body);
  return result;
}

ast::select_item parse_select_item(token_cursor& in) {
  const location at = in.here();
  if (in.accept("*")) return {{form::star, at}};
  ast::select_item item{parse_expression(in)};
  if (item.value.is != form::star && (in.accept("AS") || in.sees_name())) item.alias = in.name("an alias");
  return item;
}

expression parse_grouping(token_cursor& in) {
  const token_cursor::level nested(in);
  const location at = in.here();
  if (in.accept("( )")) return make_call(at, "ROW");
  if (!in.accept("GROUPING SETS (")) return parse_expression(in);
  expression sets = with_arguments({form::call, at, "GROUPING SETS"}, in.list(parse_grouping));
  in.expect(")");
  return sets;
}

std::pair<ast::name, ast::window> parse_named_window(token_cursor& in) {
  ast::name title = in.name("a window's name");
  in.expect("AS");
  return {std::move(title), parse_window(in)};
}

void parse_select(token_cursor& in, ast::select& select) {
  if (const auto options = parse_hints(in, &select.state_ttls); !options.empty()) {
    fail(options.front().key.at, "an OPTIONS hint belongs after a table's name");
  }
  select.distinct = in.accept_any({"DISTINCT", "ALL"}) == "DISTINCT";
  if (select.distinct && in.sees("ON")) refuse(in.here(), "DISTINCT ON");
  select.items = in.list(parse_select_item);
  if (in.accept("FROM")) select.from = parse_from(in);
  if (in.accept("WHERE")) select.where = parse_expression(in);
  if (in.accept("GROUP BY")) select.group_by = in.list(parse_grouping);
  if (in.accept("HAVING")) select.having = parse_expression(in);
  if (in.accept("WINDOW")) select.windows = in.list(parse_named_window);
  if (in.accept("QUALIFY")) select.qualify = parse_expression(in);
}

expression parse_row(token_cursor& in) {
  expression row = parse_expression(in);
  const location at = row.at;
  return row.calls("ROW") ? std::move(row) : make_call(at, "ROW", std::move(row));
}

owned_query parse_term(token_cursor& in) {
  const location at = in.here();
  if (in.accept("SELECT")) {
    owned_query result = query_of(at, ast::select{});
    parse_select(in, std::get<ast::select>(result->body));
    return result;
  }
  if (in.accept("VALUES")) return query_of(at, ast::values{in.list(parse_row)});
  if (in.accept("TABLE")) return query_of(at, parse_table_as_query(in));
  if (!in.accept("(")) in.expected("a query");
  owned_query result = query_of(at, parse_query(in));
  in.expect(")");
  return result;
}

/// INTERSECT binds tighter than the others. A run of one UNION is one node, however long.
owned_query parse_set_operations(token_cursor& in, bool intersections) {
  token_cursor::level nested(in);
  const auto parse_input = [&] { return intersections ? parse_term(in) : parse_set_operations(in, true); };
  owned_query left = parse_input();
  ast::set_operation* chain = nullptr;
  for (;;) {
    const location at = in.here();
    in.refuse_any({"MINUS"});
    const std::string operation(intersections ? in.accept_any({"INTERSECT"})
                                              : in.accept_any({"UNION", "EXCEPT"}));
    if (operation.empty()) return left;
    const bool all = in.accept_any({"ALL", "DISTINCT"}) == "ALL";
    if (chain == nullptr || operation != "UNION" || chain->operation != operation || chain->all != all) {
      nested.deepen();
      left = query_of(at, ast::set_operation{operation, all, {left}});
      chain = &std::get<ast::set_operation>(left->body);
    }
    chain->inputs.push_back(parse_input());
  }
}

ast::named_query parse_common_table(token_cursor& in) {
  ast::named_query table{in.name(), {}, {}};
  if (in.sees("(")) table.columns = in.names();
  in.expect("AS");
  in.expect("(");
  table.body = parse_query(in);
  in.expect(")");
  return table;
}

void parse_limits(token_cursor& in, ast::query& query) {
  if (in.accept("LIMIT") && !in.accept("ALL")) query.limit = in.integer();
  if (in.accept("OFFSET")) {
    query.offset = in.integer();
    in.accept_any({"ROWS", "ROW"});
  }
  if (!query.limit && !in.accept_any({"FETCH FIRST", "FETCH NEXT"}).empty()) {
    query.limit = in.peek().kind == token_kind::number ? in.integer() : 1;
    in.accept_any({"ROWS", "ROW"});
    in.refuse_any({"WITH TIES"});
    in.expect("ONLY");
  }
}

}  // namespace

ast::query_ptr parse_table_as_query(token_cursor& in) {
  const location at = in.here();
  ast::select all;
  all.items.push_back({{form::star, at}});
  all.from = {
      .is = ast::relation::form::table, .at = at, .table = in.table_name(), .options = parse_hints(in)};
  return query_of(at, std::move(all));
}

ast::query_ptr parse_query(token_cursor& in) {
  in.refuse_any({"WITH RECURSIVE"});
  std::vector<ast::named_query> with;
  if (in.accept("WITH")) {
    const token_cursor::level nested(in);
    with = in.list(parse_common_table);
  }
  owned_query query = parse_set_operations(in, false);
  query->with = std::move(with);
  const token_cursor::level nested(in);
  if (in.accept("ORDER BY")) query->order_by = in.list(parse_sort_key);
  parse_limits(in, *query);
  return query;
}

}  // namespace weir::sql
