// fixtures/ holds checkpoints that earlier versions wrote, and they are never written again. If a change
// breaks this test, it has broken users' savepoints too.
#include <fstream>

#include "jobs.hpp"

namespace weir::test {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t before_stop = 60;
constexpr std::uint64_t in_all = 120;

event add_values(event total, const event& next) {
  total.value += next.value;
  return total;
}

struct sum_both_inputs {
  using output = event;
  using state = list_state<std::int64_t>;
  using broadcast_state = std::int64_t;

  static void on_broadcast(const event& e, std::int64_t& total, auto& /*context*/) { total += e.value; }
  static void on_record(const event& e, state& values, const std::int64_t& /*total*/, auto& /*context*/) {
    values.push_back(e.value);
  }
  static void on_end(state& values, const std::int64_t& total, auto& context) {
    for (const std::int64_t value : values) context.emit({-1, total, value, {}});
  }
};

struct counting_reader {
  using record_type = event;
  using position = std::uint64_t;

  bool ends;

  bool read(position& at, collector<event>& out) const {
    const bool more = at < (ends ? 20U : 10U);
    if (more) out.emit(event_at(at++));
    return more || !ends;
  }
};

struct appending_writer {
  using transaction = events;

  events* results;

  static void write(const event& e, transaction& staged) { staged.push_back(e); }
  void commit(const transaction& staged, const transaction_id& /*id*/) const {
    results->insert(results->end(), staged.begin(), staged.end());
  }
};

/// Every kind of operator that has state. Its paths are relative, as checkpoints hold them.
struct fixture_job {
  fixture_job(const options& chosen, bool ends)
      : pushed(chosen, [](const flow& in) {
          const auto keyed = in.key_by(&event::key);
          const flow others = filtered(in, no_probe);
          return summed(in, tumbling(200ms), no_probe)
              .name("tumbling")
              .union_with(summed(in, sliding(400ms, 100ms), no_probe), summed_from_lists(in, no_probe),
                          summed_in_sessions(in, no_probe), summed_by_timers(in, no_probe),
                          window_joined(in, others, no_probe), interval_joined(in, others, 90ms, no_probe),
                          keyed.as_of_join(others.key_by(&event::key)).process(&add_values),
                          keyed.window(tumbling(300ms)).reduce(&add_values),
                          keyed.count_window(3, 2).reduce(&add_values),
                          keyed.time_to_live(1h, time_domain::event).reduce(&add_values),
                          in.connect(others.broadcast()).process(sum_both_inputs{}),
                          window_sums(in.event_time(&event::at, disorder(150ms))));
        }) {
    job& built = pushed.built;
    const auto file = lines("input.txt");
    built.read(ends ? file : file.follow()).write(to_lines("output"));
    read_events(built, 5).write(to_lines("generated.txt", &event::id));
    built.read(resumable(counting_reader{ends})).write(staged(appending_writer{&staged_results}));
  }

  pushed_job pushed;
  events staged_results;
};

class working_in {
 public:
  explicit working_in(const fs::path& folder) { fs::current_path(folder); }
  working_in(const working_in&) = delete;
  working_in& operator=(const working_in&) = delete;
  ~working_in() {
    std::error_code ignored;
    fs::current_path(former_, ignored);
  }

 private:
  fs::path former_ = fs::current_path();
};

TEST_CASE("a checkpoint of every format version resumes with the right results") {
  const scratch_folder calm_folder;
  calm_folder.write("input.txt", "one\ntwo\nthree\n");
  const working_in calm_place(calm_folder / "");
  const fixture_job calm({}, true);
  const summary expected = calm.pushed.finish_with(0, in_all);

  for (const fs::directory_entry& fixture : fs::directory_iterator(WEIR_FIXTURES)) {
    CAPTURE(fixture.path());
    const scratch_folder folder;
    fs::copy(fixture.path(), folder / "", fs::copy_options::recursive);
    folder.append("input.txt", "three\n");
    const working_in place(folder / "");
    const fixture_job resumed({.threads = 3, .checkpoint_dir = "checkpoints"}, true);
    CHECK(resumed.pushed.finish_with(before_stop, in_all).records_in == expected.records_in);
    CHECK(sorted(resumed.pushed.results) == sorted(calm.pushed.results));
    CHECK(resumed.staged_results == calm.staged_results);
    std::string copied;
    for (const auto& entry : contents_of(folder / "output")) copied += entry.second;
    CHECK(copied == "one\ntwo\nthree\n");
    CHECK(read_text(folder / "generated.txt") == "0\n1\n2\n3\n4\n");
  }
}

TEST_CASE("write a fixture into the current folder, which must be empty", "[.write-fixture]") {
  REQUIRE(fs::is_empty("."));
  std::ofstream("input.txt") << "one\ntwo\n";
  const fixture_job first({.threads = 2, .checkpoint_dir = "checkpoints", .checkpoint_interval = 1h}, false);
  first.pushed.push(0, before_stop);
  const job_handle running = first.pushed.built.start();
  wait_until([&] { return running.current().records_in == before_stop + 2 + 5 + 10; });
  running.stop();
  // The first of a stop's two checkpoints still holds all output.
  REQUIRE(fs::remove("checkpoints/checkpoint-000000002"));
}

}  // namespace
}  // namespace weir::test
