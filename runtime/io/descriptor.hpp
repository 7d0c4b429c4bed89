#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>
#include <utility>

#include <sys/stat.h>

namespace weir::runtime {

/// Throws "cannot ACTION 'PATH': " and what errno says.
[[noreturn]] void throw_io_error(std::string_view action, const std::filesystem::path& path);

/// On this thread, a closed pipe or socket and a limit on file size then fail the write rather than end the
/// process. The process's own handlers stay as they are.
void block_write_signals();

/// Owns a file descriptor.
class descriptor {
 public:
  descriptor() = default;
  explicit descriptor(int number) : number_(number) {}
  descriptor(descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  descriptor& operator=(descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~descriptor();

  /// Throws if it cannot.
  static descriptor open(const std::filesystem::path& path, int flags);

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }
  struct stat status() const;

  // `path` names the file in the error.

  /// Makes the file's contents durable.
  void sync(const std::filesystem::path& path) const;
  /// Required after writing: NFS and quotas report a failed write only here, and the destructor ignores it.
  void close(const std::filesystem::path& path);

 private:
  int number_ = -1;
};

bool is_same_file(const struct stat& a, const struct stat& b);

/// Reads until `size` bytes or the end of the file.
std::size_t read_at(const descriptor& file, const std::filesystem::path& path, std::uint64_t offset,
                    char* out, std::size_t size);

void write_all(const descriptor& file, const std::filesystem::path& path, std::string_view bytes);

/// Makes a file's contents, or a folder's entries, durable.
void sync_path(const std::filesystem::path& path);

void make_folders(const std::filesystem::path& folder);

/// Atomic. False, with nothing changed, if `to` exists.
bool rename_unless_taken(const std::filesystem::path& from, const std::filesystem::path& to);

/// Lets one thread end another's wait for a pipe or a terminal.
class interrupt {
 public:
  interrupt();

  /// For good.
  void raise() const;

  struct outcome {
    bool ready;
    bool raised;
  };
  /// Waits until one of poll's `events` occurs on the descriptor, or until `raise`.
  outcome wait(int number, short events) const;

 private:
  descriptor event_;
};

}  // namespace weir::runtime
