#pragma once

#include <optional>

#include "weir/runtime/checkpoint/store.hpp"
#include "weir/runtime/io/thread_pool.hpp"
#include "weir/runtime/storage/checkpoint_file.hpp"
#include "weir/runtime/storage/checkpoint_folder.hpp"

namespace weir::runtime {

/// Where a job starts, and how to say so.
struct starting_point {
  /// Null: at the beginning.
  std::shared_ptr<const checkpoint> from;
  std::string notice;
};

/// Starts at the savepoint or checkpoint in this file.
starting_point load_savepoint(const std::filesystem::path& path);

/// Keeps the two newest checkpoints in a directory, which it locks, and writes them on a thread of its own.
class directory_store final : public checkpoint_store {
 public:
  /// Creates the directory and its lock file if they are missing. Nothing else changes before `begin`.
  explicit directory_store(const std::filesystem::path& root);

  /// The newest sound checkpoint. Throws checkpoint_error rather than go back behind published output.
  starting_point load_newest();

  /// The savepoint with this name or path; but the newest checkpoint if that descends from it, so that the
  /// same command can be run again after a crash.
  starting_point load_from(const std::string& savepoint);

  checkpoint_id next_id() const override { return next_id_; }
  void begin(savepoint_handler want_savepoint) override;
  void check_savepoint_name(const std::string& name) const override { folder_.check_savepoint_name(name); }
  void save(std::shared_ptr<const checkpoint> taken, std::vector<std::string> savepoints,
            completion done) override;

 private:
  /// By operator id: the records that have passed those that act on a commit.
  using traffic = std::map<std::string, std::uint64_t>;
  static traffic traffic_of(const checkpoint& taken);

  std::shared_ptr<const checkpoint> adopt(checkpoint_file file);
  bool descends_from(std::uint64_t origin) const;
  void write(const checkpoint& taken, const std::set<std::string>& savepoints);
  void prune(checkpoint_id newest);
  void serve_requests();

  checkpoint_folder folder_;
  descriptor lock_;
  checkpoint_id next_id_ = 1;

  // After `begin`, only the thread touches these.
  /// The newest checkpoint in the directory that is known to be sound; 0 if none.
  checkpoint_id last_good_ = 0;
  checkpoint_history history_;
  traffic traffic_;
  savepoint_handler want_savepoint_;
  std::set<std::string> requests_passed_on_;

  thread_pool thread_{1};
};

}  // namespace weir::runtime
