#include "jobs.hpp"

#include <thread>

namespace weir::test {

flow window_sums(const flow& input) { return summed(input, tumbling(500ms), no_probe).name("sums"); }

pushed_job::pushed_job(options chosen, const steps& between, probe at_sink) : built(std::move(chosen)) {
  built.options.on_notice = [this](const std::string& notice) { notices += notice + "\n"; };
  collect(between(with_time(built.read(input).name("input"))), results, std::move(at_sink)).name("results");
}

void pushed_job::push(std::uint64_t first, std::uint64_t last) const {
  for (std::uint64_t id = first; id < last; ++id) input.push(event_at(id));
}

summary pushed_job::stop_after(std::uint64_t first, std::uint64_t last) const {
  push(first, last);
  return built.start().stop();
}

summary pushed_job::finish_with(std::uint64_t first, std::uint64_t last) const {
  push(first, last);
  input.close();
  return built.run();
}

events undisturbed(const steps& between, std::uint64_t count) {
  const pushed_job calm({.threads = 1}, between);
  calm.finish_with(0, count);
  return sorted(calm.results);
}

events together(events first, const events& second) {
  first.insert(first.end(), second.begin(), second.end());
  return sorted(std::move(first));
}

probe failing_at(std::int64_t id, int times) {
  return [id, left = std::make_shared<std::atomic<int>>(times)](const event& seen) {
    if (seen.id == id && (*left)-- > 0) throw std::runtime_error("injected");
  };
}

void wait_until(const std::function<bool()>& holds) {
  const auto deadline = std::chrono::steady_clock::now() + 60s;
  while (!holds()) {
    if (std::chrono::steady_clock::now() > deadline) FAIL("waited in vain");
    std::this_thread::sleep_for(1ms);
  }
}

std::map<std::string, std::string> contents_of(const std::string& folder) {
  std::map<std::string, std::string> found;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder))
    found[entry.path().lexically_relative(folder)] = entry.is_directory() ? "" : read_text(entry.path());
  return found;
}

}  // namespace weir::test
