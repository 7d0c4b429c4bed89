#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace weir::runtime {

/// The lowest CPU quota of this process's cgroup and its ancestors, in cgroup v1 or v2, rounded up to whole
/// CPUs. `root` is prefixed to /proc and to the mount points.
std::optional<std::uint32_t> find_cpu_quota(const std::filesystem::path& root = "/");

/// The CPUs in this process's affinity mask, capped by its quota.
std::uint32_t count_usable_cpus();

}  // namespace weir::runtime
