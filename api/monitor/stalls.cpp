#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "weir/api/monitor/examination.hpp"
#include "weir/api/monitor/wording.hpp"

namespace weir::monitor {
namespace {

/// One of the things whose least watermark an operator goes by: a split, or a shard of a later step.
struct feed {
  const operator_metrics* origin;
  const shard_metrics* shard;
  /// Null for a whole shard.
  const split_metrics* split;
  timestamp watermark;
  bool idle;

  bool has_spoken() const { return watermark != timestamp::min(); }
  std::uint64_t records() const { return split != nullptr ? split->records : shard->records_in; }
  bool is_in(split_state state) const { return split != nullptr && split->state == state; }

  std::string words() const {
    if (split == nullptr || (origin->splits.size() == 1 && origin->shards.size() == 1))
      return fmt::format("input '{}'", origin->name);
    return fmt::format("split '{}' of '{}'", split->id, origin->name);
  }
};

std::vector<feed> feeds_of(const upstream& feeding) {
  std::vector<feed> feeds;
  for (const operator_metrics* origin : feeding.origins) {
    for (const split_metrics& split : origin->splits) {
      feeds.push_back({origin, &origin->shards[split.shard], &split,
                       split.watermark.value_or(timestamp::min()), split.state == split_state::idle});
    }
    for (const shard_metrics& shard : origin->shards) {
      if (origin->splits.empty() && !shard.finished)
        feeds.push_back({origin, &shard, nullptr, shard.watermark.value_or(timestamp::min()), shard.idle});
    }
  }
  return feeds;
}

duration distance(timestamp from, timestamp to) {
  return duration(runtime::saturating_subtract(runtime::to_ticks(to), runtime::to_ticks(from)));
}

/// An operator with results that wait for the watermark, and the feed that decides it.
class stall {
 public:
  stall(examination& look, const operator_metrics& waiting, const std::vector<feed>& feeds)
      : look_(look),
        waiting_(waiting),
        // When all are idle, the furthest counts.
        slowest_(*std::ranges::min_element(feeds,
                                           [](const feed& a, const feed& b) {
                                             return a.idle != b.idle ? b.idle
                                                    : a.idle         ? a.watermark > b.watermark
                                                                     : a.watermark < b.watermark;
                                           })),
        furthest_(std::ranges::max(feeds, {}, &feed::watermark).watermark),
        needed_(distance(waiting.total.watermark.value_or(timestamp::min()), *waiting.next_due)) {
    others_suffice_ = slowest_.has_spoken()
                          ? distance(slowest_.watermark, furthest_) >= std::max(needed_, duration(1))
                          : furthest_ >= *waiting.next_due;
    standing_ =
        std::min(lasted("stands", runtime::to_ticks(slowest_.watermark)),
                 lasted("waits", runtime::to_ticks(waiting.total.watermark.value_or(timestamp::min()))));
    silent_ = lasted("silent", static_cast<std::int64_t>(slowest_.records()));
    if (others_suffice_) behind_ = lasted("behind", runtime::to_ticks(*waiting.next_due));
  }

  bool is_worth_a_word() const {
    // Backpressure stops a split too, and then the fault lies downstream.
    const bool has_run_dry = slowest_.split != nullptr && !slowest_.is_in(split_state::reading);
    if (slowest_.shard->blocked_share > 0.5 && !has_run_dry) return false;
    // With no event time at all, as in batch mode, results are meant to come at the end.
    if (!slowest_.origin->makes_watermarks && !others_suffice_) return false;
    // On a sparse stream, time often stands for a while without making any result overdue.
    const duration bearable = std::clamp(needed_, look_.patience, 6 * look_.patience);
    return behind_ >= look_.patience || standing_ >= bearable;
  }

  diagnosis describe() const {
    const auto [cause, remedy] = explain();
    return {.kind = ailment::stalled_watermark,
            .culprit = slowest_.origin->name,
            .part = slowest_.split != nullptr ? slowest_.split->id : "",
            .waiting = waiting_.name,
            .since = look_.job.at - std::max(standing_, behind_),
            .title = fmt::format("No output from '{}': {} holds the watermark back", waiting_.name,
                                 slowest_.words()),
            .details = cause + " " + what_waits(),
            .remedy = remedy};
  }

 private:
  duration lasted(std::string_view what, std::int64_t at) const {
    return look_.lasted(fmt::format("{} {} {} {}", what, waiting_.name, slowest_.words(), at));
  }

