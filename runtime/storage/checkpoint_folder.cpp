#include "weir/runtime/storage/checkpoint_folder.hpp"

#include <charconv>
#include <thread>

#include <fmt/core.h>

#include "weir/runtime/codec/value_writer.hpp"
#include "weir/runtime/core/error.hpp"
#include "weir/runtime/io/file_lock.hpp"

namespace weir::runtime {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view checkpoint_prefix = "checkpoint-";
constexpr std::string_view mark_prefix = "published-";
constexpr std::string_view lock_name = "lock";

std::string numbered(std::string_view prefix, checkpoint_id id) { return fmt::format("{}{:09}", prefix, id); }

std::vector<checkpoint_id> numbers_in(const fs::path& folder, std::string_view prefix) {
  std::vector<checkpoint_id> ids;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    checkpoint_id id = 0;
    std::from_chars(name.data() + std::min(prefix.size(), name.size()), name.data() + name.size(), id);
    if (name == numbered(prefix, id)) ids.push_back(id);
  }
  std::ranges::sort(ids, std::greater());
  return ids;
}

}  // namespace

fs::path checkpoint_folder::checkpoint_path(checkpoint_id id) const {
  return root_ / numbered(checkpoint_prefix, id);
}

fs::path checkpoint_folder::output_mark(checkpoint_id id) const { return root_ / numbered(mark_prefix, id); }

std::vector<checkpoint_id> checkpoint_folder::checkpoints() const {
  return numbers_in(root_, checkpoint_prefix);
}

std::vector<checkpoint_id> checkpoint_folder::output_marks() const { return numbers_in(root_, mark_prefix); }

void checkpoint_folder::check_savepoint_name(const std::string& name) const {
  constexpr std::size_t longest = 200;
  if (name.empty() || name.size() > longest || name.starts_with('.') || name.contains('/') ||
      printable(name) != name) {
    throw checkpoint_error(fmt::format(
        "'{}' cannot name a savepoint: use up to {} bytes of printable text, with no '/' and no leading '.'",
        printable(name, longest), longest));
  }
  if (fs::exists(savepoints() / name)) {
    throw checkpoint_error(
        fmt::format("the savepoint '{}' exists and is not replaced", (savepoints() / name).native()));
  }
}

descriptor checkpoint_folder::lock() const {
  // A killed process holds its lock until its memory is freed.
  constexpr int max_attempts = 50;
  for (int attempt = 0; attempt < max_attempts; ++attempt) {
    if (descriptor file = try_lock_file(root_ / lock_name, lock_mode::exclusive)) return file;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  throw checkpoint_error("another job is using the checkpoint directory '" + root_.native() + "'");
}

bool checkpoint_folder::is_locked() const { return is_file_locked(root_ / lock_name); }

std::set<std::string> names_in(const fs::path& folder) {
  std::set<std::string> names;
  std::error_code fault;
  for (fs::directory_iterator entry(folder, fault); entry != fs::end(entry); entry.increment(fault))
    names.insert(entry->path().filename());
  return names;
}

}  // namespace weir::runtime
