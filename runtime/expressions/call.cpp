#include "weir/runtime/expressions/call.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "weir/runtime/core/characters.hpp"

namespace weir::runtime::functions {

expression_ptr finish_call(expression made) {
  made.is = expression::form::call;
  made.depth = 1;
  made.size = 1;
  bool constant = made.deterministic && made.code->folds;
  for (const expression_ptr& argument : made.arguments) {
    made.deterministic = made.deterministic && argument->deterministic;
    made.depth = std::max(made.depth, argument->depth + 1);
    made.size += argument->size;
    constant = constant && argument->is_literal();
  }
  if (made.depth > max_expression_depth) {
    throw expression_error(fmt::format("an expression is nested more than {} deep", max_expression_depth));
  }
  if (made.size > max_expression_size) {
    throw expression_error(fmt::format("an expression has more than {} parts", max_expression_size));
  }
  expression_ptr whole = std::make_shared<const expression>(std::move(made));
  if (!constant) return whole;
  column_batch one_row({});
  one_row.times.push_back(min_time);
  try {
    return make_literal(evaluator(whole).evaluate(one_row).value(0), whole->type);
  } catch (const value_error&) {
    // It fails only if a row reaches it.
    return whole;
  }
}

call::call(const function_catalog& functions, std::string name, std::string_view syntax,
           std::vector<expression_ptr> given)
    : catalog(functions),
      arguments(given),
      name_(std::move(name)),
      syntax_(syntax),
      given_(std::move(given)) {}

void call::fail() const {
  std::string types;
  for (const expression_ptr& argument : given_) types += (types.empty() ? "" : ", ") + argument->type.text();
  throw expression_error(fmt::format("cannot apply '{}' to ({}); its form is {}", name_, types, syntax_));
}

sql_type call::unify(std::size_t first, std::size_t step) {
  sql_type common;
  for (std::size_t i = first; i < size(); i += step) {
    auto wider = common_type(common, type(i));
    if (!wider) fail();
    common = std::move(*wider);
  }
  for (std::size_t i = first; i < size(); i += step) cast(i, common);
  return common;
}

call& call::with_default(std::size_t i, expression_ptr value) {
  if (size() == i) arguments.push_back(std::move(value));
  return *this;
}

std::optional<std::string_view> call::literal_text(std::size_t i) const {
  const auto* text = std::get_if<std::string>(&arguments[i]->value);
  if (text == nullptr || !type(i).is_text()) return std::nullopt;
  return *text;
}

std::optional<std::int64_t> call::literal_integer(std::size_t i) const {
  const auto* number = std::get_if<std::int64_t>(&arguments[i]->value);
  if (number == nullptr || !type(i).is_integer()) return std::nullopt;
  return *number;
}

std::size_t call::keyword(std::size_t i, std::initializer_list<std::string_view> words) const {
  const auto* found =
      std::find(words.begin(), words.end(), characters::ascii_upper(literal_text(i).value_or("")));
  expect(found != words.end());
  return found - words.begin();
}

template <>
void call::take<bool>(std::size_t i) {
  type_null(i, boolean_type);
  expect(type(i).is(type_kind::boolean));
}

template <>
void call::take<std::int64_t>(std::size_t i) {
  type_null(i, int_type);
  if (type(i).is(type_kind::decimal) && type(i).scale == 0) cast(i, bigint_type);
  expect(type(i).is_integer());
}

template <>
void call::take<double>(std::size_t i) {
  type_null(i, double_type);
  expect(type(i).is_number());
  cast(i, double_type);
}

template <>
void call::take<std::string_view>(std::size_t i) {
  type_null(i, string_type);
  expect(type(i).is_text());
}

template <>
void call::take<byte_view>(std::size_t i) {
  if (!type(i).is_binary()) take<std::string_view>(i);
}

template <>
void call::take<date_time>(std::size_t i) {
  type_null(i, sql_type::timestamp(3));
  expect(type(i).is_temporal());
  cast(i, sql_type::timestamp(type(i).precision));
}

expression_ptr call::returns(sql_type result, kernel run) {
  return finish_call(
      {.type = std::move(result),
       .name = name_,
       .arguments = arguments,
       .code = std::make_shared<const implementation>(implementation{.run = std::move(run), .folds = folds}),
       .deterministic = deterministic});
}

expression_ptr call::returns(sql_type result, implementation::method how) {
  return finish_call({.type = std::move(result),
                      .name = name_,
                      .arguments = arguments,
                      .code = std::make_shared<const implementation>(implementation{how})});
}

}  // namespace weir::runtime::functions
