#include "weir/runtime/storage/operations.hpp"

#include <array>
#include <thread>

#include <fcntl.h>
#include <fmt/core.h>

#include "weir/runtime/codec/value_writer.hpp"
#include "weir/runtime/storage/checkpoint_file.hpp"
#include "weir/runtime/storage/checkpoint_folder.hpp"

namespace weir::runtime {
namespace {

namespace fs = std::filesystem;

std::uint64_t size_of(const operator_state& state) {
  std::uint64_t bytes = 0;
  for (const state_part& part : state.parts) bytes += part.bytes->size();
  return bytes;
}

std::string describe_contents(const checkpoint& stored) {
  using row = std::array<std::string, 6>;
  std::multimap<std::uint64_t, row, std::greater<>> by_size;
  std::uint64_t total = 0;
  for (const auto& [id, state] : stored.operators) {
    if (!state.has_state) continue;
    total += size_of(state);
    by_size.emplace(size_of(state), row{printable(state.name), printable(state.kind), printable(id),
                                        std::to_string(state.parts.size()), std::to_string(size_of(state)),
                                        printable(state.settings)});
  }
  std::vector<row> rows{{"operator", "kind", "id", "instances", "bytes", "settings"}};
  for (const auto& entry : by_size) rows.push_back(entry.second);
  std::array<std::size_t, std::tuple_size_v<row>> widths{};
  for (const row& each : rows) {
    for (std::size_t i = 0; i < each.size(); ++i) widths[i] = std::max(widths[i], each[i].size());
  }
  std::string text = fmt::format("checkpoint {}: {} bytes of state{}\n", stored.id, total,
                                 stored.finished ? "; the job has finished" : "");
  for (const row& each : rows) {
    text += fmt::format("{:<{}}  {:<{}}  {:<{}}  {:>{}}  {:>{}}{}{}\n", each[0], widths[0], each[1],
                        widths[1], each[2], widths[2], each[3], widths[3], each[4], widths[4],
                        each[5].empty() ? "" : "  ", each[5]);
  }
  return text;
}

checkpoint read_newest(const checkpoint_folder& folder) {
  while (true) {
    const std::vector<checkpoint_id> ids = folder.checkpoints();
    if (ids.empty()) throw checkpoint_error("there is no checkpoint in '" + folder.root().native() + "'");
    try {
      return read_checkpoint(folder.checkpoint_path(ids.front())).contents;
    } catch (const error&) {
      // A running job may have pruned it meanwhile.
      if (folder.checkpoints() == ids) throw;
    }
  }
}

}  // namespace

fs::path request_savepoint(const fs::path& directory, const std::string& name) {
  const checkpoint_folder folder(directory);
  folder.check_savepoint_name(name);
  if (!folder.is_locked())
    throw checkpoint_error("no job is running with the checkpoint directory '" + directory.native() + "'");
  const fs::path request = folder.requests() / name;
  make_folders(folder.requests());
  descriptor::open(request, O_WRONLY | O_CREAT).close(request);
  while (fs::exists(request) && folder.is_locked())
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  const bool unanswered = fs::remove(request);
  fs::path taken = folder.savepoints() / name;
  if (fs::exists(taken)) return taken;
  throw checkpoint_error(unanswered ? "the job ended before the savepoint was taken"
                                    : "the job could not store the savepoint; its own messages say why");
}

bool has_finished(const fs::path& directory) {
  const checkpoint_folder folder(directory);
  try {
    const std::vector<checkpoint_id> ids = folder.checkpoints();
    return !ids.empty() && read_checkpoint_head(folder.checkpoint_path(ids.front())).contents.finished;
  } catch (const std::runtime_error&) {
    return false;
  }
}

std::string describe_checkpoint(const fs::path& path) {
  if (!fs::is_directory(path)) return describe_contents(read_checkpoint(path).contents);
  const checkpoint_folder folder(path);
  std::string text = describe_contents(read_newest(folder));
  for (const std::string& name : names_in(folder.savepoints()))
    text += "savepoint: " + printable(name) + "\n";
  return text;
}

}  // namespace weir::runtime
