#pragma once

#include "weir/actors/engine/engine.hpp"
#include "weir/api/http/http_server.hpp"
#include "weir/api/job/options.hpp"
#include "weir/api/monitor/observer.hpp"

namespace weir::detail {

/// A job's engine, and what watches it. Destroying it cancels and joins the job.
class running_job {
 public:
  running_job(actors::job_spec spec, const options& chosen);

  actors::engine& engine() { return *engine_; }
  monitor::observer& observer() { return *observer_; }
  std::string monitor_url() const { return server_ ? server_->url() : ""; }

 private:
  // The server reads the observer, whose thread ends with the engine; so they go in this order, from the
  // last.
  std::optional<monitor::observer> observer_;
  std::optional<actors::engine> engine_;
  std::optional<http::server> server_;
};

}  // namespace weir::detail
