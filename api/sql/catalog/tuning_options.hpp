#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace weir::sql {

/// Whether `key` equals `pattern`, or starts with what precedes the `*` that ends `pattern`.
bool matches_key_pattern(std::string_view key, std::string_view pattern);

/// Whether the key of a SET statement only tunes or deploys Flink, and so cannot change a result.
bool is_tuning_setting(std::string_view key);

/// The patterns of those keys.
std::vector<std::string> list_tuning_settings();

/// Collects the keys of the settings and table options that a session has accepted and ignored.
class ignored_options {
 public:
  void add_key(const std::string& key);

  /// Returns the notice that lists the keys added since the last call, or an empty string if there are none.
  /// A key is listed once per session.
  std::string take_notice();

 private:
  std::set<std::string> all_keys_;
  std::vector<std::string> unreported_keys_;
};

}  // namespace weir::sql
