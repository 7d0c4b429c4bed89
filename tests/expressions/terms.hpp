#pragma once

#include <random>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "weir/runtime/columns/value_text.hpp"
#include "weir/runtime/expressions/call.hpp"

// Short ways to write expressions and batches.

namespace weir::runtime::terms {

using functions::bigint_type;
using functions::boolean_type;
using functions::double_type;
using functions::int_type;
using functions::string_type;

inline const function_catalog catalog;

inline expression_ptr num(std::string_view digits) { return number_literal(digits); }
inline expression_ptr str(std::string text) { return text_literal(std::move(text)); }
inline expression_ptr at(std::string_view text) { return temporal_literal(type_kind::timestamp, text); }
inline expression_ptr fn(std::string_view name, std::vector<expression_ptr> arguments) {
  return catalog.call(name, std::move(arguments));
}

using row = std::vector<sql_value>;

inline void fill(column_batch& batch, const std::vector<row>& rows) {
  for (const row& values : rows) {
    for (std::size_t i = 0; i < values.size(); ++i) batch.columns[i].push_value(values[i]);
    batch.times.push_back(min_time);
  }
}

/// The values as text, separated by spaces.
inline std::string shown(const column& values, const sql_type& type) {
  std::string text;
  for (std::size_t i = 0; i < values.size(); ++i)
    text += (i == 0 ? "" : " ") + value_text(values.value(i), type, {});
  return text;
}

inline std::string shown(const expression_ptr& root, const column_batch& input) {
  return shown(evaluator(root).evaluate(input), root->type);
}

inline std::string shown(const expression_ptr& root) {
  column_batch input({});
  fill(input, {{}});
  return shown(root, input);
}

/// The message of the exception of type Error that `action` throws.
template <class Error>
std::string message_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& thrown) {
    return thrown.what();
  }
  return "nothing was thrown";
}

inline bool fails_with(const expression_ptr& root, std::string_view words) {
  return message_of<value_error>([&] { shown(root); }).contains(words);
}

inline bool refused_with(const std::function<void()>& action, std::string_view words) {
  return message_of<pipeline_error>(action).contains(words);
}

}  // namespace weir::runtime::terms
