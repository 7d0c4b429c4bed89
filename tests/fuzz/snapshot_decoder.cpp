#include "recovery/pipelines.hpp"
#include "support/scratch.hpp"
#include "targets.hpp"
#include "weir/api/job/launch.hpp"
#include "weir/runtime/storage/checkpoint_file.hpp"
#include "weir/runtime/task/stepper.hpp"

namespace weir::fuzz {
namespace {

/// A job with every kind of state, and a checkpoint from its middle.
struct paused_job {
  paused_job() {
    using namespace std::chrono_literals;
    const push_handle<test::event> pushed;
    const test::flow in = test::with_time(whole.read(pushed));
    const test::probe none = test::no_probe;
    for (const test::flow& step :
         {test::summed(in, sliding(200ms, 100ms), none), test::summed_in_sessions(in, none),
          test::summed_from_lists(in, none), test::summed_by_timers(in, none),
          test::window_joined(in, in, none), test::interval_joined(in, in, 50ms, none),
          test::held_by_clock_timers(in, none)}) {
      test::collect(step, results);
    }
    spec = detail::prepare_launch(whole.graph(), {.threads = 1, .supervise = true, .replay_log_bytes = 0});
    tasks.emplace(spec.planned, spec.settings, timestamp());
    for (std::uint64_t id = 0; id < 20; ++id) pushed.push(test::event_at(id));
    tasks->settle();
    sound = tasks->take_checkpoint();
  }

  job whole;
  test::events results;
  actors::job_spec spec;
  std::optional<runtime::stepper> tasks;
  std::shared_ptr<const runtime::checkpoint> sound;
};

/// Overwrites a stretch of one operator's state, and restores all.
void restore_altered(byte_reader& in) {
  static paused_job paused;
  auto altered = std::make_shared<runtime::checkpoint>(*paused.sound);
  auto& part = std::next(altered->operators.begin(),
                         in.read<std::uint8_t>() % static_cast<std::ptrdiff_t>(altered->operators.size()))
                   ->second.parts.at(0);
  std::string bytes = *part.bytes;
  const std::size_t offset = in.read<std::uint16_t>() % (bytes.size() + 1);
  part.bytes = std::make_shared<const std::string>(bytes.replace(offset, in.rest().size(), in.rest()));
  paused.tasks->restore(paused.spec.planned, altered);
}

/// Reads a file with this index under a checksum that matches, which the fuzzer could never find.
void read_sealed(std::string_view index) {
  static const test::scratch_folder folder;
  byte_writer checked;
  checked.write(std::uint64_t{index.size()}, std::uint64_t{1});
  byte_writer start;
  const std::string sealed = checked.take().append(index);
  start.write(runtime::hash_bytes(sealed));
  runtime::read_checkpoint(folder.write("checkpoint", "WEIRCKPT" + start.take() + sealed));
}

}  // namespace

/// The first byte chooses between the file's index and the operators' own state.
void snapshot_decoder(std::string_view input) {
  byte_reader in(input);
  try {
    if (in.read<std::uint8_t>() % 2 == 0) return restore_altered(in);
    read_sealed(in.rest());
  } catch (const error&) {
    return;
  }
}

}  // namespace weir::fuzz
