#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace weir::runtime {

/// Errors on rows of an updating stream, which a later retraction may cancel. The operator withholds such a
/// row. An error that remains at a barrier or at the end of the input fails the job, so none is ever stored.
class deferred_errors {
 public:
  /// For rows that are identified by their error. `delta` is positive for insertions and negative for
  /// retractions.
  void count(const std::string& message, std::int64_t delta);

  /// For a key of the operator's state, which has at most one error.
  void set(std::string_view key, std::string message);
  /// Returns whether the key had an error.
  bool erase(std::string_view key) { return !empty() && erase_entry(key); }

  bool empty() const { return entries_.empty(); }

  /// Throws data_error.
  void throw_if_any() const;

 private:
  struct entry {
    std::string message;
    std::int64_t row_count = 0;
  };

  bool erase_entry(std::string_view key);

  std::map<std::string, entry, std::less<>> entries_;
};

}  // namespace weir::runtime
