#include "weir/runtime/files/directory_watcher.hpp"

#include "weir/runtime/files/file_list.hpp"
#include "weir/runtime/files/file_sequence.hpp"
#include "weir/runtime/files/poll_throttle.hpp"
#include "weir/runtime/io/thread_pool.hpp"

namespace weir::runtime {
namespace {

class directory_watcher final : public split_watcher {
 public:
  directory_watcher(file_source_options options, std::shared_ptr<discovered_files> sequence,
                    std::function<void()> wake)
      : options_(std::move(options)), sequence_(std::move(sequence)), wake_(std::move(wake)) {
    thread_.post([this] { check_files(); });
  }

  std::vector<std::string> poll() override {
    const std::scoped_lock lock(mutex_);
    if (failure_) std::rethrow_exception(failure_);
    caught_up_ = has_reported_;
    return std::exchange(found_, {});
  }

  bool caught_up() const override { return caught_up_; }

 private:
  using clock = thread_pool::clock;

  void check_files() {
    try {
      const bool must_scan = !changing_.empty() || clock::now() >= next_scan_time_ || has_changed_directory();
      const std::chrono::nanoseconds min_delay = check_throttle_.get_delay(get_thread_cpu_time() - cpu_time_);
      if (must_scan) scan_files();
      cpu_time_ = get_thread_cpu_time();
      thread_.post([this] { check_files(); }, std::max<duration>(*options_.watch_interval, min_delay));
      // The files of the first listing come together, or the later ones would be late.
      if (std::exchange(is_first_scan_, false) && !changing_.empty()) return;
      if (!report_stable_files()) return;
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      failure_ = std::current_exception();
    }
    wake_();
  }

  /// Finds most new files at a fraction of a scan's cost.
  bool has_changed_directory() const {
    return std::ranges::any_of(
        directories_, [](const auto& entry) { return file_stamp::from_path(entry.first) != entry.second; });
  }

  void scan_files() {
    const std::chrono::nanoseconds start = get_thread_cpu_time();
    file_listing listing = list_files(options_);
    directories_ = std::move(listing.directories);
    std::erase_if(reported_, [&](const auto& entry) { return !listing.paths.contains(entry.first); });

    const auto previous = std::exchange(changing_, {});
    for (const auto& [id, path] : listing.paths) {
      const auto reported = reported_.find(id);
      const std::optional<file_stamp> stamp = file_stamp::from_path(path);
      if (stamp && stamp->size > 0 && (reported == reported_.end() || reported->second != stamp))
        changing_[id] = *stamp;
    }
    for (auto entry = changing_.begin(); entry != changing_.end();) {
      const auto& [id, stamp] = *entry;
      const bool is_stable = is_first_scan_ ? stamp.get_age() > *options_.watch_interval
                                            : previous.contains(id) && previous.at(id) == stamp;
      if (is_stable || is_followed(listing.paths.at(id), options_)) {
        reported_[id] = stamp;
        stable_.push_back(id);
        entry = changing_.erase(entry);
      } else {
        // In name order, no file may pass one that is still being written.
        entry = sequence_ ? changing_.end() : std::next(entry);
      }
    }
    next_scan_time_ = clock::now() + scan_throttle_.get_delay(get_thread_cpu_time() - start);
  }

  /// False if there is nothing to report.
  bool report_stable_files() {
    const std::scoped_lock lock(mutex_);
    if (std::exchange(has_reported_, true) && stable_.empty()) return false;
    std::vector<std::string> ids = std::exchange(stable_, {});
    if (sequence_) {
      const std::scoped_lock sequence_lock(sequence_->mutex);
      sequence_->ids.append_range(ids);
      sequence_->has_initial_files = true;
      if (!ids.empty()) ids = {std::string(file_sequence_id)};
    }
    found_.append_range(ids);
    return true;
  }

  const file_source_options options_;
  const std::shared_ptr<discovered_files> sequence_;
  const std::function<void()> wake_;
  bool caught_up_ = false;

  // These belong to the thread.
  bool is_first_scan_ = true;
  std::vector<std::string> stable_;
  std::map<std::string, file_stamp, natural_less> changing_;
  std::map<std::string, file_stamp> reported_;
  std::map<std::string, std::optional<file_stamp>> directories_;
  clock::time_point next_scan_time_;
  /// The thread's, at the end of the previous check.
  std::chrono::nanoseconds cpu_time_{};
  poll_throttle check_throttle_;
  poll_throttle scan_throttle_;

  std::mutex mutex_;
  std::vector<std::string> found_;
  bool has_reported_ = false;
  std::exception_ptr failure_;
  thread_pool thread_{1};
};

}  // namespace

std::unique_ptr<split_watcher> watch_files(const file_source_options& options,
                                           std::shared_ptr<discovered_files> sequence,
                                           std::function<void()> wake) {
  return std::make_unique<directory_watcher>(options, std::move(sequence), std::move(wake));
}

}  // namespace weir::runtime
