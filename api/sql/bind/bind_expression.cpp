#include <algorithm>

#include "weir/api/sql/bind/binder.hpp"
#include "weir/api/sql/limits.hpp"
#include "weir/api/sql/syntax/suggestion.hpp"

namespace weir::sql {
namespace {

using ast::form;

expression_ptr make_literal(const ast::expression& written) {
  switch (written.is) {
    case form::null:
      return runtime::null_literal();
    case form::boolean:
      return written.text == "UNKNOWN" ? runtime::null_literal({type_kind::boolean})
                                       : runtime::boolean_literal(written.text == "TRUE");
    case form::number:
      return runtime::number_literal(written.text);
    case form::bytes:
      return runtime::binary_literal(written.text);
    case form::interval:
      return runtime::interval_literal(written.text, written.arguments.front().text,
                                       written.arguments.size() == 2 ? written.arguments.back().text : "");
    case form::typed_text: {
      const type_kind kind = resolve_type(*written.target).kind;
      return runtime::temporal_literal(kind == type_kind::timestamp_ltz ? type_kind::timestamp : kind,
                                       written.text);
    }
    default:
      return runtime::text_literal(written.text);
  }
}

/// Functions of Flink's that Weir knows of and does not have.
bool is_missing_function(const std::string& name) {
  constexpr std::array missing{"NTILE",     "CUME_DIST",        "PERCENT_RANK",
                               "NTH_VALUE", "SOURCE_WATERMARK", "ML_PREDICT"};
  return std::find(missing.begin(), missing.end(), name) != missing.end();
}

}  // namespace

binder::level::level(binder& owner, const location& at) : owner_(owner), outer_at_(owner.build_.at) {
  if (owner.depth_ == limits::plan_depth) {
    fail(at, "with its views, this query is nested more than " + std::to_string(limits::plan_depth) +
                 " levels deep");
  }
  ++owner.depth_;
  owner.build_.at = at;
}

binder::level::~level() {
  --owner_.depth_;
  owner_.build_.at = outer_at_;
}

expression_ptr binder::bind(const ast::expression& written, scope& in) {
  const level nested(*this, written.at);
  if (const scope_column* alias = in.find_alias(written)) return alias->value;
  if (in.ungrouped != nullptr && written.is != form::column) {
    if (const auto result = in.group_results.find(site_of(written)); result != in.group_results.end())
      return result->second;
    const bool could_be_key = !contains(written, [&](const ast::expression& part) {
      return in.group_results.contains(site_of(part)) || part.over || is_subquery(part) ||
             in.find_alias(part) != nullptr;
    });
    if (expression_ptr key = could_be_key ? in.regroup(bind(written, *in.ungrouped)) : nullptr) return key;
  }
  switch (written.is) {
    case form::column:
      return bind_column(written, in);
    case form::field:
      return field_of(bind(written.arguments[0], in), {written.text, written.at});
    case form::call:
      return bind_call(written, in);
    case form::cast: {
      const expression_ptr value = bind(written.arguments[0], in);
      const sql_type type = resolve_type(*written.target);
      if (written.text == "CAST") return build_.cast(value, type);
      return located(written.at, [&] { return known_.functions.try_cast(value, type); });
    }
    case form::scalar_query:
    case form::exists:
    case form::in_query:
      return bind_subquery(written, in);
    case form::star:
      fail(written.at, "* stands only in a select list or in COUNT(*)");
    case form::table:
      fail(written.at, "a TABLE argument belongs in a window function in FROM");
    default: {
      expression_ptr literal = located(written.at, [&] { return make_literal(written); });
      if (written.is != form::typed_text || written.target->family != "TIMESTAMP_LTZ") return literal;
      return build_.cast(literal, sql_type::timestamp_ltz(literal->type.precision));
    }
  }
}

expression_ptr binder::bind_condition(const ast::expression& written, scope& in) {
  const expression_ptr condition = bind(written, in);
  if (!condition->type.is(type_kind::boolean) && !condition->type.is(type_kind::null)) {
    fail(written.at, "a condition must be a BOOLEAN, and this is " + condition->type.text());
  }
  return build_.cast(condition, {type_kind::boolean});
}

plan::expressions binder::bind_all(const std::vector<ast::expression>& written, scope& in) {
  expressions bound;
  for (const ast::expression& each : written) bound.push_back(bind(each, in));
  return bound;
}

expression_ptr binder::bind_column(const ast::expression& written, const scope& in) {
  std::size_t distance = 0;
  for (const scope* owner = &in; owner != nullptr; owner = owner->outer, ++distance) {
    const auto [column, used] = (owner->ungrouped != nullptr ? owner->ungrouped : owner)->find(written.path);
    if (column == nullptr) continue;
    expression_ptr value = column->value;
    for (std::size_t i = used; i < written.path.size(); ++i) value = field_of(value, written.path[i]);
    if (owner->ungrouped != nullptr) value = owner->regroup(value);
    if (!value) {
      fail(written.at,
           "column '" + std::string(written.at.text()) +
               "' is not being grouped; add it to GROUP BY, or put it in an aggregate such as MAX");
    }
    if (distance == 0) return value;
    if (distance > 1 || !in.correlates) {
      refuse(written.at,
             "a column of an enclosing query, other than in the WHERE of a subquery directly within it,");
    }
    return plan::renumber(value, [](std::size_t i) { return i + outer_base; });
  }
  if (ascii_upper(written.at.text()) == "PI") return build_.call("PI", {});
  in.fail_not_found(written.path);
}

expression_ptr binder::field_of(expression_ptr row, const ast::name& field) {
  const std::vector<std::string>& names = row->type.names;
  if (std::find(names.begin(), names.end(), field.text) == names.end()) {
    fail(field.at, row->type.text() + " has no field '" + field.text + "'" + suggestion(field.text, names));
  }
  return build_.call("FIELD", {std::move(row), runtime::text_literal(field.text)});
}

expression_ptr binder::bind_case_of(const ast::expression& call, scope& in) {
  const std::vector<ast::expression>& written = call.arguments;
  const expression_ptr operand = bind(written.front(), in);
  expressions arguments;
  for (std::size_t i = 1; i + 1 < written.size(); i += 2) {
    expressions tested = bind_all(written[i].arguments, in);
    tested.insert(tested.begin(), operand);
    const char* const test = tested.size() == 2 ? "=" : "IN";
    arguments.push_back(build_.call(test, std::move(tested)));
    arguments.push_back(bind(written[i + 1], in));
  }
  arguments.push_back(bind(written.back(), in));
  return build_.call("CASE", std::move(arguments));
}

expression_ptr binder::bind_call(const ast::expression& call, scope& in) {
  const std::string& name = call.text;
  if (is_missing_function(name) && !known_.functions.contains(name)) refuse(call.at, name);
  if (call.over) return bind_over(call, in);
  if (name == "CASE OF") return bind_case_of(call, in);
  if (is_aggregate(call)) {
    fail(call.at,
         "the aggregate " + name + " cannot stand here; it belongs in SELECT or HAVING, outside any other");
  }
  if (!known_.functions.contains(name)) fail_unknown_function(call);
  if (call.distinct || call.filter)
    fail(call.at, "DISTINCT and FILTER are for aggregates, and " + name + " is none");
  for (const ast::expression& argument : call.arguments) {
    if (!argument.parameter.empty()) fail(argument.at, name + " takes no named arguments");
  }

  expressions arguments;
  for (const ast::expression& argument : call.arguments) {
    // OVERLAPS compares two pairs.
    if (name == "OVERLAPS" && argument.calls("ROW")) {
      for (expression_ptr& part : bind_all(argument.arguments, in)) arguments.push_back(std::move(part));
    } else {
      arguments.push_back(bind(argument, in));
    }
  }
  if (name == "CURRENT_WATERMARK" && arguments.size() == 1 &&
      (!in.rows || in.rows->field_of(arguments[0]).time != plan::time_role::event)) {
    fail(call.arguments[0].at, "CURRENT_WATERMARK needs a rowtime attribute: a column with a WATERMARK");
  }
  return build_.call(name, std::move(arguments));
}

void binder::fail_unknown_function(const ast::expression& call) const {
  const std::string& name = call.text;
  if (const std::string window = group_window_of(call); !window.empty()) {
    fail(call.at, name + " needs GROUP BY " + window + " with the same arguments");
  }
  if (is_window_function(call))
    fail(call.at, name + " belongs in FROM TABLE(" + name + "(TABLE ...)) or in GROUP BY");
  if (name == "GROUPING" || name == "GROUPING_ID") fail(call.at, name + " needs GROUP BY");
  std::vector<std::string> names = known_.functions.names();
  for (std::string& aggregate : runtime::aggregate_function_names()) names.push_back(std::move(aggregate));
  for (const char* ranking : {"ROW_NUMBER", "RANK", "DENSE_RANK", "LAG", "LEAD"}) {
    if (name == ranking) fail(call.at, name + " needs OVER");
    names.emplace_back(ranking);
  }
  fail(call.at, "unknown function '" + std::string(call.at.text()) + "'" + suggestion(name, names));
}

}  // namespace weir::sql
