#include <map>

#include <weir/testing.hpp>
#include <weir/weir.hpp>

#include "support/catch.hpp"

namespace weir::test {
namespace {

using namespace std::chrono_literals;
using runtime::batch_ptr;
using runtime::checkpoint_id;
using runtime::environment;
using runtime::min_time;
using runtime::node;
using runtime::record_batch;
using runtime::split_context;
using runtime::split_reader;
using runtime::split_watcher;

/// Splits of whole seconds, which the test adds, extends and ends between the harness's steps.
class growing_source final : public runtime::source {
 public:
  struct content {
    std::vector<int> seconds;
    bool ended = false;
    bool caught_up = true;
  };

  void set(const std::string& id, content now) {
    contents_[id] = std::move(now);
    for (const auto& wake : wakes_) wake();
  }

  std::vector<std::string> splits() override {
    std::vector<std::string> ids;
    for (const auto& entry : contents_) ids.push_back(entry.first);
    return ids;
  }

  std::unique_ptr<split_watcher> watch(const environment& job) override {
    wakes_.push_back(job.wake);
    return std::make_unique<watcher>(*this);
  }

  std::unique_ptr<split_reader> open(const std::string& id, const split_context& context) override {
    return std::make_unique<reader>(contents_.at(id),
                                    context.position != nullptr ? context.position->read<std::size_t>() : 0);
  }

 private:
  struct watcher final : split_watcher {
    explicit watcher(growing_source& watched) : of(watched) {}
    std::vector<std::string> poll() override { return of.splits(); }
    growing_source& of;
  };

  struct reader final : split_reader {
    reader(const content& read, std::size_t start) : of(read), next(start) {}
    batch_ptr poll() override {
      if (next == of.seconds.size()) return nullptr;
      auto rows = std::make_shared<record_batch<int>>();
      rows->push(of.seconds[next++], min_time);
      return rows;
    }
    bool finished() const override { return of.ended; }
    bool caught_up() const override { return of.caught_up; }
    void snapshot(byte_writer& out, checkpoint_id /*id*/) override { out.write(next); }

    const content& of;
    std::size_t next;
  };

  std::map<std::string, content> contents_;
  std::vector<std::function<void()>> wakes_;
};

/// Counts the seconds in windows of ten.
struct counting_job {
  using record_type = int;

  explicit counting_job(watermarks<> policy = ascending()) {
    built.options.supervise = true;
    built.options.threads = 3;
    built.read(*this)
        .event_time([](int second) { return timestamp(std::chrono::seconds(second)); }, policy)
        .window_all(tumbling(10s))
        .aggregate(count())
        .write(callback([this](const auto& window) { counts.push_back(window.value); }).immediate());
  }

  node source_node() const {
    node added = weir::detail::node_for<int>("growing");
    added.reads = input;
    return added;
  }

  std::shared_ptr<growing_source> input = std::make_shared<growing_source>();
  job built;
  std::vector<std::int64_t> counts;
};

using window_counts = std::vector<std::int64_t>;

TEST_CASE("the end of a growing source's splits is not the end of time") {
  counting_job counted;
  test_harness harness(counted.built);
  counted.input->set("a", {{1, 2, 11}, true});
  harness.settle();
  CHECK(counted.counts == window_counts{2});
  if (GENERATE(false, true)) harness.restore();
  counted.input->set("b", {{12, 25}, true});
  counted.input->set("c", {{13}, false});
  harness.settle();
  CHECK(counted.counts == window_counts{2});
  counted.input->set("c", {{13, 14}, true});
  harness.settle();
  CHECK(counted.counts == window_counts{2, 4});
  CHECK(harness.current().left_out(left_out::late) == 0);
}

TEST_CASE("each split that appears is read once, whatever the number of instances") {
  counting_job counted;
  for (const char* id : {"first", "second", "third"}) counted.input->set(id, {{1}});
  test_harness harness(counted.built);
  for (int i = 0; i < 20; ++i) {
    counted.input->set("late " + std::to_string(i), {{2, 3}, i % 2 == 0});
    harness.settle();
    if (i % 5 == 4) harness.restore(1 + i % 3);
  }
  CHECK(harness.current().records_in == 43);
}

TEST_CASE("a quiet growing source closes its last window by the clock") {
  counting_job counted(ascending().advance_when_quiet(1s));
  test_harness harness(counted.built);
  counted.input->set("a", {{1, 2}, true});
  harness.advance_clock(7s);
  CHECK(counted.counts.empty());
  harness.advance_clock(2s);
  CHECK(counted.counts == window_counts{2});
}

TEST_CASE("a split that cannot be reached is not idle") {
  counting_job counted(ascending().idle_after(1s));
  counted.input->set("cut off", {{1}});
  counted.input->set("running", {{2}});
  test_harness harness(counted.built);
  harness.advance_clock(5s);
  counted.input->set("cut off", {{1}, false, false});
  harness.settle();
  counted.input->set("running", {{2, 15}});
  harness.advance_clock(5s);
  CHECK(counted.counts.empty());
  counted.input->set("cut off", {{1, 3}});
  harness.advance_clock(2s);
  CHECK(counted.counts == window_counts{3});
}

}  // namespace
}  // namespace weir::test
