#include <future>
#include <latch>
#include <thread>

#include "jobs.hpp"

namespace weir::test {
namespace {

TEST_CASE("a stop that a call blocks fails the job, and the next run resumes from the last checkpoint") {
  const scratch_folder directory;
  options chosen{.threads = 1, .checkpoint_dir = directory / "checkpoints", .checkpoint_interval = 1h};
  const pushed_job first(chosen, window_sums);
  first.stop_after(0, 500);

  std::latch call_entered(1);
  std::latch call_released(1);
  std::string blocked_message;
  chosen.stop_timeout = 100ms;
  chosen.on_stop_blocked = [&](const std::string& message) {
    blocked_message = message;
    call_released.count_down();
  };
  const pushed_job blocked(chosen, [&](const flow& input) {
    const auto block_once = [&](const event& seen) {
      if (seen.id != 600) return;
      call_entered.count_down();
      call_released.wait();
    };
    return window_sums(mapped(input, block_once).name("blocking"));
  });
  {
    blocked.push(500, 1000);
    const job_handle running = blocked.built.start();
    call_entered.wait();
    CHECK_THROWS_WITH(running.stop(), ContainsSubstring("the stop made no progress for 0.1s"));
    CHECK(running.current().status == job_status::failed);
  }
  CHECK_THAT(blocked_message, ContainsSubstring("operator 'blocking'"));
  CHECK_THAT(blocked_message, ContainsSubstring("resumes from the last checkpoint"));
  CHECK(blocked.results.empty());

  const pushed_job resumed({.checkpoint_dir = chosen.checkpoint_dir}, window_sums);
  resumed.finish_with(500, 1000);
  CHECK(together(first.results, resumed.results) == undisturbed(window_sums, 1000));
}

struct end_detector {
  using output = std::string;

  std::atomic<bool>* has_ended;

  void on_record(const std::string& /*line*/, auto& /*context*/) const {}
  void close() const { *has_ended = true; }
};

TEST_CASE("a resumed job completes its work, and then fails if a file has grown since it was read") {
  const scratch_folder directory;
  const std::string path = directory.write("in.txt", "a\n");
  std::vector<std::string> results;
  std::atomic<bool> is_file_finished = false;
  const auto build_job = [&](const push_handle<std::string>& pushed) {
    job built({.checkpoint_dir = directory / "checkpoints"});
    built.read(lines(path))
        .process(end_detector{&is_file_finished})
        .write(callback([](const std::string& /*line*/) {}));
    built.read(pushed).write(callback([&](const std::string& line) { results.push_back(line); }));
    return built;
  };
  {
    const job_handle running = build_job(push_handle<std::string>()).start();
    wait_until([&] { return is_file_finished.load(); });
    running.stop();
  }
  directory.append("in.txt", "b\n");
  const push_handle<std::string> pushed;
  pushed.push("pushed");
  pushed.close();
  CHECK_THROWS_WITH(build_job(pushed).run(), ContainsSubstring("has new data"));
  CHECK(results == std::vector<std::string>{"pushed"});
}

TEST_CASE("the longest durations wait, and do not overflow into the past") {
  const push_handle<event> input;
  job built({.threads = 1, .checkpoint_interval = duration::max(), .supervise = true});
  built.read(input).write(callback([](const event& /*seen*/) {}));
  const job_handle running = built.start();
  auto result = std::async(std::launch::async, [&] { return running.wait_for(duration::max()); });
  CHECK(result.wait_for(200ms) == std::future_status::timeout);
  CHECK(running.current().checkpoints == 0);
  input.close();
  CHECK(result.get().has_value());
}

TEST_CASE("a data_error fails the job with no restart") {
  const pushed_job ran({.threads = 2, .supervise = true}, [](const flow& input) {
    return mapped(input, [](const event& seen) {
      if (seen.id == 7) throw data_error("negative amount");
    });
  });
  CHECK_THROWS_WITH(ran.finish_with(0, 10), ContainsSubstring("at timestamp"));
  CHECK(ran.notices.empty());
}

}  // namespace
}  // namespace weir::test
