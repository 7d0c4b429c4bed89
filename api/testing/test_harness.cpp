#include "weir/api/testing/test_harness.hpp"

#include "weir/api/job/launch.hpp"
#include "weir/runtime/task/stepper.hpp"

namespace weir {

test_harness::test_harness(const job& tested, timestamp clock)
    : graph_(tested.graph()), options_(tested.options) {
  options_.threads = std::max(options_.threads, 1U);
  options_.checkpoint_dir.clear();
  options_.replay_log_bytes = 0;
  const actors::job_spec spec = detail::prepare_launch(graph_, options_);
  stepper_ = std::make_unique<runtime::stepper>(spec.planned, spec.settings, clock);
  settle();
}

test_harness::~test_harness() {
  for (const runtime::node& each : graph_.nodes) {
    if (each.reads) each.reads->close();
  }
}

void test_harness::require_taken(bool taken) {
  if (!taken) throw error("that input is closed");
  settle();
}

void test_harness::settle() { stepper_->settle(); }
void test_harness::advance_clock(duration by) { stepper_->advance_to(now() + by); }
timestamp test_harness::now() const { return stepper_->now(); }

summary test_harness::finish() {
  for (const runtime::node& each : graph_.nodes) {
    if (auto* pushed = dynamic_cast<runtime::push_source*>(each.reads.get())) {
      pushed->close();
      settle();
    }
  }
  stepper_->run_to_end();
  summary result = current();
  result.status = job_status::finished;
  return result;
}

void test_harness::require_supervision() const {
  if (!options_.supervise) throw pipeline_error("set job.options.supervise to take checkpoints in a test");
}

void test_harness::checkpoint() {
  require_supervision();
  stepper_->take_checkpoint();
}

void test_harness::restore(std::optional<std::uint32_t> shards) {
  require_supervision();
  options_.threads = shards.value_or(options_.threads);
  stepper_->restore(detail::prepare_launch(graph_, options_).planned, stepper_->take_checkpoint());
  settle();
}

summary test_harness::current() const { return summary::of({.counts = stepper_->counts()}); }

}  // namespace weir
