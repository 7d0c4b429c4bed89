#include "watched.hpp"

namespace monitor_test {

void count_in_windows(const weir::timed_stream<reading>& readings) {
  readings.key_by(&reading::sensor)
      .window(weir::tumbling(10s))
      .aggregate(weir::count())
      .name("counts")
      .write(weir::callback([](const auto& /*count*/) {}));
}

weir::job_metrics await(const weir::job_handle& running,
                        const std::function<bool(const weir::job_metrics&)>& holds) {
  const auto deadline = std::chrono::steady_clock::now() + 1min;
  for (;; std::this_thread::sleep_for(10ms)) {
    weir::job_metrics now = running.metrics();
    if (holds(now)) return now;
    if (now.status != weir::job_status::running || std::chrono::steady_clock::now() > deadline)
      FAIL("it did not come about: " << running.current().text() << now.failure);
  }
}

weir::diagnosis await(const weir::job_handle& running, weir::ailment kind, const std::string& words) {
  const auto is_wanted = [&](const weir::diagnosis& each) {
    return each.kind == kind && each.text().contains(words);
  };
  const weir::job_metrics found = await(
      running, [&](const weir::job_metrics& now) { return std::ranges::any_of(now.diagnoses, is_wanted); });
  return *std::ranges::find_if(found.diagnoses, is_wanted);
}

}  // namespace monitor_test
