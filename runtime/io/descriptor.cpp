#include "weir/runtime/io/descriptor.hpp"

#include <array>
#include <csignal>
#include <cstdio>

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "weir/runtime/codec/value_writer.hpp"
#include "weir/runtime/core/error.hpp"

namespace weir::runtime {

void throw_io_error(std::string_view action, const std::filesystem::path& path) {
  const std::string reason = std::generic_category().message(errno);
  throw error(fmt::format("cannot {} '{}': {}", action, printable(path.native()), reason));
}

void block_write_signals() {
  sigset_t signals;
  ::sigemptyset(&signals);
  ::sigaddset(&signals, SIGPIPE);
  ::sigaddset(&signals, SIGXFSZ);
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

descriptor::~descriptor() {
  if (number_ >= 0) ::close(number_);
}

descriptor descriptor::open(const std::filesystem::path& path, int flags) {
  descriptor opened(::open(path.c_str(), flags | O_CLOEXEC, 0666));
  if (!opened) throw_io_error("open", path);
  return opened;
}

struct stat descriptor::status() const {
  struct stat found{};
  if (::fstat(number_, &found) != 0) throw_io_error("examine", "descriptor " + std::to_string(number_));
  return found;
}

void descriptor::sync(const std::filesystem::path& path) const {
  if (::fsync(number_) != 0) throw_io_error("sync", path);
}

void descriptor::close(const std::filesystem::path& path) {
  // Linux releases the descriptor whatever the result, so the call is never repeated.
  if (number_ >= 0 && ::close(std::exchange(number_, -1)) != 0) throw_io_error("close", path);
}

bool is_same_file(const struct stat& a, const struct stat& b) {
  return a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

std::size_t read_at(const descriptor& file, const std::filesystem::path& path, std::uint64_t offset,
                    char* out, std::size_t size) {
  std::size_t done = 0;
  while (done < size) {
    const ssize_t got = ::pread(file.get(), out + done, size - done, static_cast<off_t>(offset + done));
    if (got == 0) break;
    if (got < 0 && errno != EINTR) throw_io_error("read", path);
    if (got > 0) done += got;
  }
  return done;
}

void write_all(const descriptor& file, const std::filesystem::path& path, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(file.get(), bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) throw_io_error("write", path);
    if (written > 0) bytes.remove_prefix(written);
  }
}

void sync_path(const std::filesystem::path& path) { descriptor::open(path, O_RDONLY).sync(path); }

void make_folders(const std::filesystem::path& folder) {
  std::error_code fault;
  std::filesystem::create_directories(folder, fault);
  if (fault) throw error(fmt::format("cannot create the folder '{}': {}", folder.native(), fault.message()));
}

bool rename_unless_taken(const std::filesystem::path& from, const std::filesystem::path& to) {
  if (::renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) return true;
  // NFS lacks the flag, but a link does not replace either.
  if (errno == EINVAL && ::link(from.c_str(), to.c_str()) == 0 && ::unlink(from.c_str()) == 0) return true;
  if (errno != EEXIST) throw_io_error("publish", to);
  return false;
}

interrupt::interrupt() : event_(::eventfd(0, EFD_CLOEXEC)) {
  if (!event_) throw_io_error("create", "eventfd");
}

void interrupt::raise() const { ::eventfd_write(event_.get(), 1); }

interrupt::outcome interrupt::wait(int number, short events) const {
  std::array<pollfd, 2> watched{{{number, events, 0}, {event_.get(), POLLIN, 0}}};
  while (::poll(watched.data(), watched.size(), -1) < 0) {
    if (errno != EINTR) throw_io_error("wait for", "descriptor " + std::to_string(number));
  }
  return {watched[0].revents != 0, watched[1].revents != 0};
}

}  // namespace weir::runtime
