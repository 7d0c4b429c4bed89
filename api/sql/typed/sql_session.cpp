#include "weir/api/sql/typed/sql_session.hpp"

#include <algorithm>

#include "weir/api/sql/connectors/connector.hpp"
#include "weir/api/sql/physical/planner.hpp"
#include "weir/api/sql/statement.hpp"
#include "weir/api/sql/syntax/parser.hpp"
#include "weir/api/sql/syntax/suggestion.hpp"
#include "weir/api/sql/typed/conversion_nodes.hpp"
#include "weir/runtime/relational/row_steps.hpp"

namespace weir {
namespace sql {
namespace {

class stream_table final : public connector {
 public:
  stream_table(stream_handle rows, record_bridge bridge, const table& defined)
      : connector({.reads = true}),
        rows_(std::move(rows)),
        bridge_(std::move(bridge)),
        types_(defined.stored_layout().types),
        rowtime_(defined.provided_time) {}

  stream_handle read(const read_request& request) const override {
    std::vector<sql_type> types;
    for (const std::size_t index : request.columns) types.push_back(types_[index]);
    return rows_.then(records_to_columns_node(bridge_, request.columns, std::move(types), rowtime_));
  }

 private:
  stream_handle rows_;
  record_bridge bridge_;
  std::vector<sql_type> types_;
  std::optional<std::size_t> rowtime_;
};

std::shared_ptr<const script> script_of(std::string_view text) {
  return std::make_shared<script>(script{"SQL", std::string(text)});
}

/// The result's columns for the record's fields, in their order and of their types.
plan::expressions columns_for(const sql_type& record, const plan::node& result, const catalog& known) {
  const std::vector<std::string> names = result.names();
  plan::expressions columns;
  for (std::size_t i = 0; i < record.names.size(); ++i) {
    const std::string& name = record.names[i];
    const auto found = std::find(names.begin(), names.end(), name);
    if (found == names.end())
      fail(result.at, "the query has no column for the field '" + name + "'" + suggestion(name, names));
    const expression_ptr column = result.column(found - names.begin());
    const sql_type& wanted = record.parts[i];
    const bool loses_fraction = wanted.is_integer() && (column->type.is_real() || column->type.scale > 0);
    if (loses_fraction || !runtime::is_assignable(column->type, wanted)) {
      fail(result.at, "column '" + name + "' is " + column->type.text() + ", and its field takes " +
                          wanted.text() + "; add a CAST");
    }
    columns.push_back(located(result.at, [&] { return known.functions.cast(column, wanted); }));
  }
  return columns;
}

/// As the watermarks count it, whatever the session's zone.
expression_ptr rowtime_of(const plan::node& result) {
  plan::expressions found = result.columns();
  std::erase_if(found, [&](const expression_ptr& column) {
    return result.field_of(column).time != plan::time_role::event;
  });
  if (found.size() != 1) {
    fail(result.at,
         "timed_query needs exactly one time attribute, such as window_time, and this query selects " +
             std::to_string(found.size()));
  }
  return found.front();
}

/// A session's job takes its options from `job.options` alone.
void check_job_option(const ast::statement& statement, detail::job_annotations& annotations) {
  const auto* set = std::get_if<ast::set>(&statement.is);
  if (set == nullptr || !set->value || !is_job_option(set->key->text)) return;
  std::string message = "a sql_session does not apply '" + set->key->text + "'; set job.options instead";
  // A job that started without its savepoint would give wrong results.
  if (set->key->text.ends_with(".path")) fail(set->key->at, message);
  annotations.notice_providers.emplace_back([message] { return message; });
}

}  // namespace
}  // namespace sql

sql_session::sql_session(const job& owner)
    : job_(owner.root()), annotations_(owner.get_annotations()), known_(std::make_unique<sql::catalog>()) {
  annotations_->notice_providers.emplace_back(
      [ignored = known_->configured.ignored] { return ignored->take_notice(); });
}
sql_session::sql_session(sql_session&& other) noexcept = default;
sql_session& sql_session::operator=(sql_session&& other) noexcept = default;
sql_session::~sql_session() = default;

std::string sql_session::execute(std::string_view script) {
  std::string text;
  for (const sql::ast::statement& statement : sql::parse(sql::script_of(script))) {
    sql::check_job_option(statement, *annotations_);
    const sql::outcome prepared = sql::prepare(statement, *known_);
    if (prepared.result() != nullptr)
      sql::fail(statement.at, "this statement has rows; give it to query or changelog");
    if (!prepared.sinks.empty()) {
      sql::add_to_job(job_, prepared.sinks, *known_);
      annotations_->is_batch |= known_->configured.batch;
    }
    text += prepared.text;
  }
  return text;
}

void sql_session::add_table(const std::string& name, const stream_handle& rows,
                            const sql::record_bridge& bridge, const std::string& rowtime) {
  job_.require_same_job(rows);
  const sql::location at{sql::script_of(name), 0, name.size()};
  sql::table defined{{name, at}};
  std::vector<std::string> names = bridge.row.names;
  for (std::size_t i = 0; i < names.size(); ++i)
    defined.columns.push_back({{names[i], at}, bridge.row.parts[i]});
  if (!rowtime.empty()) {
    defined.provided_time = std::find(names.begin(), names.end(), rowtime) - names.begin();
    defined.columns.resize(std::max(names.size(), *defined.provided_time + 1));
    defined.columns[*defined.provided_time] = {{rowtime, at}, runtime::sql_type::timestamp_ltz(3)};
  }
  defined.provided = std::make_shared<sql::stream_table>(rows, bridge, defined);
  known_->add({name, at}, {std::move(defined), "-- a stream of the program"}, true,
              sql::ast::if_exists::fail);
}

void sql_session::add_function(const std::string& name, runtime::user_function function, determinism is) {
  function.deterministic = is == determinism::deterministic;
  known_->functions.add(name, std::move(function));
}

stream_handle sql_session::add_query(std::string_view text, const sql::record_bridge& bridge,
                                     result_kind kind) {
  const auto source = sql::script_of(text);
  const std::vector<sql::ast::statement> statements = sql::parse(source);
  sql::catalog unchanged = *known_;
  const sql::outcome prepared =
      statements.size() == 1 ? sql::prepare(statements[0], unchanged) : sql::outcome{};
  const sql::plan::node* result = prepared.result();
  if (result == nullptr) sql::fail({source}, "expected one query; other statements go to execute");
  if (result->updates && kind != result_kind::changes) {
    sql::fail(result->at,
              "this query updates its rows, so read it with changelog rather than as a stream of rows");
  }
  sql::plan::expressions columns = sql::columns_for(bridge.row, *result, *known_);
  if (kind == result_kind::timed_rows) columns.push_back(sql::rowtime_of(*result));
  annotations_->is_batch |= known_->configured.batch;
  return sql::add_to_job(job_, prepared.sinks, *known_)[0]
      .then(runtime::relational::project_node(columns))
      .then(sql::columns_to_records_node(bridge, kind == result_kind::timed_rows));
}

}  // namespace weir
