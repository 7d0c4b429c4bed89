#pragma once

#include <filesystem>

#include "weir/runtime/graph/plan.hpp"

/// Shows that a worker sees the same folders and input as the leader.
namespace weir::runtime {

/// While it lives, an empty hidden file lies in the checkpoint directory, if there is one, and in each output
/// folder.
class folder_probe {
 public:
  /// Throws if it cannot write there.
  folder_probe(const graph& built, const std::string& checkpoint_dir);
  folder_probe(const folder_probe&) = delete;
  folder_probe& operator=(const folder_probe&) = delete;
  ~folder_probe() { remove_files(); }

  const std::string& name() const { return name_; }

 private:
  void remove_files();

  std::string name_;
  std::vector<std::filesystem::path> files_;
};

/// Each node's `source::findings`, or nothing.
std::vector<std::string> findings_of(const graph& built);

/// Adopts the leader's `findings`, and tells what this process lacks of its `probe` files and `splits`.
std::optional<std::string> find_unseen(const graph& built, const std::string& checkpoint_dir,
                                       const std::string& probe, const split_lists& splits,
                                       const std::vector<std::string>& findings);

}  // namespace weir::runtime
