#include "weir/runtime/files/file_identity.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include "weir/runtime/codec/codec.hpp"
#include "weir/runtime/core/error.hpp"
#include "weir/runtime/files/input_file.hpp"

namespace weir::runtime {
namespace {

/// Reads until `out` is full or `content` ends.
std::size_t read_fully(byte_stream& content, std::span<char> out) {
  std::size_t total = 0;
  while (total < out.size()) {
    const std::size_t count = content.read(out.subspan(total));
    if (count == 0) break;
    total += count;
  }
  return total;
}

void skip_bytes(byte_stream& content, std::uint64_t count, std::span<char> scratch) {
  if (content.seek_ahead(count)) return;
  while (count > 0) {
    const std::size_t skipped = content.read(scratch.first(std::min(count, scratch.size())));
    if (skipped == 0) return;
    count -= skipped;
  }
}

}  // namespace

file_identity file_identity::compute(byte_stream& content, std::uint64_t size) {
  constexpr std::uint64_t sample_count = 64;
  constexpr std::uint64_t sample_bytes = max_fully_hashed_bytes / sample_count;
  std::string sample(sample_bytes, '\0');
  file_identity identity;
  for (std::uint64_t i = 0; i < sample_count && identity.size < size; ++i) {
    const std::uint64_t offset =
        size <= max_fully_hashed_bytes ? identity.size : (size - sample_bytes) * i / (sample_count - 1);
    skip_bytes(content, offset - identity.size, sample);
    const std::size_t count =
        read_fully(content, std::span(sample).first(std::min(sample_bytes, size - offset)));
    if (count > 0) identity = {offset + count, XXH3_64bits_withSeed(sample.data(), count, identity.hash)};
    if (count < sample_bytes) break;
  }
  return identity;
}

void file_identity::verify(const std::filesystem::path& path) const {
  if (size == 0) return;
  input_file file(path);
  if (const std::uint64_t current_size = file.get_stamp().size; current_size < size) {
    throw checkpoint_error(fmt::format(
        "the input '{}' was shortened or replaced since the checkpoint: it had {} bytes and has {}",
        path.native(), size, current_size));
  }
  if (!is_prefix_of(*file.open_stream())) {
    throw checkpoint_error(
        fmt::format("the input '{}' was changed or replaced since the checkpoint", path.native()));
  }
}

file_stamp file_stamp::from_status(const struct stat& status) {
  return {status.st_ino, static_cast<std::uint64_t>(status.st_size),
          status.st_mtim.tv_sec * std::nano::den + status.st_mtim.tv_nsec};
}

std::optional<file_stamp> file_stamp::from_path(const std::filesystem::path& path) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 ? std::optional(from_status(status)) : std::nullopt;
}

std::chrono::nanoseconds file_stamp::get_age() const {
  return std::chrono::system_clock::now().time_since_epoch() - std::chrono::nanoseconds(modification_time);
}

// Release 0.1.0 stored only the first three fields of the newest position, so all else follows them.

void write_file_positions(byte_writer& out, std::span<const file_position> positions) {
  out.write(positions.back(), std::vector(positions.begin(), positions.end() - 1));
}

std::vector<file_position> read_file_positions(byte_reader& in) {
  file_position newest;
  std::vector<file_position> positions;
  in.read(newest.offset, newest.lines, newest.identity);
  if (!in.at_end()) in.read(newest.stamp, newest.ends_mid_line, positions);
  positions.push_back(newest);
  return positions;
}

}  // namespace weir::runtime
