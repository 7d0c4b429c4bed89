#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include "weir/runtime/codec/bytes.hpp"
#include "weir/runtime/files/byte_stream.hpp"

namespace weir::runtime {

/// Recognises a file by its content, also after it was moved, copied or appended to.
struct file_identity {
  /// Up to this size, `hash` covers every byte.
  static constexpr std::uint64_t max_fully_hashed_bytes = std::uint64_t{1} << 20U;

  std::uint64_t size = 0;
  /// Of the first `size` bytes if they are few, else of samples spread evenly from the first to the last.
  std::uint64_t hash = 0;

  /// Identifies the first `size` bytes of `content`. The result has a smaller size if `content` is shorter.
  static file_identity compute(byte_stream& content, std::uint64_t size);

  bool is_prefix_of(byte_stream& content) const { return compute(content, size) == *this; }

  /// Throws checkpoint_error if `path` is no longer that file.
  void verify(const std::filesystem::path& path) const;

  bool operator==(const file_identity&) const = default;
};
WEIR_RECORD(file_identity, size, hash)

/// The metadata that shows a change without reading the file. All zero if it is unknown.
struct file_stamp {
  std::uint64_t inode = 0;
  std::uint64_t size = 0;
  /// In nanoseconds since 1970.
  std::int64_t modification_time = 0;

  static file_stamp from_status(const struct stat& status);
  /// None if `path` cannot be examined.
  static std::optional<file_stamp> from_path(const std::filesystem::path& path);

  /// The time since the last modification.
  std::chrono::nanoseconds get_age() const;

  bool operator==(const file_stamp&) const = default;
};
WEIR_RECORD(file_stamp, inode, size, modification_time)

/// How far one file has been read.
struct file_position {
  /// After decompression and conversion to UTF-8.
  std::uint64_t offset = 0;
  std::uint64_t lines = 0;
  file_identity identity;
  /// As of the last update of `identity`.
  file_stamp stamp;
  /// The last record was read at the end of the file, with no line ending.
  bool ends_mid_line = false;
};
WEIR_RECORD(file_position, offset, lines, identity, stamp, ends_mid_line)

/// A split's positions, oldest file first. There are several only for a followed file that was rotated.
void write_file_positions(byte_writer& out, std::span<const file_position> positions);
std::vector<file_position> read_file_positions(byte_reader& in);

}  // namespace weir::runtime
