#pragma once

#include <span>
#include <string_view>

#include "weir/runtime/expressions/expression.hpp"

namespace weir::runtime::functions {

class call;

inline constexpr std::size_t many = ~std::size_t{0};

/// One built-in scalar function or operator.
struct function_entry {
  /// Separated by commas. The first is the one that expressions carry.
  std::string_view names;
  /// How many arguments it takes. Entries may share a name if they differ in this.
  std::size_t fewest;
  std::size_t most;
  /// For messages, and with `meaning` for the manual.
  std::string_view syntax;
  std::string_view meaning;
  expression_ptr (*bind)(call&);
};

std::vector<std::string_view> split_names(std::string_view names);

struct function_section {
  std::string_view title;
  std::span<const function_entry> entries;
};

/// Every built-in scalar function. Each section is in a file of its own under functions/.
std::span<const function_section> function_table();

function_section comparison_functions();
function_section conditional_functions();
function_section arithmetic_functions();
function_section math_functions();
function_section text_functions();
function_section pattern_functions();
function_section encoding_functions();
function_section calendar_functions();
function_section clock_functions();
function_section collection_functions();
function_section json_functions();

}  // namespace weir::runtime::functions
