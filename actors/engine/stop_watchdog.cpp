#include "weir/actors/engine/stop_watchdog.hpp"

#include <fmt/core.h>

#include "weir/runtime/core/thread.hpp"
#include "weir/runtime/files/stdout_sink.hpp"

namespace weir::actors {
namespace {

/// The operator that has spent the most time between two samples in calls or waiting for an external system.
std::optional<std::string> find_busiest_operator(const job_details& before, const job_details& after) {
  std::optional<std::string> name;
  duration longest{};
  const bool is_same_attempt = before.share.number == after.share.number;
  for (std::size_t id = 0; after.tasks_run && id < after.tasks.size(); ++id) {
    const duration busy =
        after.tasks[id].time.busy - (is_same_attempt ? before.tasks[id].time.busy : duration{});
    if (busy <= longest) continue;
    longest = busy;
    name = after.planned->tasks()[id].of->name;
  }
  return name;
}

/// A number that changes while a reader takes printed text and, if `counts_records`, while sinks take
/// records.
std::uint64_t measure_output(const job_details& details, bool counts_records) {
  std::uint64_t total = 0;
  for (std::size_t id = 0; id < details.tasks.size(); ++id) {
    const runtime::stage& stage = *details.planned->tasks()[id].of;
    if (!stage.is_sink()) continue;
    total += runtime::get_printed_byte_count(*stage.definition);
    if (counts_records) total += details.tasks[id].counts.records_in;
  }
  return total;
}

}  // namespace

stop_watchdog::stop_watchdog(job_state& state, const job_spec& spec,
                             std::function<void(std::exception_ptr)> fail_job)
    : state_(state),
      timeout_(spec.stop_timeout),
      // A worker has no plan of its own, and its leader does the resuming.
      can_resume_(spec.store != nullptr || spec.planned == nullptr),
      fail_job_(std::move(fail_job)),
      on_blocked_(spec.on_stop_blocked),
      thread_(runtime::start_thread("the stop timeout", [this] {
        phase_.wait(phase::idle);
        if (phase_ == phase::armed) watch_stop();
      })) {}

void stop_watchdog::arm() { leave_idle(phase::armed); }

void stop_watchdog::join() {
  leave_idle(phase::joining);
  if (thread_.joinable()) thread_.join();
}

void stop_watchdog::leave_idle(phase next) {
  if (phase expected = phase::idle; phase_.compare_exchange_strong(expected, next)) phase_.notify_one();
}

void stop_watchdog::watch_stop() {
  using namespace std::chrono_literals;
  auto last_progress = std::chrono::steady_clock::now();
  job_details at_last_progress = state_.details();
  // Cancelling a drain loses output, whereas a job that can resume produces it again.
  std::uint64_t output = measure_output(at_last_progress, !can_resume_);
  while (std::chrono::steady_clock::now() - last_progress < timeout_) {
    if (state_.wait(50ms)) return;
    job_details current = state_.details();
    const std::uint64_t previous_output = std::exchange(output, measure_output(current, !can_resume_));
    if (!state_.take_progress() && output == previous_output) continue;
    at_last_progress = std::move(current);
    last_progress = std::chrono::steady_clock::now();
  }
  const std::string message = describe_timeout(at_last_progress);
  fail_job_(std::make_exception_ptr(error(message)));
  if (on_blocked_ && !state_.wait(1s)) on_blocked_(message);
}

std::string stop_watchdog::describe_timeout(const job_details& at_last_progress) const {
  const std::optional<std::string> busiest = find_busiest_operator(at_last_progress, state_.details());
  return fmt::format(
      "the stop made no progress for {:g}s (--stop-timeout){}, so the job was cancelled; {}",
      std::chrono::duration<double>(timeout_).count(),
      busiest ? " while operator '" + *busiest + "' was busy or waiting for an external system" : "",
      can_resume_ ? "the next run resumes from the last checkpoint" : "its output is incomplete");
}

}  // namespace weir::actors
