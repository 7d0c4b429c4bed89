#include "weir/runtime/wire/shared_view.hpp"

#include <set>

#include <fcntl.h>
#include <fmt/core.h>

#include "weir/runtime/core/error.hpp"
#include "weir/runtime/core/random.hpp"
#include "weir/runtime/graph/identity.hpp"
#include "weir/runtime/io/descriptor.hpp"

namespace weir::runtime {
namespace {

namespace fs = std::filesystem;

/// With what each is for.
std::map<fs::path, std::string_view> shared_folders(const graph& built, const std::string& checkpoint_dir) {
  std::map<fs::path, std::string_view> folders;
  if (!checkpoint_dir.empty()) folders[checkpoint_dir] = "checkpoint directory";
  for (const node& each : built.nodes) {
    if (!each.output_folder.empty()) folders[each.output_folder] = "output folder";
  }
  return folders;
}

std::optional<std::string> find_missing_input(const graph& built, const split_lists& splits,
                                              const std::vector<std::string>& findings) {
  const std::vector<identity> identities = identify(built);
  for (node_id id = 0; id < built.nodes.size(); ++id) {
    const auto& reads = built.nodes[id].reads;
    if (!reads || reads->bound_to_process()) continue;
    if (!findings.at(id).empty()) {
      reads->adopt(findings[id]);
      continue;
    }
    const std::vector<std::string> listed = reads->splits();
    const std::set<std::string> own(listed.begin(), listed.end());
    for (const std::string& split : splits.at(identities[id].id)) {
      if (!own.contains(split)) return fmt::format("its source '{}' lacks '{}'", identities[id].name, split);
    }
  }
  return std::nullopt;
}

}  // namespace

folder_probe::folder_probe(const graph& built, const std::string& checkpoint_dir)
    : name_(".probe-" + unique_token()) {
  try {
    for (const auto& entry : shared_folders(built, checkpoint_dir)) {
      make_folders(entry.first);
      descriptor::open(files_.emplace_back(entry.first / name_), O_WRONLY | O_CREAT);
    }
  } catch (...) {
    remove_files();
    throw;
  }
}

void folder_probe::remove_files() {
  std::error_code gone;
  for (const fs::path& file : files_) fs::remove(file, gone);
}

std::vector<std::string> findings_of(const graph& built) {
  std::vector<std::string> all;
  for (const node& each : built.nodes) all.push_back(each.reads ? each.reads->findings() : "");
  return all;
}

std::optional<std::string> find_unseen(const graph& built, const std::string& checkpoint_dir,
                                       const std::string& probe, const split_lists& splits,
                                       const std::vector<std::string>& findings) {
  try {
    for (const auto& [folder, purpose] : shared_folders(built, checkpoint_dir)) {
      if (!fs::exists(folder / probe)) {
        return fmt::format("its {} '{}' is not the leader's; all nodes must share that folder", purpose,
                           fs::absolute(folder).native());
      }
    }
    if (const auto missing = find_missing_input(built, splits, findings)) throw error(*missing);
    return std::nullopt;
  } catch (const std::exception& obstacle) {
    return std::string(obstacle.what()) + "; all nodes must see the same input and folders";
  }
}

}  // namespace weir::runtime
