#include "weir/api/monitor/diagnostician.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "weir/api/monitor/wording.hpp"

namespace weir::monitor {
namespace {

void find_no_input(examination& look) {
  if (look.job.records_in > 0 || look.job.operators.empty()) return;
  const duration waited = look.lasted("no input");
  if (waited < look.patience) return;
  const operator_metrics& source = look.job.operators.front();
  look.found.push_back({.kind = ailment::no_input,
                        .culprit = source.name,
                        .since = look.job.at - waited,
                        .title = fmt::format("No record has come from '{}' or any other source", source.name),
                        .details = fmt::format("The job has waited for {}.", rounded(waited)),
                        .remedy = "Check that it reads the right place, and that something writes there."});
}

const char* remedy_for_bottleneck(const operator_metrics& each) {
  if (each.is_sink) return "Check the system or the function that it writes to.";
  if (each.is_async) {
    return each.is_sql ? "Raise 'table.exec.async-lookup.buffer-capacity', or make the database faster."
                       : "Raise its capacity, or make the service faster.";
  }
  if (each.is_single) return "It has no key, so it runs on one core: aggregate by a key first.";
  return each.is_sql ? "Give the job more threads or nodes."
                     : "Give it more parallelism, or move calls that block to map_async.";
}

void find_bottleneck(examination& look, const operator_metrics& each) {
  if (!is_saturated(each)) return;
  const operator_metrics* held_up = &look.job.operators[each.inputs.front().from];
  for (const operator_input& input : each.inputs) {
    const operator_metrics& producer = look.job.operators[input.from];
    if (producer.total.blocked_share > held_up->total.blocked_share) held_up = &producer;
  }
  if (held_up->total.blocked_share < 0.5 && !is_stuck(each)) return;
  const duration lasted = look.lasted("bottleneck " + each.name);
  // A hot key is the reason, and has another remedy.
  const auto explains_it = [&](const diagnosis& known) {
    return known.kind == ailment::hot_key && known.culprit == each.name;
  };
  if (lasted < look.patience || std::ranges::any_of(look.found, explains_it)) return;
  diagnosis made{.kind = ailment::bottleneck,
                 .culprit = each.name,
                 .waiting = held_up->name,
                 .since = look.job.at - lasted,
                 .title = fmt::format("'{}' is the bottleneck", each.name),
                 .details = fmt::format("It is busy {} of the time, and '{}' waits for it {} of the time.",
                                        percent(each.total.busy_share), held_up->name,
                                        percent(held_up->total.blocked_share))};
  if (is_stuck(each)) made.details = "It is busy all of the time, and has not finished a batch lately.";
  made.remedy = remedy_for_bottleneck(each);
  look.found.push_back(std::move(made));
}

/// A common key does no harm until it is more than a shard's fair share and keeps that shard busy.
void find_hot_key(examination& look, const operator_metrics& each) {
  if (!each.top_key || each.top_key->share * static_cast<double>(each.shards.size()) < 1.2) return;
  const key_share& top = *each.top_key;
  const double busy = each.shards[top.shard].busy_share;
  // A combiner may have folded the key's records before they reach the shard.
  const bool gets_more = each.shards[top.shard].in_per_second * static_cast<double>(each.shards.size()) >=
                         1.2 * each.total.in_per_second;
  if (busy < 0.5 || !gets_more) return;
  const duration lasted = look.lasted("hot " + each.name + " " + top.key);
  if (lasted < look.patience) return;
  look.found.push_back(
      {.kind = ailment::hot_key,
       .culprit = each.name,
       .part = top.key,
       .since = look.job.at - lasted,
       .title = fmt::format("Key '{}' is hot in '{}'", top.key, each.name),
       .details = fmt::format("It has about {} of the records, and keeps shard {} busy {} of the time.",
                              percent(top.share), top.shard, percent(busy)),
       .remedy = "More shards cannot help one key: split it with a finer key, and merge the parts in a "
                 "second step."});
}

void find_late_records(examination& look, const operator_metrics& each) {
  const auto count_of = [&](const char* cause) {
    const auto found = each.total.left_out.find(cause);
    return found == each.total.left_out.end() ? 0 : found->second;
  };
  const std::uint64_t late = count_of("late") + count_of("partly_late");
  if (late == 0 || !each.lateness) return;
  std::optional<duration> disorder;
  for (const operator_metrics* origin : upstream_of(look.job, each).origins)
    disorder = std::max(disorder, origin->disorder);
  const auto bound = [&](duration more) {
    return rounded_up(
        duration(runtime::saturating_add(disorder.value_or(duration(0)).count(), more.count())));
  };
  const std::string for_most = bound(each.lateness->for_99_percent);
  const std::string for_all = bound(each.lateness->for_all);
  look.found.push_back(
      {.kind = ailment::late_records,
       .culprit = each.name,
       .since = look.job.at - look.lasted("late " + each.name),
       .title = fmt::format("{} came too late for '{}'", counted(late, "record"), each.name),
       .details = disorder
                      ? fmt::format("The disorder bound is {}; {} would have kept 99% of them, and {} all.",
                                    rounded(*disorder), for_most, for_all)
                      : fmt::format("Watermarks {} further back would have kept 99% of them, and {} all.",
                                    for_most, for_all),
       .remedy = each.is_sql ? "Widen the interval in the table's WATERMARK clause."
                             : "Raise the bound, or read them from the operator's late output."});
}

void find_restarts(examination& look) {
  std::map<std::string, std::vector<const restart_record*>> by_culprit;
  for (const restart_record& each : look.job.recent_restarts) by_culprit[each.operator_name].push_back(&each);
  const bool some_forgotten = look.job.recent_restarts.size() < look.job.actor_restarts + look.job.rollbacks;
  for (const auto& [culprit, restarts] : by_culprit) {
    look.found.push_back(
        {.kind = ailment::restart,
         .culprit = culprit,
         .since = restarts.front()->at,
         .title =
             fmt::format("{}{}{}", some_forgotten ? "At least " : "", counted(restarts.size(), "restart"),
                         culprit.empty() ? " of the whole job" : " because of '" + culprit + "'"),
         .details = fmt::format("The last was at {}: {}.",
                                time_text(std::chrono::floor<std::chrono::seconds>(restarts.back()->at)),
                                restarts.back()->text()),
         .remedy = culprit.empty() ? "If it goes on, check the nodes and the network."
                                   : "If it goes on, mend the cause before the restart budget runs out."});
  }
}

/// It rose in every period, and about as fast in the last as in the first.
template <class Sizes>
bool keeps_growing(const Sizes& sizes, std::uint64_t Sizes::value_type::* measure, std::uint64_t least) {
  const auto at = [&](std::size_t i) { return sizes[i].*measure; };
  const std::size_t last = sizes.size() - 1;
  for (std::size_t i = 0; i < last; ++i) {
    if (at(i + 1) <= at(i)) return false;
  }
  return at(last) >= least && 2 * (at(last) - at(last / 2)) >= at(last / 2) - at(0);
}

}  // namespace

void diagnostician::find_growing_state(examination& look, const operator_metrics& each) {
  constexpr std::size_t periods = 6;
  std::deque<state_size>& sizes = sizes_[each.id];
  if (sizes.empty() || look.job.elapsed - sizes.back().elapsed >= patience_)
    sizes.push_back({look.job.elapsed, each.total.state_entries, each.total.state_bytes});
  if (sizes.size() > periods + 1) sizes.pop_front();
  if (sizes.size() <= periods || each.state_expires || each.is_sink) return;
  const bool by_entries = keeps_growing(sizes, &state_size::entries, 10'000);
  if (!by_entries && !keeps_growing(sizes, &state_size::bytes, 1'000'000)) return;
  const auto size_text = [&](const state_size& size) {
    return by_entries ? grouped(size.entries) + " entries" : bytes_text(size.bytes);
  };
  const duration span = sizes.back().elapsed - sizes.front().elapsed;
  look.found.push_back(
      {.kind = ailment::growing_state,
       .culprit = each.name,
       .since = look.job.at - span - look.lasted("grows " + each.name),
       .title = fmt::format("The state of '{}' keeps growing", each.name),
       .details = fmt::format("It went from {} to {} in {}, and no window or time to live frees it.",
                              size_text(sizes.front()), size_text(sizes.back()), rounded(span)),
       .remedy = each.is_sql ? "SET 'table.exec.state.ttl', or group by a window."
                             : "Give its keys a time_to_live, or clear them from a timer."});
}

std::vector<diagnosis> diagnostician::examine(const job_metrics& job) {
  if (job.is_worker) return {};
  examination look{job, patience_, onsets_};
  if (job.status == job_status::running && !job.between_attempts) {
    find_no_input(look);
    find_stalls(look);
    find_slow_checkpoint(look);
    for (const operator_metrics& each : job.operators) {
      find_hot_key(look, each);
      find_bottleneck(look, each);
      find_growing_state(look, each);
    }
    if (!ending_) conditions_ = look.found;
  } else if (job.status != job_status::running) {
    look.found = conditions_;
    // The end of the input has closed every window, and records may have come since the last look.
    std::erase_if(look.found, [&](const diagnosis& each) {
      return (each.kind == ailment::stalled_watermark && job.status == job_status::finished) ||
             (each.kind == ailment::no_input && job.records_in > 0);
    });
  }
  for (const operator_metrics& each : job.operators) find_late_records(look, each);
  find_restarts(look);
  onsets_ = std::move(look.holding);
  std::ranges::stable_sort(look.found, {}, &diagnosis::kind);
  return std::move(look.found);
}

}  // namespace weir::monitor
