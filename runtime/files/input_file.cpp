#include "weir/runtime/files/input_file.hpp"

#include <algorithm>
#include <array>
#include <csignal>

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <xxhash.h>

namespace weir::runtime {
namespace {

constexpr std::size_t max_checked_range_bytes = 1024;

bool is_on_network_file_system(const descriptor& file) {
  struct statfs system{};
  return ::fstatfs(file.get(), &system) != 0 || system.f_type == NFS_SUPER_MAGIC ||
         system.f_type == CIFS_SUPER_MAGIC || system.f_type == SMB2_SUPER_MAGIC;
}

}  // namespace

class input_file::stream final : public byte_stream {
 public:
  stream(input_file& file, std::atomic<std::uint64_t>* progress) : file_(file), progress_(progress) {}

  std::size_t read(std::span<char> out) override {
    const std::size_t count = file_.read(offset_, out);
    offset_ += count;
    if (progress_ != nullptr) *progress_ = offset_;
    return count;
  }

  bool seek_ahead(std::uint64_t count) override {
    offset_ += count;
    return true;
  }

 private:
  input_file& file_;
  std::atomic<std::uint64_t>* progress_;
  std::uint64_t offset_ = 0;
};

input_file::input_file(std::filesystem::path path, std::uint64_t min_size)
    : path_(std::move(path)), max_size_(min_size) {
  get_descriptor();
}

const descriptor& input_file::get_descriptor() {
  // Without O_NONBLOCK, a named pipe that replaced the file would block the call.
  if (!descriptor_) descriptor_ = descriptor::open(path_, O_RDONLY | O_NONBLOCK);
  return descriptor_;
}

std::unique_ptr<byte_stream> input_file::open_stream(std::atomic<std::uint64_t>* progress) {
  return std::make_unique<stream>(*this, progress);
}

struct stat input_file::get_status() { return get_descriptor().status(); }

input_file::checked_range input_file::hash_range(std::uint64_t offset, std::size_t size) {
  std::array<char, max_checked_range_bytes> bytes{};
  const std::size_t count = read_at(get_descriptor(), path_, offset, bytes.data(), size);
  return {offset, size, XXH3_64bits(bytes.data(), count)};
}

std::size_t input_file::read(std::uint64_t offset, std::span<char> out) {
  if (is_truncated_) return 0;
  const std::size_t count = read_at(get_descriptor(), path_, offset, out.data(), out.size());
  const std::array earlier_ranges{head_, tail_};
  if (const std::uint64_t end = offset + count; count > 0 && end > tail_.offset + tail_.size) {
    const std::size_t range_size = std::min(end, max_checked_range_bytes);
    if (head_.size < range_size) head_ = hash_range(0, range_size);
    tail_ = hash_range(end - range_size, range_size);
  }
  // The checks come last, so that they cover a truncation at any time before the read.
  const std::uint64_t size = get_stamp().size;
  const auto has_changed = [&](const checked_range& range) {
    return range.size > 0 && hash_range(range.offset, range.size) != range;
  };
  // The files of /proc have size 0, and other content at each read.
  is_truncated_ = size < max_size_ || (size > 0 && std::ranges::any_of(earlier_ranges, has_changed));
  if (is_truncated_) return 0;
  max_size_ = size;
  return count;
}

std::optional<bool> input_file::has_open_writer() {
  const descriptor& file = get_descriptor();
  // The kernel refuses a read lease while the file is open for writing. A writer that opens it during the
  // lease raises a signal, so that is changed from SIGIO to one that is ignored by default.
  if (is_on_network_file_system(file) || ::fcntl(file.get(), F_SETSIG, SIGURG) != 0) return std::nullopt;
  if (::fcntl(file.get(), F_SETLEASE, F_RDLCK) != 0)
    return errno == EAGAIN ? std::optional(true) : std::nullopt;
  ::fcntl(file.get(), F_SETLEASE, F_UNLCK);
  return false;
}

}  // namespace weir::runtime
