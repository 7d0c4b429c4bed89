#include <algorithm>

#include "weir/runtime/columns/decimal.hpp"
#include "weir/runtime/columns/row_order.hpp"
#include "weir/runtime/core/characters.hpp"
#include "weir/runtime/expressions/call.hpp"
#include "weir/runtime/expressions/function_table.hpp"

namespace weir::runtime::functions {
namespace {

/// A comparison is the set of outcomes for which it holds.
constexpr unsigned unordered = 1;
constexpr unsigned less = 2;
constexpr unsigned equal = 4;
constexpr unsigned greater = 8;

template <class T>
bool holds(unsigned wanted, const T& a, const T& b) {
  // By arithmetic, as the outcome is too random for a branch.
  const unsigned place = unsigned{a < b} + 2 * unsigned{a == b} + 3 * unsigned{a > b};
  return ((wanted >> place) & 1U) != 0;
}

/// Text takes the type of a time or a truth value that it is compared with; a literal also that of a number.
void convert_text(call& c, std::size_t text, std::size_t other) {
  if (!c.type(text).is_text()) return;
  const sql_type& to = c.type(other);
  if (to.is_temporal() || to.is(type_kind::boolean)) {
    c.cast(text, to);
  } else if (const auto literal = c.literal_text(text); literal && to.is_number()) {
    c.arguments[text] = number_literal(characters::stripped(*literal));
  }
}

/// Each keeps its own scale, as the common type may have too few digits for both.
void cast_to_decimals(call& c, const sql_type& common) {
  for (const std::size_t i : {0, 1}) c.cast(i, c.type(i).is_exact() ? as_decimal(c.type(i)) : common);
}

void refuse_rounded_parts(const call& c, const sql_type& common) {
  if (is_rounded_in(c.type(0), common) || is_rounded_in(c.type(1), common))
    throw expression_error(
        "the decimals in these two together need more than 38 digits; cast one, or compare their parts");
}

expression_ptr compare(call& c, unsigned wanted) {
  convert_text(c, 0, 1);
  convert_text(c, 1, 0);
  const auto common = common_type(c.type(0), c.type(1));
  if (!common) c.fail();
  if (common->is(type_kind::decimal)) {
    cast_to_decimals(c, *common);
    return c.returns(boolean_type,
                     lift([wanted, left = c.type(0).scale, right = c.type(1).scale](int128 a, int128 b) {
                       return holds(wanted, compare_decimals({a, left}, {b, right}), 0);
                     }));
  }
  refuse_rounded_parts(c, *common);
  for (const std::size_t i : {0, 1}) {
    const sql_type& own = c.type(i);
    const bool alike = own.stored_as() == common->stored_as() && !own.is_nested() &&
                       (!own.is_temporal() || own.kind == common->kind);
    if (!alike) c.cast(i, *common);
  }
  kernel run;
  if (common->is_nested()) {
    run = lift([wanted, type = *common](std::string_view a, std::string_view b) {
      const auto order = compare_fields(packed_field(a), packed_field(b), type);
      return holds(wanted, std::is_gt(order), std::is_lt(order));
    });
  } else if (common->stored_as() == storage::bytes) {
    run = lift([wanted](std::string_view a, std::string_view b) {
      return wanted == equal ? a == b : holds(wanted, a.compare(b), 0);
    });
  } else if (common->stored_as() == storage::wide) {
    run = lift([wanted](int128 a, int128 b) { return holds(wanted, a, b); });
  } else if (common->is_real()) {
    run = lift([wanted](double a, double b) { return holds(wanted, a, b); });
  } else {
    run = lift([wanted](std::int64_t a, std::int64_t b) { return holds(wanted, a, b); });
  }
  return c.returns(boolean_type, std::move(run));
}

template <unsigned Wanted>
expression_ptr comparison(call& c) {
  return compare(c, Wanted);
}

/// A test that is never NULL, given its answers for NULL, FALSE and TRUE.
expression_ptr test(call& c, bool of_null, bool of_false, bool of_true) {
  if (of_false != of_true) c.take<bool>(0);
  return c.returns(boolean_type, [=](const kernel_input& in, column& out) {
    const operand& value = in.arguments[0];
    detail::writer<bool> results(out, in.rows.count);
    for (std::size_t row = 0; row < in.rows.count; ++row) {
      const bool is_true = of_false != of_true && value.values->integers[value.at(row)] != 0;
      results.put(row, value.is_null(row) ? of_null : is_true ? of_true : of_false);
    }
  });
}

template <bool OfNull, bool OfFalse, bool OfTrue>
expression_ptr test(call& c) {
  return test(c, OfNull, OfFalse, OfTrue);
}

template <bool Distinct>
expression_ptr distinct_from(call& c) {
  convert_text(c, 0, 1);
  convert_text(c, 1, 0);
  const auto common = common_type(c.type(0), c.type(1));
  if (common && common->is(type_kind::decimal)) {
    cast_to_decimals(c, *common);
    return c.returns(
        boolean_type,
        by_row(0, [left = c.type(0).scale, right = c.type(1).scale](const row_arguments& row, column& out) {
          const bool differ =
              row.is_null(0) || row.is_null(1)
                  ? row.is_null(0) != row.is_null(1)
                  : compare_decimals({row.field(0).wide(), left}, {row.field(1).wide(), right}) != 0;
          out.push(std::int64_t{differ == Distinct});
        }));
  }
  if (common) refuse_rounded_parts(c, *common);
  return c.returns(boolean_type, by_row(0, [type = c.unify()](const row_arguments& row, column& out) {
                     std::string first;
                     row.append_to(first, 0);
                     const bool differ = std::is_neq(compare_fields(field_at(first, 0), row.field(1), type));
                     out.push(std::int64_t{differ == Distinct});
                   }));
}

/// `Decisive` is false for AND and true for OR.
template <bool Decisive>
expression_ptr connective(call& c) {
  c.take_all<bool>();
  std::vector<expression_ptr> terms;
  for (const expression_ptr& term : c.arguments) {
    if (term->is_call(c.name())) {
      terms.insert(terms.end(), term->arguments.begin(), term->arguments.end());
    } else if (!term->is_literal() || is_null(term->value)) {
      terms.push_back(term);
    } else if ((std::get<std::int64_t>(term->value) != 0) == Decisive) {
      return term;
    }
  }
  if (terms.size() < 2) return terms.empty() ? boolean_literal(!Decisive) : terms[0];
  c.arguments = std::move(terms);
  return c.returns(boolean_type, Decisive ? implementation::method::any : implementation::method::all);
}

expression_ptr between(const call& c, std::size_t low, std::size_t high) {
  return c.catalog.call("AND", {c.catalog.call(">=", {c.arguments[0], c.arguments[low]}),
                                c.catalog.call("<=", {c.arguments[0], c.arguments[high]})});
}

/// For a long list of integer or text literals.
expression_ptr in_sorted_list(call& c) {
  std::vector<std::string> items;
  for (std::size_t i = 1; i < c.size(); ++i) append_value(items.emplace_back(), c.arguments[i]->value);
  std::sort(items.begin(), items.end());
  return c.returns(boolean_type,
                   by_row(1, [items, key = std::string()](const row_arguments& row, column& out) mutable {
                     key.clear();
                     row.append_to(key, 0);
                     out.push(std::int64_t{std::binary_search(items.begin(), items.end(), key)});
                   }));
}

expression_ptr in_list(call& c) {
  bool searchable = c.size() > 8;
  for (std::size_t i = 1; i < c.size(); ++i) {
    searchable =
        searchable && (c.type(0).is_text() ? c.literal_text(i).has_value()
                                           : c.type(0).is_integer() && c.literal_integer(i).has_value());
  }
  if (searchable) return in_sorted_list(c);
  std::vector<expression_ptr> tests;
  for (std::size_t i = 1; i < c.size(); ++i)
    tests.push_back(c.catalog.call("=", {c.arguments[0], c.arguments[i]}));
  return c.catalog.call("OR", std::move(tests));
}

constexpr function_entry comparison_entries[] = {
    {"=", 2, 2, "a = b", "Equal. Every comparison with NULL is NULL.", comparison<equal>},
    {"<>,!=", 2, 2, "a <> b", "Not equal.", comparison<less | greater | unordered>},
    {"<", 2, 2, "a < b", "Less. Text compares by code point.", comparison<less>},
    {"<=", 2, 2, "a <= b", "Less or equal.", comparison<less | equal>},
    {">", 2, 2, "a > b", "Greater.", comparison<greater>},
    {">=", 2, 2, "a >= b", "Greater or equal.", comparison<greater | equal>},
    {"IS DISTINCT FROM", 2, 2, "a IS DISTINCT FROM b", "Not equal, taking NULL as a value.",
     distinct_from<true>},
    {"IS NOT DISTINCT FROM", 2, 2, "a IS NOT DISTINCT FROM b", "Equal, taking NULL as a value.",
     distinct_from<false>},
    {"BETWEEN", 3, 3, "x [NOT] BETWEEN low AND high", "Includes both bounds.",
     [](call& c) { return between(c, 1, 2); }},
    {"BETWEEN SYMMETRIC", 3, 3, "x [NOT] BETWEEN SYMMETRIC a AND b", "Takes the bounds in either order.",
     [](call& c) { return c.catalog.call("OR", {between(c, 1, 2), between(c, 2, 1)}); }},
    {"IN", 2, many, "x [NOT] IN (a, ...)",
     "Whether x equals an item; NULL if it does not and an item is NULL.", in_list},
    {"AND", 1, many, "p AND q", "q is computed only where p is not FALSE.", connective<false>},
    {"OR", 1, many, "p OR q", "q is computed only where p is not TRUE.", connective<true>},
    {"NOT", 1, 1, "NOT p", "NULL stays NULL.", [](call& c) { return c.applies([](bool p) { return !p; }); }},
    {"IS NULL,IS UNKNOWN", 1, 1, "x IS NULL, p IS UNKNOWN", "This test and those below are never NULL.",
     test<true, false, false>},
    {"IS NOT NULL,IS NOT UNKNOWN", 1, 1, "x IS NOT NULL, p IS NOT UNKNOWN", "Whether there is a value.",
     test<false, true, true>},
    {"IS TRUE", 1, 1, "p IS TRUE", "FALSE for NULL.", test<false, false, true>},
    {"IS NOT TRUE", 1, 1, "p IS NOT TRUE", "TRUE for NULL.", test<true, true, false>},
    {"IS FALSE", 1, 1, "p IS FALSE", "FALSE for NULL.", test<false, true, false>},
    {"IS NOT FALSE", 1, 1, "p IS NOT FALSE", "TRUE for NULL.", test<true, false, true>},
};

}  // namespace

function_section comparison_functions() { return {"Comparison and logic", comparison_entries}; }

}  // namespace weir::runtime::functions