  /// Without its date, if the text has just given the same one for the slowest.
  std::string later_time(timestamp time) const {
    const std::string text = time_text(time);
    const std::string date = text.substr(0, text.find(' ') + 1);
    return slowest_.has_spoken() && time_text(slowest_.watermark).starts_with(date) ? text.substr(date.size())
                                                                                    : text;
  }

  std::string what_waits() const {
    const shard_metrics& held = waiting_.total;
    const auto [count, noun] = held.windows > 0  ? std::pair(held.windows, "window")
                               : held.timers > 0 ? std::pair(held.timers, "timer")
                                                 : std::pair(held.state_entries, "record");
    return fmt::format("{} wait{}; the next needs {}.", counted(count, noun), count == 1 ? "s" : "",
                       later_time(*waiting_.next_due));
  }

  /// The cause and the remedy.
  std::pair<std::string, std::string> explain() const {
    const operator_metrics& origin = *slowest_.origin;
    if (!origin.makes_watermarks) {
      return {"It has no event time, so it has no watermark until it ends.",
              origin.is_sql ? "Give its table a WATERMARK clause, as every input of this operator needs one."
                            : "Give it event_time(...), as every input of this operator needs one."};
    }
    const std::string stands = slowest_.has_spoken()
                                   ? "its watermark stands at " + time_text(slowest_.watermark)
                                   : "it has no watermark yet";
    if (slowest_.is_in(split_state::unreachable))
      return {"It cannot be read for now, and " + stands + ".",
              "Check that its server is up and can be reached."};
    if (silent_ >= look_.patience / 2) {
      const std::string others =
          others_suffice_ ? ", while others have reached " + later_time(furthest_) : "";
      return {fmt::format("It has had no record for {}, and {}{}.", rounded(silent_), stands, others),
              remedy_for_silence()};
    }
    if (standing_ >= look_.patience / 2) {
      return {fmt::format("Its records have not moved time on for {}: {}.", rounded(standing_), stands),
              origin.disorder ? "Check their timestamps: they may be constant, in the wrong unit, or behind "
                                "one stray from the future."
              : origin.is_sql ? "Check the expression in its table's WATERMARK clause."
                              : "Its watermarks are explicit, so check that it gives them."};
    }
    return {fmt::format("It is {} behind the furthest input: {}.",
                        rounded(distance(slowest_.watermark, furthest_)), stands),
            "Results follow the slowest input, so let its producer catch up or check its clock."};
  }

  std::string remedy_for_silence() const {
    if (slowest_.origin->is_sql) {
      return others_suffice_
                 ? "If it may be quiet, SET 'table.exec.source.idle-timeout' so that the others go on."
                 : "Only a later row, or the end of the input, closes the last window.";
    }
    return others_suffice_
               ? "If it may be quiet, add .idle_after(...) to its watermarks so that the others go on."
               : "If the input may be quiet, add .advance_when_quiet(...) to its watermarks so that the last "
                 "window closes.";
  }

  examination& look_;
  const operator_metrics& waiting_;
  feed slowest_;
  timestamp furthest_;
  /// How far the watermark has to go.
  duration needed_;
  /// Without the slowest, the next result would be due.
  bool others_suffice_ = false;
  duration standing_{};
  duration silent_{};
  duration behind_{};
};

}  // namespace

upstream upstream_of(const job_metrics& job, const operator_metrics& of) {
  upstream found{{}, {&of}};
  std::set<std::size_t> seen;
  for (std::size_t i = 0; i < found.between.size(); ++i) {
    for (const operator_input& input : found.between[i]->inputs) {
      const operator_metrics& producer = job.operators[input.from];
      if (!seen.insert(input.from).second) continue;
      (producer.makes_watermarks || producer.inputs.empty() ? found.origins : found.between)
          .push_back(&producer);
    }
  }
  return found;
}

void find_stalls(examination& look) {
  std::set<std::pair<std::string, std::string>> blamed;
  for (const operator_metrics& each : look.job.operators) {
    if (!each.next_due) continue;
    const upstream feeding = upstream_of(look.job, each);
    const std::vector<feed> feeds = feeds_of(feeding);
    if (feeds.empty() ||
        std::ranges::any_of(feeding.between, [](const auto* step) { return is_stuck(*step); }))
      continue;
    const stall suspected(look, each, feeds);
    if (!suspected.is_worth_a_word()) continue;
    diagnosis made = suspected.describe();
    if (blamed.emplace(made.culprit, made.part).second) look.found.push_back(std::move(made));
  }
}

}  // namespace weir::monitor
