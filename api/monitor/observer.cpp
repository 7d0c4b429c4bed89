#include "weir/api/monitor/observer.hpp"

#include <algorithm>

#include "weir/api/monitor/gather.hpp"
#include "weir/runtime/core/thread.hpp"

namespace weir::monitor {

using namespace std::chrono_literals;

observer::observer(std::shared_ptr<const actors::job_state> job, duration patience,
                   std::function<void(const std::string&)> log)
    : job_(std::move(job)),
      patience_(patience),
      period_(std::clamp<duration>(patience / 4, 25ms, 500ms)),
      log_(std::move(log)),
      rates_(period_),
      doctor_(patience),
      thread_(runtime::start_thread("the metrics", [this] { watch(); })) {}

job_metrics observer::look() {
  const std::scoped_lock lock(mutex_);
  // The report comes first, so that a job that has ended has its last figures.
  const actors::job_report report = job_->report();
  const actors::job_details details = job_->details();
  job_metrics now = gather(report, details, std::chrono::system_clock::now());
  if (std::exchange(attempt_, details.share.number) != details.share.number) rates_ = rate_meter(period_);
  if (now.status == job_status::running) {
    if (details.tasks_run) rates_.fill_in(now);
    constexpr std::size_t seconds_kept = 300;
    if (history_.empty() ? now.elapsed > period_ * 3 / 2
                         : std::chrono::abs(now.at - history_.back().at) > 950ms)
      history_.push_back({now.at, now.in_per_second, now.out_per_second, now.lag});
    if (history_.size() > seconds_kept) history_.pop_front();
  }
  now.history.assign(history_.begin(), history_.end());
  now.diagnoses = doctor_.examine(now);
  return now;
}

void observer::watch() {
  while (!job_->wait(period_)) {
    try {
      const std::scoped_lock lock(log_mutex_);
      log_news(look());
    } catch (...) {
      // Watching must not end the process, and there is nobody else to tell.
      continue;
    }
  }
}

void observer::log_news(const job_metrics& now) {
  // A short job has its say in the summary.
  if (!log_ || now.elapsed < patience_ || now.status != job_status::running) return;
  // One that comes and goes is logged again only after a long break.
  std::erase_if(logged_, [&](const auto& entry) { return now.elapsed - entry.second > 30 * patience_; });
  for (const diagnosis& each : now.diagnoses) {
    const bool is_new = logged_.insert_or_assign({each.kind, each.culprit, each.part}, now.elapsed).second;
    // The supervisor logs each restart as it happens.
    if (is_new && each.kind != ailment::restart) log_(each.text());
  }
}

}  // namespace weir::monitor
