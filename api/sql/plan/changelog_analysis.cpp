#include "weir/api/sql/plan/changelog_analysis.hpp"

#include <algorithm>
#include <ranges>

#include "weir/api/sql/connectors/connector.hpp"
#include "weir/api/sql/plan/join_method.hpp"

namespace weir::sql::plan {
namespace {

using property_map = std::map<const node*, changelog_properties>;
using optional_key = std::optional<upsert_key>;

bool is_upsert(const node& of) { return of.as<remember>() != nullptr && of.as<remember>()->as_upserts; }
bool normalizes_upserts(const node& of) {
  return of.as<remember>() != nullptr && of.as<remember>()->from_upserts;
}

bool is_row_wise(const node& of) {
  return of.as<project>() != nullptr || of.as<filter>() != nullptr || of.as<watermark>() != nullptr ||
         (of.as<remember>() != nullptr && !is_upsert(of) && !normalizes_upserts(of));
}

/// The column that `value` is, also through casts that keep different values apart.
std::optional<std::size_t> find_identical_column(const expression_ptr& value) {
  if (value->is_column()) return value->index;
  if (!value->is_call("CAST")) return std::nullopt;
  const sql_type& from = value->arguments[0]->type;
  const sql_type& to = value->type;
  const bool widens = !to.is_real() && runtime::common_type(from, to) == to &&
                      from.kind != type_kind::timestamp_ltz && to.kind != type_kind::timestamp_ltz;
  const bool is_injective = widens || (from.is_exact() && to == sql_type::varchar());
  return is_injective ? find_identical_column(value->arguments[0]) : std::nullopt;
}

/// None unless each value is a column.
std::optional<column_indices> find_columns(const expressions& values) {
  column_indices columns;
  for (const expression_ptr& value : values) {
    const std::optional<std::size_t> column = find_identical_column(value);
    if (!column) return std::nullopt;
    columns.push_back(*column);
  }
  return columns;
}

optional_key find_key(const expressions& values) {
  return find_columns(values).transform(upsert_key::from_columns);
}

/// `outputs` has the input column, if any, that each output column is. None if a part of the key is lost.
optional_key map_key(const upsert_key& key, const std::vector<std::optional<std::size_t>>& outputs) {
  upsert_key mapped;
  for (const column_indices& part : key.parts) {
    column_indices& copies = mapped.parts.emplace_back();
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (outputs[i] && std::ranges::contains(part, *outputs[i])) copies.push_back(i);
    }
    if (copies.empty()) return std::nullopt;
  }
  return mapped;
}

/// A key stays in order through a shuffle only if it determines the shard.
bool determines_shard(const optional_key& key, const expressions& shuffled_by) {
  const std::optional<column_indices> columns = find_columns(shuffled_by);
  return key && columns && key->covers(*columns);
}

optional_key derive_join_key(const node& of, const join& does, const optional_key& left,
                             const optional_key& right) {
  const join_method method = method_of(does, *of.inputs[0], *of.inputs[1]);
  const auto get_keys = [&](expression_ptr join_method::key::* side) {
    return method.keys | std::views::transform(side) | std::ranges::to<expressions>();
  };
  if (method.is != join_method::kind::regular || keeps_unmatched_right(does.kind) ||
      !determines_shard(left, get_keys(&join_method::key::left))) {
    return std::nullopt;
  }
  if (!yields_pairs(does.kind)) return left;
  const expressions right_keys = get_keys(&join_method::key::right);
  const bool has_one_match =
      determines_shard(right, right_keys) && right->is_within(*find_columns(right_keys));
  return has_one_match ? left : std::nullopt;
}

optional_key derive_rank_key(const node& of, const rank& does, const optional_key& input) {
  optional_key key = find_key(does.partition_by);
  if (does.kept.first == does.kept.last) return key;
  if (!does.kept.numbered) return determines_shard(input, does.partition_by) ? input : std::nullopt;
  if (key) key->parts.push_back({of.width() - 1});
  return key;
}

optional_key derive_upsert_key(const node& of, const property_map& known) {
  const auto get_input_key = [&](std::size_t side) { return known.at(of.inputs[side].get()).key; };
  return std::visit(
      overloaded{
          [](const scan& does) -> optional_key {
            const column_indices key = get_changelog_key(*does.source);
            return key.empty()
                       ? std::nullopt
                       : map_key(upsert_key::from_columns(key), {does.columns.begin(), does.columns.end()});
          },
          [&](const project& does) {
            return get_input_key(0).and_then([&](const upsert_key& key) {
              return map_key(key, does.columns | std::views::transform(find_identical_column) |
                                      std::ranges::to<std::vector>());
            });
          },
          [](const aggregate& does) -> optional_key {
            if (does.time) return std::nullopt;
            return upsert_key::from_columns(std::views::iota(0UZ, does.keys.size()) |
                                            std::ranges::to<column_indices>());
          },
          [&](const join& does) {
            return does.as_of ? std::nullopt : derive_join_key(of, does, get_input_key(0), get_input_key(1));
          },
          [&](const rank& does) {
            return does.window_end ? std::nullopt : derive_rank_key(of, does, get_input_key(0));
          },
          [&](const remember& does) { return does.from_upserts ? find_key(does.keys) : get_input_key(0); },
          [&](const auto&) { return is_row_wise(of) ? get_input_key(0) : std::nullopt; },
      },
      of.does);
}

bool has_expiring_state(const node& of, const settings& configured) {
  const bool keeps_keys =
      std::visit(overloaded{
                     [](const aggregate& does) { return !does.time; },
                     [&](const join& does) {
                       return method_of(does, *of.inputs[0], *of.inputs[1]).is == join_method::kind::regular;
                     },
                     [](const rank& does) { return !does.window_end; },
                     [](const over&) { return true; },
                     [](const remember& does) { return !does.as_upserts; },
                     [](const auto&) { return false; },
                 },
                 of.does);
  return keeps_keys && (get_state_ttl(of, 0, configured) > 0 || get_state_ttl(of, 1, configured) > 0);
}

/// Tells `input` what its reader does with its changes.
void add_reader(changelog_properties& input, const node& reader, const changelog_properties& beyond,
                const settings& configured) {
  input.feeds_expiring_state |= beyond.feeds_expiring_state || has_expiring_state(reader, configured);
  input.has_downstream_upsert |= beyond.has_downstream_upsert || is_upsert(reader);
  if (is_row_wise(reader)) {
    input.feeds_sink |= beyond.feeds_sink;
    input.feeds_stored_table |= beyond.feeds_stored_table;
    input.feeds_other_key |= beyond.feeds_other_key;
    input.feeds_result |= beyond.feeds_result;
    input.feeds_filter |= beyond.feeds_filter || (beyond.feeds_sink && reader.as<filter>() != nullptr);
    input.feeds_operator |= beyond.feeds_operator;
    input.feeds_materializer |= beyond.feeds_materializer;
  } else if (is_upsert(reader)) {
    input.feeds_sink = input.feeds_stored_table = true;
    input.feeds_other_key |= !has_input_key(reader, input);
    const bool is_materialized = needs_materializer(reader, input, configured);
    input.feeds_materializer |= is_materialized;
    input.feeds_expiring_state |= is_materialized && get_state_ttl(reader, 0, configured) > 0;
  } else if (const auto* written = reader.as<sink>()) {
    if (is_upsert(*reader.inputs[0])) input.upsert_targets.push_back(written->target.get());
    input.feeds_sink = true;
    if (written->target == nullptr) {
      input.feeds_result = true;
    } else {
      input.feeds_stored_table = input.feeds_other_key = true;
    }
  } else {
    input.feeds_operator = true;
    if (reader.as<union_all>() != nullptr && beyond.feeds_stored_table)
      input.feeds_stored_table = input.feeds_other_key = true;
  }
}

}  // namespace

