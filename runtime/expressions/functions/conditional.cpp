#include "weir/runtime/columns/row_order.hpp"
#include "weir/runtime/expressions/call.hpp"
#include "weir/runtime/expressions/function_table.hpp"

namespace weir::runtime::functions {
namespace {

expression_ptr first_case(call& c) {
  if (c.size() % 2 == 0) c.arguments.push_back(null_literal());
  const std::size_t otherwise = c.size() - 1;
  for (std::size_t i = 0; i < otherwise; i += 2) c.take<bool>(i);
  const sql_type results = c.unify(1, 2);
  const auto type = common_type(results, c.type(otherwise));
  if (!type) c.fail();
  c.cast(otherwise, *type);
  for (std::size_t i = 1; i < otherwise; i += 2) c.cast(i, *type);
  return c.returns(*type, implementation::method::first_case);
}

expression_ptr first_set(call& c) { return c.returns(c.unify(), implementation::method::first_set); }

expression_ptr null_if(call& c) {
  return c.catalog.call("CASE", {c.catalog.call("=", c.arguments), null_literal(), c.arguments[0]});
}

template <bool Greatest>
expression_ptr extreme(call& c) {
  const sql_type type = c.unify();
  return c.returns(type, by_row(all_arguments, [type](const row_arguments& row, column& out) {
                     std::string packed;
                     for (std::size_t i = 0; i < row.size(); ++i) row.append_to(packed, i);
                     field_reader in(packed);
                     packed_field best = in.next();
                     while (!in.at_end()) {
                       const packed_field next = in.next();
                       if (std::is_gt(compare_fields(next, best, type)) == Greatest) best = next;
                     }
                     best.push_to(out);
                   }));
}

expression_ptr element_at(call& c) {
  c.take<std::int64_t>(0);
  return c.returns(c.unify(1), by_row(1, [](const row_arguments& row, column& out) {
                     const std::int64_t index = row.integer(0);
                     index >= 1 && index < std::ssize(row) ? row.push_to(out, index) : out.push_null();
                   }));
}

constexpr function_entry conditional_entries[] = {
    {"CASE", 2, many, "CASE [x] WHEN a THEN b ... [ELSE c] END",
     "The first match. A branch is computed only for the rows that take it.", first_case},
    {"IF", 3, 3, "IF(p, a, b)", "a where p is TRUE, and otherwise b.", first_case},
    {"COALESCE", 1, many, "COALESCE(a, ...)", "The first value that is not NULL.", first_set},
    {"IFNULL", 2, 2, "IFNULL(a, b)", "b where a is NULL.", first_set},
    {"NULLIF", 2, 2, "NULLIF(a, b)", "NULL where a equals b, and otherwise a.", null_if},
    {"GREATEST", 1, many, "GREATEST(a, ...)", "The largest value; NULL if any is NULL.", extreme<true>},
    {"LEAST", 1, many, "LEAST(a, ...)", "The smallest value; NULL if any is NULL.", extreme<false>},
    {"ELT", 2, many, "ELT(n, a, ...)", "The nth of the further arguments, or NULL.", element_at},
    {"TYPEOF", 1, 2, "TYPEOF(x)", "The name of the type of x.",
     [](call& c) { return make_literal(c.type(0).text(), string_type); }},
};

}  // namespace

function_section conditional_functions() { return {"Conditionals", conditional_entries}; }

}  // namespace weir::runtime::functions
