// A frozen copy of release 0.1.0's EXPLAIN, whose text that release stored. Its output never changes.
#include "weir/api/sql/version1/plan_text.hpp"

#include <array>

#include <boost/algorithm/hex.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "weir/api/sql/plan/join_method.hpp"
#include "weir/runtime/columns/value_text.hpp"
#include "weir/runtime/state/key.hpp"

namespace weir::sql::version1 {
namespace {

using namespace plan;  // NOLINT(google-build-using-namespace)
using runtime::expression;

std::string format_expression(const expression& root);

std::string in_quotes(std::string_view text) {
  std::string result = "'";
  for (const char byte : text) result.append(byte == '\'' ? 2 : 1, byte);
  return result + "'";
}

std::string literal_text(const expression& literal) {
  const sql_type& type = literal.type;
  std::string text = runtime::value_text(literal.value, type, {});
  if (runtime::is_null(literal.value)) return text;
  if (type.is_text()) return in_quotes(text);
  if (type.is_binary()) return 'X' + in_quotes(boost::algorithm::hex(text));
  if (type.is_interval()) {
    return "INTERVAL " + in_quotes(text) +
           (type.is(type_kind::interval_months) ? " YEAR TO MONTH" : " DAY TO SECOND");
  }
  if (!type.is_temporal()) return text;
  const std::string name = type.text();
  return name.substr(0, name.find('(')) + " " + in_quotes(text);
}

bool is_infix(const expression& node) {
  return node.is_call() && node.arguments.size() >= 2 &&
         (!runtime::characters::is_letter(node.name[0]) || node.name == "AND" || node.name == "OR" ||
          node.name.ends_with("DISTINCT FROM"));
}

std::string operand_text(const expression& node) {
  return is_infix(node) ? '(' + format_expression(node) + ')' : format_expression(node);
}

std::string format_expression(const expression& root) {
  if (root.is_column()) return root.name.empty() ? '$' + std::to_string(root.index) : root.name;
  if (root.is_literal()) return literal_text(root);
  if (root.is_call("CAST") || root.is_call("TRY_CAST")) {
    return root.name + "(" + format_expression(*root.arguments[0]) + " AS " + root.type.text() + ")";
  }
  if (root.name.starts_with("IS ") && root.arguments.size() == 1) {
    return operand_text(*root.arguments[0]) + " " + root.name;
  }
  const bool infix = is_infix(root);
  std::string text;
  for (const expression_ptr& argument : root.arguments) {
    if (!text.empty()) text += infix ? " " + root.name + " " : ", ";
    text += infix ? operand_text(*argument) : format_expression(*argument);
  }
  return infix ? text : root.name + "(" + text + ")";
}

std::string text(const expression_ptr& value) { return format_expression(*value); }
std::string text(const aggregate_call& call) {
  std::string list;
  for (const expression_ptr& argument : call.arguments) list += (list.empty() ? "" : ", ") + text(argument);
  return call.name + (call.distinct ? "(DISTINCT " : "(") + (list.empty() ? "*" : list) + ")" +
         (call.filter ? " FILTER (WHERE " + text(call.filter) + ")" : "");
}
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
    return fmt::format("Scan {} [{}]{}", does.source->title.text, fmt::join(of.names(), ", "),
                       clause("partitions where", does.partition_filters));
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
          [](const remember&) { return true; },
          [](const auto&) { return false; },
      },
      of.does);
}

class tree_writer {
 public:
  tree_writer(const std::vector<node_ptr>& sinks, const settings& configured) : configured_(configured) {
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
    text += std::visit(describer{shown}, shown.does);
    if (shown.updates) text += "  (updating)";
    if (grows(shown) && !configured_.batch) {
      const ticks lifetime = configured_.state_ttl.count();
      text += lifetime == 0 ? "  (state grows without bound)"
                            : "  (state expires after " + span_text(lifetime) + ")";
    }
    text += '\n';
    for (const node_ptr& input : shown.inputs) {
      write(*input, indent + "+- ", indent + (&input == &shown.inputs.back() ? "   " : "|  "));
    }
  }

  const settings& configured_;
  std::map<const node*, std::size_t> readers_;
  std::map<const node*, std::size_t> labels_;
};

}  // namespace

std::string format_settings(const node& stateful, std::span<const expressions> stored_values,
                            const settings& configured) {
  std::string result = std::visit(describer{stateful}, stateful.does);
  for (const expressions& values : stored_values) {
    result += "; of";
    for (const expression_ptr& value : values)
      result += fmt::format(" {} {},", text(value), value->type.text());
  }
  return result + (configured.batch ? " in batch mode, in " : " in ") + configured.zone.name();
}

std::uint64_t compute_plan_digest(const std::vector<node_ptr>& sinks, const settings& configured) {
  return runtime::hash_bytes(tree_writer(sinks, configured).text);
}

}  // namespace weir::sql::version1
