#include <future>

#include <sys/resource.h>

#include "jobs.hpp"
#include "weir/runtime/storage/directory_store.hpp"
#include "weir/runtime/storage/operations.hpp"

namespace weir::test {
namespace {

using namespace runtime;
namespace fs = std::filesystem;

/// Its sink has taken `output` records.
std::shared_ptr<const checkpoint> sample(checkpoint_id id, std::uint64_t output = 0, std::size_t size = 40) {
  const state_part part{{0, 2048},
                        -5,
                        {.records_in = output, .left_out_by_cause = {1, 2}},
                        true,
                        std::make_shared<const std::string>(size, 's')};
  const operator_state sink{"results", "callback", true, true, "as set", schema_of<event>(), {part}};
  return std::make_shared<const checkpoint>(checkpoint{id, false, {{"sink", sink}}});
}

void save(directory_store& store, std::shared_ptr<const checkpoint> taken,
          std::vector<std::string> names = {}) {
  const auto done = std::make_shared<std::promise<std::exception_ptr>>();
  store.save(std::move(taken), std::move(names),
             [done](std::exception_ptr fault) { done->set_value(fault); });
  if (const std::exception_ptr fault = done->get_future().get()) std::rethrow_exception(fault);
}

void begin(directory_store& store) {
  store.begin([](const std::string& /*name*/) { return false; });
}

/// One run that saves a checkpoint for each count of output.
void run_with(const std::string& root, std::initializer_list<std::uint64_t> outputs) {
  directory_store store(root);
  store.load_newest();
  begin(store);
  checkpoint_id id = store.next_id();
  for (const std::uint64_t output : outputs) save(store, sample(id++, output));
}

/// As on a full disk, writes beyond this size fail.
class file_size_limit {
 public:
  explicit file_size_limit(rlim_t bytes) {
    getrlimit(RLIMIT_FSIZE, &former_);
    const rlimit lower{bytes, former_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &lower);
  }
  file_size_limit(const file_size_limit&) = delete;
  file_size_limit& operator=(const file_size_limit&) = delete;
  ~file_size_limit() { setrlimit(RLIMIT_FSIZE, &former_); }

