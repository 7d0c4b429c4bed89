#include <algorithm>

#include <fmt/format.h>

#include "weir/api/sql/bind/binder.hpp"
#include "weir/api/sql/limits.hpp"

namespace weir::sql {
namespace {

using plan::node_ptr;
/// Positions among the keys.
using key_set = std::vector<std::size_t>;
using key_sets = std::vector<key_set>;

/// One bit for each key that is absent from a set must fit a BIGINT.
constexpr std::size_t most_keys_in_sets = 62;

std::size_t add_key(plan::expressions& keys, const expression_ptr& key) {
  if (const auto position = plan::position_of(key, keys)) return *position;
  keys.push_back(key);
  return keys.size() - 1;
}

void check_count(std::size_t sets, const location& at) {
  if (sets > limits::grouping_sets)
    fail(at, fmt::format("this makes more than {} grouping sets", limits::grouping_sets));
}

/// Every set of `a` joined with every set of `b`.
key_sets product(const key_sets& a, const key_sets& b, const location& at) {
  check_count(a.size() * b.size(), at);
  key_sets sets;
  for (const key_set& first : a) {
    for (const key_set& second : b) {
      sets.push_back(first);
      sets.back().insert(sets.back().end(), second.begin(), second.end());
    }
  }
  return sets;
}

bool is_grouping_call(const ast::expression& written) {
  return written.calls("GROUPING") || written.calls("GROUPING_ID");
}

}  // namespace

std::string group_window_of(const ast::expression& written) {
  if (written.is != ast::form::call) return {};
  for (const std::string window : {"TUMBLE", "HOP", "SESSION"}) {
    for (const char* const part : {"_START", "_END", "_ROWTIME", "_PROCTIME"}) {
      if (written.text == window + part) return window;
    }
  }
  return {};
}

bool binder::is_aggregate(const ast::expression& written) const {
  return written.is == ast::form::call && !written.over && written.text != "LAG" &&
         runtime::is_aggregate_function(written.text) && !known_.functions.contains(written.text);
}

plan::aggregate_call binder::bind_aggregate(const ast::expression& call, scope& in) {
  const bool counts_rows = call.calls("COUNT") && call.arguments.size() == 1 && !call.distinct &&
                           call.arguments[0].is == ast::form::star && call.arguments[0].path.empty();
  expressions arguments = counts_rows ? expressions{} : bind_all(call.arguments, in);
  const expression_ptr only_if = call.filter ? bind_condition(*call.filter, in) : nullptr;
  const std::string name = call.text == "LEAD" ? "LAG" : call.text;
  plan::aggregate_call made = located(call.at, [&] {
    return runtime::make_aggregate(known_.functions, name, arguments, call.distinct, only_if);
  });
  made.format_position = [at = call.at] { return format_position(at); };
  return made;
}

key_sets binder::bind_grouping_sets(const ast::expression& item, scope& before, expressions& keys) {
  const level nested(*this, item.at);
  const bool lists = item.calls("GROUPING SETS");
  if (!lists && !item.calls("ROW") && !item.calls("ROLLUP") && !item.calls("CUBE")) {
    if (is_window_function(item)) refuse(item.at, item.text + " within grouping sets");
    return {{add_key(keys, bind(item, before))}};
  }
  key_sets sets = lists ? key_sets{} : key_sets{{}};
  for (const ast::expression& part : item.arguments) {
    key_sets of_part = bind_grouping_sets(part, before, keys);
    if (item.calls("ROLLUP")) of_part = product({sets.back()}, of_part, item.at);
    if (item.calls("CUBE")) of_part = product(sets, of_part, item.at);
    if (item.calls("ROW")) {
      sets = product(sets, of_part, item.at);
    } else {
      sets.insert(sets.end(), of_part.begin(), of_part.end());
    }
    check_count(sets.size(), item.at);
  }
  return sets;
}

/// Gives the keys, the calls and, with several sets, a last column with a bit for each key that a row's
/// set lacks.
node_ptr binder::group_by_sets(const node_ptr& rows, const expressions& keys,
                               const std::vector<plan::aggregate_call>& calls, const key_sets& sets,
                               std::optional<plan::ticks> state_ttl) {
  if (sets.size() > 1 && keys.size() > most_keys_in_sets) {
    fail(build_.at, fmt::format("grouping sets may have at most {} keys", most_keys_in_sets));
  }
  std::vector<node_ptr> results;
  for (const key_set& set : sets) {
    expressions present;
    for (std::size_t i = 0; i < keys.size(); ++i) {
      if (std::find(set.begin(), set.end(), i) != set.end()) present.push_back(keys[i]);
    }
    node_ptr grouped = build_.group(rows, present, calls, state_ttl);
    if (present.empty() && build_.batch()) grouped = with_row_for_nothing(grouped, calls);
    if (sets.size() == 1) return grouped;

    expressions columns;
    std::int64_t absent = 0;
    for (std::size_t i = 0; i < keys.size(); ++i) {
      const std::optional<std::size_t> position = plan::position_of(keys[i], present);
      columns.push_back(position ? grouped->column(*position) : runtime::null_literal(keys[i]->type));
      if (!position) absent |= std::int64_t{1} << i;
    }
    for (std::size_t i = 0; i < calls.size(); ++i) columns.push_back(grouped->column(present.size() + i));
    columns.push_back(runtime::make_literal(absent, {type_kind::bigint}));
    results.push_back(build_.select(grouped, std::move(columns)));
  }
  return build_.concatenate(std::move(results));
}

/// In batch mode, as in SQL at large, an aggregate without keys has a row even if its input has none.
node_ptr binder::with_row_for_nothing(const node_ptr& totals,
                                      const std::vector<plan::aggregate_call>& calls) {
  const node_ptr padded =
      build_.combine(build_.single_row(), totals, {plan::join_kind::left, runtime::boolean_literal(true)});
  expressions columns = padded->columns();
  for (std::size_t i = 0; i < calls.size(); ++i) {
    if (calls[i].name == "COUNT")
      columns[i] = build_.call("COALESCE", {columns[i], runtime::integer_literal(0)});
  }
  return build_.with_key(build_.select(padded, std::move(columns)), {});
}

expression_ptr binder::bind_grouping_call(const ast::expression& call, scope& before, const scope& after) {
  const level nested(*this, call.at);
  const auto number = [](std::int64_t value) { return runtime::make_literal(value, {type_kind::bigint}); };
  const bool has_sets = after.rows->as<plan::union_all>() != nullptr;
  expression_ptr result = number(0);
  for (const ast::expression& argument : call.arguments) {
    const std::optional<std::size_t> key = plan::position_of(bind(argument, before), after.group_keys);
    if (!key) fail(argument.at, "an argument of " + call.text + " must be in GROUP BY");
    if (!has_sets) continue;
    const expression_ptr shifted =
        build_.call("/", {after.rows->column(after.rows->width() - 1), number(std::int64_t{1} << *key)});
    result =
        build_.call("+", {build_.call("*", {result, number(2)}), build_.call("MOD", {shifted, number(2)})});
  }
  return result;
}

scope binder::bind_grouping(const ast::select& select, const std::vector<const ast::expression*>& uses,
                            scope& before, const expressions& tied_keys) {
  scope after{.outer = before.outer, .ungrouped = &before};
  expressions& keys = after.group_keys;
  key_sets sets{{}};
  const auto add_to_all_sets = [&](const expression_ptr& key) {
    const std::size_t position = add_key(keys, key);
    for (key_set& set : sets) set.push_back(position);
    return position;
  };
  for (const expression_ptr& key : tied_keys) add_to_all_sets(key);
  const ast::expression* window_call = nullptr;
  for (std::size_t i = 0; select.group_by && i < select.group_by->size(); ++i) {
    const ast::expression& item = (*select.group_by)[i];
    if (!is_window_function(item)) {
      sets = product(sets, bind_grouping_sets(item, before, keys), item.at);
    } else if (std::exchange(window_call, &item) != nullptr) {
      fail(item.at, "GROUP BY takes only one window");
    }
  }

  std::vector<plan::aggregate_call> calls;
  std::map<const ast::expression*, std::size_t> call_positions;
  std::vector<const ast::expression*> others;
  for (const ast::expression* use : uses) {
    contains(*use, [&](const ast::expression& part) {
      if (is_grouping_call(part) || !group_window_of(part).empty()) others.push_back(&part);
      if (!is_aggregate(part)) return false;
      const plan::aggregate_call call = bind_aggregate(part, before);
      call_positions[&part] =
          static_cast<std::size_t>(std::find(calls.begin(), calls.end(), call) - calls.begin());
      if (call_positions[&part] == calls.size()) calls.push_back(call);
      if (calls.size() > limits::columns)
        fail(part.at, fmt::format("this has more than {} aggregates", limits::columns));
      return false;
    });
  }

  node_ptr rows = before.rows;
  std::optional<plan::assign_windows> window;
  const std::size_t window_start = keys.size();
  if (window_call != nullptr) {
    const level nested(*this, window_call->at);
    if (sets.size() > 1) refuse(window_call->at, window_call->text + " with grouping sets");
    window = bind_group_window(*window_call, before);
    if (window->window.kind == plan::window_kind::session) window->partition_by = keys;
    rows = add_windows(rows, *window);
    for (std::size_t i = rows->width() - 3; i < rows->width(); ++i) add_to_all_sets(rows->column(i));
  }
  after.rows = group_by_sets(rows, keys, calls, sets,
                             select.from ? find_state_ttl(select.state_ttls, *select.from) : std::nullopt);

  for (const auto& [call, position] : call_positions)
    after.group_results[site_of(*call)] = after.rows->column(keys.size() + position);
  for (const ast::expression* call : others) {
    if (is_grouping_call(*call)) {
      after.group_results[site_of(*call)] = bind_grouping_call(*call, before, after);
      continue;
    }
    if (!window) continue;
    const plan::assign_windows named = bind_group_window(*call, before);
    if (named.window != window->window || !runtime::same_expression(*named.time, *window->time)) continue;
    const std::size_t bound = call->text.ends_with("_START") ? 0 : call->text.ends_with("_END") ? 1 : 2;
    after.group_results[site_of(*call)] = after.rows->column(window_start + bound);
  }
  return after;
}

}  // namespace weir::sql
