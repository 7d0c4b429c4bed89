#include "weir/runtime/checkpoint/version1.hpp"

#include <algorithm>
#include <ranges>

namespace weir::runtime {
namespace {

/// Version 1 stored the names of the fields of the engine's own structs, where there are now indices.
void migrate_fields(schema& stored, const schema& current) {
  if (current.type == "struct" && !current.parts.empty() && current.parts[0].field == "0")
    stored = index_fields(std::move(stored));
  for (auto&& [stored_part, current_part] : std::views::zip(stored.parts, current.parts))
    migrate_fields(stored_part, current_part);
}

}  // namespace

void migrate_version1(checkpoint& stored, const plan& planned) {
  for (const stage& each : planned.stages()) {
    const auto found = stored.operators.find(each.id);
    const auto& state = each.definition->state;
    if (found == stored.operators.end() || !state) continue;
    operator_state& migrated = found->second;
    if (state->describe) migrate_fields(migrated.shape, state->describe());
    if (migrated.settings == state->version1_settings) migrated.signature = state->signature;
  }
  // A changelog with a PROCTIME() column had its watermarks made outside its source. The keyed operators
  // after that keep their own watermark, so nothing is lost.
  std::erase_if(stored.operators, [&](const auto& entry) {
    return entry.second.kind == operator_types::sql_watermark.stored_name &&
           !std::ranges::contains(planned.stages(), entry.first, &stage::id);
  });
  stored.format_version = current_format_version;
}

}  // namespace weir::runtime
