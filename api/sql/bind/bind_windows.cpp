#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "weir/api/sql/bind/binder.hpp"
#include "weir/api/sql/limits.hpp"
#include "weir/api/sql/syntax/suggestion.hpp"

namespace weir::sql {
namespace {

using plan::node_ptr;
using plan::window_kind;

struct window_function {
  window_kind kind;
  /// The lengths that it needs, in order.
  std::vector<std::string> lengths;
};

const std::map<std::string, window_function>& window_functions() {
  static const std::map<std::string, window_function> all{
      {"TUMBLE", {window_kind::tumble, {"SIZE"}}},
      {"HOP", {window_kind::hop, {"SLIDE", "SIZE"}}},
      {"CUMULATE", {window_kind::cumulate, {"STEP", "SIZE"}}},
      {"SESSION", {window_kind::session, {"GAP"}}}};
  return all;
}

/// The arguments in the order of the parameters, of which the last may be optional.
std::vector<const ast::expression*> in_order(const ast::expression& call,
                                             const std::vector<std::string>& parameters,
                                             std::size_t required) {
  const std::string signature = fmt::format("{}({})", call.text, fmt::join(parameters, ", "));
  std::vector<const ast::expression*> arguments(parameters.size());
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    const ast::expression& argument = call.arguments[i];
    const std::string& name = argument.parameter;
    const std::size_t position =
        name.empty() ? i : std::find(parameters.begin(), parameters.end(), name) - parameters.begin();
    if (position >= parameters.size()) {
      fail(argument.at, name.empty()
                            ? "too many arguments for " + signature
                            : signature + " has no parameter " + name + suggestion(name, parameters));
    }
    if (std::exchange(arguments[position], &argument) != nullptr)
      fail(argument.at, parameters[position] + " is given twice");
  }
  for (std::size_t i = 0; i < required; ++i) {
    if (arguments[i] == nullptr) fail(call.at, signature + " lacks its " + parameters[i]);
  }
  std::erase(arguments, nullptr);
  return arguments;
}

plan::ticks milliseconds_of(const expression_ptr& value, const location& at) {
  constexpr plan::ticks ten_thousand_years = 3'660'000 * plan::ticks{86'400'000};
  if (value->type.is(type_kind::interval_months)) refuse(at, "a window of months or years");
  const std::optional<plan::ticks> length = plan::constant_of(value);
  if (!length || !value->type.is_interval())
    fail(at, "expected a constant interval, such as INTERVAL '10' SECOND");
  if (*length > ten_thousand_years || *length < -ten_thousand_years)
    fail(at, "this is longer than 10,000 years");
  return *length;
}

bool same_rows(const plan::over& a, const plan::over& b) {
  const auto same = [](const expression_ptr& x, const expression_ptr& y) {
    return x && y ? runtime::same_expression(*x, *y) : x == y;
  };
  const auto same_key = [&](const plan::sort_key& x, const plan::sort_key& y) {
    return x.descending == y.descending && x.nulls_first == y.nulls_first && same(x.value, y.value);
  };
  return a.frame == b.frame && same(a.time, b.time) &&
         std::equal(a.partition_by.begin(), a.partition_by.end(), b.partition_by.begin(),
                    b.partition_by.end(), same) &&
         std::equal(a.order_by.begin(), a.order_by.end(), b.order_by.begin(), b.order_by.end(), same_key);
}

/// With what it takes from the WINDOW clause filled in.
ast::window resolved(const ast::window& window, const ast::select& select, std::size_t visible) {
  if (!window.base) return window;
  std::vector<std::string> names;
  for (std::size_t i = 0; i < std::min(visible, limits::nesting); ++i) {
    names.push_back(select.windows[i].first.text);
    if (names.back() != window.base->text) continue;
    ast::window merged = resolved(select.windows[i].second, select, i);
    if (!window.partition_by.empty() || (!window.order_by.empty() && !merged.order_by.empty()) ||
        (window.has_frame && merged.has_frame)) {
      fail(window.at, "this overrides a part of the window '" + names.back() + "'");
    }
    if (!window.order_by.empty()) merged.order_by = window.order_by;
    if (window.has_frame)
      std::tie(merged.has_frame, merged.by_rows, merged.preceding) =
          std::tie(window.has_frame, window.by_rows, window.preceding);
    return merged;
  }
  fail(window.base->at,
       "window '" + window.base->text + "' not found" + suggestion(window.base->text, names));
}

}  // namespace

bool is_window_function(const ast::expression& written) {
  return written.is == ast::form::call && window_functions().contains(written.text);
}

