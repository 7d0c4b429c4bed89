#pragma once

#include <map>

#include "weir/runtime/files/commit_log.hpp"
#include "weir/runtime/files/file_sink.hpp"
#include "weir/runtime/files/staging_area.hpp"

namespace weir::runtime {

/// What one instance of a file sink keeps in a checkpoint.
struct saved_parts {
  /// In the names of its files. It stays the same when the job resumes.
  std::string run;
  std::string folder;
  /// Above that of all its files so far.
  std::uint64_t generation = 0;
  /// Whether it has ever written to a file.
  bool has_begun = false;
  /// All that are not known to be published.
  std::vector<staged_file> files;
  /// Where its commits are recorded. Empty in a checkpoint of release 0.1.0.
  std::string commit_record_path{};
  /// The partitions that await their success file, each with the time after which it is due.
  std::map<std::string, ticks> uncommitted_partitions{};
};
WEIR_RECORD(saved_parts, run, folder, generation, has_begun, files, commit_record_path,
            uncommitted_partitions)

/// The files of one instance of a file sink, from their first byte to their publication. All of it blocks.
///
/// A file is named `part-RUN-GENERATION-INSTANCE-NUMBER`, where the generation rises with each snapshot.
/// So names do not recur after a restore, and a restore can tell whether later rows are already out.
class part_store {
 public:
  /// Numbers the open files of an instance.
  using part_id = std::uint64_t;

  part_store(const file_sink_options& options, const std::string& extension, const environment& job,
             std::shared_ptr<commit_log> commits);
  part_store(const part_store&) = delete;
  part_store& operator=(const part_store&) = delete;
  /// Removes what no snapshot mentions.
  ~part_store();

  /// Publishes this instance's share of what all instances `saved`, and removes what they wrote later. The
  /// file of a `one_file` sink stays open instead, as part 0.
  void start(const std::vector<saved_parts>& saved);

  /// `directory` matters for a part's first bytes.
  void append(part_id part, const std::string& directory, std::string bytes);
  /// Without checkpoints, this publishes them.
  void close(const std::vector<part_id>& parts);
  /// Adds and closes a success file in the partition `directory`.
  void add_marker(part_id part, const std::string& directory);

  /// Makes all that was written durable, so that checkpoint `id` may refer to it.
  void prepare(checkpoint_id id);
  saved_parts save();
  void commit(checkpoint_id id);

 private:
  void recover(const saved_parts& saved);
  void check_published(const staged_file& file, const saved_parts& saved, const commit_record& record) const;
  void publish_and_record(const std::vector<staged_file>& files, const std::set<std::string>& staged_names,
                          commit_record record, const std::filesystem::path& record_path);
  std::filesystem::path get_record_path() const;
  std::string get_staged_name(part_id part) const;
  void refuse_later_output(const std::vector<saved_parts>& saved) const;

  file_sink_options options_;
  std::string extension_;
  std::uint32_t instance_;
  std::uint32_t instances_;
  bool checkpointed_;
  /// Absolute, or empty.
  std::filesystem::path checkpoint_directory_;
  std::function<void(const std::string&)> notify_;
  std::shared_ptr<commit_log> commits_;
  staging_area area_;

  std::string run_;
  std::string directory_;
  std::uint64_t generation_ = 0;
  bool has_begun_ = false;
  /// Whether a snapshot may mention the directory.
  bool saved_ = false;
  std::map<part_id, staged_file> open_;
  std::vector<staged_file> closed_;
  /// By the checkpoint that publishes them.
  std::multimap<checkpoint_id, staged_file> prepared_;
  std::set<std::string> unsynced_;
};

}  // namespace weir::runtime
