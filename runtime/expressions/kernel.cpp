#include "weir/runtime/expressions/kernel.hpp"

#include <algorithm>

namespace weir::runtime::functions {

void check_text_size(std::size_t bytes) {
  if (bytes > max_text_bytes) throw value_error("a function's result would be longer than 16 MiB");
}

packed_field row_arguments::field(std::size_t i) const {
  scratch_.clear();
  append_to(scratch_, i);
  return field_reader(scratch_).next();
}

kernel by_row(std::size_t required, std::function<void(const row_arguments&, column&)> push_result) {
  return [required, push_result = std::move(push_result)](const kernel_input& in, column& out) {
    const auto needed = in.arguments.first(std::min(required, in.arguments.size()));
    for (row_arguments arguments(in.arguments); arguments.row < in.rows.count; ++arguments.row) {
      const bool stops = std::any_of(needed.begin(), needed.end(),
                                     [&](const operand& one) { return one.is_null(arguments.row); });
      stops ? out.push_null() : push_result(arguments, out);
    }
  };
}

}  // namespace weir::runtime::functions
