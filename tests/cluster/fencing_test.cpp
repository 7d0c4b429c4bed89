#include "support/catch.hpp"
#include "support/scratch.hpp"
#include "weir/runtime/core/error.hpp"
#include "weir/runtime/files/part_store.hpp"

namespace weir::runtime {
namespace {

TEST_CASE("a file sink of an attempt that was given up cannot harm the output") {
  const test::scratch_folder folder;
  const auto commits = std::make_shared<commit_log>();
  const auto sink_in = [&](std::uint64_t attempt) {
    environment job;
    job.checkpointed = true;
    job.checkpoint_dir = folder / "checkpoints";
    job.attempt = attempt;
    return std::make_unique<part_store>(file_sink_options{.path = folder / "out"}, ".txt", job, commits);
  };

  auto frozen_at_work = sink_in(1);
  frozen_at_work->start({});
  frozen_at_work->append(0, "", "closed");
  frozen_at_work->close({0});
  frozen_at_work->append(1, "", "open");
  frozen_at_work->prepare(1);
  const saved_parts checkpoint = frozen_at_work->save();
  frozen_at_work->append(1, "", " and too late");
  auto frozen_at_start = sink_in(2);

  const auto current = sink_in(3);
  current->start({checkpoint});
  current->append(0, "", "new");

  CHECK_NOTHROW(frozen_at_work->commit(1));
  CHECK_THROWS_AS(frozen_at_work->append(0, "", "stale"), error);
  frozen_at_start->start({checkpoint});
  frozen_at_start->append(0, "", "stale");
  frozen_at_work.reset();
  frozen_at_start.reset();

  current->close({0});
  current->prepare(end_of_job);
  current->commit(end_of_job);
  std::multiset<std::string> output;
  for (const auto& entry : std::filesystem::directory_iterator(folder / "out"))
    output.insert(test::read_text(entry.path()));
  CHECK(output == std::multiset<std::string>{"closed", "open", "new"});
}

}  // namespace
}  // namespace weir::runtime
