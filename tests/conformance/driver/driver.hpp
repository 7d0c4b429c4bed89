#pragma once

#include <map>
#include <string>
#include <vector>

#include <weir/weir.hpp>

/// The driver of ../stream/README.md. Case times are passed as raw ticks.
namespace conformance {

/// An operator of a case, with nested parameters flattened to names such as "assigner.size".
struct operation {
  std::map<std::string, std::string> texts;
  std::map<std::string, std::int64_t> numbers;

  std::string text(const std::string& name) const { return texts.contains(name) ? texts.at(name) : ""; }
  std::int64_t number(const std::string& name, std::int64_t otherwise = 0) const {
    return numbers.contains(name) ? numbers.at(name) : otherwise;
  }
  weir::duration length(const std::string& name) const { return weir::duration(number(name)); }
  bool flag(const std::string& name) const { return number(name) != 0; }
  bool keyed() const { return number("keyed", 1) != 0; }
};

inline weir::timestamp time_at(std::int64_t ticks) { return weir::timestamp(weir::duration(ticks)); }
inline std::int64_t ticks_of(weir::timestamp time) { return time.time_since_epoch().count(); }

/// A record or a result.
struct row {
  std::string key;
  std::int64_t value = 0;
  /// Of an input record.
  weir::timestamp at{};
  /// Further JSON members, each after a comma.
  std::string fields{};

  row with(const std::string& name, const std::string& json) const;
  row with(const std::string& name, std::int64_t number) const;
  row with(const std::string& name, weir::timestamp time) const;
  row with(const std::string& name, const std::vector<std::int64_t>& numbers) const;
};
WEIR_RECORD(row, key, value, at, fields)

using rows = weir::timed_stream<row>;

inline weir::side_output<row> tag(std::string name) { return {std::move(name)}; }
std::vector<std::int64_t> values_of(std::span<const row> records);
std::int64_t sum_of(const std::vector<std::int64_t>& values);
row pair_of(const row& left, const row& right);
row add(const row& a, const row& b);

// These throw weir::pipeline_error for a case whose mistake would not compile.
rows add_window(const operation& op, const rows& input);
rows add_window_all(const operation& op, const rows& input);
rows add_join(const operation& op, const rows& left, const rows& right);
rows add_process(const operation& op, const rows& input, const rows& second);

}  // namespace conformance
