#include "weir/api/job/running_job.hpp"

#include "weir/api/monitor/site.hpp"

namespace weir::detail {

running_job::running_job(actors::job_spec spec, const options& chosen) {
  const auto notify = spec.notify;
  // First, so that a port that is taken stops the job before it reads anything.
  if (!chosen.monitor.empty()) server_.emplace(monitor::parse_monitor_address(chosen.monitor));
  if (server_ && notify) notify("the monitor is at " + server_->url());
  engine_.emplace(std::move(spec));
  observer_.emplace(engine_->shared_state(), chosen.diagnose_after, notify);
  if (server_) server_->start(monitor::site_of(*observer_));
}

}  // namespace weir::detail
