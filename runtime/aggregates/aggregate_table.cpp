#include <algorithm>

#include "weir/runtime/aggregates/aggregate_function.hpp"
#include "weir/runtime/core/characters.hpp"
#include "weir/runtime/expressions/function_table.hpp"

namespace weir::runtime {
namespace aggregates {
namespace {

using namespace functions;

/// Several arguments become one, which is NULL if any of them is.
sql_type bind_count(call& c) {
  if (c.size() > 1) {
    std::vector<expression_ptr> present;
    for (const expression_ptr& argument : c.arguments)
      present.push_back(c.catalog.call("IS NOT NULL", {argument}));
    c.arguments = {
        c.catalog.call("CASE", {c.catalog.call("AND", present), c.catalog.call("ROW", c.arguments)})};
  }
  return bigint_type;
}

/// The type of the argument, but for a DECIMAL, which gets all 38 digits.
sql_type bind_number(call& c, int least_scale) {
  c.type_null(0, int_type);
  const sql_type& type = c.type(0);
  c.expect(type.is_number());
  return type.is(type_kind::decimal)
             ? sql_type::decimal(max_decimal_precision, std::max(type.scale, least_scale))
             : type;
}

sql_type bind_variance(call& c) {
  const sql_type type = bind_number(c, 6);
  if (!type.is(type_kind::decimal)) c.take<double>(0);
  return type.is_integer() ? double_type : type;
}

sql_type bind_any(call& c) { return c.type(0); }

sql_type bind_comparable(call& c) {
  c.expect(!c.type(0).is_nested());
  return c.type(0);
}

const sql_value& take_setting(const call& c, std::string_view what) {
  if (is_null(c.arguments[1]->value))
    throw expression_error("the " + std::string(what) + " of " + c.name() + " must be a literal");
  return c.arguments[1]->value;
}

sql_type bind_percentile(call& c) {
  c.take<double>(0);
  const bool several = c.type(1).is(type_kind::array);
  c.expect((several ? c.type(1).parts[0] : c.type(1)).is_number());
  c.cast(1, several ? sql_type::array(double_type) : double_type);
  c.take_all<std::int64_t>(2);
  std::string fractions;
  append_value(fractions, take_setting(c, "percentage"));
  for (const packed_field fraction : split_fields(several ? field_at(fractions, 0).text() : fractions)) {
    if (fraction.is_null() || !(fraction.real() >= 0 && fraction.real() <= 1)) {
      throw expression_error("the percentage of PERCENTILE must be from 0 to 1");
    }
  }
  return c.type(1);
}

sql_type bind_list(call& c) {
  c.with_default(1, text_literal(",")).take_all<std::string_view>();
  take_setting(c, "separator");
  return string_type;
}

sql_type bind_lag(call& c) {
  c.with_default(1, integer_literal(1)).take<std::int64_t>(1);
  if (std::get<std::int64_t>(take_setting(c, "offset")) < 0)
    throw expression_error("the offset of LAG must not be negative");
  return c.unify(0, 2);
}

/// The last argument as JSON text. The first, NULL or ABSENT, says what becomes of a NULL.
expression_ptr json_item(const call& c) {
  const expression_ptr json = c.catalog.call("JSON_STRING", {c.arguments.back()});
  return c.keyword(0, {"NULL", "ABSENT"}) == 0 ? c.catalog.call("COALESCE", {json, text_literal("null")})
                                               : json;
}

sql_type bind_json_array(call& c) {
  c.arguments = {json_item(c)};
  return string_type;
}

sql_type bind_json_object(call& c) {
  c.take<std::string_view>(1);
  c.arguments = {c.catalog.call(
      "CONCAT", {c.catalog.call("JSON_STRING", {c.arguments[1]}), text_literal(":"), json_item(c)})};
  return string_type;
}

constexpr aggregate_entry all_aggregates[] = {
    {"COUNT", 0, many, "COUNT(*), COUNT(x, ...)",
     "The number of rows, or of those in which no argument is NULL.", bind_count, make_count},
    {"SUM", 1, 1, "SUM(x)", "The sum, in the type of x; an error if it does not fit.",
     [](call& c) { return bind_number(c, 0); }, [](const function_setup& s) { return make_sum(s, false); }},
    {"AVG", 1, 1, "AVG(x)", "The mean. For integers it is cut towards zero.",
     [](call& c) { return bind_number(c, 6); }, [](const function_setup& s) { return make_sum(s, true); }},
    {"MIN", 1, 1, "MIN(x)", "The smallest value.", bind_comparable,
     [](const function_setup& s) { return make_extreme(s, false); }},
    {"MAX", 1, 1, "MAX(x)", "The largest value.", bind_comparable,
     [](const function_setup& s) { return make_extreme(s, true); }},
    {"VAR_POP", 1, 1, "VAR_POP(x)",
     "The variance of a population. This and the next three are DOUBLE for integers.", bind_variance,
     [](const function_setup& s) { return make_variance(s, false, false); }},
    {"VAR_SAMP,VARIANCE", 1, 1, "VAR_SAMP(x), VARIANCE(x)", "The variance of a sample; NULL for one row.",
     bind_variance, [](const function_setup& s) { return make_variance(s, true, false); }},
    {"STDDEV_POP", 1, 1, "STDDEV_POP(x)", "The standard deviation of a population.", bind_variance,
     [](const function_setup& s) { return make_variance(s, false, true); }},
    {"STDDEV_SAMP,STDDEV", 1, 1, "STDDEV_SAMP(x), STDDEV(x)", "The standard deviation of a sample.",
     bind_variance, [](const function_setup& s) { return make_variance(s, true, true); }},
    {"PERCENTILE", 2, 3, "PERCENTILE(x, fraction [, frequency])",
     "The exact, interpolated percentile. An array of fractions gives an array.", bind_percentile,
     make_percentile},
    {"FIRST_VALUE", 1, 1, "FIRST_VALUE(x)", "The first value to arrive.", bind_any,
     [](const function_setup& s) { return make_first_or_last(s, false); }},
    {"LAST_VALUE", 1, 1, "LAST_VALUE(x)", "The last value to arrive.", bind_any,
     [](const function_setup& s) { return make_first_or_last(s, true); }},
    {"SINGLE_VALUE", 1, 1, "SINGLE_VALUE(x)", "The only value; an error for several rows.", bind_any,
     make_single_value},
    {"LAG", 1, 3, "LAG(x [, offset [, default]]) OVER ...", "The value in an earlier row, NULL included.",
     bind_lag, make_lag},
    {"LISTAGG", 1, 2, "LISTAGG(s [, separator])",
     "Joins text in the order of arrival, by default with commas.", bind_list,
     [](const function_setup& s) { return make_list(s); }},
    {"ARRAY_AGG", 1, 1, "ARRAY_AGG(x [IGNORE NULLS])", "The values, NULL included, in the order of arrival.",
     [](call& c) { return sql_type::array(c.type(0)); }, make_array},
    {"COLLECT", 1, 1, "COLLECT(x)", "The values as a MULTISET.",
     [](call& c) { return sql_type::multiset(c.type(0)); }, make_multiset},
    {"JSON_ARRAYAGG", 2, 2, "JSON_ARRAYAGG(x [NULL | ABSENT ON NULL])", "The values as a JSON array.",
     bind_json_array, [](const function_setup& s) { return make_list(s, "[]"); }},
    {"JSON_OBJECTAGG", 3, 3, "JSON_OBJECTAGG([KEY] k VALUE x [NULL | ABSENT ON NULL])",
     "The pairs as a JSON object.", bind_json_object,
     [](const function_setup& s) { return make_list(s, "{}"); }},
};

}  // namespace

std::span<const aggregate_entry> aggregate_table() { return all_aggregates; }

const aggregate_entry* find_aggregate(std::string_view name) {
  for (const aggregate_entry& entry : all_aggregates) {
    const auto names = split_names(entry.names);
    if (std::find(names.begin(), names.end(), name) != names.end()) return &entry;
  }
  return nullptr;
}

}  // namespace aggregates

bool is_aggregate_function(std::string_view name) {
  return aggregates::find_aggregate(characters::ascii_upper(name)) != nullptr;
}

std::vector<std::string> aggregate_function_names() {
  std::vector<std::string> names;
  for (const auto& entry : aggregates::aggregate_table()) {
    for (const std::string_view name : functions::split_names(entry.names)) names.emplace_back(name);
  }
  return names;
}

aggregate_call make_aggregate(const function_catalog& catalog, std::string_view name,
                              std::vector<expression_ptr> arguments, bool distinct, expression_ptr filter) {
  const std::string upper = characters::ascii_upper(name);
  const auto* const entry = aggregates::find_aggregate(upper);
  if (entry == nullptr) throw expression_error("there is no aggregate function " + upper);
  if (filter && !filter->type.is(type_kind::boolean))
    throw expression_error("a FILTER must be BOOLEAN, not " + filter->type.text());
  functions::call bound(catalog, upper, entry->syntax, std::move(arguments));
  bound.expect(bound.size() >= entry->fewest && bound.size() <= entry->most);
  sql_type type = entry->bind(bound);
  if (distinct && (bound.size() == 0 || bound.size() > 2))
    throw expression_error("this " + upper + " cannot be DISTINCT");
  return {upper, std::move(bound.arguments), distinct, std::move(filter), std::move(type)};
}

}  // namespace weir::runtime
