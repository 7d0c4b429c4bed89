#include "weir/api/job/console.hpp"

#include <cstdio>

#include <fmt/core.h>
#include <unistd.h>

namespace weir::detail {

void print_message(const std::string& message) {
  std::fputs(fmt::format("{}weir: {}\n", progress_line::is_available() ? "\r\x1b[K" : "", message).c_str(),
             stderr);
}

progress_line::progress_line(bool prints_results)
    : shares_terminal_(prints_results && ::isatty(STDOUT_FILENO) == 1) {}

bool progress_line::is_available() { return ::isatty(STDERR_FILENO) == 1; }

void progress_line::draw(const job_handle& running) {
  const summary now = running.current();
  const double seconds = std::chrono::duration<double>(now.elapsed).count();
  if (seconds < 0.5 || (now.records_out > 0 && shares_terminal_)) return clear();
  const std::optional<double> share = running.progress();
  if (!drawn_) first_ = {seconds, now.records_in, share.value_or(0)};
  const double interval = std::max(seconds - first_.seconds, 1e-3);
  std::string text = fmt::format(
      "{:.2f} M records, {:.2f} M/s", static_cast<double>(now.records_in) / 1e6,
      static_cast<double>(now.records_in - std::min(now.records_in, first_.records)) / 1e6 / interval);
  if (share && *share > first_.share) {
    constexpr int width = 24;
    text = fmt::format("[{:<{}}] {:3.0f}%  {}, {:.0f} s left",
                       std::string(static_cast<std::size_t>(std::min(*share, 1.0) * width), '#'), width,
                       *share * 100, text, (1 - *share) * interval / (*share - first_.share));
  }
  std::fputs(("\r" + text + "\x1b[K").c_str(), stderr);
  drawn_ = true;
}

void progress_line::clear() {
  if (std::exchange(drawn_, false)) std::fputs("\r\x1b[K", stderr);
}

}  // namespace weir::detail