upsert_key upsert_key::from_columns(const column_indices& columns) {
  upsert_key key;
  for (const std::size_t index : columns) key.parts.push_back({index});
  return key;
}

bool upsert_key::is_within(const column_indices& columns) const {
  return std::ranges::all_of(parts, [&](const column_indices& part) {
    return std::ranges::find_first_of(part, columns) != part.end();
  });
}

bool upsert_key::covers(const column_indices& columns) const {
  return std::ranges::all_of(
      columns, [&](std::size_t index) { return std::ranges::contains(parts | std::views::join, index); });
}

column_indices get_changelog_key(const table& source) {
  if (!source.provided || !source.provided->can.emits_changes) return {};
  const std::vector<std::string> names = source.stored_layout().names;
  column_indices key;
  for (const ast::name& column : source.primary_key) {
    const auto found = std::ranges::find(names, column.text);
    // A computed column is not in the events.
    if (found == names.end()) return {};
    key.push_back(static_cast<std::size_t>(found - names.begin()));
  }
  return key;
}

column_indices get_sink_key(const node& upsert) { return *find_columns(upsert.as<remember>()->keys); }

bool has_input_key(const node& upsert, const changelog_properties& input) {
  const column_indices key = get_sink_key(upsert);
  return input.key && input.key->is_within(key) && input.key->covers(key);
}

bool needs_materializer(const node& upsert, const changelog_properties& input, const settings& configured) {
  using enum upsert_materialize_mode;
  if (configured.upsert_materialize != automatic) return configured.upsert_materialize == force;
  return !input.key || !input.key->is_within(get_sink_key(upsert));
}

property_map analyze_changelogs(const std::vector<node_ptr>& order, const settings& configured) {
  property_map known;
  for (const node_ptr& each : order) known[each.get()].key = derive_upsert_key(*each, known);
  for (const node_ptr& reader : order | std::views::reverse) {
    for (const node_ptr& input : reader->inputs)
      add_reader(known[input.get()], *reader, known.at(reader.get()), configured);
  }
  for (const node_ptr& each : order) {
    changelog_properties& own = known.at(each.get());
    if (is_row_wise(*each)) {
      own.is_from_table = known.at(each->inputs[0].get()).is_from_table;
      own.is_from_keyless_table = known.at(each->inputs[0].get()).is_from_keyless_table;
    } else if (const auto* read = each->as<scan>()) {
      own.is_from_table = each->retracts;
      own.is_from_keyless_table = each->retracts && get_changelog_key(*read->source).empty();
    } else {
      own.is_from_table = normalizes_upserts(*each);
    }
    const auto* written = each->as<sink>();
    const bool passes_deletes =
        own.feeds_stored_table && (is_row_wise(*each) || each->as<union_all>() != nullptr);
    own.takes_unmatched_deletes =
        passes_deletes || is_upsert(*each) || (written != nullptr && written->target);
    own.has_unmatched_deletes =
        passes_deletes
            ? std::ranges::any_of(
                  each->inputs,
                  [&](const node_ptr& input) { return known.at(input.get()).has_unmatched_deletes; })
            : own.feeds_stored_table && own.is_from_table && !own.is_from_keyless_table && !configured.batch;
  }
  return known;
}

}  // namespace weir::sql::plan
