#pragma once

#include "weir/runtime/operator/inputs.hpp"
#include "weir/runtime/relational/keyed_steps.hpp"
#include "weir/runtime/relational/records.hpp"

namespace weir::runtime::relational {

struct key_of_row {
  const packed_key& operator()(const keyed_row& record) const { return record.key; }
};
using row_input = keyed_input<keyed_row, key_of_row>;
using one_input = std::tuple<row_input>;
using two_inputs = std::tuple<row_input, row_input>;

template <class Operator, class... Arguments>
node keyed_node(node_kind kind, std::uint32_t sides, schema (*describe)(), Arguments... arguments) {
  node made = make_node<Operator>(std::move(kind), record_batch<change>::type(), std::move(arguments)...);
  for (std::uint32_t side = 0; side < sides; ++side) {
    made.inputs.push_back({.from = {}, .side = side, .route = routing::by_key, .hash_keys = row_input{}});
  }
  made.state = {{}, [describe] { return index_all_fields(describe()); }};
  return made;
}

/// For an operator that writes column batches itself, so that its results need no unpacking.
inline node with_columns(node made, const types& result) {
  made.outputs[0].type = column_batch::type(result);
  return made;
}

/// How such an operator writes.
class change_writer {
 public:
  change_writer(outbox& out, ticks time) : to_(as_columns(out.main())), time_(time) {}

  void emit(row_kind kind, std::string_view fields, std::string_view more = {}) {
    to_.push_packed(time_, kind, fields, more);
  }

 private:
  column_batch& to_;
  ticks time_;
};

/// The fields after the first `count`.
inline std::string_view after_fields(std::string_view row, std::size_t count) {
  return field_reader(row).skip(count).rest();
}

}  // namespace weir::runtime::relational
