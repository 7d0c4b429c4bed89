#include "weir/runtime/files/file_cursor.hpp"

#include <fmt/core.h>

#include "weir/runtime/core/error.hpp"
#include "weir/runtime/files/compression.hpp"
#include "weir/runtime/files/rotation.hpp"

namespace weir::runtime {
namespace {

/// A last line without a line ending counts as complete once its file has been unchanged for this long.
constexpr std::chrono::seconds partial_record_timeout{5};
/// A writer's `close` changes no metadata, so it is polled for.
constexpr std::chrono::milliseconds writer_check_interval{250};
/// For a change that left the size and the coarse modification time as they were.
constexpr std::chrono::seconds content_check_interval{10};

/// A log's identity is a prefix of its text, which survives growth, a copy and compression.
file_identity identify_log(input_file& file) {
  return file_identity::compute(*decompress(file.open_stream(), compression_of(file.get_path())),
                                file_identity::max_fully_hashed_bytes);
}

}  // namespace

file_cursor::file_cursor(const file_settings& settings, listed_file file,
                         const std::vector<file_position>& start)
    : settings_(settings),
      file_(std::move(file)),
      is_followed_(is_followed(file_.path, settings.options)),
      restored_count_(start.size()),
      next_id_(start.size()) {
  if (runtime::is_pipe(file_.path)) stop_.emplace();
  const bool is_absent = settings.options.watch_interval && !file_stamp::from_path(file_.path);
  if (!is_followed_ && is_absent) {
    deleted_file_block_ = make_last_block_of_deleted_file(start.back());
    return;
  }
  try {
    is_followed_ ? restore_followed(start) : restore_single_file(start);
  } catch (const error&) {
    // A rotation expires, and another file takes its name.
    const bool has_expired = !file_.log_path.empty() && start.back().stamp.inode != 0;
    if (!has_expired && !(is_absent && open_log_successors(file_.path, start.back(), {}, true).empty()))
      throw;
    deleted_file_block_ = make_last_block_of_deleted_file(start.back());
  }
}

file_cursor::block file_cursor::make_last_block_of_deleted_file(const file_position& position) const {
  block found;
  found.generation = restored_count_ - 1;
  found.last = true;
  // A compressed file's offset cannot be compared with its size, and release 0.1.0 stored no stamp.
  const bool was_read = position.offset >= std::max(position.stamp.size, position.identity.size) &&
                        compression_of(file_.path) == compression::none;
  if (!was_read) found.refused.emplace().cause = "the file was deleted before it was read to its end";
  return found;
}

void file_cursor::restore_single_file(const std::vector<file_position>& start) {
  start.back().identity.verify(file_.path);
  generations_.push_back({start.size() - 1, start.back()});
}

void file_cursor::restore_followed(const std::vector<file_position>& start) {
  std::set<std::uint64_t> claimed_inodes;
  for (generation_id id = 0; id < start.size(); ++id) {
    const bool is_newest = id + 1 == start.size();
    const bool is_empty = start[id].identity.size == 0;
    const bool is_unread = is_empty && start[id].stamp.inode == 0;
    std::unique_ptr<input_file> file;
    if (is_newest && is_unread) {
      file = std::make_unique<input_file>(file_.path);
    } else if (is_newest || !is_empty) {
      std::set<std::uint64_t> excluded_inodes = claimed_inodes;
      if (const auto log = file_stamp::from_path(file_.path); log && !is_newest)
        excluded_inodes.insert(log->inode);
      file =
          find_log_content(file_.log_path.empty() ? file_.path : file_.log_path, start[id], excluded_inodes);
    }
    if (file) {
      // A truncation is detected only in bytes that have been read, so this reads some in any case.
      file_stamp stamp = file->get_stamp();
      // An empty log's copies are told by their times, and no file that precedes the job is one.
      if (is_unread && stamp.size == 0)
        stamp.modification_time = std::max(stamp.modification_time, get_latest_write_time(file_.path));
      const file_position initial{.identity = identify_log(*file), .stamp = stamp};
      claimed_inodes.insert(file->get_stamp().inode);
      generations_.push_back({id, is_unread ? initial : start[id], std::move(file)});
      mark_if_copy(generations_.back());
    } else if (is_newest) {
      throw checkpoint_error(
          fmt::format("the input '{}' was shortened or replaced since the checkpoint, and no rotated file in "
                      "its directory "
                      "has the content that was being read",
                      file_.path));
    } else {
      // It had been read to its end, and has expired.
      closed_ids_.push_back(id);
    }
  }
}

std::set<std::uint64_t> file_cursor::get_rotated_inodes() const {
  std::set<std::uint64_t> inodes;
  for (const generation& each : generations_) {
    if (&each != &generations_.back()) inodes.insert(each.file->get_stamp().inode);
  }
  return inodes;
}

void file_cursor::add_generation(std::unique_ptr<input_file> file) {
  // It may be rotated again before it is read.
  const file_stamp stamp = file->get_stamp();
  generations_.push_back({next_id_++, {.identity = identify_log(*file), .stamp = stamp}, std::move(file)});
  mark_if_copy(generations_.back());
}

void file_cursor::mark_if_copy(generation& added) const {
  added.is_cut_off = is_copy_of_log(file_.path, added.file->get_path(), added.position.stamp);
}

/// logrotate's copytruncate leaves a copy, with the lines that were written since the last read.
bool file_cursor::switch_to_copy() {
  generation& newest = generations_.back();
  std::set<std::uint64_t> excluded_inodes = get_rotated_inodes();
  excluded_inodes.insert(newest.file->get_stamp().inode);
  std::unique_ptr<input_file> copy = find_log_content(file_.path, newest.position, excluded_inodes);
  if (!copy) return false;
  newest.blocks.reset();
  newest.stamp_at_end.reset();
  newest.file = std::move(copy);
  newest.is_cut_off = true;
  must_detect_rotation_ = true;
  return true;
}

void file_cursor::detect_rotation() {
  const std::optional<file_stamp> previous = std::exchange(path_stamp_, file_stamp::from_path(file_.path));
  // The files that take a rotation's name later are read as generations of its log.
  if (!file_.log_path.empty() || (!must_detect_rotation_ && path_stamp_ == previous)) return;
  generation& newest = generations_.back();
  const bool was_empty = newest.position.identity.size == 0;
  // No read can detect the truncation of a log that was empty at the last one.
  const bool is_rotated =
      !path_stamp_ || path_stamp_->inode != newest.file->get_stamp().inode || (was_empty && switch_to_copy());
  must_detect_rotation_ = false;
  if (!is_rotated) return;
  file_position position = newest.position;
  if (was_empty) position = {.identity = identify_log(*newest.file), .stamp = newest.file->get_stamp()};
  const bool is_resumed = newest.id < restored_count_ && !newest.has_reported_version && !was_empty;
  for (auto& file : open_log_successors(file_.path, position, get_rotated_inodes(), is_resumed))
    add_generation(std::move(file));
}

file_cursor::block file_cursor::read_block(buffer<char>& text, std::size_t size, bool is_stopping) {
  if (deleted_file_block_) {
    text.clear();
    return *deleted_file_block_;
  }
  recheck_time_ = clock::now() + content_check_interval;
  block found = is_followed_ ? read_followed(text, size) : read_single_file(text, size, is_stopping);
  found.closed_generations = std::exchange(closed_ids_, {});
  found.is_at_end &= !found.last && !found.version && found.closed_generations.empty();
  return found;
}

file_cursor::block file_cursor::read_generation(generation& from, buffer<char>& text, std::size_t size,
                                                bool may_grow) {
  if (!from.blocks) {
    auto bytes = stop_ ? read_pipe(file_.path, *stop_) : from.file->open_stream(file_.reached.get());
    bytes = decompress(std::move(bytes), compression_of(stop_ ? file_.path : from.file->get_path().native()));
    if (!settings_.options.encoding.empty()) bytes = transcode(std::move(bytes), settings_.options.encoding);
    from.blocks = std::make_unique<block_reader>(std::move(bytes), settings_.format.make(file_.path),
                                                 settings_.limits, settings_.options.names, from.position);
  }
  const auto stamp = may_grow ? std::optional(from.file->get_stamp()) : std::nullopt;
  if (stamp != from.stamp_at_end) from.last_change_time = clock::now();
  block found{from.blocks->next(text, size, may_grow), from.blocks->format(), from.id};
  found.is_at_end = text.empty() && found.skipped.bytes == 0 && !found.refused;
  from.stamp_at_end = found.is_at_end ? stamp : std::nullopt;
  from.position.offset += found.skipped.bytes + text.size();
  from.position.ends_mid_line = found.ends_mid_line;
  last_read_id_ = from.id;
  return found;
}

void file_cursor::report_version(generation& of, const file_identity& identity, const file_stamp& stamp,
                                 block& found) {
  if (of.file->is_truncated()) return;
  of.position.identity = identity;
  of.position.stamp = stamp;
  of.has_reported_version = true;
  found.version = {identity, stamp};
}

void file_cursor::update_file_version(generation& of, block& found) const {
  // The final identity covers exactly the bytes that were read, so any later growth shows.
  const bool has_read_all = found.last || found.is_at_end;
  const std::uint64_t size = has_read_all ? file_.reached->load() : of.file->get_max_size();
  if (of.has_reported_version && (!has_read_all || size <= of.position.identity.size)) return;
  const file_stamp stamp = of.file->get_stamp();
  report_version(of, file_identity::compute(*of.file->open_stream(), size), stamp, found);
}

void file_cursor::update_log_version(generation& of, block& found) {
  file_stamp stamp = of.file->get_stamp();
  if (stamp.size == 0)
    stamp.modification_time = std::max(stamp.modification_time, of.position.stamp.modification_time);
  if (of.has_reported_version && stamp == of.position.stamp) return;
  const bool is_final = of.position.identity.size == file_identity::max_fully_hashed_bytes;
  report_version(of, is_final ? of.position.identity : identify_log(*of.file), stamp, found);
}

void file_cursor::throw_if_truncated(const generation& checked) const {
  if (!checked.file || !checked.file->is_truncated()) return;
  throw data_error(fmt::format(
      "the file was truncated or rewritten while it was read: it had {} bytes, of which {} were read",
      checked.file->get_max_size(), file_.reached->load()));
}

/// Whether the partial record at the end of a file is all that there will be.
bool file_cursor::has_writer_finished(generation& checked, bool is_rotated) {
  const std::optional<bool> has_writer = checked.file->has_open_writer();
  // No writer opens a log again under its rotated name.
  if (has_writer == true || (has_writer == false && is_rotated)) return !*has_writer;
  const struct stat status = checked.file->get_status();
  const bool was_renamed_after_writing =
      !is_rotated && std::tie(status.st_ctim.tv_sec, status.st_ctim.tv_nsec) >
                         std::tie(status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
  // The second clock is for a file server whose time is ahead.
  return was_renamed_after_writing || file_stamp::from_status(status).get_age() >= partial_record_timeout ||
         clock::now() - checked.last_change_time >= partial_record_timeout;
}

file_cursor::block file_cursor::read_single_file(buffer<char>& text, std::size_t size, bool is_stopping) {
  generation& only = generations_.front();
  if (stop_) return read_generation(only, text, size, false);
  const bool is_watched = settings_.options.watch_interval.has_value();
  if (!only.file) only.file = std::make_unique<input_file>(file_.path, is_watched ? 0 : file_.size);
  block found;
  try {
    const bool was_at_end = only.stamp_at_end.has_value();
    found = read_generation(only, text, size, is_watched);
    // It was overwritten while only its last line was held back. The watcher reports the new content.
    if (was_at_end && only.file->is_truncated() && file_.reached->load() >= only.file->get_max_size())
      return read_generation(only, text, size, false);
    if (is_watched && found.is_at_end) {
      if (!only.blocks->has_partial_record()) {
        // In name order, the next file waits for the lines that this one's writer may add.
        found.last = !settings_.options.in_name_order ||
                     (only.file->has_open_writer() != true && only.file->get_stamp() == only.stamp_at_end);
      } else if (has_writer_finished(only, false) || (is_stopping && only.file->has_open_writer() == false)) {
        found = read_generation(only, text, size, only.file->get_stamp() != only.stamp_at_end);
      } else {
        found.has_partial_record = true;
      }
      recheck_time_ = clock::now() + writer_check_interval;
    }
    if (settings_.identifies_files) update_file_version(only, found);
  } catch (const error&) {
    // The truncation is the cause of an error such as an incomplete compressed frame.
    throw_if_truncated(only);
    throw;
  }
  throw_if_truncated(only);
  if (!settings_.keep_open && !found.is_at_end) only.file->release_descriptor();
  return found;
}

file_cursor::block file_cursor::read_followed(buffer<char>& text, std::size_t size) {
  // This comes first, so that a rotated file is read to its end before its successor.
  detect_rotation();
  block found;
  for (generation& each : generations_) {
    const bool is_rotated = &each != &generations_.back();
    if (is_rotated && each.stamp_at_end == each.file->get_stamp() && !each.blocks->has_partial_record())
      continue;
    found = read_generation(each, text, size, true);
    if (found.is_at_end && each.file->is_truncated()) return recover_from_truncation(each, text, size);
    if (found.is_at_end && is_rotated && each.blocks->has_partial_record()) {
      recheck_time_ = clock::now() + writer_check_interval;
      if (has_writer_finished(each, true)) found = read_partial_record(each, text, size);
      found.last = found.refused && settings_.limits.stop_at_bad_record;
    }
    if (is_rotated) continue_cut_line(each);
    update_log_version(each, found);
    if (!found.is_at_end || found.version) break;
  }
  generation& newest = generations_.back();
  if (found.generation != newest.id) return found;
  close_inactive_generations();
  if (!found.is_at_end || found.version || !is_deleted_log(newest)) return found;
  // Finishing the split frees the descriptor. The watcher reports the path if it is created again.
  found = read_partial_record(newest, text, size);
  found.last = true;
  return found;
}

bool file_cursor::is_deleted_log(generation& newest) const {
  return settings_.options.watch_interval && !path_stamp_ && generations_.size() == 1 &&
         newest.file->get_status().st_nlink == 0 && newest.file->has_open_writer() != true &&
         newest.file->get_stamp() == newest.stamp_at_end && !file_stamp::from_path(file_.path);
}

/// Reads what follows the last line ending of a generation that will not grow.
file_cursor::block file_cursor::read_partial_record(generation& from, buffer<char>& text, std::size_t size) {
  const std::string cause =
      "the log was truncated in the middle of this line; rotate it by renaming, or skip such lines with " +
      settings_.options.names.get_name("skip_bad_records()", "source.dead-letter-file");
  const auto refused = from.is_cut_off ? from.blocks->refuse_partial_line(cause) : std::nullopt;
  if (!refused) return read_generation(from, text, size, false);
  from.position.offset += refused->skipped.bytes;
  from.position.ends_mid_line = true;
  last_read_id_ = from.id;
  return {*refused, from.blocks->format(), from.id};
}

/// The writer puts the rest of a line that was cut off at the start of the next generation. It is no record.
void file_cursor::continue_cut_line(const generation& cut) {
  if (!cut.is_cut_off || !cut.position.ends_mid_line) return;
  const auto next = std::ranges::upper_bound(generations_, cut.id, {}, &generation::id);
  if (next != generations_.end() && !next->blocks && next->position.offset == 0)
    next->position.ends_mid_line = true;
}

file_cursor::block file_cursor::recover_from_truncation(generation& truncated, buffer<char>& text,
                                                        std::size_t size) {
  const std::uint64_t unread_count =
      truncated.file->get_max_size() - std::min(truncated.file->get_max_size(), file_.reached->load());
  if (&truncated == &generations_.back()) {
    if (switch_to_copy()) return read_followed(text, size);
    add_generation(std::make_unique<input_file>(file_.path));
  }
  block found;
  if (unread_count == 0) {
    truncated.is_cut_off = true;
    found = read_partial_record(truncated, text, size);
    continue_cut_line(truncated);
  } else {
    found.generation = truncated.id;
    found.ends_mid_line = truncated.position.ends_mid_line;
    found.refused.emplace().cause = fmt::format(
        "the file was truncated before its last {} bytes were read, and its directory has no copy of it",
        unread_count);
  }
  found.last = found.refused && settings_.limits.stop_at_bad_record;
  found.is_at_end = false;
  closed_ids_.push_back(truncated.id);
  generations_.remove_if([id = truncated.id](const generation& each) { return each.id == id; });
  return found;
}

/// A writer may go on appending to a rotated file, so that stays open while it may have one.
void file_cursor::close_inactive_generations() {
  constexpr std::chrono::minutes inactivity_timeout{5};
  constexpr std::size_t max_generation_count = 32;
  std::size_t count = generations_.size();
  generations_.remove_if([&, newest = &generations_.back()](generation& each) {
    if (&each == newest || each.stamp_at_end != each.file->get_stamp() || each.blocks->has_partial_record())
      return false;
    const bool is_inactive = count > max_generation_count || each.file->get_status().st_nlink == 0 ||
                             clock::now() - each.last_change_time >= inactivity_timeout;
    if (!is_inactive || each.file->has_open_writer() == true) return false;
    closed_ids_.push_back(each.id);
    --count;
    return true;
  });
}

void file_cursor::unread(std::size_t byte_count) {
  const auto last_read = std::ranges::find(generations_, last_read_id_, &generation::id);
  if (last_read == generations_.end()) return;
  last_read->position.offset -= byte_count;
  last_read->blocks.reset();
  last_read->stamp_at_end.reset();
  if (!is_followed_) last_read->file->release_descriptor();
}

bool file_cursor::has_changed() noexcept {
  try {
    return clock::now() >= recheck_time_ ||
           (is_followed_ && file_stamp::from_path(file_.path) != path_stamp_) ||
           std::ranges::any_of(generations_, [](const generation& each) {
             return each.stamp_at_end != each.file->get_stamp();
           });
  } catch (...) {
    // The next read reports the error.
    return true;
  }
}

void file_cursor::stop() const {
  if (stop_) stop_->raise();
}

}  // namespace weir::runtime
