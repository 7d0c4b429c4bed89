#include "weir/runtime/task/unread_input.hpp"

#include <fmt/core.h>

#include "weir/runtime/checkpoint/compatibility.hpp"
#include "weir/runtime/codec/value_writer.hpp"
#include "weir/runtime/core/error.hpp"
#include "weir/runtime/source/source.hpp"
#include "weir/runtime/task/split_set.hpp"

namespace weir::runtime {

std::optional<std::string> find_unread_input(const checkpoint& from, const plan& planned) {
  std::optional<std::string> first;
  std::size_t split_count = 0;
  for (const stage& source_stage : planned.stages()) {
    if (!source_stage.is_source()) continue;
    const auto found = from.operators.find(source_stage.id);
    source& input = *source_stage.definition->reads;
    stored_splits stored;
    field_layouts layouts;
    if (found != from.operators.end()) {
      stored = read_stored_splits(input, found->second);
      layouts = match_state(found->second, source_stage);
    }
    for (const std::string& id : source_stage.splits) {
      const auto split = stored.find(id);
      const bool is_new = split == stored.end();
      if (is_new ? !from.finished : !split->second.finished) continue;
      if (!is_new) {
        byte_reader position(split->second.position, &layouts);
        try {
          if (!input.has_grown(id, position)) continue;
        } catch (const checkpoint_error&) {
          // A finished job restores no position, so a replaced file is only unread input.
          if (!from.finished) throw;
        }
      }
      if (split_count++ > 0) continue;
      first = fmt::format("source '{}' has {}", source_stage.name, is_new ? "the new input" : "new data");
      // The id of a sole split, such as "file", identifies nothing.
      if (is_new || source_stage.splits.size() > 1)
        *first += fmt::format("{} '{}'", is_new ? "" : " in", printable(id));
    }
  }
  if (split_count > 1) *first += fmt::format(" (and {} more with unread data)", split_count - 1);
  return first;
}

}  // namespace weir::runtime
