#include "weir/api/sql/plan/plan.hpp"

#include <set>

namespace weir::sql::plan {
namespace {

void collect(const node_ptr& at, std::set<const node*>& seen, std::vector<node_ptr>& order) {
  if (!seen.insert(at.get()).second) return;
  for (const node_ptr& input : at->inputs) collect(input, seen, order);
  order.push_back(at);
}

struct expression_visitor {
  const std::function<void(expression_ptr&)>& visit;

  void reach(expression_ptr& value) const {
    if (value) visit(value);
  }
  void reach(sort_key& key) const { reach(key.value); }
  void reach(aggregate_call& call) const { all(call.arguments, call.filter); }
  template <class T>
  void reach(std::vector<T>& items) const {
    for (T& item : items) reach(item);
  }
  template <class... Parts>
  void all(Parts&... parts) const {
    (reach(parts), ...);
  }

  void operator()(scan& /*of*/) const {}
  void operator()(values& of) const { all(of.rows); }
  void operator()(project& of) const { all(of.columns); }
  void operator()(union_all& /*of*/) const {}
  void operator()(aggregate& of) const { all(of.keys, of.calls, of.time); }
  void operator()(filter& of) const { all(of.condition); }
  void operator()(watermark& of) const { all(of.time, of.value); }
  void operator()(assign_windows& of) const { all(of.time, of.partition_by); }
  void operator()(unnest& of) const { all(of.collection); }
  void operator()(join& of) const { all(of.condition, of.as_of, of.version_time); }
  void operator()(rank& of) const { all(of.partition_by, of.order_by, of.window_end); }
  void operator()(over& of) const { all(of.partition_by, of.time, of.order_by, of.calls); }
  void operator()(remember& of) const { all(of.keys); }
  void operator()(sink& /*of*/) const {}
};

}  // namespace

expression_ptr node::column(std::size_t index) const {
  return runtime::make_column(index, fields[index].type, fields[index].name);
}

expressions node::columns() const {
  expressions all;
  for (std::size_t i = 0; i < width(); ++i) all.push_back(column(i));
  return all;
}

std::vector<sql_type> node::types() const {
  std::vector<sql_type> all;
  for (const field& each : fields) all.push_back(each.type);
  return all;
}

std::vector<std::string> node::names() const {
  std::vector<std::string> all;
  for (const field& each : fields) all.push_back(each.name);
  return all;
}

bool node::passes_all() const {
  const auto* projection = as<project>();
  bool same = projection != nullptr && width() == inputs[0]->width();
  for (std::size_t i = 0; same && i < width(); ++i)
    same = projection->columns[i]->is_column() && projection->columns[i]->index == i;
  return same;
}

field node::field_of(const expression_ptr& value) const {
  if (value->is_column() && value->index < width()) return fields[value->index];
  return {{}, value->type, value->is_call("PROCTIME") ? time_role::processing : time_role::none};
}

void for_each_expression(any_operation& of, const std::function<void(expression_ptr&)>& visit) {
  std::visit(expression_visitor{visit}, of);
}

expressions expressions_of(any_operation of) {
  expressions all;
  for_each_expression(of, [&](const expression_ptr& value) { all.push_back(value); });
  return all;
}

std::vector<node_ptr> in_order(const std::vector<node_ptr>& roots) {
  std::set<const node*> seen;
  std::vector<node_ptr> order;
  for (const node_ptr& root : roots) collect(root, seen, order);
  return order;
}

std::vector<node_ptr> rewrite_plan(
    const std::vector<node_ptr>& roots,
    const std::function<node_ptr(const node&, std::shared_ptr<node>)>& rewrite) {
  std::map<node_ptr, node_ptr> replacement;
  for (const node_ptr& old : in_order(roots)) {
    auto made = std::make_shared<node>(*old);
    for (node_ptr& input : made->inputs) input = replacement.at(input);
    replacement[old] = rewrite(*old, std::move(made));
  }
  std::vector<node_ptr> rewritten;
  for (const node_ptr& root : roots) rewritten.push_back(replacement.at(root));
  return rewritten;
}

std::size_t count_input_columns(const node& of) {
  if (of.as<union_all>() != nullptr) return of.width();
  std::size_t width = 0;
  for (const node_ptr& input : of.inputs) width += input->width();
  return width;
}

std::size_t count_passed_columns(const node& of) {
  if (of.as<project>() != nullptr || of.as<aggregate>() != nullptr) return 0;
  const auto* joining = of.as<join>();
  return joining != nullptr && !yields_pairs(joining->kind) ? of.inputs[0]->width() : count_input_columns(of);
}

ticks get_state_ttl(const node& of, std::size_t side, const settings& configured) {
  if (configured.batch) return 0;
  std::optional<ticks> hinted;
  if (const auto* grouping = of.as<aggregate>()) hinted = grouping->state_ttl;
  if (const auto* joining = of.as<join>()) hinted = joining->state_ttl[side];
  return hinted.value_or(configured.state_ttl.count());
}

bool is_ranking(const aggregate_call& call) {
  return call.name == "ROW_NUMBER" || call.name == "RANK" || call.name == "DENSE_RANK";
}

expressions conjuncts(const expression_ptr& condition) {
  if (condition->is_call("AND")) return condition->arguments;
  if (condition->is_literal() && condition->value == runtime::sql_value(std::int64_t{1})) return {};
  return {condition};
}

bool reads_only(const expression_ptr& value, std::size_t first, std::size_t last) {
  bool within = true;
  runtime::visit_expression(*value, [&](const runtime::expression& part) {
    if (part.is_column() && (part.index < first || part.index >= last)) within = false;
  });
  return within;
}

expression_ptr renumber(const expression_ptr& value,
                        const std::function<std::size_t(std::size_t)>& new_index) {
  return runtime::rewrite_expression(value, [&](const expression_ptr& part) {
    return part->is_column() ? runtime::make_column(new_index(part->index), part->type, part->name) : nullptr;
  });
}

std::optional<std::size_t> position_of(const expression_ptr& value, const expressions& among) {
  for (std::size_t i = 0; i < among.size(); ++i) {
    if (runtime::same_expression(*value, *among[i])) return i;
  }
  return std::nullopt;
}

std::optional<std::int64_t> constant_of(const expression_ptr& value) {
  const bool fits = value->type.is_integer() || value->type.is(type_kind::interval_millis);
  if (!fits || !value->is_literal() || runtime::is_null(value->value)) return std::nullopt;
  return std::get<std::int64_t>(value->value);
}

std::optional<shifted_time> as_shifted_time(const expression_ptr& value) {
  if (!value->type.is_timestamp()) return std::nullopt;
  if (value->is_column()) return shifted_time{value->index};
  const expressions& terms = value->arguments;
  // A cast to more digits changes no value.
  if (value->is_call("CAST") && terms[0]->type.kind == value->type.kind &&
      terms[0]->type.precision <= value->type.precision) {
    return as_shifted_time(terms[0]);
  }
  const bool subtracts = value->is_call("-");
  if ((!subtracts && !value->is_call("+")) || terms.size() != 2) return std::nullopt;
  const std::size_t interval = terms[0]->type.is_interval() ? 0 : 1;
  std::optional<shifted_time> base = as_shifted_time(terms[1 - interval]);
  const std::optional<ticks> amount = constant_of(terms[interval]);
  if (!base || !amount) return std::nullopt;
  base->shift = subtracts ? runtime::saturating_subtract(base->shift, *amount)
                          : runtime::saturating_add(base->shift, *amount);
  return base;
}

}  // namespace weir::sql::plan
