#include "weir/api/sql/plan/builder.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "weir/api/sql/limits.hpp"
#include "weir/api/sql/plan/join_method.hpp"

namespace weir::sql::plan {
namespace {

template <class Keep>
void drop_roles_unless(std::vector<field>& fields, Keep keep) {
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (!keep(i, fields[i])) fields[i] = fields[i].plain();
  }
}

/// For an operator that holds rows until their window closes.
void keep_window_roles(std::vector<field>& fields) {
  drop_roles_unless(fields, [](std::size_t, const field& each) { return each.bound != window_role::none; });
}

/// For an operator that emits rows at any time.
void keep_processing_time(std::vector<field>& fields) {
  drop_roles_unless(fields, [](std::size_t, const field& each) {
    return each.time == time_role::processing && each.bound == window_role::none;
  });
}

void add_window_fields(std::vector<field>& fields, const window_spec& window) {
  const sql_type bound = sql_type::timestamp(3);
  fields.push_back({"window_start", bound, time_role::none, window_role::start, window});
  fields.push_back({"window_end", bound, time_role::none, window_role::end, window});
  fields.push_back({"window_time", window.zoned ? sql_type::timestamp_ltz(3) : bound,
                    window.by_processing_time ? time_role::processing : time_role::event, window_role::time,
                    window});
}

std::optional<std::vector<std::size_t>> positions_of(const expressions& wanted, const expressions& among) {
  std::vector<std::size_t> positions;
  for (const expression_ptr& value : wanted) {
    const std::optional<std::size_t> position = position_of(value, among);
    if (!position) return std::nullopt;
    positions.push_back(*position);
  }
  return positions;
}

/// Whether a projection may be merged into its reader without computing anything twice.
bool only_renames(const project& operation) {
  return std::all_of(operation.columns.begin(), operation.columns.end(),
                     [](const expression_ptr& value) { return !value->is_call(); });
}

/// Gives the position to the calls that have none yet: the new one, and the casts of its arguments.
expression_ptr add_position(const expression_ptr& value, const location& at) {
  if (!value->is_call() || value->format_position) return value;
  auto positioned = std::make_shared<runtime::expression>(*value);
  positioned->format_position = [at] { return format_position(at); };
  for (expression_ptr& argument : positioned->arguments) argument = add_position(argument, at);
  return positioned;
}

/// The roles that survive a join, for the columns of one side.
std::vector<field> joined_fields(const node& side, bool is_left, const join& operation,
                                 const join_method& method) {
  std::vector<field> fields = side.fields;
  const bool padded = is_left ? keeps_unmatched_right(operation.kind) : keeps_unmatched_left(operation.kind);
  const expression_ptr& time = is_left ? method.left_time : method.right_time;
  switch (method.is) {
    case join_method::kind::regular:
      keep_processing_time(fields);
      break;
    case join_method::kind::window:
      drop_roles_unless(
          fields, [&](std::size_t, const field& each) { return !padded && each.bound != window_role::none; });
      break;
    case join_method::kind::lookup:
      drop_roles_unless(fields, [&](std::size_t, const field&) { return is_left; });
      break;
    default:
      for (std::size_t i = 0; i < fields.size(); ++i) {
        const bool is_passed = is_left || method.is == join_method::kind::interval;
        if (is_passed && i == time->index) continue;
        const bool is_clock = is_passed && fields[i].get_window_time_role() == time_role::processing &&
                              fields[i].bound == window_role::none;
        fields[i] = fields[i].plain();
        fields[i].was_processing_time = is_clock;
      }
      for (field& each : fields) each.bound = window_role::none;
  }
  return fields;
}

}  // namespace

expression_ptr window_end_among(const expressions& keys, const node& input) {
  for (const expression_ptr& end : keys) {
    const field bound = input.field_of(end);
    if (bound.bound != window_role::end) continue;
    for (const expression_ptr& key : keys) {
      const field other = input.field_of(key);
      if (other.bound == window_role::start && other.window == bound.window) return end;
    }
  }
  return nullptr;
}

expression_ptr builder::call(std::string_view name, expressions arguments) const {
  return add_position(located(at, [&] { return functions_.call(name, std::move(arguments)); }), at);
}

expression_ptr builder::cast(expression_ptr value, const sql_type& type) const {
  return add_position(located(at, [&] { return functions_.cast(std::move(value), type); }), at);
}

expression_ptr builder::all_of(expressions terms) const {
  if (terms.empty()) return runtime::boolean_literal(true);
  return terms.size() == 1 ? terms.front() : call("AND", std::move(terms));
}

