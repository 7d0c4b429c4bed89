#pragma once

#include <cstdint>
#include <string>

#include "weir/runtime/core/option_names.hpp"

namespace weir::runtime {

struct postgres_connection_options {
  /// A URI or a list of keywords, as libpq reads them. It never shows in a message.
  std::string text;
  /// Override those in `text`, unless they are empty.
  std::string user{};
  std::string password{};
  /// Set in each transaction, because a connection pooler may drop startup options. Empty: the server's.
  std::string search_path{};
  /// A value for the server's TimeZone setting.
  std::string time_zone = "UTC";
  /// How often a statement of one row is retried after the server has canceled it.
  std::int64_t max_retries = 3;
  option_names names{};
};

/// Throws pipeline_error, which does not repeat the text, unless libpq can read it.
void check_connection_text(const std::string& connection);

/// Decodes the percent escapes in the value of a URI's parameter. Throws as `check_connection_text` does.
std::string decode_uri_value(const std::string& value);

}  // namespace weir::runtime
