#include "weir/actors/engine/engine.hpp"

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/send.hpp>

#include "weir/actors/cluster/cluster_spec.hpp"
#include "weir/actors/cluster/leader.hpp"
#include "weir/actors/cluster/middleman.hpp"
#include "weir/actors/cluster/worker.hpp"
#include "weir/actors/engine/scheduler.hpp"
#include "weir/actors/supervision/supervisor.hpp"

namespace weir::actors {

struct engine::system {
  struct config : caf::actor_system_config {
    explicit config(const job_spec& spec) {
      use_worker_queues(*this, spec.cluster ? spec.cluster->threads : spec.planned->threads());
      if (spec.cluster) middleman::configure(*this, spec.cluster->timeout);
    }
  };

  explicit system(const job_spec& spec) : settings(spec), actors(settings) {}

  config settings;
  caf::actor_system actors;
  /// Or a worker, which takes the same requests.
  caf::actor supervisor;
};

engine::engine(job_spec spec)
    : state_(std::make_shared<job_state>()),
      watchdog_(*state_, spec,
                [this](std::exception_ptr failure) {
                  caf::anon_send(system_->supervisor, end_request{job_status::failed, std::move(failure)});
                  state_->cancel_tasks();
                }),
      system_(std::make_unique<system>(spec)) {
  if (spec.cluster && spec.cluster->leader) {
    system_->supervisor = spawn_worker(system_->actors, spec, state_);
    return;
  }
  std::unique_ptr<crew> tasks = spec.cluster ? make_leader(spec, state_) : std::make_unique<crew>();
  system_->supervisor = spawn_supervisor(system_->actors, std::move(spec), state_, std::move(tasks));
}

engine::~engine() {
  request_end(job_status::cancelled);
  state_->wait(std::nullopt);
  watchdog_.join();
}

void engine::request_end(job_status how) {
  caf::anon_send(system_->supervisor, end_request{how});
  if (how == job_status::cancelled) state_->cancel_tasks();
  if (how == job_status::stopped) watchdog_.arm();
}

std::future<void> engine::take_savepoint(std::string name) {
  auto reply = std::make_shared<savepoint_reply>();
  std::future<void> taken = reply->future();
  caf::anon_send(system_->supervisor, savepoint_request{std::move(name), std::move(reply)});
  return taken;
}

}  // namespace weir::actors
