#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "weir/runtime/operator/counters.hpp"
#include "weir/runtime/operator/deferred_errors.hpp"
#include "weir/runtime/operator/gauges.hpp"
#include "weir/runtime/operator/outbox.hpp"

namespace weir::runtime {

/// Checkpoints count up from 1.
using checkpoint_id = std::uint64_t;
/// The id of the snapshot that a task takes as it finishes. It stands in every checkpoint that the task
/// has not seen, and `commit(end_of_job)` comes once one of those is durable.
inline constexpr checkpoint_id end_of_job = ~checkpoint_id{0};

/// How a call ended. Unless it is done, the same call comes again before any other.
enum class step : std::uint8_t {
  done,
  /// The outbox is full; go on when it has been emptied.
  suspended,
  /// Go on after `operator_context::wake`.
  waiting,
};

/// What the job offers a source or operator instance.
struct environment {
  /// The operator's name, and the id under which its state is stored.
  std::string name;
  std::string id;
  std::uint32_t instance = 0;
  std::uint32_t instances = 1;
  /// The cores that the job may use.
  std::uint32_t threads = 1;
  std::size_t batch_limit = 1;
  /// Whether the job takes checkpoints and may roll back. If so, a sink publishes only in `commit`.
  bool checkpointed = false;
  /// Empty if checkpoints do not outlive the process.
  std::string checkpoint_dir{};
  /// The same in all processes, and greater in each new attempt: when it began, in nanoseconds.
  std::uint64_t attempt = 0;
  /// Asks for another call. Any thread may use a copy, also once the job has ended.
  std::function<void()> wake;
  /// Asks for a checkpoint soon, because a buffer that only a checkpoint empties is full. Like `wake`.
  std::function<void()> request_checkpoint;
  /// The operator needs no more rows, so the sources that feed nothing else may finish. Like `wake`. A
  /// rollback undoes it.
  std::function<void()> end_input = [] {};
  /// Tells the user of something that is no failure, such as an outage. Any thread may call it.
  std::function<void(const std::string&)> notify = [](const std::string& /*notice*/) {};
  /// Set when the job is being torn down; a long loop over slow user code should look at it.
  const std::atomic<bool>* cancelled = nullptr;
  /// All sources of the job are known to end.
  bool is_bounded = false;
};

struct failure_site {
  std::optional<std::string> key;
  ticks time = min_time;
};

struct operator_context {
  environment job;
  outbox out;
  counters counts{};
  /// The least watermark of the inputs. Records do not move it; it is set before `on_watermark`.
  ticks watermark = min_time;
  /// Processing time, read once per call so that a replay sees the same.
  ticks now = 0;
  /// The key groups of this shard.
  key_range keys{};
  /// `restore` gets just one part, this instance's own, as the other instances are still running.
  bool restarts_alone = false;
  /// The restored state was saved after `finish`, which comes again and must not repeat its results.
  bool finished_before = false;
  /// Which record or timer user code threw at.
  std::optional<failure_site> failed_at{};
  deferred_errors errors{};
};

/// A batch being consumed, which remembers its place across suspensions.
struct input {
  batch_ptr rows;
  /// Which of the operator's inputs it came on.
  std::uint32_t side = 0;
  /// The operator's own watermarks within these rows. Use these, not the batch's.
  std::span<const mark> marks;
  /// Whether rows may be moved out of the batch, or the batch changed and passed on.
  bool owned = false;
  std::size_t position = 0;
  std::size_t next_mark = 0;
};

/// The one contract between the engine and what happens to data. An operator is a plain object: it knows
/// no actors, threads or clocks. Calls come one at a time: `restore` if there is state, `open`, then any
/// of the others, and `finish` after the watermark `max_time`.
class stream_operator {
 public:
  explicit stream_operator(operator_context& context) : context_(context) {}
  stream_operator(const stream_operator&) = delete;
  stream_operator& operator=(const stream_operator&) = delete;
  virtual ~stream_operator() = default;

  virtual void open() {}

  /// Consumes a batch and passes its watermarks on. The default cuts it at its watermarks into calls
  /// of `on_rows` and `on_watermark`. An operator that works on whole batches overrides this instead.
  virtual step take(input& in);

  /// The processing time at which `on_tick` is due. It is also called after a `wake`.
  virtual ticks next_tick() const { return max_time; }
  virtual step on_tick() { return step::done; }

  /// All inputs have ended. This comes again if the job is restored from a later checkpoint.
  virtual step finish() { return step::done; }

  /// Comes before `snapshot`, for an operator that must first wait for something, such as a file sync.
  virtual step prepare_snapshot(checkpoint_id /*id*/) { return step::done; }
  virtual void snapshot(byte_writer& /*out*/) {}

  /// Takes over what earlier instances saved. A keyed operator gets the parts whose key groups overlap
  /// its own and keeps the keys in `context().keys`; any other gets all parts, in instance order.
  virtual void restore(std::span<byte_reader> /*parts*/) {}

  /// Checkpoint `id` is durable, so what was staged up to it may be published. Earlier ids may have
  /// been skipped. After a restore this comes at once, with the restored id. A job without checkpoints
  /// never calls it.
  virtual step commit(checkpoint_id /*id*/) { return step::done; }

  /// Whether results of earlier calls are still to come, so the task may not yet declare itself idle.
  virtual bool holds_rows() const { return false; }

  /// Asked a few times a second, between rounds. It must not go through all keys.
  virtual state_gauges gauges() const { return {}; }

 protected:
  /// Consumes the rows from `in.position` up to `end`, moving `in.position` along.
  virtual step on_rows(input& in, std::size_t end);

  /// `context().watermark` has advanced. It is passed on once this is done.
  virtual step on_watermark() { return step::done; }

  /// No watermark before this one fires anything.
  virtual ticks next_deadline() const { return max_time; }

  /// If true, nothing depends on the watermark before `next_deadline()`, whatever rows arrive, so rows
  /// come in long runs and `context().watermark` may lag.
  bool skips_watermarks_ = false;

  /// The exact watermark at a row of `in`, for an operator that skips watermarks.
  ticks watermark_at(const input& in, std::size_t position) const;

  operator_context& context() const { return context_; }
  outbox& out() const { return context_.out; }

 private:
  void skip_marks(input& in) const;
  ticks next_watermark(const input& in) const;

  operator_context& context_;
  bool within_watermark_ = false;
};

}  // namespace weir::runtime
