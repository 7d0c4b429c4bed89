#include "weir/api/job/signal_handlers.hpp"

#include <atomic>
#include <cerrno>
#include <chrono>

#include <sys/eventfd.h>
#include <unistd.h>

namespace weir::detail {
namespace {

std::atomic<int> signal_event = -1;
std::atomic<int> last_signal = 0;
std::atomic<int> signal_count = 0;
std::atomic<bool> received_sigterm = false;
std::atomic<std::chrono::steady_clock::time_point> debounce_deadline;

/// timeout(1) signals its child and then its process group, which is one request and not two.
bool is_duplicate_signal(int number) {
  constexpr std::chrono::milliseconds debounce_interval{250};
  const auto now = std::chrono::steady_clock::now();
  auto deadline = debounce_deadline.load();
  if (now >= deadline) return !debounce_deadline.compare_exchange_strong(deadline, now + debounce_interval);
  // Another thread's handler may not have stored its number yet.
  return last_signal == number || last_signal == 0;
}

void record_signal(int number) {
  if (is_duplicate_signal(number)) return;
  const int saved_errno = errno;
  last_signal = number;
  if (number == SIGTERM) received_sigterm = true;
  if (++signal_count > 2) ::_exit(128 + number);
  ::eventfd_write(signal_event, 1);
  errno = saved_errno;
}

}  // namespace

signal_handlers::signal_handlers(const runtime::descriptor& event) {
  last_signal = signal_count = 0;
  received_sigterm = false;
  debounce_deadline.store({});
  signal_event = event.get();
  for (std::size_t i = 0; i < signals.size(); ++i) {
    struct sigaction action{};
    action.sa_handler = signals[i] == SIGPIPE ? SIG_IGN : &record_signal;
    action.sa_flags = SA_RESTART;
    ::sigaction(signals[i], &action, &previous_actions_[i]);
  }
}

signal_handlers::~signal_handlers() {
  for (std::size_t i = 0; i < signals.size(); ++i) ::sigaction(signals[i], &previous_actions_[i], nullptr);
  signal_event = -1;
}

int signal_handlers::get_count() { return signal_count; }

int signal_handlers::get_last_signal() { return last_signal; }

bool signal_handlers::has_received_sigterm() { return received_sigterm; }

void signal_handlers::subtract_from_count(int handled_count) {
  signal_count -= handled_count;
  debounce_deadline.store({});
}

}  // namespace weir::detail
