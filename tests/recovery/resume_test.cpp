#include <future>
#include <numeric>
#include <thread>

#include "jobs.hpp"
#include "weir/runtime/storage/operations.hpp"

namespace weir::test {
namespace {

namespace fs = std::filesystem;

struct tally {
  std::int64_t count = 0;
};
WEIR_RECORD(tally, count)

struct wider_tally {
  std::int64_t step = 10;
  std::int64_t count = 0;
};
WEIR_RECORD(wider_tally, step, count)

struct retyped_tally {
  std::int32_t count = 0;
};
WEIR_RECORD(retyped_tally, count)

struct unsaveable_tally {
  std::int64_t count = 0;
};

template <class State, class Key = std::int64_t>
flow counted(const flow& input) {
  const auto count = [](const event& e, State& seen, auto& context) {
    if constexpr (requires { seen.step; }) seen.count += seen.step;
    context.emit({e.key, e.id, ++seen.count, e.at});
  };
  return input.key_by([](const event& e) { return static_cast<Key>(e.key); })
      .template process<event, State>(count)
      .name("counts");
}

options stored_in(const scratch_folder& folder, std::uint32_t threads = 2) {
  return {.threads = threads, .checkpoint_dir = folder / "checkpoints", .checkpoint_interval = 1h};
}

TEST_CASE("a stopped job resumes at any thread count, and a finished one does not run again") {
  const scratch_folder folder;
  events results;
  for (std::uint32_t run = 0; run < 3; ++run) {
    const pushed_job part(stored_in(folder, 1 + run * 2), window_sums);
    CHECK(part.stop_after(run * 120, run * 120 + 120).status == job_status::stopped);
    CHECK(part.notices.contains("resuming from checkpoint") == (run > 0));
    results = together(results, part.results);
  }
  CHECK_FALSE(runtime::has_finished(folder / "checkpoints"));
  const pushed_job last(stored_in(folder), window_sums);
  CHECK(last.finish_with(360, 400).records_in == 400);
  CHECK(together(results, last.results) == undisturbed(window_sums, 400));

  CHECK(runtime::has_finished(folder / "checkpoints"));
  const pushed_job again(stored_in(folder), window_sums);
  CHECK(again.finish_with(0, 400).status == job_status::already_finished);
  CHECK(again.results.empty());
}

TEST_CASE("a stop loses no record that a push has accepted") {
  const scratch_folder folder;
  const pushed_job ran(stored_in(folder), [](const flow& in) { return in; });
  const job_handle running = ran.built.start();
  auto accepted = std::async(std::launch::async, [&] {
    std::uint64_t count = 0;
    while (ran.input.push(event_at(count))) ++count;
    return count;
  });
  wait_until([&] { return running.current().records_in > 1000; });
  running.stop();
  CHECK(ran.results.size() == accepted.get());
}

TEST_CASE("a drain fires the open windows and finishes the job") {
  const scratch_folder folder;
  const pushed_job ran(stored_in(folder), window_sums);
  ran.push(0, 120);
  CHECK(ran.built.start().drain().status == job_status::drained);
  CHECK(sorted(ran.results) == undisturbed(window_sums, 120));
  CHECK(runtime::has_finished(folder / "checkpoints"));
}

TEST_CASE("a job starts from a savepoint, and the same options then resume it") {
  const scratch_folder folder;
  const pushed_job first(stored_in(folder), counted<tally>);
  {
    const job_handle running = first.built.start();
    first.push(0, 100);
    wait_until([&] { return running.current().records_in == 100; });
    if (GENERATE(true, false)) {
      running.savepoint("at 100");
    } else {
      CHECK(runtime::request_savepoint(folder / "checkpoints", "at 100") ==
            folder / "checkpoints/savepoints/at 100");
    }
    CHECK_THROWS_WITH(running.savepoint("at 100"), ContainsSubstring("is not replaced"));
    CHECK_THROWS_WITH(running.savepoint("../outside"), ContainsSubstring("cannot name a savepoint"));
    first.push(100, 150);
    running.drain();
    CHECK_THROWS_WITH(running.savepoint("late"), ContainsSubstring("the job ended"));
  }
  CHECK_THROWS_WITH(runtime::request_savepoint(folder / "checkpoints", "late"),
                    ContainsSubstring("no job is running"));

  options chosen = stored_in(folder, 3);
  chosen.from_savepoint = "at 100";
  const pushed_job second(chosen, counted<tally>);
  second.stop_after(100, 200);
  const pushed_job third(chosen, counted<tally>);
  third.finish_with(200, 300);
  CHECK_THAT(second.notices, ContainsSubstring("starting from the savepoint"));
  CHECK_THAT(third.notices, ContainsSubstring("follows on from the savepoint"));
  // The savepoint holds the output that its own commit delivered.
  CHECK(together(second.results, third.results) == undisturbed(counted<tally>, 300));

  chosen.from_savepoint = "unknown";
  CHECK_THROWS_WITH(pushed_job(chosen, counted<tally>).built.run(),
                    ContainsSubstring("no savepoint 'unknown'"));
}

TEST_CASE("a job that has gained a filter or a field takes over its state") {
  const scratch_folder folder;
  pushed_job(stored_in(folder), counted<tally>).stop_after(0, 100);
  const pushed_job changed(stored_in(folder, 3), [](const flow& in) {
    return counted<wider_tally>(in.filter([](const event& e) { return e.id == 101; }));
  });
  changed.finish_with(100, 110);
  std::int64_t earlier = 0;
  for (std::uint64_t id = 0; id < 100; ++id) earlier += event_at(id).key == event_at(101).key ? 1 : 0;
  REQUIRE(changed.results.size() == 1);
  CHECK(changed.results[0].value == earlier + 11);
}

TEST_CASE("an unnamed interval join restores after it has been widened and a step put before it") {
  const scratch_folder folder;
  const pushed_job first(stored_in(folder),
                         [](const flow& in) { return interval_joined(in, in, 200ms, no_probe); });
  first.stop_after(0, 100);
  const pushed_job wider(stored_in(folder, 3), [](const flow& in) {
    return interval_joined(mapped(in, no_probe), in, 300ms, no_probe);
  });
  wider.finish_with(100, 200);
  const auto reaching = [](duration reach) {
    return undisturbed([reach](const flow& in) { return interval_joined(in, in, reach, no_probe); }, 200);
  };
  const events results = together(first.results, wider.results);
  CHECK(std::ranges::includes(results, reaching(200ms)));
  CHECK(std::ranges::includes(reaching(300ms), results));
  CHECK(results.size() > reaching(200ms).size());
}

TEST_CASE("a job that does not fit its checkpoint is refused, and the directory stays as it is") {
  const scratch_folder folder;
  pushed_job(stored_in(folder), [](const flow& in) {
    return window_sums(counted<tally>(in));
  }).stop_after(0, 100);
  folder.write("checkpoints/unfinished/9", "from a crash");
  const auto before = contents_of(folder / "checkpoints");
  const auto refuses = [&](const steps& changed, const std::string& name, const std::string& detail) {
    CHECK_THROWS_WITH(pushed_job(stored_in(folder), changed).built.run(),
                      ContainsSubstring(name) && ContainsSubstring(detail));
  };
  refuses([](const flow& in) { return window_sums(counted<retyped_tally>(in)); }, "'counts'",
          "field 'count' is stored as int64 but is now int32");
  refuses([](const flow& in) { return window_sums(counted<tally, std::int32_t>(in)); }, "'counts'",
          "field 'key'");
  refuses([](const flow& in) { return summed(counted<tally>(in), tumbling(1s), no_probe).name("sums"); },
          "'sums'", "500ms");
  refuses(window_sums, "'counts'", "--allow-non-restored-state");
  CHECK(contents_of(folder / "checkpoints") == before);

  options dropping = stored_in(folder);
  dropping.allow_non_restored_state = true;
  CHECK(pushed_job(dropping, window_sums).finish_with(100, 110).records_in == 110);
}

TEST_CASE("state that cannot be saved is refused at the start") {
  const scratch_folder folder;
  CHECK_THROWS_WITH(pushed_job(stored_in(folder), counted<unsaveable_tally>).built.run(),
                    ContainsSubstring("'counts' cannot be saved") && ContainsSubstring("unsaveable_tally"));
  CHECK_FALSE(fs::exists(folder / "checkpoints"));
}

TEST_CASE("an input file that was replaced or shortened is refused") {
  const scratch_folder folder;
  std::vector<std::string> seen;
  job ran(stored_in(folder));
  ran.read(lines(folder.write("input", "one\ntwo\n")).follow()).write(to_vector(seen));
  {
    const job_handle running = ran.start();
    wait_until([&] { return running.current().records_in == 2; });
    running.stop();
  }
  const auto before = contents_of(folder / "checkpoints");
  folder.write("input", GENERATE("one\n", "eins\nzwei\n"));
  job unfollowed(stored_in(folder));
  unfollowed.read(lines(folder / "input")).write(to_vector(seen));
  CHECK_THROWS_AS(unfollowed.run(), checkpoint_error);
  CHECK(contents_of(folder / "checkpoints") == before);
}

struct count_to_end {
  using output = std::uint64_t;
  using state = list_state<std::uint64_t>;

  static void on_record(const event& /*e*/, state& counts, auto& /*context*/) {
    counts.empty() ? counts.push_back(1) : void(++counts.front());
  }
  static void on_end(state& counts, auto& context) {
    for (const std::uint64_t count : counts) context.emit(count);
  }
};

TEST_CASE("what a finished instance has reported is not dealt out again") {
  const scratch_folder folder;
  std::vector<std::uint64_t> counts;
  const auto build = [&](std::uint32_t threads) {
    job built(stored_in(folder, threads));
    built.options.checkpoint_interval = 1ms;
    // The second split has one record.
    built.read(generate(4097, [](std::uint64_t i) { return event_at(i); }).splits(2))
        .map([](const event& e) {
          if (e.id % 16 == 15) std::this_thread::sleep_for(1ms);
          return e;
        })
        .process(count_to_end{})
        .write(to_vector(counts));
    built.options.batch_size = 16;
    return built;
  };
  {
    const job_handle running = build(2).start();
    wait_until([&] { return running.current().records_out > 0; });
    running.stop();
  }
  build(1).run();
  CHECK(std::accumulate(counts.begin(), counts.end(), std::uint64_t{0}) == 4097);
}

}  // namespace
}  // namespace weir::test