 private:
  rlimit former_{};
};

TEST_CASE("a checkpoint file gives back what was written") {
  const scratch_folder folder;
  write_checkpoint(folder / "file", *sample(7, 3), {.origin = 11, .last_output = 6});
  const checkpoint_file read = read_checkpoint(folder / "file");
  const operator_state& sink = read.contents.operators.at("sink");
  const state_part& part = sink.parts.at(0);
  CHECK(std::tuple(read.contents.id, read.history.origin, read.history.last_output) ==
        std::tuple(7U, 11U, 6U));
  CHECK(std::tie(sink.name, sink.kind, sink.settings) == std::tuple("results", "callback", "as set"));
  CHECK(match_schemas(sink.shape, schema_of<event>()).empty());
  CHECK(std::tuple(part.keys.last, part.watermark, part.final) == std::tuple(2048U, -5, true));
  CHECK(part.counts.left_out_by_cause[1] == 2);
  CHECK(*part.bytes == std::string(40, 's'));
}

TEST_CASE("any changed, missing or added byte of a checkpoint file is noticed") {
  const scratch_folder folder;
  write_checkpoint(folder / "good", *sample(1), {});
  const std::string good = read_text(folder / "good");
  for (std::size_t i = 0; i < good.size(); ++i) {
    std::string changed = good;
    changed[i] = static_cast<char>(changed[i] ^ 1 << i % 8);
    const std::string name = std::to_string(i);
    CHECK_THROWS_AS(read_checkpoint(folder.write("changed" + name, changed)), damage_error);
    CHECK_THROWS_AS(read_checkpoint(folder.write("cut" + name, good.substr(0, i))), damage_error);
  }
  CHECK_THROWS_AS(read_checkpoint(folder.write("longer", good + '\0')), damage_error);
}

TEST_CASE("a later format version is refused, and is no reason to fall back") {
  const scratch_folder folder;
  run_with(folder / "", {0, 0});
  std::string bytes = read_text(folder / "checkpoint-000000002");
  bytes[24] = 3;
  const std::uint64_t checksum = hash_bytes(std::string_view(bytes).substr(16, bytes.size() - 16 - 40));
  std::memcpy(bytes.data() + 8, &checksum, sizeof checksum);
  folder.write("checkpoint-000000002", bytes);
  CHECK_THROWS_WITH(directory_store(folder / "").load_newest(), ContainsSubstring("format version 3"));
}

TEST_CASE("a directory keeps two checkpoints, its savepoints and other people's files") {
  const scratch_folder folder;
  folder.write("checkpoint-notes.txt", "mine");
  {
    directory_store store(folder / "");
    begin(store);
    save(store, sample(1, 1), {"first"});
    for (checkpoint_id id = 2; id <= 5; ++id) save(store, sample(id, std::min<std::uint64_t>(id, 3)));
  }
  CHECK(names_in(folder / "") == std::set<std::string>{"checkpoint-000000004", "checkpoint-000000005",
                                                       "checkpoint-notes.txt", "lock", "published-000000003",
                                                       "savepoints", "unfinished"});
  CHECK(load_savepoint(folder / "savepoints/first").from->id == 1);
  CHECK(directory_store(folder / "").load_newest().from->id == 5);
  CHECK(describe_checkpoint(folder / "") ==
        "checkpoint 5: 40 bytes of state\n"
        "operator  kind      id    instances  bytes  settings\n"
        "results   callback  sink          1     40  as set\n"
        "savepoint: first\n");
}

TEST_CASE("a directory serves one job at a time") {
  const scratch_folder folder;
  {
    const directory_store first(folder / "new/deep/");
    CHECK_THROWS_WITH(directory_store(folder / "new/deep"), ContainsSubstring("another job"));
  }
  CHECK_NOTHROW(directory_store(folder / "new/deep"));
}

TEST_CASE("a failed save leaves nothing behind, and replaces nothing") {
  const scratch_folder folder;
  directory_store store(folder / "");
  begin(store);
  save(store, sample(1, 1), {"taken"});
  folder.write("checkpoint-000000003", "another writer's");
  const auto before = contents_of(folder / "");
  SECTION("on a full disk") {
    std::string message;
    try {
      const file_size_limit limit(4096);
      save(store, sample(2, 2, 10'000));
    } catch (const checkpoint_error& failure) {
      message = failure.what();
    }
    CHECK_THAT(message, ContainsSubstring("cannot write"));
  }
  SECTION("when its number is taken") {
    CHECK_THROWS_WITH(save(store, sample(3, 2)), ContainsSubstring("exists"));
  }
  SECTION("when its savepoint's name is taken") {
    CHECK_THROWS(save(store, sample(2, 2), {"free", "taken"}));
  }
  CHECK(contents_of(folder / "") == before);
  CHECK_NOTHROW(save(store, sample(4, 2)));
}

TEST_CASE("a damaged checkpoint falls back only if nothing was published since") {
  const scratch_folder folder;
  const std::string newest = "checkpoint-000000003";
  SECTION("nothing was") {
    run_with(folder / "", {4, 4, 4});
    folder.write(newest, "");
    directory_store store(folder / "");
    const starting_point start = store.load_newest();
    CHECK(start.from->id == 2);
    CHECK_THAT(start.notice, ContainsSubstring("is damaged"));
    CHECK(store.next_id() == 4);
  }
  SECTION("something was, or the older one holds output") {
    run_with(folder / "", {4, GENERATE(4U, 5U), 5});
    folder.write(newest, "");
    CHECK_THROWS_WITH(directory_store(folder / "").load_newest(), ContainsSubstring("could duplicate"));
  }
  SECTION("the checkpoint that published is gone") {
    run_with(folder / "", {0, 0, 5});
    fs::remove(folder / newest);
    CHECK_THROWS_WITH(directory_store(folder / "").load_newest(), ContainsSubstring("is missing"));
  }
  SECTION("a crash came before the mark, and the next run published") {
    run_with(folder / "", {0, 0, 5});
    fs::remove(folder / "published-000000003");
    run_with(folder / "", {});
    folder.write(newest, "");
    CHECK_THROWS_WITH(directory_store(folder / "").load_newest(), ContainsSubstring("could duplicate"));
  }
  SECTION("there is no older one") {
    run_with(folder / "", {0});
    folder.write("checkpoint-000000001", "");
    CHECK_THROWS_WITH(directory_store(folder / "").load_newest(), ContainsSubstring("no older checkpoint"));
  }
}

TEST_CASE("a job whose checkpoints keep failing ends, and resumes from the last good one") {
  const scratch_folder folder;
  const options chosen{.checkpoint_dir = folder / "", .checkpoint_interval = 5ms};
  const pushed_job first(chosen, window_sums);
  first.stop_after(0, 100);
  const pushed_job starved(chosen, window_sums);
  bool failed = false;
  try {
    const file_size_limit limit(100);
    starved.finish_with(100, 200);
  } catch (const checkpoint_error&) {
    failed = true;
  }
  CHECK(failed);
  CHECK(starved.results.empty());
  CHECK_THAT(starved.notices, ContainsSubstring("failed: cannot write"));
  const pushed_job last(chosen, window_sums);
  last.finish_with(100, 200);
  CHECK(together(first.results, last.results) == undisturbed(window_sums, 200));
}

}  // namespace
}  // namespace weir::test
