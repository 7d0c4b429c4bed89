#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "weir/api/sql/bind/binder.hpp"
#include "weir/api/sql/connectors/connector.hpp"

namespace weir::sql {
namespace {

using plan::node_ptr;

/// As in Flink, INSERT neither cuts nor pads text.
sql_type without_length(const sql_type& type) {
  return type.is_text() ? sql_type::varchar() : type.is_binary() ? sql_type::varbinary() : type;
}

/// For each column that the query gives, its position among the table's stored columns.
std::vector<std::size_t> targets_of(const ast::insert& statement, const table& target) {
  table stored{target.title, target.stored_columns()};
  std::vector<std::size_t> positions;
  for (const ast::name& name : statement.columns) {
    if (target.columns[target.index_of(name)].computed) fail(name.at, "a computed column cannot be written");
    const std::size_t position = stored.index_of(name);
    if (std::find(positions.begin(), positions.end(), position) != positions.end()) {
      fail(name.at, "duplicate column '" + name.text + "'");
    }
    positions.push_back(position);
  }
  for (std::size_t i = 0; statement.columns.empty() && i < stored.columns.size(); ++i) positions.push_back(i);
  return positions;
}

}  // namespace

node_ptr binder::with_computed_columns(const node_ptr& stored, const table& defined) {
  scope in = scope_of(stored);
  in.rows = nullptr;
  expressions columns;
  std::size_t next_stored = 0;
  for (const table_column& column : defined.columns) {
    columns.push_back(column.computed ? bind(*column.computed, in) : stored->column(next_stored++));
  }
  node_ptr rows =
      columns.size() == stored->width() ? stored : build_.select(stored, columns, defined.column_names());

  if (defined.watermark) {
    const ast::name& name = defined.watermark->column;
    const std::size_t time = defined.index_of(name);
    const plan::field& field = rows->fields[time];
    if (!field.type.is_timestamp() || field.type.precision > 3) {
      fail(name.at,
           "a WATERMARK needs a column of type TIMESTAMP(p) or TIMESTAMP_LTZ(p) with p from 0 to 3, and '" +
               name.text + "' is " + field.type.text());
    }
    if (field.time == plan::time_role::processing)
      fail(name.at, "a processing-time attribute cannot have a WATERMARK");
    in.columns = scope_of(rows).columns;
    const expression_ptr value = bind(defined.watermark->value, in);
    if (!value->type.is_timestamp()) {
      fail(defined.watermark->value.at,
           "a watermark must be a TIMESTAMP or TIMESTAMP_LTZ, and this is " + value->type.text());
    }
    rows = build_.with_watermark(rows, {rows->column(time), build_.cast(value, {field.type.kind, 3})});
  }
  if (defined.primary_key.empty()) return rows;
  std::vector<std::size_t> key;
  for (const ast::name& name : defined.primary_key) key.push_back(defined.index_of(name));
  if (defined.provided && defined.provided->can.emits_upserts) rows = build_.normalized(rows, key);
  return build_.with_key(rows, std::move(key));
}

std::vector<std::string> binder::get_bound_names() const {
  return bound_tables_ | std::views::keys | std::ranges::to<std::vector>();
}

node_ptr binder::columns_of(const table& defined) {
  const level nested(*this, defined.title.at);
  return with_computed_columns(build_.read(std::make_shared<table>(defined), false), defined);
}

node_ptr binder::bind_table(const ast::relation& item) {
  const ast::name& name = item.table;
  std::vector<std::string> common_names;
  for (auto entry = common_tables_.rbegin(); entry != common_tables_.rend(); ++entry) {
    if (entry->first == name.text && item.options.empty()) return entry->second;
    common_names.push_back(entry->first);
  }
  const catalog_entry& entry = known_.get(name, std::move(common_names));
  if (const auto bound = bound_tables_.find(name.text);
      bound != bound_tables_.end() && item.options.empty()) {
    return bound->second;
  }

  if (const auto* definition = std::get_if<ast::named_query>(&entry.is)) {
    if (!item.options.empty()) fail(name.at, "an OPTIONS hint needs a table, and this is a view");
    auto hidden = std::exchange(common_tables_, {});
    const node_ptr rows = view(*definition);
    common_tables_ = std::move(hidden);
    return bound_tables_[name.text] = rows;
  }
  auto source = std::make_shared<table>(std::get<table>(entry.is).with_options(item.options));
  source->provided = connect(*source, known_.configured);
  if (!source->provided->can.reads && !source->provided->can.looks_up)
    fail(name.at, "table '" + name.text + "' can only be written");
  if (known_.configured.cdc_events_duplicate && source->provided->can.emits_changes &&
      source->primary_key.empty()) {
    fail(name.at, "'table.exec.source.cdc-events-duplicate' is 'true', so the changelog table '" + name.text +
                      "' needs a PRIMARY KEY");
  }
  const node_ptr rows =
      with_computed_columns(build_.read(source, source->provided->can.emits_changes), *source);
  if (item.options.empty()) bound_tables_[name.text] = rows;
  return rows;
}

node_ptr binder::insert(const ast::insert& statement) {
  const ast::name& name = statement.table;
  const level nested(*this, name.at);
  const auto* defined = std::get_if<table>(&known_.get(name).is);
  if (defined == nullptr) fail(name.at, "'" + name.text + "' is a view, which cannot be written");
  auto target = std::make_shared<table>(defined->with_options(statement.options));
  std::erase_if(target->columns, [](const table_column& each) { return each.is_virtual; });
  target->provided = connect(*target, known_.configured);
  if (!target->provided->can.writes) fail(name.at, "table '" + name.text + "' can only be read");

  const node_ptr given = bind_query(*statement.rows, true);
  const table stored{target->title, target->stored_columns()};
  const std::vector<std::size_t> positions = targets_of(statement, *target);
  if (given->width() != positions.size()) {
    fail(name.at, fmt::format("column count mismatch: the query gives {} and '{}' takes {}", given->width(),
                              name.text, positions.size()));
  }
  expressions columns;
  for (std::size_t i = 0; i < stored.columns.size(); ++i) {
    const table_column& column = stored.columns[i];
    const auto from =
        static_cast<std::size_t>(std::find(positions.begin(), positions.end(), i) - positions.begin());
    const bool is_given = from < positions.size();
    if (!is_given && column.not_null)
      fail(name.at, "column '" + column.title.text + "' is NOT NULL and gets no value");
    const expression_ptr value = is_given ? given->column(from) : runtime::null_literal();
    if (!runtime::is_assignable(value->type, column.type)) {
      fail(name.at, fmt::format("incompatible types: column '{}' is {}, and the query gives {}; add a CAST",
                                column.title.text, column.type.text(), value->type.text()));
    }
    columns.push_back(build_.cast(value, without_length(column.type)));
  }

  node_ptr rows = build_.select(given, std::move(columns), stored.column_names());
  if (rows->updates && !target->provided->can.accepts_changes) {
    fail(name.at, "table '" + name.text +
                      "' is append-only and doesn't support consuming update changes; "
                      "aggregate in a window, or SET 'execution.runtime-mode' = 'batch'");
  }
  expressions key;
  for (const ast::name& column : target->primary_key) key.push_back(rows->column(stored.index_of(column)));
  if (rows->updates && !key.empty()) rows = build_.upserts(rows, std::move(key));
  return build_.write(rows, std::move(target));
}

}  // namespace weir::sql
