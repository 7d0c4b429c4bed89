#pragma once

#include <cstddef>
#include <string>

#include "weir/runtime/core/error.hpp"

namespace weir {

/// A statement is wrong or not supported. `what()` shows the line, with a caret under the place.
class sql_error : public pipeline_error {
 public:
  sql_error(const std::string& text, std::size_t line, std::size_t column)
      : pipeline_error(text), line_(line), column_(column) {}

  /// Both count from 1; a column is a character, not a byte.
  std::size_t line() const { return line_; }
  std::size_t column() const { return column_; }

 private:
  std::size_t line_;
  std::size_t column_;
};

}  // namespace weir
