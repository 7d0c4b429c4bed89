#pragma once

#include <string>

#include "weir/api/job/job_handle.hpp"

// What a program that runs jobs writes to standard error.

namespace weir::detail {

/// Prints "weir: " and the message, in place of any progress line. A failed write is ignored.
void print_message(const std::string& message);

/// One line on a terminal, redrawn in place. It is cleared once results go to the same terminal.
class progress_line {
 public:
  explicit progress_line(bool prints_results);
  progress_line(const progress_line&) = delete;
  progress_line& operator=(const progress_line&) = delete;
  ~progress_line() { clear(); }

  /// Whether standard error is a terminal.
  static bool is_available();

  void draw(const job_handle& running);

 private:
  /// Rates count from here, as a resumed job starts with records already read.
  struct sample {
    double seconds = 0;
    std::uint64_t records = 0;
    double share = 0;
  };

  void clear();

  bool shares_terminal_;
  bool drawn_ = false;
  sample first_;
};

}  // namespace weir::detail
