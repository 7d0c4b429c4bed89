#pragma once

#include "weir/runtime/io/descriptor.hpp"

// Advisory locks that hold across NFS clients. They need a regular file: NFS keeps a lock on a directory
// local to one client.

namespace weir::runtime {

enum class lock_mode : std::uint8_t { shared, exclusive };

/// Locks `path` without waiting, and creates it if necessary. The lock ends with the descriptor or the
/// process, and also excludes other descriptors of this process. Its holder may remove the file. The result
/// is empty if a conflicting lock exists, or if the file or its directory was removed meanwhile.
descriptor try_lock_file(const std::filesystem::path& path, lock_mode mode);

/// Takes no lock, and creates nothing.
bool is_file_locked(const std::filesystem::path& path);

}  // namespace weir::runtime
