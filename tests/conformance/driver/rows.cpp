#include <numeric>

#include "driver.hpp"

namespace conformance {

row row::with(const std::string& name, const std::string& json) const {
  return {key, value, at, fields + ",\"" + name + "\":" + json};
}
row row::with(const std::string& name, std::int64_t number) const {
  return with(name, std::to_string(number));
}
row row::with(const std::string& name, weir::timestamp time) const { return with(name, ticks_of(time)); }

row row::with(const std::string& name, const std::vector<std::int64_t>& numbers) const {
  std::string list;
  for (const std::int64_t each : numbers) list += (list.empty() ? "" : ",") + std::to_string(each);
  return with(name, "[" + list + "]");
}

std::vector<std::int64_t> values_of(std::span<const row> records) {
  std::vector<std::int64_t> values;
  for (const row& each : records) values.push_back(each.value);
  return values;
}

std::int64_t sum_of(const std::vector<std::int64_t>& values) {
  return std::accumulate(values.begin(), values.end(), std::int64_t{0});
}

row pair_of(const row& left, const row& right) {
  return row{left.key, left.value + right.value}.with("left", left.value).with("right", right.value);
}

row add(const row& a, const row& b) { return {std::min(a.key, b.key), a.value + b.value}; }

}  // namespace conformance
