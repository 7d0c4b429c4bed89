#include "weir/runtime/expressions/function_catalog.hpp"

#include <algorithm>
#include <set>

#include "weir/runtime/core/characters.hpp"
#include "weir/runtime/expressions/call.hpp"
#include "weir/runtime/expressions/function_table.hpp"

namespace weir::runtime {

std::span<const functions::function_section> functions::function_table() {
  static const std::array sections{comparison_functions(), conditional_functions(), arithmetic_functions(),
                                   math_functions(),       text_functions(),        pattern_functions(),
                                   encoding_functions(),   calendar_functions(),    clock_functions(),
                                   collection_functions(), json_functions()};
  return sections;
}

std::vector<std::string_view> functions::split_names(std::string_view names) {
  std::vector<std::string_view> each;
  for (std::size_t start = 0; start < names.size(); start += each.back().size() + 1) {
    each.push_back(names.substr(start, names.find(',', start) - start));
  }
  return each;
}

namespace {

using functions::function_entry;
using functions::split_names;

const std::multimap<std::string_view, const function_entry*>& built_in() {
  static const auto by_name = [] {
    std::multimap<std::string_view, const function_entry*> entries;
    for (const auto& section : functions::function_table()) {
      for (const function_entry& entry : section.entries) {
        for (const std::string_view name : split_names(entry.names)) entries.emplace(name, &entry);
      }
    }
    return entries;
  }();
  return by_name;
}

expression_ptr call_user_function(const function_catalog& catalog, const std::string& name,
                                  const user_function& function, std::vector<expression_ptr> arguments) {
  std::string syntax;
  for (const sql_type& parameter : function.parameters)
    syntax += (syntax.empty() ? "" : ", ") + parameter.text();
  syntax = name + "(" + syntax + ")";
  functions::call bound(catalog, name, syntax, std::move(arguments));
  bound.expect(bound.size() == function.parameters.size());
  for (std::size_t i = 0; i < bound.size(); ++i) {
    bound.expect(is_assignable(bound.type(i), function.parameters[i]));
    bound.cast(i, function.parameters[i]);
  }
  bound.deterministic = function.deterministic;
  auto push_result = [compute = function.call, values = std::vector<sql_value>(bound.size())](
                         const functions::row_arguments& row, column& out) mutable {
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = row.value(i);
    out.push_value(compute(values));
  };
  return bound.returns(function.result, functions::by_row(0, std::move(push_result)));
}

}  // namespace

void function_catalog::add(std::string_view name, user_function function) {
  user_functions_.insert_or_assign(characters::ascii_upper(name), std::move(function));
}

bool function_catalog::contains(std::string_view name) const {
  const std::string upper = characters::ascii_upper(name);
  return user_functions_.contains(upper) || built_in().contains(upper);
}

std::vector<std::string> function_catalog::names() const {
  std::set<std::string> found;
  for (const auto& entry : user_functions_) found.insert(entry.first);
  for (const auto& entry : built_in()) {
    const std::string_view name = entry.first;
    if (characters::is_letter(name[0]) && !name.contains(' ')) found.emplace(name);
  }
  return {found.begin(), found.end()};
}

expression_ptr function_catalog::call(std::string_view name, std::vector<expression_ptr> arguments) const {
  const std::string upper = characters::ascii_upper(name);
  if (const auto own = user_functions_.find(upper); own != user_functions_.end()) {
    return call_user_function(*this, upper, own->second, std::move(arguments));
  }
  const auto [first, last] = built_in().equal_range(upper);
  if (first == last) throw expression_error("there is no function " + upper);
  const auto fitting = std::find_if(first, last, [count = arguments.size()](const auto& named) {
    return count >= named.second->fewest && count <= named.second->most;
  });
  const function_entry& entry = *(fitting == last ? first : fitting)->second;
  functions::call bound(*this, std::string(split_names(entry.names)[0]), entry.syntax, std::move(arguments));
  bound.expect(fitting != last);
  try {
    return entry.bind(bound);
  } catch (const value_error& bad_literal) {
    throw expression_error(bad_literal.what());
  }
}

}  // namespace weir::runtime
