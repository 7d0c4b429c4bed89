#include "weir/runtime/operator/counters.hpp"

#include "weir/runtime/core/error.hpp"

namespace weir::runtime {

void counters::count_own(std::string_view name, std::uint64_t amount) {
  auto found = own.find(name);
  if (found == own.end()) {
    constexpr std::size_t most_names = 100;
    if (own.size() >= most_names)
      throw pipeline_error("it has more than 100 counters; a counter's name must not come from the data");
    found = own.emplace(name, 0).first;
  }
  found->second += amount;
}

void counters::add(const counters& other) {
  records_in += other.records_in;
  records_out += other.records_out;
  for (std::size_t i = 0; i < left_out_by_cause.size(); ++i)
    left_out_by_cause[i] += other.left_out_by_cause[i];
  largest_lateness = std::max(largest_lateness, other.largest_lateness);
  lateness.add(other.lateness);
  for (const auto& [name, amount] : other.own) own[name] += amount;
}

}  // namespace weir::runtime
