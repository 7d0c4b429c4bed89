#include "weir/runtime/files/file_sequence.hpp"

#include <fmt/core.h>

#include "weir/runtime/codec/codec.hpp"
#include "weir/runtime/codec/value_writer.hpp"
#include "weir/runtime/core/error.hpp"

namespace weir::runtime {
namespace {

class file_sequence final : public split_reader {
 public:
  file_sequence(const std::vector<std::string>& ids, std::shared_ptr<discovered_files> discovered,
                file_opener open_file, const split_context& context)
      : job_(context.job),
        counts_(context.counts),
        discovered_(std::move(discovered)),
        open_file_(std::move(open_file)),
        has_initial_files_(discovered_ == nullptr) {
    if (context.position != nullptr) context.position->read(positions_);
    const std::set<std::string> listed(ids.begin(), ids.end());
    for (const auto& [id, stored] : positions_) {
      if (stored.finished) {
        last_id_ = std::max(last_id_, id, natural_less{});
        // Opening it detects a changed input.
        if (listed.contains(id)) open_reader(id, false);
      } else if (discovered_ || listed.contains(id)) {
        unfinished_[id].reader = open_reader(id, false);
      } else {
        throw checkpoint_error(
            fmt::format("source '{}' was reading '{}', which it no longer has", job_.name, id));
      }
    }
    for (const std::string& id : ids) {
      if (!positions_.contains(id)) add_file(id);
    }
  }

  batch_ptr poll() override {
    caught_up_ = false;
    add_discovered_files();
    if (!has_initial_files_) return nullptr;
    for (auto entry = unfinished_.begin(); entry != unfinished_.end();) {
      auto& [id, file] = *entry;
      if (batch_ptr rows = file.reader->poll()) {
        check_order(id);
        return rows;
      }
      if (file.reader->finished()) {
        positions_[id] = {true, get_position(*file.reader, end_of_job)};
        file.reader = std::exchange(file.is_reported_again, false) ? open_reader(id, true) : nullptr;
        if (!file.reader) entry = unfinished_.erase(entry);
      } else if (file.reader->caught_up() && file.reader->is_followed()) {
        // A followed file never finishes, so the next one is read whenever this one is at its end.
        ++entry;
      } else {
        caught_up_ = file.reader->caught_up();
        return nullptr;
      }
    }
    caught_up_ = true;
    return nullptr;
  }

  bool finished() const override { return has_initial_files_ && unfinished_.empty(); }
  bool caught_up() const override { return caught_up_; }

  bool drain() override {
    if (unfinished_.empty() || !unfinished_.begin()->second.reader->drain()) return false;
    // Only the first file is being read.
    unfinished_.erase(std::next(unfinished_.begin()), unfinished_.end());
    unfinished_.begin()->second.is_reported_again = false;
    discovered_.reset();
    has_initial_files_ = true;
    return true;
  }

  bool halt() override { return !unfinished_.empty() && unfinished_.begin()->second.reader->halt(); }

  void snapshot(byte_writer& out, checkpoint_id id) override {
    for (const auto& [file_id, file] : unfinished_)
      positions_[file_id] = {false, get_position(*file.reader, id)};
    out.write(positions_);
  }

 private:
  struct unfinished_file {
    std::unique_ptr<file_split_reader> reader;
    /// The watcher saw a change that the reader may miss.
    bool is_reported_again = false;
  };

  static std::string get_position(split_reader& reader, checkpoint_id id) {
    byte_writer out;
    reader.snapshot(out, id);
    return out.take();
  }

  std::unique_ptr<file_split_reader> open_reader(const std::string& id, bool is_reopened) {
    const auto stored = positions_.find(id);
    if (stored == positions_.end()) return open_file_(id, {job_, counts_});
    byte_reader position(stored->second.position);
    return open_file_(id,
                      {.job = job_, .counts = counts_, .position = &position, .is_reopened = is_reopened});
  }

  void add_file(const std::string& id) {
    if (const auto open = unfinished_.find(id); open != unfinished_.end()) {
      open->second.is_reported_again = true;
    } else if (auto reader = open_reader(id, positions_.contains(id))) {
      unfinished_[id].reader = std::move(reader);
    }
  }

  void add_discovered_files() {
    if (!discovered_) return;
    std::unique_lock lock(discovered_->mutex);
    const std::vector<std::string> ids = std::exchange(discovered_->ids, {});
    has_initial_files_ = discovered_->has_initial_files;
    lock.unlock();
    if (ids.empty()) return;
    // A writer's last lines in one file precede its creating the next, and must be read before that.
    for (const auto& entry : unfinished_) entry.second.reader->recheck_end();
    for (const std::string& id : ids) add_file(id);
  }

  void check_order(const std::string& id) {
    if (!natural_less{}(id, last_id_)) {
      last_id_ = id;
    } else if (std::exchange(last_late_id_, id) != id) {
      job_.notify(fmt::format("source '{}' reads '{}' out of name order, after records of '{}'", job_.name,
                              printable(id), printable(last_id_)));
    }
  }

  const environment& job_;
  counters& counts_;
  std::shared_ptr<discovered_files> discovered_;
  file_opener open_file_;
  /// For a file in `unfinished_`, as of the last snapshot.
  split_positions positions_;
  std::map<std::string, unfinished_file, natural_less> unfinished_;
  /// The last in name order of the files that have given records.
  std::string last_id_;
  std::string last_late_id_;
  bool has_initial_files_;
  bool caught_up_ = false;
};

}  // namespace

std::unique_ptr<split_reader> open_file_sequence(const std::vector<std::string>& ids,
                                                 std::shared_ptr<discovered_files> discovered,
                                                 file_opener open_file, const split_context& context) {
  return std::make_unique<file_sequence>(ids, std::move(discovered), std::move(open_file), context);
}

}  // namespace weir::runtime
