#include "weir/runtime/io/cpu_limit.hpp"

#include <algorithm>
#include <charconv>
#include <fstream>
#include <limits>
#include <ranges>
#include <thread>
#include <vector>

#include <sched.h>

namespace weir::runtime {
namespace {

namespace fs = std::filesystem;

enum class cgroup_version : std::uint8_t { v1, v2 };

std::vector<std::string> split_fields(std::string_view text, char separator) {
  return text | std::views::split(separator) | std::ranges::to<std::vector<std::string>>();
}

bool lists_cpu_controller(std::string_view names) {
  return std::ranges::contains(split_fields(names, ','), "cpu");
}

/// mountinfo writes a space, a tab, a newline or a backslash as a backslash and three octal digits.
fs::path unescape_mount_path(std::string text) {
  for (auto index = text.find('\\'); index != std::string::npos && index + 4 <= text.size();
       index = text.find('\\', index + 1)) {
    char decoded = 0;
    std::from_chars(text.data() + index + 1, text.data() + index + 4, decoded, 8);
    text.replace(index, 4, 1, decoded);
  }
  return text;
}

/// Each line is "ID:CONTROLLERS:PATH", and v2 lists no controllers.
std::optional<fs::path> find_own_cgroup(const fs::path& root, cgroup_version version) {
  std::ifstream cgroups(root / "proc/self/cgroup");
  for (std::string id, controllers, path; std::getline(cgroups, id, ':') &&
                                          std::getline(cgroups, controllers, ':') &&
                                          std::getline(cgroups, path);) {
    if (version == cgroup_version::v2 ? controllers.empty() : lists_cpu_controller(controllers)) return path;
  }
  return std::nullopt;
}

/// No quota is "max" in v2 and -1 in v1.
std::optional<std::int64_t> read_cpu_quota(const fs::path& directory, cgroup_version version) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (version == cgroup_version::v2) {
    std::ifstream(directory / "cpu.max") >> quota >> period;
  } else {
    std::ifstream(directory / "cpu.cfs_quota_us") >> quota;
    std::ifstream(directory / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return (quota - 1) / period + 1;
}

}  // namespace

std::optional<std::uint32_t> find_cpu_quota(const fs::path& root) {
  constexpr std::int64_t unlimited = std::numeric_limits<std::uint32_t>::max();
  std::int64_t lowest = unlimited;
  std::ifstream mounts(root / "proc/self/mountinfo");
  // Each line is "ID PARENT DEVICE ROOT MOUNT_POINT OPTIONS [TAG...] - TYPE SOURCE SUPER_OPTIONS".
  for (std::string line; std::getline(mounts, line);) {
    const std::vector<std::string> fields = split_fields(line, ' ');
    const auto separator = std::ranges::find(fields, "-");
    if (separator - fields.begin() < 6 || fields.end() - separator < 4) continue;
    const bool is_v2 = separator[1] == "cgroup2";
    if (!is_v2 && (separator[1] != "cgroup" || !lists_cpu_controller(separator[3]))) continue;
    const cgroup_version version = is_v2 ? cgroup_version::v2 : cgroup_version::v1;
    const std::optional<fs::path> cgroup = find_own_cgroup(root, version);
    if (!cgroup) continue;
    // A container may mount only its own part of the hierarchy.
    const fs::path below_mount = cgroup->lexically_relative(unescape_mount_path(fields[3]));
    if (below_mount.empty() || *below_mount.begin() == "..") continue;
    fs::path directory = root / unescape_mount_path(fields[4]).relative_path();
    for (const fs::path& name : "." / below_mount) {
      directory /= name;
      lowest = std::min(lowest, read_cpu_quota(directory, version).value_or(unlimited));
    }
  }
  return lowest == unlimited ? std::nullopt : std::optional(static_cast<std::uint32_t>(lowest));
}

std::uint32_t count_usable_cpus() {
  cpu_set_t mask;
  const std::uint32_t cpu_count = ::sched_getaffinity(0, sizeof mask, &mask) == 0
                                      ? CPU_COUNT(&mask)
                                      : std::max(std::thread::hardware_concurrency(), 1U);
  return std::min(cpu_count, find_cpu_quota().value_or(cpu_count));
}

}  // namespace weir::runtime
