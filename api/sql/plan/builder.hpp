#pragma once

#include "weir/api/sql/plan/plan.hpp"

namespace weir::sql::plan {

/// Makes nodes and derives their properties. It rewrites as it goes: filters sink towards the readers, and
/// on their way they turn products into joins and ROW_NUMBER into top-N.
class builder {
 public:
  explicit builder(const catalog& known) : functions_(known.functions), batch_(known.configured.batch) {}

  /// The place that errors and new nodes get.
  location at;

  node_ptr read(std::shared_ptr<const table> source, bool changes);
  node_ptr rows(std::vector<expressions> given, const std::vector<std::string>& names);
  /// One row of no columns.
  node_ptr single_row() { return rows({{}}, {}); }
  /// Without names, a bare column keeps its own.
  node_ptr select(node_ptr input, expressions columns, std::vector<std::string> names = {});
  /// All columns of the input and then these.
  node_ptr extend(const node_ptr& input, const expressions& added);
  node_ptr where(const node_ptr& input, expressions terms);
  node_ptr with_watermark(const node_ptr& input, watermark operation);
  node_ptr with_key(const node_ptr& input, std::vector<std::size_t> key);
  /// The inputs have the same types.
  node_ptr concatenate(std::vector<node_ptr> inputs);
  node_ptr windows(const node_ptr& input, assign_windows operation);
  node_ptr flatten(const node_ptr& input, unnest operation);
  /// Gives the keys and then the calls.
  node_ptr group(const node_ptr& input, const expressions& keys, std::vector<aggregate_call> calls,
                 std::optional<ticks> state_ttl = {});
  node_ptr distinct(const node_ptr& input) { return group(input, input->columns(), {}); }
  node_ptr combine(node_ptr left, node_ptr right, join operation);
  node_ptr top(const node_ptr& input, rank operation);
  /// Takes all sort keys in `order_by`.
  node_ptr ordered(const node_ptr& input, over operation);
  node_ptr upserts(const node_ptr& input, expressions keys);
  /// The reverse: a changelog from upserts.
  node_ptr normalized(const node_ptr& input, const std::vector<std::size_t>& key);
  node_ptr write(const node_ptr& input, std::shared_ptr<const table> target);

  // Expressions, with errors placed `at`.
  expression_ptr call(std::string_view name, expressions arguments) const;
  expression_ptr cast(expression_ptr value, const sql_type& type) const;
  expression_ptr all_of(expressions terms) const;
  aggregate_call aggregate_of(std::string_view name, expressions arguments,
                              expression_ptr only_if = nullptr) const;

  bool batch() const { return batch_; }

 private:
  node_ptr add(node made);
  /// A node whose first columns are its input's.
  node passing(any_operation does, const node_ptr& input) const;
  node_ptr plain_filter(const node_ptr& input, expressions terms);
  node_ptr filter_join(const node_ptr& input, expressions terms);
  node_ptr filter_numbered(const node_ptr& input, expressions terms);
  node_ptr group_in_windows(const node_ptr& input, const aggregate& operation);
  void push_into_sides(node_ptr& left, node_ptr& right, join& operation);

  const runtime::function_catalog& functions_;
  bool batch_;
  std::size_t made_ = 0;
};

/// The column among `keys` that is the end of the rows' windows, if their start is there too.
expression_ptr window_end_among(const expressions& keys, const node& input);

}  // namespace weir::sql::plan
