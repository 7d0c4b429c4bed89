#pragma once

#include <atomic>

#include "weir/runtime/files/change_poller.hpp"
#include "weir/runtime/files/file_cursor.hpp"
#include "weir/runtime/io/thread_pool.hpp"

namespace weir::runtime {

/// What the open splits of one source share.
struct file_workers {
  /// More files than this are first sampled, two records each, to learn their order in time.
  static constexpr std::size_t few_files = 16;

  file_workers(const input_format& format, const file_source_options& options, const environment& job,
               std::size_t file_count);
  file_workers(const file_workers&) = delete;
  file_workers& operator=(const file_workers&) = delete;
  ~file_workers() { poller.stop(); }

  /// Whether one more file may take up memory. Beyond a limit it may only if the others have been stuck
  /// since it last asked, as they are if they wait for its watermark. A refusal is followed by a wake.
  bool admit(std::optional<std::uint64_t>& refused_at, const environment& job);

  /// Runs `work` on a thread.
  void post(thread_pool::task work);

  bool has_many_files() const { return !settings.keep_open; }

  /// How many blocks a file may read before they are polled.
  std::size_t read_ahead() const;

  const file_settings settings;
  const batch_pool batches;

  const std::size_t threads;
  /// The files that were admitted and have not ended.
  std::atomic<std::size_t> active = 0;
  /// Counts the blocks that any of them has given up.
  std::atomic<std::uint64_t> progress = 0;
  /// Held during a call of `on_bad_record`.
  std::mutex reporting;
  /// Its polls post tasks, and tasks add polls.
  change_poller poller;

 private:
  std::atomic<std::size_t> unfinished_tasks_ = 0;
  /// By source instance, whether a wake is on its way.
  std::vector<std::atomic<bool>> reminded_;
  thread_pool pool_;
};

}  // namespace weir::runtime