/// The arguments are the time, the lengths and perhaps the offset.
plan::assign_windows binder::bind_window(const std::string& function,
                                         const std::vector<const ast::expression*>& arguments, scope& in) {
  const window_function& known = window_functions().at(function);
  expression_ptr time = bind(*arguments[0], in);
  const plan::time_role role =
      time->is_column() ? in.rows->field_of(time).get_window_time_role() : plan::time_role::none;
  if (role == plan::time_role::none && !(build_.batch() && time->type.is_timestamp())) {
    fail(arguments[0]->at,
         function +
             " needs a time attribute, which is a column with a WATERMARK or from PROCTIME(), "
             "and this is a plain " +
             time->type.text());
  }
  if (time->type.precision > 3) time = build_.cast(time, {time->type.kind, 3});

  std::vector<plan::ticks> lengths;
  for (std::size_t i = 1; i < arguments.size(); ++i) {
    const expression_ptr value = bind(*arguments[i], in);
    const bool is_offset = i > known.lengths.size();
    if (is_offset && value->is_literal() && value->type.is(type_kind::time) &&
        !runtime::is_null(value->value)) {
      lengths.push_back(std::get<std::int64_t>(value->value) / 1'000'000);
      continue;
    }
    lengths.push_back(milliseconds_of(value, arguments[i]->at));
    if (!is_offset && lengths.back() <= 0)
      fail(arguments[i]->at, "the " + known.lengths[i - 1] + " of a window must be positive");
  }
  const std::size_t size = known.lengths.size() - 1;
  const plan::window_spec window{known.kind,
                                 lengths[size],
                                 lengths[0],
                                 lengths.size() > size + 1 ? lengths.back() : 0,
                                 time->type.is(type_kind::timestamp_ltz),
                                 role == plan::time_role::processing};
  if (window.kind == window_kind::cumulate && window.size % window.step != 0) {
    fail(arguments[2]->at, "the size of CUMULATE must be an integral multiple of its step");
  }
  if (std::cmp_greater(window.size / window.step, limits::overlapping_windows)) {
    fail(arguments[1]->at,
         fmt::format("this puts each row in more than {} windows", limits::overlapping_windows));
  }
  return {window, std::move(time)};
}

plan::assign_windows binder::bind_group_window(const ast::expression& call, scope& in) {
  if (call.calls("CUMULATE")) fail(call.at, "CUMULATE belongs in FROM TABLE(CUMULATE(TABLE ...))");
  const std::string function = is_window_function(call) ? call.text : group_window_of(call);
  std::vector<std::string> parameters = window_functions().at(function).lengths;
  parameters.insert(parameters.begin(), "TIMECOL");
  const std::size_t required = parameters.size();
  if (function != "SESSION") parameters.emplace_back("OFFSET");
  return bind_window(function, in_order(call, parameters, required), in);
}

node_ptr binder::add_windows(const node_ptr& rows, const plan::assign_windows& windows) {
  // Only in batch mode can the time be NULL, and such a row is in no window.
  return build_.windows(
      build_.batch() ? build_.where(rows, {build_.call("IS NOT NULL", {windows.time})}) : rows, windows);
}

node_ptr binder::bind_window_function(const ast::expression& call) {
  if (!is_window_function(call)) {
    fail(call.at, "unknown table function '" + std::string(call.at.text()) + "'" +
                      suggestion(call.text, {"TUMBLE", "HOP", "CUMULATE", "SESSION", "UNNEST"}));
  }
  const bool is_session = call.calls("SESSION");
  std::vector<std::string> parameters = window_functions().at(call.text).lengths;
  parameters.insert(parameters.begin(), {"DATA", "TIMECOL"});
  const std::size_t required = parameters.size();
  if (!is_session) parameters.emplace_back("OFFSET");
  std::vector<const ast::expression*> arguments = in_order(call, parameters, required);

  const ast::expression& data = *arguments.front();
  if (data.is != ast::form::table)
    fail(data.at, "expected TABLE and a table's name, or a query in parentheses");
  if (!is_session && !data.arguments.empty()) fail(data.arguments[0].at, "only SESSION takes PARTITION BY");
  arguments.erase(arguments.begin());
  if (!arguments[0]->calls("DESCRIPTOR") || arguments[0]->arguments.size() != 1) {
    fail(arguments[0]->at, "expected DESCRIPTOR(column), with the time attribute");
  }
  arguments[0] = arguments[0]->arguments.data();

  scope in = scope_of(bind_query(*data.subquery));
  for (const scope_column& column : in.columns) {
    if (column.name == "window_start" || column.name == "window_end" || column.name == "window_time") {
      fail(data.at,
           "column '" + column.name + "' is ambiguous, since " + call.text + " adds one too; rename it");
    }
  }
  const node_ptr rows = in.rows;
  plan::assign_windows windows = bind_window(call.text, arguments, in);
  windows.partition_by = bind_all(data.arguments, in);
  windows.window_function = true;
  return add_windows(rows, windows);
}

