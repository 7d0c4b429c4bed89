#include "weir/runtime/operator/deferred_errors.hpp"

#include "weir/runtime/core/error.hpp"

namespace weir::runtime {

void deferred_errors::count(const std::string& message, std::int64_t delta) {
  const auto found = entries_.try_emplace(message, message).first;
  found->second.row_count += delta;
  if (found->second.row_count == 0) entries_.erase(found);
}

void deferred_errors::set(std::string_view key, std::string message) {
  entries_[std::string(key)] = {std::move(message), 1};
}

bool deferred_errors::erase_entry(std::string_view key) { return entries_.erase(std::string(key)) > 0; }

void deferred_errors::throw_if_any() const {
  if (!empty()) throw data_error(entries_.begin()->second.message);
}

}  // namespace weir::runtime
