#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace weir::runtime {

struct counters;

enum class notice_kind : std::uint8_t { near_miss, invalid_value, skipped_title, null_written_as_empty };

/// The notices that one source or sink has shown, so that it shows each once. Any thread may use it.
class notice_filter {
 public:
  /// Returns true at the first call for a `kind` and a `field`.
  bool claim_notice(notice_kind kind, const std::string& field);

 private:
  std::mutex mutex_;
  std::set<std::pair<notice_kind, std::string>> shown_;
};

/// What a decoder finds besides rows and bad records. Decoders run ahead on other threads, so the source
/// publishes the report only when it consumes the rows.
struct decode_report {
  /// Whoever discards rows in order to decode them again restores these.
  struct totals {
    /// Values that could not be converted and were read as NULL.
    std::uint64_t invalid_value_count = 0;
    /// Records that an option told the decoder to skip, or that hold no data, such as a repeated header.
    std::uint64_t skipped_record_count = 0;
  };
  struct notice {
    notice_kind kind;
    std::string field;
    std::string text;
  };

  totals counts{};
  std::vector<notice> notices{};
  /// The last bad record fails the job even if the source skips bad records. Decoding stopped there.
  bool has_fatal_record = false;
  /// If not null, it receives for each row the address of its record in the decoded text.
  std::vector<const char*>* row_origins = nullptr;

  /// Calls `make_text` only for the first notice of its `kind` about `field`.
  template <class MakeText>
  void add_notice(notice_kind kind, std::string_view field, MakeText make_text) {
    if (!has_notice(kind, field)) notices.push_back({kind, std::string(field), make_text()});
  }

  /// Adds the totals to `to`, and passes to `notify` the notices about `input` that `filter` has not seen.
  void publish(counters& to, notice_filter& filter, std::string_view input,
               const std::function<void(const std::string&)>& notify) const;

 private:
  bool has_notice(notice_kind kind, std::string_view field) const;
};

}  // namespace weir::runtime
