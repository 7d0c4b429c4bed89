#include "weir/api/sql/plan/explain.hpp"

#include <array>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "weir/api/sql/plan/changelog_analysis.hpp"
#include "weir/api/sql/plan/join_method.hpp"

namespace weir::sql::plan {
namespace {

std::string text(const expression_ptr& value) { return runtime::expression_text(*value); }
std::string text(const aggregate_call& call) { return call.text(); }
std::string text(const sort_key& key) {
  const char* const nulls =
      key.nulls_first == key.descending ? (key.nulls_first ? " NULLS FIRST" : " NULLS LAST") : "";
  return text(key.value) + (key.descending ? " DESC" : "") + nulls;
}

template <class T>
std::string text(const std::vector<T>& items) {
  std::vector<std::string> texts;
  for (const T& item : items) texts.push_back(text(item));
  return fmt::format("[{}]", fmt::join(texts, ", "));
}

std::string span_text(ticks milliseconds) {
  constexpr std::array<std::pair<ticks, const char*>, 4> units{
      {{86'400'000, "d"}, {3'600'000, "h"}, {60'000, "min"}, {1000, "s"}}};
  for (const auto& [length, name] : units) {
    if (milliseconds != 0 && milliseconds % length == 0)
      return fmt::format("{} {}", milliseconds / length, name);
  }
  return fmt::format("{} ms", milliseconds);
}

std::string text(const window_spec& window, const expression_ptr& time) {
  constexpr std::array names{"TUMBLE", "HOP", "CUMULATE", "SESSION"};
  const bool steps = window.kind == window_kind::hop || window.kind == window_kind::cumulate;
  return fmt::format("{}({}{}, {}{})", names[static_cast<std::size_t>(window.kind)], text(time),
                     steps ? ", " + span_text(window.step) : "", span_text(window.size),
                     window.offset != 0 ? ", offset " + span_text(window.offset) : "");
}

/// Nothing for an empty list.
template <class T>
std::string clause(const char* label, const std::vector<T>& items) {
  return items.empty() ? std::string() : fmt::format(" {} {}", label, text(items));
}

struct describer {
  const node& of;

  std::string operator()(const scan& does) const {
    std::vector<std::string> key;
    for (const std::size_t index : of.retracts ? get_changelog_key(*does.source) : column_indices())
      key.push_back(does.source->stored_layout().names[index]);
    return fmt::format("Scan {} [{}]{}{}", does.source->title.text, fmt::join(of.names(), ", "),
                       clause("partitions where", does.partition_filters),
                       key.empty() ? "" : fmt::format(" normalized by [{}]", fmt::join(key, ", ")));
  }
  std::string operator()(const values& does) const { return "Values " + text(does.rows); }
  std::string operator()(const project& does) const {
    std::vector<std::string> items;
    for (std::size_t i = 0; i < does.columns.size(); ++i) {
      items.push_back(text(does.columns[i]));
      if (items.back() != of.fields[i].name) items.back() += " AS " + of.fields[i].name;
    }
    return fmt::format("Project [{}]", fmt::join(items, ", "));
  }
  std::string operator()(const union_all& /*does*/) const { return "UnionAll"; }
  std::string operator()(const aggregate& does) const {
    const std::string rest = clause("group by", does.keys) + clause("compute", does.calls);
    if (does.window) return "WindowAggregate " + text(*does.window, does.time) + rest;
    return (does.time ? "WindowAggregate" : "GroupAggregate") + rest;
  }
  std::string operator()(const filter& does) const { return "Filter " + text(does.condition); }
  std::string operator()(const watermark& does) const {
    return fmt::format("Watermark for {} as {}", text(does.time), text(does.value));
  }
  std::string operator()(const assign_windows& does) const {
    return "Window " + text(does.window, does.time) + clause("partition by", does.partition_by);
  }
  std::string operator()(const unnest& does) const {
    return fmt::format("Unnest {}{}{}", text(does.collection), does.with_ordinality ? " with ordinality" : "",
                       does.outer ? " outer" : "");
  }
  std::string operator()(const join& does) const {
    constexpr std::array methods{"Join", "WindowJoin", "IntervalJoin", "TemporalJoin", "LookupJoin"};
    constexpr std::array kinds{"inner", "left", "right", "full", "semi", "anti", "mark"};
    const join_method method = method_of(does, *of.inputs[0], *of.inputs[1]);
    return fmt::format("{} {} on {}", methods[static_cast<std::size_t>(method.is)],
                       kinds[static_cast<std::size_t>(does.kind)], text(does.condition));
  }
  std::string operator()(const rank& does) const {
    return fmt::format("{} {} to {}{}{}{}", does.window_end ? "WindowRank" : "Rank", does.kept.first,
                       does.kept.last, clause("partition by", does.partition_by),
                       clause("order by", does.order_by), does.kept.later_wins ? " latest first" : "");
  }
  std::string operator()(const over& does) const {
    std::vector<sort_key> order = does.order_by;
    if (does.time) order.insert(order.begin(), {does.time});
    if (does.calls.empty()) return "Sort " + text(order);
    const auto& [by_rows, preceding, reversed] = does.frame;
    return fmt::format("Over{}{} {} {} preceding{}", clause("partition by", does.partition_by),
                       clause("order by", order), by_rows ? "rows" : "range",
                       !preceding ? "unbounded"
                       : by_rows  ? std::to_string(*preceding)
                                  : span_text(*preceding),
                       clause("compute", does.calls));
  }
  std::string operator()(const remember& does) const {
    if (does.from_upserts) return "Normalize by " + text(does.keys);
    return (does.as_upserts ? "Upsert by " : "Remember by ") + text(does.keys);
  }
  std::string operator()(const sink& does) const {
    return fmt::format("{} [{}]", does.target ? "Insert into " + does.target->title.text : "Result",
                       fmt::join(of.names(), ", "));
  }
};

/// Whether the operator keeps something for each key or row that no watermark frees.
bool grows(const node& of) {
  return std::visit(
      overloaded{
          [](const aggregate& does) { return !does.time && !does.keys.empty(); },
          [&](const join& does) {
            return method_of(does, *of.inputs[0], *of.inputs[1]).is == join_method::kind::regular;
          },
          [&](const rank& does) {
            return !does.window_end && (!does.partition_by.empty() || of.inputs[0]->updates);
          },
          [](const over& does) {
            return !does.time ||
                   (!does.partition_by.empty() && (does.frame.by_rows || !does.frame.preceding));
          },
          [&](const scan&) { return of.retracts; },
          [](const remember&) { return true; },
          [](const auto&) { return false; },
      },
      of.does);
}

class tree_writer {
 public:
  tree_writer(const std::vector<node_ptr>& sinks, const settings& configured)
      : configured_(configured), changelogs_(analyze_changelogs(in_order(sinks), configured)) {
    for (const node_ptr& each : in_order(sinks)) {
      for (const node_ptr& input : each->inputs) ++readers_[input.get()];
    }
    for (const node_ptr& root : sinks) write(*root, "", "");
  }

  std::string text;

 private:
  void write(const node& shown, const std::string& first_indent, const std::string& indent) {
    text += first_indent;
    if (readers_[&shown] > 1) {
      const auto [label, is_new] = labels_.emplace(&shown, labels_.size() + 1);
      text += is_new ? fmt::format("#{} ", label->second) : fmt::format("the rows of #{}\n", label->second);
      if (!is_new) return;
    }
    text += describe(shown);
    if (shown.updates) text += "  (updating)";
    text += format_state(shown);
    text += '\n';
    for (const node_ptr& input : shown.inputs) {
      write(*input, indent + "+- ", indent + (&input == &shown.inputs.back() ? "   " : "|  "));
    }
  }

  std::string format_state(const node& of) const {
    if (!grows(of) || configured_.batch) return {};
    if (const auto* memory = of.as<remember>();
        memory != nullptr && memory->as_upserts &&
        !needs_materializer(of, changelogs_.at(of.inputs[0].get()), configured_)) {
      return "  (no state)";
    }
    const auto format_ttl = [](ticks ttl) {
      return ttl == 0 ? "grows without bound" : "expires after " + span_text(ttl);
    };
    const ticks left = get_state_ttl(of, 0, configured_);
    const ticks right = get_state_ttl(of, 1, configured_);
    if (left == right) return "  (state " + format_ttl(left) + ")";
    return fmt::format("  (left state {}, right state {})", format_ttl(left), format_ttl(right));
  }

  const settings& configured_;
  std::map<const node*, changelog_properties> changelogs_;
  std::map<const node*, std::size_t> readers_;
  std::map<const node*, std::size_t> labels_;
};

}  // namespace

std::string describe(const node& described) { return std::visit(describer{described}, described.does); }

std::string explain(const std::vector<node_ptr>& sinks, const settings& configured) {
  return tree_writer(sinks, configured).text;
}

}  // namespace weir::sql::plan
