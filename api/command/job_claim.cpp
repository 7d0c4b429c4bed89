#include "weir/api/command/job_claim.hpp"

#include <algorithm>
#include <fstream>

#include <fcntl.h>

#include "weir/runtime/core/error.hpp"
#include "weir/runtime/storage/operations.hpp"

namespace weir::command {

job_claim::job_claim(const std::filesystem::path& directory, statement_fingerprint statement)
    : directory_(directory), note_(directory / "statement"), statement_(statement) {
  runtime::make_folders(directory);
  found_ = directory_.checkpoints();
}

void job_claim::check(std::span<const statement_fingerprint> others) const {
  std::uint64_t claimed = 0;
  if (found_.empty() || !(std::ifstream(note_) >> claimed) || statement_.matches(claimed)) return;
  const bool has_moved =
      std::ranges::any_of(others, [&](const statement_fingerprint& other) { return other.matches(claimed); });
  if (!has_moved && !runtime::has_finished(directory_.root())) return;
  throw checkpoint_error(
      "'" + directory_.root().native() + "' holds the " + (has_moved ? "" : "finished ") +
      "job of another statement. Jobs go by their place in the script, so add new ones at its end, "
      "or use a new checkpoint directory");
}

void job_claim::note_before_run() const {
  if (found_.empty()) write();
}

void job_claim::note_after_run() const {
  if (!found_.empty() && directory_.checkpoints() != found_) write();
}

void job_claim::write() const {
  // Another job has it, and this one is refused.
  if (directory_.is_locked()) return;
  runtime::descriptor file = runtime::descriptor::open(note_, O_WRONLY | O_CREAT | O_TRUNC | O_DSYNC);
  write_all(file, note_, std::to_string(statement_.current));
  file.close(note_);
}

}  // namespace weir::command
