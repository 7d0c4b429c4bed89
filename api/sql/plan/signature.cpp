#include "weir/api/sql/plan/signature.hpp"

#include <algorithm>

#include "weir/api/sql/plan/join_method.hpp"
#include "weir/runtime/codec/codec.hpp"
#include "weir/runtime/columns/fields.hpp"
#include "weir/runtime/state/key.hpp"

namespace weir::sql::plan {
namespace {

using input_list = std::span<const node_ptr>;

/// Part of the checkpoint format.
enum class signature_tag : std::uint8_t {
  scan = 1,
  aggregate = 2,
  assign_windows = 3,
  join = 4,
  rank = 5,
  over = 6,
  remember = 7,
  other_operation = 8,
  column = 9,
  literal = 10,
  call = 11,
  absent = 12,
};

std::uint64_t hash_values(const auto&... values) {
  byte_writer out;
  out.write(values...);
  return runtime::hash_bytes(out.view());
}

std::uint64_t hash_type(const sql_type& type) {
  std::vector<std::uint64_t> parts;
  for (const sql_type& part : type.parts) parts.push_back(hash_type(part));
  return hash_values(type.kind, type.precision, type.scale, parts, type.names);
}

std::uint64_t hash_window(const window_spec& window) {
  return hash_values(window.kind, window.size, window.step, window.offset);
}

class signature_hasher {
 public:
  std::uint64_t hash_operation(const node& of) {
    const auto hash = [&](const auto& part) { return hash_part(part, of.inputs); };
    return std::visit(
        overloaded{
            [&](const scan& does) { return hash_values(signature_tag::scan, does.source->title.text); },
            [&](const aggregate& does) {
              return hash_values(signature_tag::aggregate, hash(does.keys), hash(does.calls), hash(does.time),
                                 does.window.transform(hash_window));
            },
            [&](const assign_windows& does) {
              return hash_values(signature_tag::assign_windows, hash_window(does.window), hash(does.time),
                                 hash(does.partition_by));
            },
            [&](const join& does) {
              return hash_values(signature_tag::join, does.kind, hash(does.condition),
                                 method_of(does, *of.inputs[0], *of.inputs[1]).is);
            },
            [&](const rank& does) {
              return hash_values(signature_tag::rank, does.kept.first, does.kept.last, does.kept.later_wins,
                                 hash(does.partition_by), hash(does.order_by), hash(does.window_end));
            },
            [&](const over& does) {
              return hash_values(signature_tag::over, does.frame.by_rows, does.frame.preceding,
                                 hash(does.partition_by), hash(does.time), hash(does.order_by),
                                 hash(does.calls));
            },
            [&](const remember& does) {
              return hash_values(signature_tag::remember, does.as_upserts, does.from_upserts,
                                 hash(does.keys));
            },
            [](const auto&) { return hash_values(signature_tag::other_operation); },
        },
        of.does);
  }

  template <class Part>
  std::uint64_t hash_part(const std::vector<Part>& parts, input_list inputs) {
    std::vector<std::uint64_t> hashes;
    for (const Part& part : parts) hashes.push_back(hash_part(part, inputs));
    return hash_values(hashes);
  }

 private:
  std::uint64_t hash_part(const sort_key& key, input_list inputs) {
    return hash_values(hash_part(key.value, inputs), key.descending, key.nulls_first);
  }

  std::uint64_t hash_part(const aggregate_call& call, input_list inputs) {
    return hash_values(call.name, call.distinct, hash_part(call.arguments, inputs),
                       hash_part(call.filter, inputs));
  }

  std::uint64_t hash_part(const expression_ptr& value, input_list inputs) {
    if (!value) return hash_values(signature_tag::absent);
    const std::uint64_t type = hash_type(value->type);
    if (value->is_column())
      return hash_values(signature_tag::column, type, hash_input_column(inputs, value->index));
    if (value->is_call())
      return hash_values(signature_tag::call, type, value->name, hash_part(value->arguments, inputs));
    std::string field;
    runtime::append_value(field, value->value);
    return hash_values(signature_tag::literal, type, field);
  }

  /// `index` counts through the columns of all inputs.
  std::uint64_t hash_input_column(input_list inputs, std::size_t index) {
    const node& input = *inputs.front();
    if (index >= input.width()) return hash_input_column(inputs.subspan(1), index - input.width());
    if (const auto found = column_hashes_.find({&input, index}); found != column_hashes_.end())
      return found->second;
    const std::uint64_t hash = hash_column(input, index);
    column_hashes_[{&input, index}] = hash;
    return hash;
  }

  /// Follows a column back to the name that the user gave it, or else to its definition.
  std::uint64_t hash_column(const node& of, std::size_t index) {
    const std::string& name = of.fields[index].name;
    if (of.inputs.empty()) return hash_values(name);
    if (const auto* projection = of.as<project>()) {
      const expression_ptr& value = projection->columns[index];
      if (value->is_column() && of.inputs[0]->fields[value->index].name == name)
        return hash_input_column(of.inputs, value->index);
      return name.starts_with("EXPR$") ? hash_part(value, of.inputs) : hash_values(name);
    }
    if (const auto* grouping = of.as<aggregate>()) {
      if (index < grouping->keys.size()) return hash_part(grouping->keys[index], of.inputs);
      const std::size_t call_index = index - grouping->keys.size();
      if (call_index < grouping->calls.size()) return hash_part(grouping->calls[call_index], of.inputs);
      return hash_values(of.fields[index].bound);
    }
    const std::size_t passed = count_passed_columns(of);
    if (index < passed) return hash_input_column(of.inputs, index);
    if (const auto* ordering = of.as<over>()) return hash_part(ordering->calls[index - passed], of.inputs);
    return hash_values(hash_operation(of), std::uint64_t{index - passed});
  }

  std::map<std::pair<const node*, std::size_t>, std::uint64_t> column_hashes_;
};

}  // namespace

std::uint64_t compute_signature(const node& stateful, std::span<const expressions> stored_values,
                                std::span<const node_ptr> origins, const settings& configured) {
  signature_hasher hasher;
  std::vector<std::uint64_t> values;
  for (std::size_t side = 0; side < stored_values.size(); ++side)
    values.push_back(hasher.hash_part(stored_values[side], origins.subspan(side, 1)));
  return std::max<std::uint64_t>(hash_values(hasher.hash_operation(stateful), values, configured.batch,
                                             std::string(configured.zone.name())),
                                 1);
}

}  // namespace weir::sql::plan
