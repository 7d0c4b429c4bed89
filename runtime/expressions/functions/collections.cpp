#include <set>

#include "weir/runtime/columns/row_order.hpp"
#include "weir/runtime/expressions/call.hpp"
#include "weir/runtime/expressions/function_table.hpp"
#include "weir/runtime/expressions/map_builder.hpp"

namespace weir::runtime::functions {
namespace {

/// The packed fields of a ROW, an ARRAY or a MAP.
using fields = std::string_view;

const sql_type& element_type(const call& c, std::size_t i = 0) {
  c.expect(c.type(i).is(type_kind::array));
  return c.type(i).parts[0];
}

const sql_type& map_type(const call& c) {
  c.expect(c.type(0).is(type_kind::map));
  return c.type(0);
}

const sql_type& unify_arrays(call& c) {
  c.unify();
  element_type(c);
  return c.type(0);
}

/// Gives an array and the value after it one element type, and returns the array's.
sql_type unify_with_element(call& c) {
  const auto common = common_type(element_type(c), c.type(1));
  if (!common) c.fail();
  c.cast(0, sql_type::array(*common));
  c.cast(1, *common);
  return c.type(0);
}

std::string pack_arguments(const row_arguments& row) {
  std::string packed;
  for (std::size_t i = 0; i < row.size(); ++i) row.append_to(packed, i);
  check_text_size(packed.size());
  return packed;
}

void push_arguments(const row_arguments& row, column& out) { out.push(pack_arguments(row)); }

expression_ptr make_row(call& c) {
  std::vector<std::string> names;
  std::vector<sql_type> types;
  for (std::size_t i = 0; i < c.size(); ++i) {
    names.push_back("EXPR$" + std::to_string(i));
    types.push_back(c.type(i));
  }
  return c.returns(sql_type::row(names, types), by_row(0, push_arguments));
}

expression_ptr make_map(call& c) {
  c.expect(c.size() % 2 == 0);
  const sql_type key = c.unify(0, 2);
  return c.returns(sql_type::map(key, c.unify(1, 2)), by_row(0, [](const row_arguments& row, column& out) {
                     const std::string entries = pack_arguments(row);
                     map_builder map;
                     map.set_all(entries);
                     out.push(map.fields());
                   }));
}

expression_ptr row_field(call& c) {
  const sql_type& row = c.type(0);
  const auto name = c.literal_text(1);
  c.expect(row.is(type_kind::row) && name);
  const std::size_t index = std::find(row.names.begin(), row.names.end(), *name) - row.names.begin();
  if (index == row.names.size())
    throw expression_error(row.text() + " has no field '" + std::string(*name) + "'");
  return c.returns(row.parts[index], lift([index](fields values) { return field_at(values, index); }));
}

packed_field nth_element(fields array, std::int64_t position) {
  for (field_reader in(array); !in.at_end() && position > 0;) {
    const packed_field element = in.next();
    if (--position == 0) return element;
  }
  return {};
}

expression_ptr item(call& c) {
  const sql_type type = c.type(0);
  if (type.is(type_kind::row)) {
    const std::int64_t position = c.literal_integer(1).value_or(0);
    const bool numbered = position >= 1 && position <= std::ssize(type.names);
    return c.catalog.call(
        "FIELD", {c.arguments[0], numbered ? text_literal(type.names[position - 1]) : c.arguments[1]});
  }
  if (type.is(type_kind::array)) {
    c.take<std::int64_t>(1);
    if (c.literal_integer(1).value_or(1) < 1) throw expression_error("the elements of an ARRAY count from 1");
    return c.returns(type.parts[0], lift(nth_element));
  }
  c.expect(type.is_nested());
  const auto key = common_type(type.parts[0], c.type(1));
  if (!key) c.fail();
  c.cast(0, {type.kind, 0, 0, {*key, type.parts[1]}});
  c.cast(1, *key);
  return c.returns(type.parts[1], by_row(all_arguments, [](const row_arguments& row, column& out) {
                     const packed_field wanted = row.field(1);
                     for (field_reader in(row.text(0)); !in.at_end(); in.next()) {
                       if (in.next() == wanted) return in.next().push_to(out);
                     }
                     out.push_null();
                   }));
}

expression_ptr cardinality(call& c) {
  c.expect(c.type(0).is_nested() && !c.type(0).is(type_kind::row));
  return c.returns(int_type, lift([each = c.type(0).parts.size()](fields items) {
                     return static_cast<std::int64_t>(count_fields(items) / each);
                   }));
}

packed_field sole_element(fields array) {
  if (count_fields(array) > 1) throw value_error("ELEMENT was given an array of more than one element");
  return nth_element(array, 1);
}

/// From 1; 0 if it is absent.
std::int64_t find_element(const row_arguments& row) {
  const packed_field wanted = row.field(1);
  std::int64_t position = 1;
  for (field_reader in(row.text(0)); !in.at_end(); ++position) {
    if (in.next() == wanted) return position;
  }
  return 0;
}

expression_ptr array_contains(call& c) {
  unify_with_element(c);
  return c.returns(boolean_type, by_row(1, [](const row_arguments& row, column& out) {
                     out.push(std::int64_t{find_element(row) != 0});
                   }));
}

expression_ptr array_position(call& c) {
  unify_with_element(c);
  return c.returns(int_type,
                   by_row(2, [](const row_arguments& row, column& out) { out.push(find_element(row)); }));
}

expression_ptr array_remove(call& c) {
  return c.returns(unify_with_element(c), by_row(1, [](const row_arguments& row, column& out) {
                     auto elements = split_fields(row.text(0));
                     std::erase(elements, row.field(1));
                     out.push(join_fields(elements));
                   }));
}

template <bool AtEnd>
expression_ptr array_insert(call& c) {
  return c.returns(unify_with_element(c), by_row(1, [](const row_arguments& row, column& out) {
                     std::string element;
                     row.append_to(element, 1);
                     out.push(element.insert(AtEnd ? 0 : element.size(), row.text(0)));
                   }));
}

void push_concatenation(const row_arguments& row, column& out) {
  std::string all;
  for (std::size_t i = 0; i < row.size(); ++i) check_text_size(all.append(row.text(i)).size());
  out.push(all);
}

using element_set = std::set<std::pair<bool, std::string_view>>;

/// The elements of `array` that are, or are not, in `other`, each once.
std::string distinct_elements(fields array, fields other, bool shared) {
  element_set others;
  for (const packed_field element : split_fields(other)) others.emplace(element.is_null(), element.text());
  element_set seen;
  std::string kept;
  for (const packed_field element : split_fields(array)) {
    const auto [place, added] = seen.emplace(element.is_null(), element.text());
    if (added && others.contains(*place) == shared) element.append_to(kept);
  }
  return kept;
}

std::string array_distinct(fields array) { return distinct_elements(array, {}, false); }
std::string array_union(fields a, fields b) { return array_distinct(std::string(a).append(b)); }
std::string array_except(fields a, fields b) { return distinct_elements(a, b, false); }
std::string array_intersect(fields a, fields b) { return distinct_elements(a, b, true); }

std::string array_reverse(fields array) {
  auto elements = split_fields(array);
  std::reverse(elements.begin(), elements.end());
  return join_fields(elements);
}

template <auto Function>
expression_ptr of_arrays(call& c) {
  return c.returns(unify_arrays(c), lift(Function));
}

expression_ptr array_slice(call& c) {
  element_type(c);
  c.with_default(2, integer_literal(-1)).take_all<std::int64_t>(1);
  return c.returns(
      c.type(0), lift([](fields array, std::int64_t from, std::int64_t to) {
        const auto elements = split_fields(array);
        const std::int64_t size = std::ssize(elements);
        const std::int64_t first = std::max<std::int64_t>(from < 0 ? size + from + 1 : from, 1);
        const std::int64_t last = std::min(to < 0 ? size + to + 1 : std::max<std::int64_t>(to, 1), size);
        return first > last ? std::string()
                            : join_fields(std::span(elements).subspan(first - 1, last - first + 1));
      }));
}

expression_ptr array_sort(call& c) {
  c.with_default(1, boolean_literal(true));
  c.with_default(2, c.arguments[1]).take_all<bool>(1);
  return c.returns(c.type(0), lift([type = element_type(c)](fields array, bool ascending, bool nulls_first) {
                     auto elements = split_fields(array);
                     std::sort(elements.begin(), elements.end(), [&](packed_field a, packed_field b) {
                       const bool forwards = a.is_null() || b.is_null() ? nulls_first : ascending;
                       return std::is_lt(forwards ? compare_fields(a, b, type) : compare_fields(b, a, type));
                     });
                     return join_fields(elements);
                   }));
}

template <bool Largest>
expression_ptr array_extreme(call& c) {
  const sql_type type = element_type(c);
  return c.returns(type, lift([type](fields array) {
                     packed_field best;
                     for (const packed_field element : split_fields(array)) {
                       if (element.is_null()) continue;
                       if (best.is_null() || std::is_gt(compare_fields(element, best, type)) == Largest)
                         best = element;
                     }
                     return best;
                   }));
}

expression_ptr array_join(call& c) {
  c.expect(element_type(c).is_text());
  c.take_all<std::string_view>(1);
  return c.returns(
      string_type, by_row(all_arguments, [](const row_arguments& row, column& out) {
        std::string joined;
        std::string_view separator;
        for (const packed_field element : split_fields(row.text(0))) {
          if (element.is_null() && row.size() < 3) continue;
          joined += std::exchange(separator, row.text(1));
          check_text_size(joined.append(element.is_null() ? row.text(2) : element.text()).size());
        }
        out.push(joined);
      }));
}

template <std::size_t Side>
expression_ptr map_side(call& c) {
  return c.returns(sql_type::array(map_type(c).parts[Side]), lift([](fields map) {
                     std::string side;
                     for (field_reader in(map); !in.at_end(); in.skip(1 - Side))
                       in.skip(Side).next().append_to(side);
                     return side;
                   }));
}

expression_ptr map_entries(call& c) {
  return c.returns(sql_type::array(sql_type::row({"key", "value"}, map_type(c).parts)), lift([](fields map) {
                     std::string entries;
                     for (field_reader in(map); !in.at_end();) {
                       const char* const start = in.rest().data();
                       append_field(entries, fields(start, in.skip(2).rest().data()));
                     }
                     return entries;
                   }));
}

expression_ptr map_from_arrays(call& c) {
  return c.returns(sql_type::map(element_type(c, 0), element_type(c, 1)),
                   lift([](fields keys, fields values) {
                     if (count_fields(keys) != count_fields(values))
                       throw value_error("the arrays of MAP_FROM_ARRAYS differ in length");
                     map_builder map;
                     field_reader in(values);
                     for (const packed_field key : split_fields(keys)) map.set(key, in.next());
                     return map.fields();
                   }));
}

expression_ptr map_union(call& c) {
  c.unify();
  return c.returns(map_type(c), by_row(all_arguments, [](const row_arguments& row, column& out) {
                     map_builder map;
                     for (std::size_t i = 0; i < row.size(); ++i) map.set_all(row.text(i));
                     out.push(map.fields());
                   }));
}

constexpr function_entry collections_entries[] = {
    {"ROW", 1, many, "ROW(a, ...), (a, b, ...)", "A row.", make_row},
    {"ARRAY", 1, many, "ARRAY[a, ...]", "An array.",
     [](call& c) { return c.returns(sql_type::array(c.unify()), by_row(0, push_arguments)); }},
    {"MAP", 2, many, "MAP[key, value, ...]", "A map. A key that comes again takes the later value.",
     make_map},
    {"FIELD", 2, 2, "row.name", "A field of a row.", row_field},
    {"ITEM", 2, 2, "array[n], map[key]",
     "An element, counted from 1, or a key's value; NULL if there is none.", item},
    {"CARDINALITY", 1, 1, "CARDINALITY(x)", "The number of elements or entries.", cardinality},
    {"ELEMENT", 1, 1, "ELEMENT(array)", "The only element; NULL for none and an error for several.",
     [](call& c) { return c.returns(element_type(c), lift(sole_element)); }},
    {"ARRAY_CONTAINS", 2, 2, "ARRAY_CONTAINS(array, x)", "Whether x, which may be NULL, is an element.",
     array_contains},
    {"ARRAY_POSITION", 2, 2, "ARRAY_POSITION(array, x)", "Where x first is, or 0.", array_position},
    {"ARRAY_APPEND", 2, 2, "ARRAY_APPEND(array, x)", "Adds an element at the end.", array_insert<true>},
    {"ARRAY_PREPEND", 2, 2, "ARRAY_PREPEND(array, x)", "Adds an element at the start.", array_insert<false>},
    {"ARRAY_REMOVE", 2, 2, "ARRAY_REMOVE(array, x)", "Removes every element that is x.", array_remove},
    {"ARRAY_CONCAT", 1, many, "ARRAY_CONCAT(array, ...)", "Joins arrays.",
     [](call& c) { return c.returns(unify_arrays(c), by_row(all_arguments, push_concatenation)); }},
    {"ARRAY_DISTINCT", 1, 1, "ARRAY_DISTINCT(array)", "Each element once.", of_arrays<array_distinct>},
    {"ARRAY_UNION", 2, 2, "ARRAY_UNION(a, b)", "The elements of either, each once.", of_arrays<array_union>},
    {"ARRAY_INTERSECT", 2, 2, "ARRAY_INTERSECT(a, b)", "The elements of both, each once.",
     of_arrays<array_intersect>},
    {"ARRAY_EXCEPT", 2, 2, "ARRAY_EXCEPT(a, b)", "The elements of a alone, each once.",
     of_arrays<array_except>},
    {"ARRAY_REVERSE", 1, 1, "ARRAY_REVERSE(array)", "The elements backwards.", of_arrays<array_reverse>},
    {"ARRAY_SLICE", 2, 3, "ARRAY_SLICE(array, from [, to])",
     "Includes both ends. Negative positions count from the end.", array_slice},
    {"ARRAY_SORT", 1, 3, "ARRAY_SORT(array [, ascending [, nulls_first]])", "The elements in order.",
     array_sort},
    {"ARRAY_MIN", 1, 1, "ARRAY_MIN(array)", "The smallest element.", array_extreme<false>},
    {"ARRAY_MAX", 1, 1, "ARRAY_MAX(array)", "The largest element.", array_extreme<true>},
    {"ARRAY_JOIN", 2, 3, "ARRAY_JOIN(array, separator [, for_null])", "Joins text elements.", array_join},
    {"MAP_KEYS", 1, 1, "MAP_KEYS(map)", "The keys, as an array.", map_side<0>},
    {"MAP_VALUES", 1, 1, "MAP_VALUES(map)", "The values, as an array.", map_side<1>},
    {"MAP_ENTRIES", 1, 1, "MAP_ENTRIES(map)", "An array of rows of key and value.", map_entries},
    {"MAP_FROM_ARRAYS", 2, 2, "MAP_FROM_ARRAYS(keys, values)", "A map from two arrays of one length.",
     map_from_arrays},
    {"MAP_UNION", 1, many, "MAP_UNION(map, ...)", "Merges maps; later values win.", map_union},
};

}  // namespace

function_section collection_functions() { return {"Rows, arrays and maps", collections_entries}; }

}  // namespace weir::runtime::functions
