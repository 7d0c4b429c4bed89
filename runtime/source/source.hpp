#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "weir/runtime/operator/stream_operator.hpp"

namespace weir::runtime {

/// Reads one split: an ordered part of a source with a watermark of its own.
class split_reader {
 public:
  split_reader() = default;
  split_reader(const split_reader&) = delete;
  split_reader& operator=(const split_reader&) = delete;
  virtual ~split_reader() = default;

  /// The next rows, which the caller then owns alone, with `min_time` as their times; marks in them are
  /// explicit watermarks. Never blocks: null means that there are none now, and the reader then calls
  /// `environment::wake` when there are, or when it has finished.
  virtual batch_ptr poll() = 0;

  /// Asked after `poll` gave null: whether that was for good.
  virtual bool finished() const = 0;

  /// Likewise: whether the input is known to hold no more for now. If not, as in an outage, the split does
  /// not count as idle or quiet.
  virtual bool caught_up() const { return true; }

  /// Asked while it is caught up: whether the input was deleted. The split is then idle at once, but stays
  /// open in case the input is created again.
  virtual bool is_deleted() const { return false; }

  /// Whether a wait for rows while it is not caught up may be an outage.
  virtual bool is_remote() const { return false; }

  /// The job is draining: take in nothing new, and finish after the rows that could not be read again.
  /// Returns whether there may be such rows.
  virtual bool drain() { return false; }

  /// The job is stopping: take in nothing new, but do not finish. Returns whether rows that a later run could
  /// not read are still to be polled; it is asked again until there are none.
  virtual bool halt() { return false; }

  /// Writes the position after the last polled row.
  virtual void snapshot(byte_writer& out, checkpoint_id id) = 0;

  /// The job will never go back before checkpoint `id`.
  virtual void commit(checkpoint_id /*id*/) {}

  /// If true, a reader that has finished is kept until `commit(end_of_job)` covers its last position.
  virtual bool needs_last_commit() const { return false; }
};

/// Looks for splits that appear while the job runs, on behalf of one instance of a source.
class split_watcher {
 public:
  split_watcher() = default;
  split_watcher(const split_watcher&) = delete;
  split_watcher& operator=(const split_watcher&) = delete;
  virtual ~split_watcher() = default;

  /// The ids that it has seen since the last call, whichever instance they go to. Known ones are ignored,
  /// unless `source::reopens_splits`. Never blocks: it calls `environment::wake` when it has more.
  virtual std::vector<std::string> poll() = 0;

  /// Whether `poll` has given the splits that were there at the start. Until then they hold the watermark.
  virtual bool caught_up() const { return true; }
};

struct split_context {
  /// Outlives the reader.
  const environment& job;
  /// To be changed only within `poll`.
  counters& counts;
  /// What `split_reader::snapshot` wrote, or null at the first start.
  byte_reader* position = nullptr;
  /// The split was not there when the job first started.
  bool appeared_later = false;
  /// The split had finished at `position`, and the watcher has reported it again.
  bool is_reopened = false;
};

/// A split in a checkpoint.
struct split_position {
  bool finished = false;
  /// What `split_reader::snapshot` wrote.
  std::string position;
};
WEIR_RECORD(split_position, finished, position)

/// By split id.
using split_positions = std::map<std::string, split_position>;

/// Where a stream comes from. All instances of a source share this object, on different threads.
class source {
 public:
  source() = default;
  source(const source&) = delete;
  source& operator=(const source&) = delete;
  virtual ~source() = default;

  /// Ids that stay the same from run to run. Asked once, when the job starts.
  virtual std::vector<std::string> splits() = 0;

  /// What `splits` found out that would differ if it were asked again, such as where a log ends. If there is
  /// any, the other nodes of a cluster `adopt` it rather than ask.
  virtual std::string findings() { return {}; }
  virtual void adopt(std::string_view /*findings*/) {}

  /// Throws checkpoint_error, before any row is read, if the input is not the one that was saved.
  virtual std::unique_ptr<split_reader> open(const std::string& split, const split_context& context) = 0;

  /// Not null if more splits may appear; the source then ends only by a drain. Each instance asks before it
  /// opens any split, and `open` must then take ids that `splits` did not give.
  virtual std::unique_ptr<split_watcher> watch(const environment& /*job*/) { return nullptr; }

  /// True if `open` restores splits that `splits` no longer lists, and if a watcher may report a finished one
  /// again. With `split_context::is_reopened`, `open` may return null for a split that has no more rows.
  virtual bool reopens_splits() const { return false; }

  /// Whether `split`, which an earlier run finished at the stored `position`, has grown since. `splits` was
  /// called before.
  virtual bool has_grown(const std::string& /*split*/, byte_reader& /*position*/) { return false; }

  /// If the `stored` splits of an earlier release are now read as one, returns its id and its position.
  virtual std::optional<std::pair<std::string, std::string>> merge_splits(const split_positions& /*stored*/) {
    return std::nullopt;
  }

  /// False if making a split wait for another could deadlock whoever feeds it.
  virtual bool can_wait() const { return true; }

  /// False if rows are gone once read, as from a pipe. A job that may roll back refuses such a source.
  virtual bool can_rewind() const { return true; }

  /// True if rows are gone once `split_reader::commit` has covered them, as from a queue.
  virtual bool forgets_on_commit() const { return false; }

  /// True if only one process can read it. In a cluster that is the leader.
  virtual bool bound_to_process() const { return !can_rewind(); }

  /// The share of the input that has been read, if that is known. Any thread may ask.
  virtual std::optional<double> progress() const { return std::nullopt; }

  /// The job has ended, in whatever way.
  virtual void close() {}
};

}  // namespace weir::runtime
