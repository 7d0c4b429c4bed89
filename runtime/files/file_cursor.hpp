#pragma once

#include <list>
#include <set>

#include "weir/runtime/files/block_reader.hpp"
#include "weir/runtime/files/file_list.hpp"
#include "weir/runtime/files/input_file.hpp"

namespace weir::runtime {

/// What the files of one source have in common.
struct file_settings {
  input_format format;
  file_source_options options;
  decode_limits limits;
  /// False if there are too many files to hold a descriptor for each.
  bool keep_open = true;
  bool identifies_files = false;
};

/// Reads the content of one path, block by block, through growth and rotation. Each file that has had the
/// path is a *generation*; only a followed path has more than one. One thread at a time uses the cursor.
class file_cursor {
 public:
  using generation_id = std::uint64_t;

  /// `settings` outlives it. The generations of `start` get their indexes as ids. Throws checkpoint_error if
  /// the content of the newest no longer exists, unless the file may be deleted once it has been read.
  file_cursor(const file_settings& settings, listed_file file, const std::vector<file_position>& start);

  struct block : block_reader::block {
    std::shared_ptr<const decoder> format{};
    generation_id generation = 0;
    /// Set in a generation's first block, and when it has changed.
    std::optional<std::pair<file_identity, file_stamp>> version{};
    /// Generations that will have no more blocks.
    std::vector<generation_id> closed_generations{};
    /// The block is empty, and later ones will be until `has_changed`.
    bool is_at_end = false;
    /// A watched file ends in a record that may be incomplete, and is held back.
    bool has_partial_record = false;
  };

  /// If the job `is_stopping`, a watched file's last line is complete once the file has no open writer.
  block read_block(buffer<char>& text, std::size_t size, bool is_stopping);

  /// Makes the next block start with the last `byte_count` bytes of the previous one, and frees the buffers.
  void unread(std::size_t byte_count);

  /// Frees all it holds. No call but `stop` may follow.
  void close() { generations_.clear(); }

  /// After a block that `is_at_end`: whether another may not be. It only examines metadata.
  bool has_changed() noexcept;

  bool is_pipe() const { return stop_.has_value(); }
  /// Any thread may end a wait for a pipe, for good: `read_block` then throws read_interrupted.
  void stop() const;

 private:
  using clock = std::chrono::steady_clock;

  struct generation {
    generation_id id = 0;
    /// After the last block. Its `lines` are not kept up to date.
    file_position position{};
    /// Null for a pipe, and before the first read of a file that is not followed.
    std::unique_ptr<input_file> file{};
    std::unique_ptr<block_reader> blocks{};
    /// As it was before the last read, if that reached the end.
    std::optional<file_stamp> stamp_at_end{};
    clock::time_point last_change_time = clock::now();
    bool has_reported_version = false;
    /// The log was truncated at the end of this content, so its last line may continue in the next
    /// generation.
    bool is_cut_off = false;
  };

  void restore_single_file(const std::vector<file_position>& start);
  void restore_followed(const std::vector<file_position>& start);
  block make_last_block_of_deleted_file(const file_position& position) const;
  std::set<std::uint64_t> get_rotated_inodes() const;
  void add_generation(std::unique_ptr<input_file> file);
  void mark_if_copy(generation& added) const;
  bool switch_to_copy();
  void detect_rotation();

  block read_single_file(buffer<char>& text, std::size_t size, bool is_stopping);
  block read_followed(buffer<char>& text, std::size_t size);
  block read_generation(generation& from, buffer<char>& text, std::size_t size, bool may_grow);
  block read_partial_record(generation& from, buffer<char>& text, std::size_t size);
  void continue_cut_line(const generation& cut);
  bool is_deleted_log(generation& newest) const;
  block recover_from_truncation(generation& truncated, buffer<char>& text, std::size_t size);
  static void report_version(generation& of, const file_identity& identity, const file_stamp& stamp,
                             block& found);
  void update_file_version(generation& of, block& found) const;
  static void update_log_version(generation& of, block& found);
  void throw_if_truncated(const generation& checked) const;
  static bool has_writer_finished(generation& checked, bool is_rotated);
  void close_inactive_generations();

  const file_settings& settings_;
  listed_file file_;
  const bool is_followed_;
  std::optional<interrupt> stop_;
  /// Oldest first.
  std::list<generation> generations_;
  const std::size_t restored_count_;
  generation_id next_id_;
  generation_id last_read_id_ = 0;
  std::vector<generation_id> closed_ids_;
  /// The only block, if the file was deleted before the cursor was created.
  std::optional<block> deleted_file_block_;
  /// Of the followed path, when it was last checked for a rotation.
  std::optional<file_stamp> path_stamp_;
  bool must_detect_rotation_ = true;
  /// When the cursor must read again, even if no metadata has changed.
  clock::time_point recheck_time_;
};

}  // namespace weir::runtime
