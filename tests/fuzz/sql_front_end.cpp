#include "targets.hpp"
#include "weir/api/job/job.hpp"
#include "weir/api/sql/physical/planner.hpp"
#include "weir/api/sql/statement.hpp"
#include "weir/api/sql/syntax/lexer.hpp"
#include "weir/api/sql/syntax/parser.hpp"

/// Parses, binds, plans and explains. No job runs, so no file is touched.
void weir::fuzz::sql_front_end(std::string_view input) {
  const auto source = std::make_shared<sql::script>(sql::script{"fuzz", std::string(input)});
  sql::is_complete(source->text);
  try {
    sql::catalog known;
    for (const sql::ast::statement& statement : sql::parse(source)) {
      const sql::outcome prepared = sql::prepare(statement, known);
      if (!prepared.sinks.empty()) sql::add_to_job(job().root(), prepared.sinks, known);
    }
  } catch (const sql_error&) {
    return;
  }
}
