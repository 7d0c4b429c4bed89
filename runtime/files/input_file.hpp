#pragma once

#include "weir/runtime/files/file_identity.hpp"

namespace weir::runtime {

/// A regular file that is being read. Each read checks that the file still holds the bytes read before, so
/// a truncation is detected even if the file has grown again. One thread at a time uses it.
class input_file {
 public:
  /// Opens the file. It counts as truncated if it has fewer than `min_size` bytes.
  explicit input_file(std::filesystem::path path, std::uint64_t min_size = 0);
  input_file(const input_file&) = delete;
  input_file& operator=(const input_file&) = delete;

  /// The file's bytes from its start, which end early if `is_truncated`. This object outlives the stream.
  /// `progress`, if not null, receives the stream's offset.
  std::unique_ptr<byte_stream> open_stream(std::atomic<std::uint64_t>* progress = nullptr);

  /// Whether a read found the file shortened or rewritten. All later reads return no bytes.
  bool is_truncated() const { return is_truncated_; }
  std::uint64_t get_max_size() const { return max_size_; }
  const std::filesystem::path& get_path() const { return path_; }

  struct stat get_status();
  file_stamp get_stamp() { return file_stamp::from_status(get_status()); }

  /// Whether a process has the file open for writing. None if the kernel does not tell, as for another
  /// user's file or a network file system.
  std::optional<bool> has_open_writer();

  /// The next operation opens the path again.
  void release_descriptor() { descriptor_ = descriptor(); }

 private:
  class stream;

  /// A range of bytes that was read earlier.
  struct checked_range {
    std::uint64_t offset = 0;
    std::size_t size = 0;
    std::uint64_t hash = 0;

    bool operator==(const checked_range&) const = default;
  };

  const descriptor& get_descriptor();
  std::size_t read(std::uint64_t offset, std::span<char> out);
  checked_range hash_range(std::uint64_t offset, std::size_t size);

  std::filesystem::path path_;
  descriptor descriptor_;
  std::uint64_t max_size_;
  checked_range head_;
  checked_range tail_;
  bool is_truncated_ = false;
};

}  // namespace weir::runtime
