#include <latch>

#include "jobs.hpp"

namespace weir::test {
namespace {

struct probing_function {
  using output = event;
  using state = std::int64_t;

  probe look;

  void on_record(const event& seen, state& /*unused*/, auto& /*context*/) const { look(seen); }
};

TEST_CASE("a cancel ends an operator's call within its batch") {
  const std::string kind = GENERATE("map", "filter", "process");
  CAPTURE(kind);
  std::atomic<int> call_count = 0;
  std::latch call_entered(1);
  std::latch cancel_requested(1);
  const probe block_first_call = [&](const event& /*seen*/) {
    if (call_count++ > 0) return;
    call_entered.count_down();
    cancel_requested.wait();
  };
  const pushed_job ran({.threads = 1}, [&](const flow& input) -> flow {
    if (kind == "map") return mapped(input, block_first_call);
    if (kind == "filter") return filtered(input, block_first_call);
    return input.key_by(&event::key).process(probing_function{block_first_call});
  });
  ran.push(0, 2000);
  const job_handle running = ran.built.start();
  call_entered.wait();
  running.request_end(job_status::cancelled);
  cancel_requested.count_down();
  CHECK(running.wait().status == job_status::cancelled);
  CHECK(call_count <= (kind == "process" ? 1 : 128));
}

}  // namespace
}  // namespace weir::test
