#include "weir/runtime/formats/format.hpp"

#include <fmt/core.h>

#include "weir/runtime/codec/value_writer.hpp"
#include "weir/runtime/core/error.hpp"

namespace weir {
namespace {

/// It is an option of the table, and takes no format's prefix.
std::string get_record_limit_name(const runtime::option_names& names) {
  return names.is_sql() ? "'max-record-bytes'" : "max_record_bytes";
}

}  // namespace

std::string bad_record::describe() const {
  constexpr std::size_t most_shown = 200;
  // In a long record, show the part with the fault.
  const std::size_t first = column > most_shown && column <= text.size() ? column - most_shown / 2 : 0;
  return fmt::format("{}, line {}{}: {}\n  {}{}", runtime::printable(input), line,
                     column == 0 ? "" : fmt::format(", column {}", column), runtime::printable(cause),
                     first == 0 ? "" : "…",
                     runtime::printable(std::string_view(text).substr(first), most_shown));
}

void runtime::check_record_limit(std::size_t bytes, const option_names& names) {
  constexpr std::size_t greatest_limit = std::size_t{1} << 30U;
  if (bytes == 0 || bytes > greatest_limit)
    throw pipeline_error(get_record_limit_name(names) + " must be between 1 byte and 1 GiB");
}

std::string runtime::record_too_long(std::size_t limit, const option_names& names) {
  return fmt::format("the record is longer than {} bytes; the option {} sets that limit", limit,
                     get_record_limit_name(names));
}

}  // namespace weir
