#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace weir::runtime {

/// Spells the options that a message names for the API that configured the component: as fields of the C++
/// API by default, or as keys of a SQL table's WITH clause. One job can have components of both kinds.
class option_names {
 public:
  /// `key_prefix` is that of a format's options, such as "csv." or "value.json.".
  static option_names for_sql(std::string key_prefix = {}) {
    option_names names;
    names.sql_key_prefix_ = std::move(key_prefix);
    return names;
  }

  /// For a remedy that exists in only one of the APIs.
  bool is_sql() const { return sql_key_prefix_.has_value(); }

  /// Returns `cpp_field`, or `sql_key` with its prefix and in single quotes.
  std::string get_name(std::string_view cpp_field, std::string_view sql_key) const {
    return is_sql() ? "'" + *sql_key_prefix_ + std::string(sql_key) + "'" : std::string(cpp_field);
  }

 private:
  std::optional<std::string> sql_key_prefix_;
};

}  // namespace weir::runtime
