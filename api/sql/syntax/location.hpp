#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "weir/api/sql/sql_error.hpp"
#include "weir/runtime/core/characters.hpp"

namespace weir::sql {

/// SQL text, and what messages call it.
struct script {
  std::string name;
  std::string text;
};

/// A stretch of a script. It keeps the script alive, since a view outlives the text that defined it.
struct location {
  std::shared_ptr<const script> in;
  std::size_t offset = 0;
  std::size_t length = 0;

  std::string_view text() const { return std::string_view(in->text).substr(offset, length); }
};

/// As "script.sql:3:8".
std::string format_position(const location& at);

/// Throws a sql_error that shows the line with a caret under the place.
[[noreturn]] void fail(const location& at, const std::string& message);

/// The same for valid SQL that Weir does not run.
[[noreturn]] void refuse(const location& at, const std::string& feature);

using runtime::characters::ascii_upper;

}  // namespace weir::sql
