#include "weir/api/job/job_handle.hpp"

#include "weir/api/job/launch.hpp"
#include "weir/api/job/running_job.hpp"

namespace weir {

job_handle::job_handle(std::unique_ptr<detail::running_job> running,
                       std::vector<std::shared_ptr<runtime::source>> sources, bool cancels_on_stop)
    : running_(std::move(running)), sources_(std::move(sources)), cancels_on_stop_(cancels_on_stop) {}
job_handle::job_handle(job_handle&& other) noexcept = default;
job_handle& job_handle::operator=(job_handle&& other) noexcept = default;
job_handle::~job_handle() = default;

summary job_handle::wait() const {
  detail::require_outside_notice();
  if (running_) {
    running_->engine().state().wait(std::nullopt);
    running_->observer().await_silence();
    if (const std::exception_ptr failure = running_->engine().state().report().failure)
      std::rethrow_exception(failure);
  }
  return current();
}

std::optional<summary> job_handle::wait_for(duration patience) const {
  detail::require_outside_notice();
  if (running_ && !running_->engine().state().wait(patience)) return std::nullopt;
  return wait();
}

void job_handle::request_end(job_status how) const {
  if (!running_) return;
  running_->observer().note_ending();
  running_->engine().request_end(cancels_on_stop_ && how == job_status::stopped ? job_status::cancelled
                                                                                : how);
}

summary job_handle::drain() const {
  request_end(job_status::drained);
  return wait();
}

summary job_handle::stop() const {
  request_end(job_status::stopped);
  return wait();
}

summary job_handle::cancel() const {
  request_end(job_status::cancelled);
  return wait();
}

void job_handle::savepoint(const std::string& name) const {
  detail::require_outside_notice();
  if (!running_) throw error("the job has already finished");
  running_->engine().take_savepoint(name).get();
}

summary job_handle::current() const {
  if (!running_) return {.status = job_status::already_finished};
  summary made = summary::of(running_->engine().state().report());
  made.diagnoses = metrics().diagnoses;
  return made;
}

job_metrics job_handle::metrics() const {
  return running_ ? running_->observer().look() : job_metrics{.status = job_status::already_finished};
}

std::string job_handle::monitor_url() const { return running_ ? running_->monitor_url() : ""; }

std::optional<double> job_handle::progress() const {
  std::optional<double> least;
  for (const auto& source : sources_) {
    const std::optional<double> share = source->progress();
    if (!share) return std::nullopt;
    least = std::min(least.value_or(*share), *share);
  }
  return least;
}

}  // namespace weir
