#include "weir/runtime/core/thread.hpp"

#include <fmt/core.h>

#include "weir/runtime/core/error.hpp"

namespace weir::runtime {

void throw_thread_error(std::string_view purpose, const std::system_error& cause) {
  throw error(fmt::format(
      "cannot create a thread for {}: {}; lower --threads, or raise the limit on threads (ulimit -u, the "
      "cgroup's pids.max) or on address space (ulimit -v)",
      purpose, cause.code().message()));
}

}  // namespace weir::runtime
