#include "weir/api/sql/syntax/secrets.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <re2/re2.h>

namespace weir::sql {

std::string without_secrets(std::string text) {
  // It must work on text that does not parse.
  static const RE2 option(
      fmt::format(
          R"((?i)(?:'{0}'(?:\s*[=:]?\s*'|\s*[=:]\s*)|[(,]\s*["`]?{0}["`]?\s*[=:]\s*['"])((?:[^']|'')*))",
          R"((?:url|[\w.-]*(?:pas+w|secret|passphrase|\.config|key\.pem)[\w.-]*))"),
      RE2::Latin1);
  re2::StringPiece rest(text);
  for (re2::StringPiece value; RE2::FindAndConsume(&rest, option, &value);) {
    char* const first = text.data() + (value.data() - text.data());
    std::replace_if(first, first + value.size(), [](char byte) { return byte != '\n'; }, '*');
  }
  return text;
}

}  // namespace weir::sql
