#pragma once

#include <cstdint>
#include <vector>

#include "weir/api/sql/syntax/location.hpp"

namespace weir::sql {

enum class token_kind : std::uint8_t {
  /// A keyword or a name without backticks.
  word,
  quoted_name,
  number,
  text,
  /// X'00FF', as its digits.
  bytes,
  /// An operator or punctuation, which includes the two ends of a hint.
  symbol,
  end,
};

struct token {
  token_kind kind = token_kind::end;
  /// A word in upper case; anything quoted without its quotes and escapes.
  std::string text;
  std::size_t offset = 0;
  std::size_t length = 0;
};

/// The last token is always `end`.
std::vector<token> tokenize(const std::shared_ptr<const script>& source);

/// Whether a shell can run this text: it is blank, or ends in a semicolon that is outside any quotes,
/// comment or statement set.
bool is_complete(std::string_view text);

}  // namespace weir::sql