plan::sort_key binder::bind_sort_key(const ast::sort_key& key, expression_ptr value) {
  if (value->type.is(type_kind::map) || value->type.is(type_kind::multiset)) {
    fail(key.value.at, value->type.text() + " has no order");
  }
  return {std::move(value), key.descending, key.nulls_first.value_or(!key.descending)};
}

plan::over binder::bind_over_window(const ast::window& window, scope& in) {
  plan::over operation{bind_all(window.partition_by, in), nullptr, {}, {window.by_rows}};
  for (const ast::sort_key& key : window.order_by)
    operation.order_by.push_back(bind_sort_key(key, bind(key.value, in)));
  const plan::sort_key* first = operation.order_by.empty() ? nullptr : operation.order_by.data();
  if (!window.preceding) {
    // No two rows arrive at once, whatever the clock reads.
    if (first != nullptr && in.rows->field_of(first->value).time == plan::time_role::processing)
      operation.frame.by_rows = true;
    return operation;
  }
  const location& at = window.preceding->at;
  const expression_ptr length = bind(*window.preceding, in);
  operation.frame.preceding = plan::constant_of(length);
  if (window.by_rows && (!length->type.is_integer() || !operation.frame.preceding))
    fail(at, "expected a number of rows");
  if (!window.by_rows && operation.frame.preceding != 0) {
    if (operation.order_by.size() != 1 || first->descending || !first->value->type.is_timestamp() ||
        first->value->type.precision > 3) {
      refuse(at, "a RANGE over anything but one ascending TIMESTAMP(3)");
    }
    operation.frame.preceding = milliseconds_of(length, at);
  }
  if (operation.frame.preceding < 0) fail(at, "a frame cannot be negative");
  return operation;
}

expression_ptr binder::bind_over(const ast::expression& call, scope& in) {
  if (in.windows == nullptr)
    fail(call.at, "OVER cannot stand here; it belongs in SELECT, QUALIFY or ORDER BY");
  const ast::select* const select = std::exchange(in.windows, nullptr);
  const ast::window window = resolved(*call.over, *select, select->windows.size());
  plan::over operation = bind_over_window(window, in);
  plan::aggregate_call computed{call.text, {}, false, nullptr, {type_kind::bigint}};
  const bool ranks = plan::is_ranking(computed);
  const bool offsets = call.calls("LAG") || call.calls("LEAD");
  if (ranks && (!call.arguments.empty() || call.filter)) fail(call.at, call.text + " takes no arguments");
  if ((ranks || offsets) && window.has_frame) fail(window.at, call.text + " takes no ROWS or RANGE");
  if (!ranks && !offsets && !runtime::is_aggregate_function(call.text)) {
    if (!known_.functions.contains(call.text)) fail_unknown_function(call);
    fail(call.at, "OVER needs an aggregate or a ranking function, and " + call.text + " is neither");
  }
  if (!ranks) computed = bind_aggregate(call, in);
  if (offsets || ranks) operation.frame.by_rows = offsets || call.calls("ROW_NUMBER");
  if (call.calls("LEAD")) {
    if (!build_.batch()) refuse(call.at, "LEAD on a stream");
    for (plan::sort_key& key : operation.order_by) key = {key.value, !key.descending, !key.nulls_first};
    operation.frame.reversed = true;
  }
  in.windows = select;

  operation.calls = {computed};
  const expression_ptr result = add_over(std::move(operation), in);
  // Flink types an offset with a constant default as NOT NULL.
  const bool has_default = offsets && computed.arguments.size() == 3 && computed.arguments[2]->is_literal();
  return has_default ? build_.call("COALESCE", {result, computed.arguments[2]}) : result;
}

/// Gives the column of the operation's one call. Calls over the same rows share one operator.
expression_ptr binder::add_over(plan::over operation, scope& in) {
  const plan::aggregate_call computed = operation.calls[0];
  node_ptr rows = build_.ordered(in.rows, operation);
  const auto* last = in.rows->as<plan::over>();
  if (last != nullptr && !last->calls.empty() && same_rows(*last, *rows->as<plan::over>())) {
    const auto known = std::find(last->calls.begin(), last->calls.end(), computed);
    if (known != last->calls.end()) return in.rows->column(in.rows->width() - (last->calls.end() - known));
    const node_ptr& source = in.rows->inputs[0];
    const expressions read = plan::expressions_of(operation);
    const auto is_there = [&](const expression_ptr& value) {
      return plan::reads_only(value, 0, source->width());
    };
    if (std::all_of(read.begin(), read.end(), is_there) && !plan::is_ranking(computed) &&
        !plan::is_ranking(last->calls[0])) {
      operation.calls.insert(operation.calls.begin(), last->calls.begin(), last->calls.end());
      rows = build_.ordered(source, std::move(operation));
    }
  }
  in.rows = rows;
  return rows->column(rows->width() - 1);
}

}  // namespace weir::sql
