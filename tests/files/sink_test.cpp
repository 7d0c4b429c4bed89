#include <array>
#include <future>
#include <random>

#include <fcntl.h>
#include <unistd.h>

#include "fixtures.hpp"
#include "weir/runtime/files/file_sink.hpp"
#include "weir/runtime/io/file_lock.hpp"

namespace weir::test {
namespace {

namespace fs = std::filesystem;

/// Makes the calls on one instance of a sink that the engine would.
class sink_driver : public waker {
 public:
  /// Without a `checkpoint_dir` the job takes no checkpoints.
  explicit sink_driver(const node& sink, const std::string& checkpoint_dir = {},
                       const std::vector<std::string>& saved = {}, std::uint32_t instance = 0,
                       std::uint32_t instances = 1)
      : context{job, outbox({}, 1)} {
    context.job.checkpointed = !checkpoint_dir.empty();
    context.job.checkpoint_dir = checkpoint_dir;
    if (context.job.checkpointed) fs::create_directories(checkpoint_dir);
    context.job.instance = instance;
    context.job.instances = instances;
    static std::uint64_t attempts = 0;
    context.job.attempt = instance == 0 ? ++attempts : attempts;
    writes = sink.make(context);
    std::vector<byte_reader> parts(saved.begin(), saved.end());
    if (!parts.empty()) writes->restore(parts);
    writes->open();
  }

  void write(const sales& records) {
    input in{.rows = batch_of(records), .marks = {}};
    while (writes->take(in) != step::done) wait();
  }
  std::string snapshot(checkpoint_id id) {
    while (writes->prepare_snapshot(id) != step::done) wait();
    byte_writer out;
    writes->snapshot(out);
    return out.take();
  }
  void commit(checkpoint_id id) {
    while (writes->commit(id) != step::done) wait();
  }
  void finish() {
    while (writes->finish() != step::done) wait();
  }

