#include <csignal>
#include <random>
#include <set>
#include <thread>

#include "net/fixtures.hpp"

namespace weir::test {
namespace {

/// Feeds net-job with clicks, a second of event time at a time, and knows what it should answer.
class click_run {
 public:
  static constexpr std::ptrdiff_t users = 7;
  /// Busy partitions can fall idle too, and then wake one after the other. The job's disorder covers that.
  static constexpr std::ptrdiff_t open_seconds = 9;

  explicit click_run(std::string target) : target_(std::move(target)) {
    // The third partition stays empty.
    cluster.create_topic("clicks", 3);
    cluster.create_topic("tallies", 2);
    while (seconds_ < open_seconds) add_second();
  }

  void add_second() {
    const std::int64_t second = first_second + seconds_++;
    for (int user = 0; user < users; ++user) {
      const int clicks = 2 + static_cast<int>(dice_() % 20);
      for (int i = 0; i < clicks; ++i) {
        const std::string at = std::to_string(second * 1000 + user * 100 + i);
        cluster.produce("clicks", i % 2, R"({"user":"u)" + std::to_string(user) + R"(","at":)" + at + "}");
      }
      tallies_.push_back("u" + std::to_string(user) + ',' + std::to_string(second) + ',' +
                         std::to_string(clicks));
    }
    cluster.flush();
  }

  void start() {
    job_.emplace(texts{WEIR_NET_JOB, cluster.brokers(), target_, "--checkpoint-dir", folder_ / "checkpoints",
                       "--checkpoint-interval", "20ms", "--threads", std::to_string(1 + dice_() % 3)},
                 folder_ / "log");
  }

  /// Kills the job at a random moment while it has work, and starts it again.
  void kill_at_random() {
    for (auto left = dice_() % 4; left-- > 0;) {
      add_second();
      std::this_thread::sleep_for(std::chrono::milliseconds(dice_() % 30));
    }
    const int status = job_->end_with(SIGKILL);
    INFO(log());
    REQUIRE(WIFSIGNALED(status));
    start();
  }

  texts expected() const { return sorted({tallies_.begin(), tallies_.end() - open_seconds * users}); }
  std::string log() const { return read_text(folder_ / "log"); }
  void stop() { REQUIRE(job_->end_with(SIGTERM) != SIGKILL); }

  mock_kafka cluster{2};

 private:
  static constexpr std::int64_t first_second = 1'780'000'000;
  std::string target_;
  scratch_folder folder_;
  std::mt19937 dice_{7};
  int seconds_ = 0;
  texts tallies_;
  std::optional<child_process> job_;
};

/// Each round lets the job catch up, so that the kill finds it at work rather than starting.
void run_with_faults(click_run& run, const std::function<texts()>& results,
                     const std::function<void()>& outage) {
  const auto catch_up = [&] {
    run.add_second();
    eventually([&] { return results().size() >= run.expected().size(); });
  };
  run.start();
  const char* wanted = std::getenv("WEIR_TEST_KILLS");  // NOLINT(concurrency-mt-unsafe): nothing sets it here
  for (int kills = wanted != nullptr ? std::stoi(wanted) : 4; kills > 0; --kills) {
    catch_up();
    if (kills % 4 == 2) {
      run.add_second();
      outage();
      catch_up();
    }
    run.kill_at_random();
  }
  catch_up();
  run.stop();
  INFO(run.log());
  CHECK(results() == run.expected());
  CHECK_THAT(run.log(), !ContainsSubstring("rolling the job back"));
}

TEST_CASE("Kafka to window to Kafka loses nothing to an idle partition, an outage and kill -9") {
  click_run run(GENERATE("at-least-once", "exactly-once"));
  // The mock shows aborted records too, so here even exactly once can show a record twice.
  const auto distinct = [&] {
    const texts all = kcat_consume(run.cluster, "tallies");
    const std::set<std::string> each(all.begin(), all.end());
    return texts(each.begin(), each.end());
  };
  run_with_faults(run, distinct, [&] {
    run.cluster.set_up(false);
    std::this_thread::sleep_for(700ms);
    run.cluster.set_up(true);
  });
}

TEST_CASE("PostgreSQL tables equal the fault-free run after kill -9 and a crash of the server") {
  postgres_server& server = postgres_server::shared();
  server.query(
      "CREATE TABLE tallies (name text, second bigint, clicks int);"
      "CREATE TABLE last_tallies (name text PRIMARY KEY, second bigint, clicks int)");
  const auto rows_of = [&](const std::string& table) {
    return sorted(server.query("SELECT concat_ws(',', name, second, clicks) FROM " + table));
  };
  click_run run(server.uri());
  run_with_faults(
      run, [&] { return rows_of("tallies"); },
      [&] {
        server.stop_abruptly();
        run.add_second();
        server.start();
      });
  CHECK(rows_of("last_tallies") == rows_of("tallies WHERE second = (SELECT max(second) FROM tallies)"));
  CHECK_THAT(run.log(), !ContainsSubstring("hunter2"));
}

}  // namespace
}  // namespace weir::test
