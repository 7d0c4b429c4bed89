#pragma once

#include <functional>
#include <string>
#include <tuple>

#include "weir/runtime/formats/text.hpp"
#include "weir/runtime/operator/collector.hpp"

namespace weir::runtime {

/// A view cannot outlive its record, so it is kept as a string.
template <class Key>
using stored_key = std::conditional_t<std::is_same_v<Key, std::string_view>, std::string, Key>;

/// One input of a keyed operator.
template <class Record, class KeyOf>
struct keyed_input {
  using record_type = Record;
  using key_type = stored_key<std::remove_cvref_t<std::invoke_result_t<const KeyOf&, const Record&>>>;

  [[no_unique_address]] KeyOf key_of;
  /// The side outputs for records that are late, or in no window. Empty if there is none.
  std::string late_output{};
  std::string unassigned_output{};

  decltype(auto) key(const Record& record) const { return std::invoke(key_of, record); }

  void operator()(const batch& rows, key_hash* hashes) const {
    const KeyOf own = key_of;
    for (const Record& record : as_records<Record>(rows).records)
      *hashes++ = hash_key(std::invoke(own, record));
  }

  /// Counts a record that is in no result, and sends it to the side output for that cause.
  void leave_out(operator_context& context, left_out cause, const Record& record, ticks time,
                 ticks watermark) const {
    const bool late = cause == left_out::late;
    late ? context.counts.count_late(cause, time, watermark) : context.counts.leave_out(cause);
    const std::string& output = late ? late_output : unassigned_output;
    if (!output.empty()) emit_aside<Record>(context.out, output, record, time);
  }
};

/// The key function of a window over all records.
struct whole_stream {
  no_key operator()(const auto& /*record*/) const { return {}; }
};

/// Calls `visit(std::integral_constant<std::size_t, side>)`.
template <std::size_t Sides>
step with_side(const input& in, const auto& visit) {
  static_assert(Sides == 1 || Sides == 2);
  if constexpr (Sides == 2) {
    if (in.side == 1) return visit(std::integral_constant<std::size_t, 1>{});
  }
  return visit(std::integral_constant<std::size_t, 0>{});
}

/// A record to keep: moved out of its batch where that is allowed.
template <class Record>
Record take_record(const input& in, Record& record) {
  if (std::is_trivially_copyable_v<Record> || in.owned) return std::move(record);
  return record;
}

template <class Key>
[[gnu::noinline, gnu::cold]] void note_failure(operator_context& context, const Key& key, ticks time) {
  if (context.failed_at) return;
  context.failed_at = failure_site{.key = std::nullopt, .time = time};
  if constexpr (!std::is_same_v<Key, no_key>) append_text(context.failed_at->key.emplace(), key);
}

/// Runs user code. If that throws, the job's error will name this key and time.
template <class Key>
[[gnu::always_inline]] inline decltype(auto) blaming(operator_context& context, const Key& key, ticks time,
                                                     auto&& user_code) {
  try {
    return user_code();
  } catch (...) {
    note_failure(context, key, time);
    throw;
  }
}

}  // namespace weir::runtime
