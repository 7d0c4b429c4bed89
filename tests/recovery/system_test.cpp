#include <fstream>

#include "support/catch.hpp"
#include "support/scratch.hpp"
#include "weir/runtime/io/cpu_limit.hpp"
#include "weir/runtime/io/file_lock.hpp"

namespace weir::test {
namespace {

using runtime::lock_mode;

struct mock_cgroups {
  void write_file(const std::string& name, const std::string& text) const {
    const std::filesystem::path path = root / name;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path) << text << '\n';
  }
  void set_v1_quota(const std::string& directory, int quota) const {
    write_file(directory + "/cpu.cfs_quota_us", std::to_string(quota));
    write_file(directory + "/cpu.cfs_period_us", "100000");
  }
  std::uint32_t get_quota_or_zero() const { return runtime::find_cpu_quota(root / "").value_or(0); }

  scratch_folder root;
};

TEST_CASE_METHOD(mock_cgroups, "the CPU quota in cgroup v2 is the lowest along the path, rounded up") {
  CHECK(get_quota_or_zero() == 0);
  write_file("proc/self/cgroup", "0::/outer/pod:1/inner");
  write_file("proc/self/mountinfo", "30 23 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw");
  write_file("sys/fs/cgroup/outer/pod:1/inner/cpu.max", "max 100000");
  write_file("sys/fs/cgroup/outer/sibling/cpu.max", "100000 100000");
  CHECK(get_quota_or_zero() == 0);
  write_file("sys/fs/cgroup/outer/pod:1/cpu.max", "800000 100000");
  CHECK(get_quota_or_zero() == 8);
  write_file("sys/fs/cgroup/outer/cpu.max", "250000 100000");
  CHECK(get_quota_or_zero() == 3);
  write_file("sys/fs/cgroup/cpu.max", "50000 100000");
  CHECK(get_quota_or_zero() == 1);
}

TEST_CASE_METHOD(mock_cgroups, "the CPU quota in cgroup v1 is read below the mounted part of the hierarchy") {
  write_file("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/abc/job\n0::/");
  write_file("proc/self/mountinfo",
             "35 30 0:30 / /cg/cpuset rw - cgroup cgroup rw,cpuset\n"
             "36 30 0:31 /docker/xyz /cg/foreign rw - cgroup cgroup rw,cpu,cpuacct\n"
             "37 30 0:31 /docker/abc /cg/cpu\\040limits rw - cgroup cgroup rw,cpu,cpuacct\n"
             "38 30 0:32 / /cg/unified rw - cgroup2 cgroup2 rw");
  set_v1_quota("cg/cpuset", 100000);
  set_v1_quota("cg/foreign", 100000);
  set_v1_quota("cg/cpu limits/job", -1);
  CHECK(get_quota_or_zero() == 0);
  set_v1_quota("cg/cpu limits", 400000);
  CHECK(get_quota_or_zero() == 4);
  set_v1_quota("cg/cpu limits/job", 200000);
  CHECK(get_quota_or_zero() == 2);
}

TEST_CASE("a file lock excludes other descriptors until its own is closed") {
  const scratch_folder directory;
  const std::string path = directory / "lock";
  CHECK_FALSE(runtime::is_file_locked(path));
  {
    const runtime::descriptor held = runtime::try_lock_file(path, lock_mode::shared);
    CHECK(held);
    CHECK(runtime::try_lock_file(path, lock_mode::shared));
    CHECK_FALSE(runtime::try_lock_file(path, lock_mode::exclusive));
    CHECK(runtime::is_file_locked(path));
  }
  CHECK_FALSE(runtime::is_file_locked(path));
  CHECK(runtime::try_lock_file(path, lock_mode::exclusive));
  CHECK_FALSE(runtime::try_lock_file(directory / "removed/lock", lock_mode::exclusive));
}

TEST_CASE("a failed close is an error that names the file") {
  runtime::descriptor never_opened(std::numeric_limits<int>::max());
  CHECK_THROWS_WITH(never_opened.close("part-0"), ContainsSubstring("cannot close 'part-0'"));
  CHECK_FALSE(never_opened);
}

}  // namespace
}  // namespace weir::test
