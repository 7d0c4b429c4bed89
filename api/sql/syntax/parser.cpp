#include "weir/api/sql/syntax/parser.hpp"

#include "weir/api/sql/syntax/token_cursor.hpp"

namespace weir::sql {
namespace {

using statement_body = decltype(ast::statement::is);

void skip_comment(token_cursor& in) {
  if (in.accept("COMMENT")) in.text();
}

/// Takes a PRIMARY KEY if there is one: of `column`, or else of the columns that it lists.
bool parse_primary_key(token_cursor& in, ast::create_table& table, const ast::name* column) {
  if (in.accept("CONSTRAINT")) in.name();
  const location at = in.here();
  in.refuse_any({"UNIQUE", "FOREIGN KEY"});
  if (!in.accept("PRIMARY KEY")) return false;
  if (!table.primary_key.empty()) fail(at, "a table has only one primary key");
  table.primary_key = column != nullptr ? std::vector{*column} : in.names();
  in.expect("NOT ENFORCED");
  return true;
}

void parse_table_element(token_cursor& in, ast::create_table& table) {
  const location at = in.here();
  if (in.accept("WATERMARK FOR")) {
    if (table.watermark) fail(at, "a table has only one WATERMARK");
    ast::name column = in.name("a column's name");
    in.expect("AS");
    table.watermark = {std::move(column), parse_expression(in)};
    return;
  }
  if (parse_primary_key(in, table, nullptr)) return;
  ast::column_definition column{in.name("a column's name")};
  if (in.accept("AS")) {
    column.computed = parse_expression(in);
  } else {
    column.declared = parse_type(in);
    if (in.accept("METADATA")) {
      column.metadata = in.accept("FROM") ? in.text() : column.title;
      column.is_virtual = in.accept("VIRTUAL");
    }
    in.refuse_any({"DEFAULT"});
    parse_primary_key(in, table, &column.title);
  }
  skip_comment(in);
  table.columns.push_back(std::move(column));
}

void parse_like(token_cursor& in, ast::create_table& table) {
  table.like = in.table_name();
  if (!in.accept("(")) return;
  while (!in.accept(")")) {
    const std::string how(in.accept_any({"INCLUDING", "EXCLUDING", "OVERWRITING"}));
    if (how.empty()) in.expected("INCLUDING, EXCLUDING or OVERWRITING");
    const std::string what(in.accept_any(
        {"ALL", "CONSTRAINTS", "GENERATED", "METADATA", "OPTIONS", "PARTITIONS", "WATERMARKS"}));
    if (what.empty()) in.expected("ALL, CONSTRAINTS, GENERATED, OPTIONS, PARTITIONS or WATERMARKS");
    table.like_clauses.push_back(how + " " + what);
  }
}

ast::create_table parse_table(token_cursor& in, ast::create_table table) {
  if (in.accept("(")) {
    do {
      parse_table_element(in, table);
    } while (in.accept(","));
    in.expect(")");
  }
  skip_comment(in);
  in.refuse_any({"DISTRIBUTED"});
  if (in.accept("PARTITIONED BY")) table.partitioned_by = in.names();
  if (in.accept("WITH")) table.options = parse_options(in);
  if (in.accept("LIKE")) {
    parse_like(in, table);
  } else if (in.accept("AS")) {
    table.as = parse_query(in);
  }
  return table;
}

statement_body parse_create(token_cursor& in) {
  auto on_conflict = in.accept("OR REPLACE") ? ast::if_exists::replace : ast::if_exists::fail;
  const bool temporary = in.accept("TEMPORARY");
  for (const char* other :
       {"FUNCTION", "SYSTEM FUNCTION", "CATALOG", "DATABASE", "MODEL", "MATERIALIZED TABLE"}) {
    if (in.sees(other)) refuse(in.here(), std::string("CREATE ") + other);
  }
  const std::string_view what = in.accept_any({"TABLE", "VIEW"});
  if (what.empty()) in.expected("TABLE or VIEW");
  if (in.accept("IF NOT EXISTS")) on_conflict = ast::if_exists::keep;
  ast::name title = in.table_name();
  if (what == "TABLE") return parse_table(in, {std::move(title), temporary, on_conflict});

  ast::create_view view{{std::move(title), {}, {}}, temporary, on_conflict};
  if (in.sees("(")) view.definition.columns = in.names();
  skip_comment(in);
  in.expect("AS");
  view.definition.body = parse_query(in);
  return view;
}

ast::drop parse_drop(token_cursor& in) {
  in.accept("TEMPORARY");
  const std::string_view what = in.accept_any({"TABLE", "VIEW"});
  if (what.empty()) refuse(in.here(), "DROP " + in.peek().text);
  const bool if_present = in.accept("IF EXISTS");
  return {in.table_name(), what == "VIEW", if_present};
}

ast::insert parse_insert(token_cursor& in) {
  in.refuse_any({"INSERT OVERWRITE"});
  in.expect("INSERT");
  in.expect("INTO");
  ast::insert insert{in.table_name(), parse_hints(in)};
  if (in.sees("PARTITION")) refuse(in.here(), "INSERT with PARTITION");
  if (in.sees("(") && !sees_query(in)) insert.columns = in.names();
  insert.rows = parse_query(in);
  return insert;
}

std::optional<ast::inserts> parse_inserts(token_cursor& in) {
  if (in.sees("INSERT")) return ast::inserts{{parse_insert(in)}};
  if (in.accept_any({"STATEMENT SET BEGIN", "BEGIN STATEMENT SET ;"}).empty()) return std::nullopt;
  ast::inserts set;
  do {
    set.each.push_back(parse_insert(in));
    in.expect(";");
  } while (!in.accept("END"));
  return set;
}

ast::explain parse_explain(token_cursor& in) {
  in.refuse_any({"ESTIMATED_COST", "JSON_EXECUTION_PLAN", "PLAN_ADVICE"});
  in.accept_any({"PLAN FOR", "CHANGELOG_MODE"});
  in.accept("EXECUTE");
  if (auto inserts = parse_inserts(in)) return {std::move(*inserts)};
  return {parse_query(in)};
}

/// A string, or else all that is written up to `stop`, as in `SET table.exec.state.ttl = 1h`.
ast::name parse_setting_part(token_cursor& in, std::string_view stop) {
  if (in.peek().kind == token_kind::text) return in.text();
  const location start = in.here();
  if (in.sees(stop) || in.sees(";") || in.peek().kind == token_kind::end)
    in.expected("a string in single quotes");
  while (!in.sees(stop) && !in.sees(";") && in.peek().kind != token_kind::end) in.advance();
  return {std::string(in.since(start).text()), in.since(start)};
}

ast::set parse_set(token_cursor& in, bool reset) {
  ast::set set{{}, {}, reset};
  if (in.sees(";") || in.peek().kind == token_kind::end) return set;
  set.key = parse_setting_part(in, "=");
  if (reset) return set;
  in.expect("=");
  set.value = parse_setting_part(in, ";");
  return set;
}

statement_body parse_show(token_cursor& in) {
  if (!in.accept_any({"CREATE TABLE", "CREATE VIEW"}).empty()) return ast::show{"CREATE", in.table_name()};
  if (!in.accept_any({"COLUMNS FROM", "COLUMNS IN"}).empty()) return ast::describe{in.table_name()};
  ast::show show{std::string(in.accept_any(
      {"TABLES", "VIEWS", "FUNCTIONS", "CATALOGS", "DATABASES", "CURRENT CATALOG", "CURRENT DATABASE"}))};
  for (const char* other :
       {"USER FUNCTIONS", "JOBS", "JARS", "MODULES", "PARTITIONS", "PROCEDURES", "MODELS"}) {
    if (show.what.empty() && in.sees(other)) refuse(in.here(), std::string("SHOW ") + other);
  }
  if (show.what.empty()) in.expected("TABLES, VIEWS, FUNCTIONS, COLUMNS or CREATE");
  show.negated = in.sees("NOT");
  if (!in.accept_any({"LIKE", "NOT LIKE"}).empty()) show.like = in.text().text;
  return show;
}

statement_body parse_statement(token_cursor& in) {
  in.refuse_any({"ALTER", "UPDATE", "DELETE", "MERGE", "UPSERT", "TRUNCATE", "USE", "CALL", "ANALYZE",
                 "LOAD MODULE", "UNLOAD MODULE", "ADD JAR", "REMOVE JAR", "STOP JOB", "COMPILE PLAN",
                 "EXECUTE PLAN", "REPLACE TABLE"});
  if (in.accept("CREATE")) return parse_create(in);
  if (in.accept("DROP")) return parse_drop(in);
  if (in.accept("EXPLAIN")) return parse_explain(in);
  if (in.accept("SET")) return parse_set(in, false);
  if (in.accept("RESET")) return parse_set(in, true);
  if (in.accept("SHOW")) return parse_show(in);
  if (!in.accept_any({"DESCRIBE", "DESC"}).empty()) return ast::describe{in.table_name()};
  in.accept("EXECUTE");
  if (auto inserts = parse_inserts(in)) return std::move(*inserts);
  if (sees_query(in)) return parse_query(in);
  in.accept_any({"SELECT", "INSERT", "WITH", "VALUES"});  // Only to have them suggested.
  in.expected("a statement");
}

}  // namespace

std::vector<ast::statement> parse(const std::shared_ptr<const script>& source) {
  token_cursor in(source);
  std::vector<ast::statement> statements;
  while (in.peek().kind != token_kind::end) {
    if (in.accept(";")) continue;
    const location start = in.here();
    statement_body body = parse_statement(in);
    statements.push_back({in.since(start), std::move(body)});
    if (in.peek().kind != token_kind::end && !in.accept(";")) in.expected("the end of the statement");
  }
  return statements;
}

}  // namespace weir::sql
