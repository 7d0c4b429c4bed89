#include "weir/runtime/checkpoint/compatibility.hpp"

#include <algorithm>

#include "weir/runtime/checkpoint/version1.hpp"
#include "weir/runtime/core/error.hpp"

namespace weir::runtime {
namespace {

/// Whether the source that feeds `consumer` continues from a stored position.
bool resumes_input(const checkpoint& stored, const plan& planned, const stage& consumer) {
  const task_plan* upstream = &planned.tasks()[consumer.first_task];
  while (!upstream->channels.empty()) upstream = &planned.tasks()[upstream->channels.front().producer.task];
  return stored.operators.contains(upstream->of->id);
}

/// A retraction check affects no result, so it must not keep an edited query from resuming.
void drop_outdated_checks(checkpoint& stored, const plan& planned) {
  std::erase_if(stored.operators, [&](const auto& entry) {
    const auto& [id, state] = entry;
    return state.kind == operator_types::sql_retraction_check.stored_name &&
           std::ranges::none_of(planned.stages(), [&](const stage& each) {
             return each.id == id && describe_state(each).signature == state.signature;
           });
  });
}

}  // namespace

operator_state describe_state(const stage& of) {
  const auto& state = of.definition->state;
  return {.name = of.name,
          .kind = of.definition->kind.stored_name,
          .has_state = of.has_state(),
          .acts_on_commit = of.is_sink() || (of.is_source() && of.definition->reads->forgets_on_commit()),
          .settings = state ? state->settings : "",
          .shape = state && state->describe ? state->describe() : schema{"none"},
          .parts = {},
          .signature = state ? state->signature : 0};
}

field_layouts match_state(const operator_state& stored, const stage& of) {
  if (!stored.has_state || !of.has_state()) return {};
  const operator_state current = describe_state(of);
  try {
    if (stored.kind != current.kind) {
      throw checkpoint_error("it was a " + stored.kind + " and is now a " + current.kind);
    }
    if (stored.signature != current.signature ||
        (current.signature == 0 && stored.settings != current.settings)) {
      throw checkpoint_error("it had " + stored.settings + " and now has " + current.settings);
    }
    return match_schemas(stored.shape, current.shape);
  } catch (const checkpoint_error& mismatch) {
    throw checkpoint_error("operator '" + of.name +
                           "' cannot take over its stored state: " + mismatch.what());
  }
}

void require_recoverable(const plan& planned) {
  for (const stage& each : planned.stages()) {
    if (const auto obstacle = find_obstacle(describe_state(each).shape)) {
      throw pipeline_error("the state of operator '" + each.name + "' cannot be saved: " + *obstacle);
    }
    if (each.is_source() && !each.definition->reads->can_rewind()) {
      throw pipeline_error("source '" + each.name +
                           "' cannot read its input again, so a restart would lose records; run it without "
                           "checkpoints and supervision");
    }
  }
}

checkpoint adapt_to_plan(checkpoint stored, const plan& planned) {
  if (stored.format_version == 1) migrate_version1(stored, planned);
  drop_outdated_checks(stored, planned);
  for (const stage& each : planned.stages()) {
    const auto& state = each.definition->state;
    if (const auto found = stored.operators.find(each.id); found != stored.operators.end()) {
      match_state(found->second, each);
    } else if (state && state->requires_history && resumes_input(stored, planned, each)) {
      operator_state& added = stored.operators[each.id] = describe_state(each);
      added.parts.push_back({.keys = {}, .counts = {}, .bytes = std::make_shared<const std::string>()});
    }
  }
  return stored;
}

void require_all_claimed(const checkpoint& stored, const plan& planned) {
  for (const auto& entry : stored.operators) {
    const bool claimed = std::ranges::any_of(
        planned.stages(), [&](const stage& each) { return each.id == entry.first && each.has_state(); });
    if (entry.second.has_state && !claimed) {
      throw checkpoint_error(
          "no operator of this job claims the stored state of '" + entry.second.name + "' (id " +
          entry.first +
          "); drop the state with "
          "--allow-non-restored-state" +
          (entry.second.signature == 0 ? ", or in C++ give its successor that id as its name" : ""));
    }
  }
}

}  // namespace weir::runtime
