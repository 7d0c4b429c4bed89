#pragma once

#include <map>
#include <set>

#include "weir/runtime/source/alignment.hpp"
#include "weir/runtime/source/watermark_generator.hpp"
#include "weir/runtime/task/task.hpp"

namespace weir::runtime {

/// What a checkpoint holds of a split.
struct stored_split {
  bool finished = false;
  watermark_generator generator;
  std::string position;
};
WEIR_RECORD(stored_split, finished, generator, position)

using stored_splits = std::map<std::string, stored_split>;

/// The splits of all instances in `stored`, under the ids that `reads` now gives them.
stored_splits read_stored_splits(source& reads, const operator_state& stored);

struct split {
  std::string id;
  /// Null once the split is finished.
  std::unique_ptr<split_reader> reader{};
  std::string final_position{};
  watermark_generator generator{};
  split_lead lead{};
  /// Its reader has said that it has nothing, and has not woken us since.
  bool dry = false;
  std::optional<timestamp> quiet_since{};
  ticks watermark_when_quiet = min_time;
  /// Read in this attempt.
  std::uint64_t records = 0;
};

/// The splits that one instance of a source owns, and their stored state. A split that the job started with
/// goes to the instances in turn, and any other by a hash of its id, so instances need not talk.
class split_set {
 public:
  /// Opens the splits. Throws checkpoint_error if the input does not match the stored positions.
  split_set(const stage& of, const environment& job, counters& counts, const restored_state& start);

  std::size_t size() const { return splits_.size(); }
  bool empty() const { return splits_.empty(); }
  split& operator[](std::size_t index) { return splits_[index]; }
  auto begin() { return splits_.begin(); }
  auto end() { return splits_.end(); }
  std::size_t unfinished() const { return unfinished_; }

  /// While more splits may appear, the split at this index stands for them. It has no reader and no state.
  static constexpr std::size_t unseen = 0;
  bool growing() const { return watcher_ != nullptr; }
  bool caught_up() const { return !watcher_ || watcher_->caught_up(); }
  void stop_growing() { watcher_.reset(); }

  /// Appends the splits of this instance that have appeared. Returns the indexes of the finished splits that
  /// have a reader again.
  std::vector<std::size_t> discover();

  void finish(std::size_t index);
  std::string snapshot(checkpoint_id id);
  void commit(checkpoint_id id);

 private:
  /// A reader that has finished and waits for the first checkpoint that says so.
  struct closing_reader {
    std::unique_ptr<split_reader> reader;
    std::optional<checkpoint_id> covered_by{};
  };

  bool owns_late_split(const std::string& id) const;
  bool reopen(split& finished);
  split& open(const std::string& id, byte_reader* position, bool appeared_later);

  source& source_;
  const environment& job_;
  counters& counts_;
  std::set<std::string> known_;
  /// The ids that the watcher has reported again, until their splits are finished and can be reopened.
  std::set<std::string> changed_;
  std::unique_ptr<split_watcher> watcher_;
  std::vector<split> splits_;
  std::size_t first_real_ = 0;
  std::vector<closing_reader> closing_;
  std::size_t unfinished_ = 0;
};

}  // namespace weir::runtime
