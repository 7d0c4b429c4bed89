#pragma once

#include <array>
#include <csignal>

#include "weir/runtime/io/descriptor.hpp"

namespace weir::detail {

/// While it lives, SIGINT and SIGTERM are counted instead of ending the process, and SIGPIPE becomes an error
/// of the write. The third signal ends the process, for user code that never returns.
class signal_handlers {
 public:
  /// Each signal is added to the eventfd `event`, which must outlive this object.
  explicit signal_handlers(const runtime::descriptor& event);
  signal_handlers(const signal_handlers&) = delete;
  signal_handlers& operator=(const signal_handlers&) = delete;
  ~signal_handlers();

  static int get_count();
  /// 0 if there has been none.
  static int get_last_signal();
  static bool has_received_sigterm();
  /// Takes signals that have been handled off the count.
  static void subtract_from_count(int handled_count);

 private:
  static constexpr std::array signals{SIGINT, SIGTERM, SIGPIPE};

  std::array<struct sigaction, signals.size()> previous_actions_{};
};

}  // namespace weir::detail
