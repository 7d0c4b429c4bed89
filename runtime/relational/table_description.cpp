#include "weir/runtime/columns/fields.hpp"
#include "weir/runtime/expressions/expression.hpp"
#include "weir/runtime/relational/changelog_operators.hpp"

namespace weir::runtime::relational {

std::string table_description::format_key(std::string_view fields) const {
  std::string text;
  field_reader reader(fields);
  for (std::size_t i = 0; i < column_types.size(); ++i) {
    text += (i == 0 ? "" : ", ") + column_names[i] + " = " +
            format_value(reader.next().value(column_types[i].stored_as()), column_types[i]);
  }
  return "(" + text + ")";
}

}  // namespace weir::runtime::relational
