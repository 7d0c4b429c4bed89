#include "weir/api/sql/physical/lowering.hpp"
#include "weir/api/sql/plan/remote_table.hpp"

namespace weir::sql {

stream_handle lowering::remote_join(const plan::join& join, const plan::scan_view& right) const {
  const auto conjunction = [&](const plan::expressions& terms) {
    return terms.empty() ? nullptr : terms.size() == 1 ? terms[0] : known.functions.call("AND", terms);
  };
  const plan::remote_keys keys = plan::keys_of(join, input(0), input(1), right);
  const plan::scan& scan = *right.scan->as<plan::scan>();
  lookup_request request{.columns = scan.columns, .key_types = relational::types_of(keys.values)};
  for (const std::size_t column : keys.columns) request.key.push_back(scan.columns[column]);

  runtime::node stage = relational::remote_lookup_node(
      {join.kind, input(0).types(), input(1).types(), conjunction(keys.residual)},
      {scan.source->provided->look_up(request),
       request.key_types,
       right.scan->types(),
       conjunction(right.filters),
       right.columns,
       {.capacity = known.configured.lookup_capacity, .timeout = known.configured.lookup_timeout}});
  const relational::packing packed{keys.values, input(0).columns()};
  describe_state(stage, {packed});
  return inputs[0]
      .then(relational::pack_node(packed))
      .then(std::move(stage))
      .then(relational::unpack_node({node.types()}));
}

}  // namespace weir::sql
