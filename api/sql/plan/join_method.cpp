#include "weir/api/sql/plan/join_method.hpp"

#include <algorithm>

namespace weir::sql::plan {
namespace {

std::optional<join_method::key> as_key(const expression_ptr& term, std::size_t left_width) {
  const bool matches_null = term->is_call("IS NOT DISTINCT FROM");
  if ((!matches_null && !term->is_call("=")) || !term->deterministic) return std::nullopt;
  for (const std::size_t first : {0U, 1U}) {
    const expression_ptr& left = term->arguments[first];
    const expression_ptr& right = term->arguments[1 - first];
    if (reads_only(left, 0, 0) || reads_only(right, 0, 0)) continue;
    if (reads_only(left, 0, left_width) && reads_only(right, left_width, all_columns) &&
        runtime::common_type(left->type, right->type)) {
      return {{left, renumber(right, [&](std::size_t i) { return i - left_width; }), matches_null}};
    }
  }
  return std::nullopt;
}

bool find_windows(join_method& method, const node& left, const node& right) {
  const auto key_on = [&](window_role bound) {
    return std::find_if(method.keys.begin(), method.keys.end(), [&](const join_method::key& key) {
      const field a = left.field_of(key.left);
      const field b = right.field_of(key.right);
      return a.bound == bound && b.bound == bound && a.window == b.window;
    });
  };
  const auto end = key_on(window_role::end);
  if (end == method.keys.end() || key_on(window_role::start) == method.keys.end()) return false;
  method.left_time = end->left;
  method.right_time = end->right;
  return true;
}

/// Narrows the interval if the term compares a time attribute of each side. Returns whether it did.
bool narrow(join_method& method, const expression_ptr& term, const node& left, const node& right) {
  const std::string& name = term->name;
  if (!term->is_call() || (name != "=" && name != "<" && name != "<=" && name != ">" && name != ">="))
    return false;
  std::optional<shifted_time> a = as_shifted_time(term->arguments[0]);
  std::optional<shifted_time> b = as_shifted_time(term->arguments[1]);
  if (!a || !b || (a->column < left.width()) == (b->column < left.width())) return false;
  const bool right_is_first = a->column >= left.width();
  if (right_is_first) std::swap(a, b);
  const std::size_t right_column = b->column - left.width();
  const field& left_field = left.fields[a->column];
  const field& right_field = right.fields[right_column];
  if (left_field.time == time_role::none || left_field.time != right_field.time) return false;
  if (left_field.type.kind != right_field.type.kind) return false;
  if (method.left_time &&
      (method.left_time->index != a->column || method.right_time->index != right_column)) {
    return false;
  }
  method.left_time = left.column(a->column);
  method.right_time = right.column(right_column);

  const ticks difference = runtime::saturating_subtract(a->shift, b->shift);
  const ticks strict = name == "<" || name == ">" ? 1 : 0;
  const bool right_is_less = (name[0] == '<') == right_is_first;
  if (name == "=" || right_is_less) {
    method.upper = std::min(method.upper, runtime::saturating_subtract(difference, strict));
  }
  if (name == "=" || !right_is_less)
    method.lower = std::max(method.lower, runtime::saturating_add(difference, strict));
  return true;
}

void sort_terms(join_method& method, const expressions& terms, std::size_t left_width) {
  for (const expression_ptr& term : terms) {
    const auto key = as_key(term, left_width);
    if (key) method.keys.push_back(*key);
    if (!key || key->rounds(key->left) || key->rounds(key->right)) method.residual.push_back(term);
  }
}

}  // namespace

bool join_method::key::rounds(const expression_ptr& side) const {
  return is_rounded_in(side->type, *runtime::common_type(left->type, right->type));
}

join_method method_of(const join& operation, const node& left, const node& right) {
  expressions terms = conjuncts(operation.condition);
  join_method method;
  sort_terms(method, terms, left.width());
  if (operation.as_of) {
    method.is = operation.version_time ? join_method::kind::temporal : join_method::kind::lookup;
    method.left_time = operation.as_of;
    if (operation.version_time)
      method.right_time = right.column(operation.version_time->index - left.width());
    return method;
  }
  if (left.updates || right.updates) return method;
  if (find_windows(method, left, right)) {
    method.is = join_method::kind::window;
    return method;
  }
  join_method timed{join_method::kind::interval};
  std::erase_if(terms, [&](const expression_ptr& term) { return narrow(timed, term, left, right); });
  const bool bounded = timed.lower != runtime::min_time && timed.upper != runtime::max_time;
  if (!bounded || !yields_pairs(operation.kind)) return method;
  sort_terms(timed, terms, left.width());
  if (timed.lower > timed.upper) {
    timed.lower = timed.upper = 0;
    timed.residual = {runtime::boolean_literal(false)};
  }
  return timed;
}

}  // namespace weir::sql::plan