aggregate_call builder::aggregate_of(std::string_view name, expressions arguments,
                                     expression_ptr only_if) const {
  aggregate_call made = located(
      at, [&] { return runtime::make_aggregate(functions_, name, std::move(arguments), false, only_if); });
  made.format_position = [position = at] { return format_position(position); };
  return made;
}

node_ptr builder::add(node made) {
  for (const node_ptr& input : made.inputs) made.depth = std::max(made.depth, input->depth + 1);
  if (made.depth > limits::plan_depth) {
    fail(at, fmt::format("with its views, this query is more than {} operators deep", limits::plan_depth));
  }
  if (++made_ > limits::plan_nodes) {
    fail(at, fmt::format("with its views, this query has more than {} operators", limits::plan_nodes));
  }
  if (made.width() > limits::columns) fail(at, fmt::format("this has more than {} columns", limits::columns));
  made.updates |= made.retracts && !batch_;
  return std::make_shared<node>(std::move(made));
}

node builder::passing(any_operation does, const node_ptr& input) const {
  return {std::move(does), {input}, input->fields, at, false, input->updates, input->unique_key};
}

node_ptr builder::read(std::shared_ptr<const table> source, bool changes) {
  std::vector<field> fields;
  for (const table_column& column : source->stored_columns())
    fields.push_back({column.title.text, column.type});
  if (source->provided_time) fields[*source->provided_time].time = time_role::event;
  std::vector<std::size_t> columns(fields.size());
  std::iota(columns.begin(), columns.end(), 0);
  return add({scan{std::move(source), std::move(columns)}, {}, std::move(fields), at, changes});
}

node_ptr builder::rows(std::vector<expressions> given, const std::vector<std::string>& names) {
  node made{values{}, {}, {}, at};
  for (std::size_t i = 0; i < names.size(); ++i) made.fields.push_back({names[i], given.front()[i]->type});
  if (given.size() == 1) made.unique_key.emplace();
  made.does = values{std::move(given)};
  return add(std::move(made));
}

node_ptr builder::select(node_ptr input, expressions columns, std::vector<std::string> names) {
  names.resize(columns.size());
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (names[i].empty()) names[i] = input->field_of(columns[i]).name;
    if (names[i].empty()) names[i] = fmt::format("EXPR${}", i);
  }
  if (const auto* below = input->as<project>(); below != nullptr && only_renames(*below)) {
    for (expression_ptr& value : columns) value = runtime::substitute_columns(value, below->columns);
    input = node_ptr(input->inputs.front());
  }
  node made = passing(project{columns}, input);
  made.fields.clear();
  bool stable = true;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    made.fields.push_back(input->field_of(columns[i]));
    made.fields.back().name = names[i];
    stable &= columns[i]->deterministic;
  }
  if (input->unique_key) {
    expressions key;
    for (const std::size_t index : *input->unique_key) key.push_back(input->column(index));
    made.unique_key = positions_of(key, columns);
  }
  if (!input->updates || stable) return add(std::move(made));

  // A retraction would compute another time or random number than its row did.
  expressions both = input->columns();
  expressions picked;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    picked.push_back(runtime::make_column(both.size(), columns[i]->type, names[i]));
    both.push_back(columns[i]);
  }
  node computed = passing(project{both}, input);
  computed.fields.insert(computed.fields.end(), made.fields.begin(), made.fields.end());
  return select(add(passing(remember{input->columns()}, add(std::move(computed)))), picked, names);
}

node_ptr builder::extend(const node_ptr& input, const expressions& added) {
  expressions columns = input->columns();
  columns.insert(columns.end(), added.begin(), added.end());
  return select(input, std::move(columns));
}

node_ptr builder::plain_filter(const node_ptr& input, expressions terms) {
  if (terms.empty()) return input;
  const expression_ptr condition = all_of(std::move(terms));
  if (condition->deterministic || !input->updates) return add(passing(filter{condition}, input));
  const node_ptr decided = extend(input, {condition});
  return select(add(passing(filter{decided->column(input->width())}, decided)), input->columns());
}

node_ptr builder::with_watermark(const node_ptr& input, watermark operation) {
  const std::size_t time = operation.time->index;
  if (const auto shifted = as_shifted_time(operation.value); shifted && shifted->column == time)
    operation.lag = -shifted->shift;
  node made = passing(std::move(operation), input);
  made.fields[time].time = time_role::event;
  return add(std::move(made));
}

