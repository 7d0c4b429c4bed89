#include "weir/runtime/files/commit_log.hpp"

#include <fcntl.h>

#include "weir/runtime/codec/codec.hpp"
#include "weir/runtime/core/random.hpp"
#include "weir/runtime/io/descriptor.hpp"

namespace weir::runtime {

commit_record commit_log::read_record(const std::filesystem::path& path) {
  if (path.is_relative()) {
    const std::scoped_lock lock(mutex_);
    return in_memory_[path];
  }
  if (!std::filesystem::exists(path)) return {};
  const descriptor file = descriptor::open(path, O_RDONLY);
  std::string bytes(file.status().st_size, '\0');
  bytes.resize(read_at(file, path, 0, bytes.data(), bytes.size()));
  return byte_reader(bytes).read<commit_record>();
}

void commit_log::write_record(const std::filesystem::path& path, const commit_record& record) {
  if (path.is_relative()) {
    const std::scoped_lock lock(mutex_);
    in_memory_[path] = record;
    return;
  }
  byte_writer bytes;
  bytes.write(record);
  // The checkpoint store empties this directory at each start.
  const std::filesystem::path temporary = path.parent_path() / "unfinished" / ("commit-" + unique_token());
  make_folders(temporary.parent_path());
  descriptor file = descriptor::open(temporary, O_WRONLY | O_CREAT | O_EXCL);
  write_all(file, temporary, bytes.view());
  file.sync(temporary);
  file.close(temporary);
  std::filesystem::rename(temporary, path);
}

}  // namespace weir::runtime
