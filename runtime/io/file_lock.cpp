#include "weir/runtime/io/file_lock.hpp"

#include <fcntl.h>

namespace weir::runtime {
namespace {

struct flock make_whole_file_lock(lock_mode mode) {
  struct flock request{};
  request.l_type = mode == lock_mode::shared ? F_RDLCK : F_WRLCK;
  request.l_whence = SEEK_SET;
  return request;
}

/// Empty if the file or its directory does not exist.
descriptor open_lock_file(const std::filesystem::path& path, int flags) {
  descriptor file(::open(path.c_str(), flags | O_CLOEXEC | O_NOFOLLOW, 0666));
  if (!file && errno != ENOENT && errno != ESTALE) throw_io_error("open", path);
  return file;
}

}  // namespace

descriptor try_lock_file(const std::filesystem::path& path, lock_mode mode) {
  descriptor file = open_lock_file(path, O_RDWR | O_CREAT);
  if (!file) return {};
  const struct flock request = make_whole_file_lock(mode);
  if (::fcntl(file.get(), F_OFD_SETLK, &request) != 0) {
    if (errno != EAGAIN && errno != EACCES && errno != ESTALE) throw_io_error("lock", path);
    return {};
  }
  struct stat linked{};
  if (::stat(path.c_str(), &linked) != 0 || !is_same_file(linked, file.status())) return {};
  return file;
}

bool is_file_locked(const std::filesystem::path& path) {
  const descriptor file = open_lock_file(path, O_RDONLY);
  if (!file) return false;
  struct flock request = make_whole_file_lock(lock_mode::exclusive);
  if (::fcntl(file.get(), F_OFD_GETLK, &request) != 0) throw_io_error("test the lock on", path);
  return request.l_type != F_UNLCK;
}

}  // namespace weir::runtime