node_ptr builder::with_key(const node_ptr& input, std::vector<std::size_t> key) {
  node made = *input;
  made.unique_key = std::move(key);
  return add(std::move(made));
}

node_ptr builder::concatenate(std::vector<node_ptr> inputs) {
  node made{union_all{}, inputs, inputs.front()->fields, at};
  for (const node_ptr& input : inputs) {
    made.updates |= input->updates;
    for (std::size_t i = 0; i < made.width(); ++i) {
      field& own = made.fields[i];
      const field& other = input->fields[i];
      if (own.time != other.time) own.time = time_role::none;
      own.was_processing_time &= other.was_processing_time;
      if (own.bound != other.bound || own.window != other.window) own.bound = window_role::none;
    }
  }
  return add(std::move(made));
}

node_ptr builder::windows(const node_ptr& input, assign_windows operation) {
  const window_spec window = operation.window;
  node made = passing(std::move(operation), input);
  made.unique_key.reset();
  // Sessions hold rows back, and the clock takes the place of the input's watermarks.
  if (window.kind == window_kind::session || window.by_processing_time) keep_processing_time(made.fields);
  for (field& each : made.fields) each.bound = window_role::none;
  add_window_fields(made.fields, window);
  return add(std::move(made));
}

node_ptr builder::flatten(const node_ptr& input, unnest operation) {
  const sql_type type = operation.collection->type;
  node made = passing(operation, input);
  made.unique_key.reset();
  if (type.is(type_kind::map)) {
    made.fields.insert(made.fields.end(), {{"KEY", type.parts[0]}, {"VALUE", type.parts[1]}});
  } else if (type.is_nested() && type.parts[0].is(type_kind::row)) {
    const sql_type& row = type.parts[0];
    for (std::size_t i = 0; i < row.parts.size(); ++i) made.fields.push_back({row.names[i], row.parts[i]});
  } else if (type.is_nested()) {
    made.fields.push_back({"EXPR$0", type.parts[0]});
  }
  if (operation.with_ordinality) made.fields.push_back({"ORDINALITY", {type_kind::integer}});
  return add(std::move(made));
}

node_ptr builder::group(const node_ptr& input, const expressions& keys, std::vector<aggregate_call> calls,
                        std::optional<ticks> state_ttl) {
  aggregate operation{keys, std::move(calls), {}, window_end_among(keys, *input), state_ttl};
  if (operation.time) {
    if (node_ptr fused = group_in_windows(input, operation)) return fused;
  }
  node made{operation, {input}, {}, at, !operation.time && (input->updates || !operation.calls.empty())};
  for (const expression_ptr& key : keys) made.fields.push_back(input->field_of(key));
  drop_roles_unless(made.fields, [&](std::size_t, const field& each) {
    return operation.time && each.bound != window_role::none;
  });
  for (const aggregate_call& each : operation.calls) made.fields.push_back({each.text(), each.type});
  made.unique_key.emplace(keys.size());
  std::iota(made.unique_key->begin(), made.unique_key->end(), 0);
  return add(std::move(made));
}

/// Aggregates the rows from before the window function, each once, if nothing but the keys reads the windows.
node_ptr builder::group_in_windows(const node_ptr& input, const aggregate& operation) {
  any_operation lowered = operation;
  node_ptr below = input;
  while (const auto* projection = below->as<project>()) {
    bool stable = true;
    for_each_expression(lowered, [&](expression_ptr& value) {
      value = located(at, [&] { return runtime::substitute_columns(value, projection->columns); });
      stable &= value->deterministic;
    });
    if (!stable) return nullptr;
    below = node_ptr(below->inputs.front());
  }
  const auto* assigned = below->as<assign_windows>();
  if (assigned == nullptr) return nullptr;
  if (assigned->window_function && assigned->window.size % assigned->window.step != 0) {
    fail(below->at, "to aggregate, the size of HOP must be an integral multiple of its slide");
  }
  const node_ptr& source = below->inputs.front();
  const aggregate& given = std::get<aggregate>(lowered);

  aggregate fused{{}, given.calls, assigned->window, assigned->time};
  for (const expression_ptr& key : given.keys) {
    if (!key->is_column() || key->index < source->width()) fused.keys.push_back(key);
  }
  for (const expression_ptr& value : expressions_of(fused)) {
    if (!reads_only(value, 0, source->width())) return nullptr;
  }
  if (assigned->window.kind == window_kind::session && !(positions_of(fused.keys, assigned->partition_by) &&
                                                         positions_of(assigned->partition_by, fused.keys))) {
    return nullptr;
  }

  node made{fused, {source}, {}, at};
  for (const expression_ptr& key : fused.keys) made.fields.push_back(source->field_of(key).plain());
  for (const aggregate_call& each : fused.calls) made.fields.push_back({each.text(), each.type});
  const std::size_t first_bound = made.width();
  add_window_fields(made.fields, assigned->window);
  expressions columns;
  for (const expression_ptr& key : given.keys) {
    const std::optional<std::size_t> position = position_of(key, fused.keys);
    columns.push_back(made.column(position ? *position : first_bound + key->index - source->width()));
  }
  for (std::size_t i = fused.keys.size(); i < first_bound; ++i) columns.push_back(made.column(i));
  return select(add(std::move(made)), std::move(columns));
}

