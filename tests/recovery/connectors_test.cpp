#include <mutex>
#include <numeric>

#include "jobs.hpp"

namespace weir::test {
namespace {

/// The systems outside the job.
struct outside {
  std::mutex mutex;
  /// The input ends at this id, but only so much of it is there yet.
  std::int64_t end = 100;
  std::int64_t available = 100;
  std::map<std::string, std::int64_t> acknowledged;
  std::map<std::string, std::vector<std::int64_t>> staged;
  std::map<std::string, std::vector<std::int64_t>> published;
  std::map<std::string, int> faults;

  /// Each call of a connector starts with this.
  std::unique_lock<std::mutex> enter(const std::string& call, std::int64_t id = 60) {
    std::unique_lock lock(mutex);
    if (id == 60 && faults[call]-- > 0) throw std::runtime_error("injected in " + call);
    return lock;
  }

  std::vector<std::int64_t> output() {
    const std::scoped_lock lock(mutex);
    std::vector<std::int64_t> ids;
    for (const auto& entry : published) ids.insert(ids.end(), entry.second.begin(), entry.second.end());
    std::ranges::sort(ids);
    return ids;
  }
};

/// One split has the even ids, and the other the odd ones.
struct queue_reader {
  using record_type = std::int64_t;
  using position = std::int64_t;

  outside* world;
  std::string split{};

  static std::vector<std::string> splits() { return {"0", "1"}; }

  void open(const std::string& id, const position& at) {
    const auto lock = world->enter("open");
    if (at < world->acknowledged[id]) throw pipeline_error("those records are gone");
    split = id;
  }

  bool read(position& at, collector<std::int64_t>& out) const {
    const std::int64_t id = 2 * at + std::stoi(split);
    const auto lock = world->enter("read", id);
    if (id < world->available) {
      out.emit(id);
      ++at;
    }
    return id < world->end;
  }

  void commit(const position& at) const {
    const auto lock = world->enter("acknowledge");
    world->acknowledged[split] = at;
  }
};

/// Stages outside the checkpoint.
struct table_writer {
  using transaction = std::string;

  outside* world;
  std::vector<std::int64_t> written{};

  void write(std::int64_t id, transaction& /*name*/) {
    const auto lock = world->enter("write", id);
    written.push_back(id);
  }

  void prepare(transaction& name, const transaction_id& id) {
    const auto lock = world->enter("prepare");
    name = id.text();
    world->staged[name] = std::exchange(written, {});
  }

  void commit(const transaction& name, const transaction_id& /*id*/) const {
    world->enter("commit").unlock();
    {
      const std::scoped_lock lock(world->mutex);
      world->published.insert(world->staged.extract(name));
    }
    world->enter("after commit").unlock();
  }

  void discard_staged() const {
    const auto lock = world->enter("discard");
    world->staged.clear();
  }
};

/// Stages inside the checkpoint.
struct list_writer {
  using transaction = std::vector<std::int64_t>;

  outside* world;

  static void write(std::int64_t id, transaction& ids) { ids.push_back(id); }

  void commit(const transaction& ids, const transaction_id& id) const {
    const auto lock = world->enter("commit");
    world->published.try_emplace(id.text(), ids);
  }
};

template <class Writer>
job copying(outside& world, options chosen) {
  job built(std::move(chosen));
  built.read(resumable(queue_reader{&world})).write(staged(Writer{&world}).full_at(10));
  return built;
}

std::vector<std::int64_t> ids_below(std::size_t end) {
  std::vector<std::int64_t> ids(end);
  std::iota(ids.begin(), ids.end(), 0);
  return ids;
}

void check_complete(outside& world) {
  CHECK(world.output() == ids_below(100));
  CHECK(world.acknowledged == std::map<std::string, std::int64_t>{{"0", 50}, {"1", 50}});
  CHECK(world.staged.empty());
}

TEST_CASE("a user's source and sink copy each record once, whichever of their calls fails") {
  const std::string call = GENERATE("open", "read", "write", "prepare", "commit", "after commit", "discard");
  CAPTURE(call);
  outside world;
  world.faults[call] = 2;
  const summary result =
      copying<table_writer>(world,
                            {.checkpoint_interval = 1h, .supervise = true, .restarts = {.backoff = 1ms}})
          .run();
  CHECK(result.rollbacks > 0);
  check_complete(world);
}

TEST_CASE("a user's source and sink work without checkpoints") {
  outside world;
  copying<table_writer>(world, {}).run();
  check_complete(world);
}

TEST_CASE("output that is staged in a checkpoint is published by the next run") {
  const scratch_folder folder;
  const options chosen{.checkpoint_dir = folder / "", .restarts = {.budget = 0}};
  outside world;
  world.available = 40;
  world.faults["commit"] = 1;
  CHECK_THROWS_WITH(copying<list_writer>(world, chosen).run(), ContainsSubstring("injected in commit"));
  CHECK(world.published.empty());
  world.available = 100;
  copying<list_writer>(world, chosen).run();
  check_complete(world);
}

TEST_CASE("a user's source that waits for input can be stopped or drained") {
  const scratch_folder folder;
  outside world;
  world.available = 6;
  const job built = copying<list_writer>(world, {.checkpoint_dir = folder / "", .checkpoint_interval = 1h});
  const job_handle running = built.start();
  wait_until([&] { return running.current().records_in == 6; });
  CHECK(world.output().empty());
  GENERATE(true, false) ? running.stop() : running.drain();
  CHECK(world.output() == ids_below(6));
  CHECK(world.acknowledged == std::map<std::string, std::int64_t>{{"0", 3}, {"1", 3}});
}

}  // namespace
}  // namespace weir::test