  operator_context context;
  std::unique_ptr<stream_operator> writes;
};

/// All that a reader of the path sees, by amount.
sales published(const std::string& path) {
  sales all;
  if (!fs::exists(path)) return all;
  source_driver driver(sales_csv(), {path});
  for (std::size_t i = 0; i < driver.splits.size(); ++i) {
    driver.open(i);
    for (sale& each : driver.read()) all.push_back(std::move(each));
  }
  std::ranges::sort(all, {}, &sale::amount);
  return all;
}

std::vector<std::string> names_in(const std::string& folder) {
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(folder)) names.push_back(entry.path().filename());
  std::ranges::sort(names);
  return names;
}

sales numbered(int first, int last) {
  sales made;
  for (; first < last; ++first) made.push_back({first % 2 == 0 ? "even" : "odd", first, {}});
  return made;
}

std::shared_ptr<const row_writer> by_shop() {
  column_list::builder columns;
  columns.add<sale>("shop", &sale::shop);
  return columns.build();
}

TEST_CASE("without checkpoints, files appear as they roll and at the end") {
  const scratch_folder folder;
  const std::string out = folder / "out";
  sink_driver sink(file_sink_node(sales_to_csv(), {.path = out, .roll_bytes = 50, .roll_interval = 10s}));
  sink.write(numbered(0, 5));
  sink.snapshot(1);
  CHECK(published(out) == numbered(0, 4));

  CHECK(sink.writes->next_tick() == duration(10s).count());
  sink.context.now = sink.writes->next_tick();
  sink.writes->on_tick();
  sink.write(numbered(5, 6));
  sink.snapshot(2);
  CHECK(published(out) == numbered(0, 5));

  sink.finish();
  CHECK(published(out) == numbered(0, 6));
  CHECK(names_in(out).size() == 3);
}

TEST_CASE("each row is published once, wherever the job stops and however many instances resume") {
  std::mt19937 random(GENERATE(range(0U, 16U)));
  const scratch_folder folder;
  file_sink_options options{.path = folder / "out", .compress = compression(random() % 3), .roll_bytes = 100};
  if (random() % 2 == 0) options.roll_interval = 1h;
  if (random() % 2 == 0) options.partitions = by_shop();
  if (random() % 4 == 0) options = {.path = folder / "out/all.csv.gz", .one_file = true};
  const node definition = file_sink_node(sales_to_csv(), options);

  constexpr int total = 60;
  std::vector<std::string> saved;
  int saved_rows = 0;
  checkpoint_id id = 0;
  // Having finished, it runs again, which must change nothing.
  for (int finishes = 0; finishes < 3;) {
    const auto instances = static_cast<std::uint32_t>(options.one_file ? 1 : 1 + random() % 3);
    std::deque<sink_driver> sinks;
    for (std::uint32_t i = 0; i < instances; ++i)
      sinks.emplace_back(definition, folder / "checkpoints", saved, i, instances);
    for (sink_driver& sink : sinks) sink.commit(id);
    const auto stops = [&] { return random() % 6 == 0; };
    for (int rows = saved_rows; !stops();) {
      const bool ends = rows == total;
      for (const int last = std::min(total, rows + 7); rows < last; ++rows)
        sinks[random() % instances].write(numbered(rows, rows + 1));
      const checkpoint_id taken = ends ? end_of_job : id + 1;
      std::vector<std::string> parts;
      for (sink_driver& sink : sinks) {
        if (ends) sink.finish();
        parts.push_back(sink.snapshot(taken));
      }
      const sales visible = published(folder / "out");
      REQUIRE((visible.empty() || visible.back().amount < saved_rows));
      if (stops()) break;
      std::tie(saved, saved_rows, id) = std::tuple(parts, rows, id + 1);
      if (!std::ranges::all_of(sinks,
                               [&](sink_driver& sink) { return !stops() && (sink.commit(taken), true); }))
        break;
      finishes += ends ? 1 : 0;
      if (ends) break;
    }
  }
  CHECK(published(folder / "out") == numbered(0, total));
  CHECK_FALSE(names_in(folder / "out").front().starts_with('.'));
}

TEST_CASE("a checkpoint older than published rows is refused") {
  const scratch_folder folder;
  const node definition = file_sink_node(sales_to_csv(), {.path = folder / "out"});
  sink_driver first(definition, folder / "checkpoints");
  const std::string old = first.snapshot(1);
  first.write(numbered(0, 2));
  first.snapshot(2);
  first.commit(2);
  first.writes.reset();
  CHECK_THROWS_WITH(sink_driver(definition, folder / "checkpoints", {old}).commit(1),
                    ContainsSubstring("would duplicate"));
}

TEST_CASE("another job in the folder leaves staged files alone") {
  const scratch_folder folder;
  const node definition = file_sink_node(sales_to_csv(), {.path = folder / "out"});
  sink_driver alive(definition);
  alive.write(numbered(0, 1));
  alive.snapshot(1);
  sink_driver killed(definition, folder / "checkpoints");
  killed.write(numbered(1, 2));
  const std::string saved = killed.snapshot(1);
  killed.writes.reset();

  sink_driver(definition, folder / "other checkpoints").commit(0);
  alive.finish();
  sink_driver(definition, folder / "checkpoints", {saved}).commit(1);
  CHECK(published(folder / "out") == numbered(0, 2));
}

TEST_CASE("a checkpoint's file may be gone only if it was published") {
  const scratch_folder directory;
  const node definition = file_sink_node(sales_to_csv(), {.path = directory / "out"});
  sink_driver first(definition, directory / "checkpoints");
  first.write(numbered(0, 1));
  first.snapshot(1);
  first.commit(1);
  first.write(numbered(1, 2));
  const std::string saved = first.snapshot(2);
  const bool is_published = GENERATE(true, false);
  if (is_published) first.commit(2);
  first.writes.reset();
  fs::remove_all(directory / "out");
  fs::create_directory(directory / "out");

  // The second directory is that of a job that starts from a savepoint.
  const std::string checkpoints = directory / GENERATE("checkpoints", "other checkpoints");
  if (is_published) {
    sink_driver(definition, checkpoints, {saved}).commit(2);
    CHECK(published(directory / "out").empty());
  } else {
    CHECK_THROWS_WITH(sink_driver(definition, checkpoints, {saved}).commit(2),
                      ContainsSubstring("was never published"));
  }
}

TEST_CASE("a staging directory is removed only if its lock file is unlocked") {
  const scratch_folder directory;
  const std::string staging = "out/.weir-transient-0000000000000000-other/";
  const std::string staged = directory.write(staging + ".0-0.staged", "a,1,\n");
  const node definition = file_sink_node(sales_to_csv(), {.path = directory / "out"});
  descriptor lock = try_lock_file(directory / (staging + ".lock"), lock_mode::shared);
  sink_driver(definition).finish();
  CHECK(fs::exists(staged));
  lock = descriptor();
  sink_driver(definition).finish();
  CHECK(names_in(directory / "out").empty());
}

TEST_CASE("a file of someone else is overwritten only on request") {
  const scratch_folder folder;
  const std::string path = folder / "a.csv";
  sink_driver sink(file_sink_node(sales_to_csv(), {.path = path, .one_file = true}));
  if (GENERATE(true, false)) sink.snapshot(1);
  folder.write("a.csv", "mine");
  CHECK_THROWS_WITH(sink.finish(), ContainsSubstring("is not overwritten"));
  CHECK(read_text(path) == "mine");

  sink_driver(file_sink_node(sales_to_csv(), {.path = path, .one_file = true, .overwrite = true})).finish();
  CHECK(read_text(path) == "shop,amount,unit_price\n");
}

TEST_CASE("a partition value is always one folder within the output") {
  const scratch_folder folder;
  sink_driver sink(file_sink_node(sales_to_csv(), {.path = folder / "out", .partitions = by_shop()}));
  const sales written{{"../../x", 1, {}}, {"..", 2, {}}, {std::string("a\0\n", 3), 3, {}}, {"", 4, {}}};
  sink.write(written);
  CHECK_THROWS_WITH(sink.write({{std::string(300, 'x'), 5, {}}}), ContainsSubstring("too long"));
  sink.finish();
  CHECK(names_in(folder / "out") ==
        std::vector<std::string>{"shop=", "shop=..", "shop=..%2F..%2Fx", "shop=a%00%0A"});
  CHECK(published(folder / "out") == written);
}

TEST_CASE("the stdout sink follows its reader") {
  std::array<int, 2> ends{};
  REQUIRE(::pipe(ends.data()) == 0);
  descriptor reading(ends[0]);
  descriptor writing(ends[1]);
  sink_driver sink(stdout_sink_node(sales_to_csv(), {.descriptor = writing.get()}));
  const sales large{{std::string(1 << 20, 'x'), 1, {}}};

  SECTION("it writes all, in order") {
    auto text = std::async(read_text, "/dev/fd/" + std::to_string(reading.get()));
    sink.write(large);
    sink.write(numbered(0, 1));
    sink.finish();
    writing = descriptor();
    CHECK((text.get() == "shop,amount,unit_price\n" + large[0].shop + ",1,\neven,0,\n"));
  }
  SECTION("it holds back its input, and can be cancelled, while nothing is read") {
    input in{.rows = batch_of(large), .marks = {}};
    int taken = 0;
    while (taken < 10 && sink.writes->take(in) == step::done) ++taken;
    CHECK(taken < 10);
  }
  SECTION("a closed pipe is not a signal") {
    reading = descriptor();
    sink.write(large);
    CHECK_THROWS_AS(sink.finish(), output_closed);
  }
}

TEST_CASE("under checkpoints the stdout sink prints after the commit, and once") {
  const scratch_folder folder;
  const descriptor out = descriptor::open(folder / "out", O_WRONLY | O_CREAT);
  const auto new_process = [&] { return stdout_sink_node(sales_to_json(), {.descriptor = out.get()}); };
  sink_driver first(new_process(), folder / ".");
  first.write(numbered(0, 1));
  const std::string saved = first.snapshot(1);
  first.write(numbered(1, 2));
  CHECK(read_text(folder / "out").empty());
  if (GENERATE(true, false)) first.commit(1);
  first.writes.reset();

  for (int run = 0; run < 2; ++run) sink_driver(new_process(), folder / ".", {saved}).commit(1);
  CHECK(parse(sales_json(), read_text(folder / "out")) == numbered(0, 1));
}

}  // namespace
}  // namespace weir::test