node_ptr builder::combine(node_ptr left, node_ptr right, join operation) {
  push_into_sides(left, right, operation);
  const join_method method = method_of(operation, *left, *right);
  node made{operation, {left, right}, joined_fields(*left, true, operation, method), at};
  if (yields_pairs(operation.kind)) {
    for (field& each : joined_fields(*right, false, operation, method))
      made.fields.push_back(std::move(each));
  } else {
    made.unique_key = left->unique_key;
  }
  if (operation.kind == join_kind::mark) made.fields.push_back({"matched", {type_kind::boolean}});
  const bool only_adds = operation.kind == join_kind::inner || operation.kind == join_kind::semi;
  made.retracts =
      left->updates || (method.is == join_method::kind::regular && (right->updates || !only_adds));
  return add(std::move(made));
}

node_ptr builder::top(const node_ptr& input, rank operation) {
  std::vector<sort_key>& order = operation.order_by;
  const time_role sorted_by = order.size() == 1 ? input->field_of(order.front().value).time : time_role::none;
  const bool deduplicates = sorted_by != time_role::none && operation.kept.last == 1;
  operation.kept.later_wins =
      (deduplicates || sorted_by == time_role::processing) && order.front().descending;
  if (sorted_by == time_role::processing) order.clear();
  if (!input->updates) operation.window_end = window_end_among(operation.partition_by, *input);

  node made = passing(operation, input);
  made.retracts = !operation.window_end && (input->updates || !order.empty() || operation.kept.later_wins);
  if (operation.window_end) {
    keep_window_roles(made.fields);
  } else if (!deduplicates && made.retracts) {
    keep_processing_time(made.fields);
  }
  if (operation.kept.first == operation.kept.last)
    made.unique_key = positions_of(operation.partition_by, input->columns());
  if (operation.kept.numbered) made.fields.push_back({"rank", {type_kind::bigint}});
  return add(std::move(made));
}

node_ptr builder::ordered(const node_ptr& input, over operation) {
  std::vector<sort_key>& order = operation.order_by;
  if (!order.empty() && !order.front().descending) {
    const bool is_attribute = !input->updates && input->field_of(order.front().value).time != time_role::none;
    const bool measures_time = !operation.frame.by_rows && operation.frame.preceding > 0;
    if (batch_ ? measures_time : is_attribute) {
      operation.time = order.front().value;
      order.erase(order.begin());
    }
  }
  node made = passing(operation, input);
  // Without a time, a sort is refused, and ROW_NUMBER is too unless a filter makes a top-N of it.
  made.retracts =
      !batch_ && !operation.time && !operation.calls.empty() && operation.calls[0].name != "ROW_NUMBER";
  drop_roles_unless(made.fields, [&](std::size_t i, const field& each) {
    return batch_ || each.time == time_role::processing ||
           (operation.time && operation.time->is_column() && operation.time->index == i);
  });
  for (field& each : made.fields) each.bound = window_role::none;
  for (const aggregate_call& each : operation.calls) made.fields.push_back({each.text(), each.type});
  return add(std::move(made));
}

node_ptr builder::upserts(const node_ptr& input, expressions keys) {
  return add(passing(remember{std::move(keys), true}, input));
}

node_ptr builder::normalized(const node_ptr& input, const std::vector<std::size_t>& key) {
  remember operation{.keys = {}, .from_upserts = true};
  for (const std::size_t index : key) operation.keys.push_back(input->column(index));
  node made = passing(std::move(operation), input);
  made.retracts = true;
  return add(std::move(made));
}

node_ptr builder::write(const node_ptr& input, std::shared_ptr<const table> target) {
  return add(passing(sink{std::move(target)}, input));
}

}  // namespace weir::sql::plan
