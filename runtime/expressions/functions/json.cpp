#include <fmt/core.h>
#include <unicode/unistr.h>

#include "weir/runtime/codec/value_writer.hpp"
#include "weir/runtime/columns/decimal.hpp"
#include "weir/runtime/columns/value_text.hpp"
#include "weir/runtime/core/characters.hpp"
#include "weir/runtime/expressions/call.hpp"
#include "weir/runtime/expressions/function_table.hpp"
#include "weir/runtime/expressions/json_tree.hpp"

namespace weir::runtime::functions {
namespace {

using text = std::string_view;
using kind = json_tree::kind;

std::string written(const json_tree& tree) {
  std::string out;
  tree.write(out);
  check_text_size(out.size());
  return out;
}

/// Looks up the path in argument 1 in the document in argument 0.
class path_lookup {
 public:
  explicit path_lookup(call& c) : function_(c.name()), paths_(c, 1) {
    c.take<text>(0);
    c.take<text>(1);
  }

  std::optional<json_tree> find(const row_arguments& row) {
    const json_path& path = paths_(row.text(1));
    lax_ = path.is_lax();
    const auto document = json_tree::parse(row.text(0));
    return document ? path.find(*document) : std::nullopt;
  }

  /// Whether finding nothing counts as empty; otherwise it counts as an error.
  bool is_lax() const { return lax_; }

  [[noreturn]] void fail(const row_arguments& row) const {
    throw value_error(fmt::format("{} finds no fitting value at '{}' in '{}'", function_,
                                  printable(row.text(1), 60), printable(row.text(0), 80)));
  }

 private:
  std::string function_;
  cached<json_path> paths_;
  bool lax_ = false;
};

/// NULL if the JSON value is not of the type.
sql_value to_sql(const json_tree& value, const sql_type& type) {
  if (!value.is_scalar()) return {};
  if (type.is_text()) return value.text;
  if (type.is(type_kind::boolean))
    return value.is == kind::truth ? sql_value(std::int64_t{value.text == "true"}) : sql_value();
  if (value.is != kind::number) return {};
  if (type.is_real()) {
    const auto real = from_text::real(value.text);
    return real ? sql_value(*real) : sql_value();
  }
  const auto integer = !value.text.contains('.') ? from_text::integer(value.text) : std::nullopt;
  return integer && fits_type(*integer, type) ? sql_value(*integer) : sql_value();
}

expression_ptr json_value(call& c) {
  c.with_default(2, null_literal()).type_null(2, string_type);
  const sql_type type = c.type(2).is_text() ? string_type : c.type(2);
  c.expect(type.is_text() || type.is_integer() || type.is(type_kind::boolean) || type.is(type_kind::float64));
  std::array<bool, 2> raises{};
  for (const std::size_t i : {3, 5}) {
    c.with_default(i, text_literal("NULL")).with_default(i + 1, null_literal());
    const bool is_boolean_as_text = type.is_text() && c.type(i + 1).is(type_kind::boolean);
    c.cast(i + 1, type);
    // The default stands for a JSON value, and JSON spells `true` where CAST spells `TRUE`.
    if (is_boolean_as_text) c.arguments[i + 1] = c.catalog.call("LOWER", {c.arguments[i + 1]});
    raises[i / 5] = c.keyword(i, {"NULL", "ERROR", "DEFAULT"}) == 1;
  }
  return c.returns(
      type, by_row(2, [lookup = path_lookup(c), type, raises](const row_arguments& row, column& out) mutable {
        const auto found = lookup.find(row);
        const sql_value value = found ? to_sql(*found, type) : sql_value();
        if (!is_null(value)) return out.push_value(value);
        const bool empty = lookup.is_lax() && !(found && found->is_scalar());
        if (raises[empty ? 0 : 1]) lookup.fail(row);
        row.push_to(out, empty ? 4 : 6);
      }));
}

expression_ptr json_query(call& c) {
  c.with_default(2, text_literal("WITHOUT"))
      .with_default(3, text_literal("NULL"))
      .with_default(4, text_literal("NULL"));
  const std::size_t wrapper = c.keyword(2, {"WITHOUT", "CONDITIONAL", "UNCONDITIONAL"});
  const auto fallback = [&c](std::size_t i) {
    return c.keyword(i, {"NULL", "ERROR", "EMPTY ARRAY", "EMPTY OBJECT"});
  };
  return c.returns(string_type,
                   by_row(2, [lookup = path_lookup(c), wrapper, on_empty = fallback(3),
                              on_error = fallback(4)](const row_arguments& row, column& out) mutable {
                     auto found = lookup.find(row);
                     if (found && (wrapper == 2 || (wrapper == 1 && found->is != kind::array))) {
                       found = json_tree{kind::array, {}, {std::move(*found)}};
                     }
                     if (found && !found->is_scalar()) return out.push(written(*found));
                     const std::size_t action = lookup.is_lax() ? on_empty : on_error;
                     if (action == 1) lookup.fail(row);
                     action == 0 ? out.push_null() : out.push(text(action == 2 ? "[]" : "{}"));
                   }));
}

expression_ptr json_exists(call& c) {
  const std::size_t on_error =
      c.with_default(2, text_literal("FALSE")).keyword(2, {"FALSE", "TRUE", "UNKNOWN", "ERROR"});
  return c.returns(boolean_type, by_row(2, [lookup = path_lookup(c), on_error](const row_arguments& row,
                                                                               column& out) mutable {
                     const bool found = lookup.find(row).has_value();
                     if (found || lookup.is_lax()) return out.push(std::int64_t{found});
                     if (on_error == 3) lookup.fail(row);
                     on_error == 2 ? out.push_null() : out.push(std::int64_t{on_error == 1});
                   }));
}

expression_ptr is_json(call& c) {
  const std::size_t wanted =
      c.with_default(1, text_literal("VALUE")).keyword(1, {"VALUE", "SCALAR", "ARRAY", "OBJECT"});
  return c.applies([wanted](std::optional<text> s) {
    const auto tree = s ? json_tree::parse(*s) : std::nullopt;
    return tree && (wanted == 0 || (wanted == 1 ? tree->is_scalar()
                                                : tree->is == (wanted == 2 ? kind::array : kind::object)));
  });
}

json_tree parse_or_fail(text s) {
  auto tree = json_tree::parse(s);
  if (!tree) throw value_error(fmt::format("'{}' is not JSON", printable(s, 80)));
  return std::move(*tree);
}

/// Turns one argument into JSON. What a JSON constructor made is nested as it is, not as a string.
class json_argument {
 public:
  json_argument(const call& c, std::size_t index) : index_(index), type_(c.type(index)) {
    const expression& source = *c.arguments[index];
    made_as_json_ = source.is_call("JSON_OBJECT") || source.is_call("JSON_ARRAY") || source.is_call("JSON");
  }

  json_tree operator()(const row_arguments& row) const {
    if (made_as_json_ && !row.is_null(index_)) return parse_or_fail(row.text(index_));
    return json_tree::from_sql(row.field(index_), type_);
  }

 private:
  std::size_t index_;
  sql_type type_;
  bool made_as_json_ = false;
};

template <kind Kind>
expression_ptr construct(call& c) {
  constexpr std::size_t step = Kind == kind::object ? 2 : 1;
  const bool keeps_nulls = c.keyword(0, {"NULL", "ABSENT"}) == 0;
  c.expect((c.size() - 1) % step == 0);
  std::vector<json_argument> values;
  for (std::size_t i = step; i < c.size(); i += step) {
    if (Kind == kind::object) c.take<text>(i - 1);
    values.emplace_back(c, i);
  }
  c.folds = false;
  return c.returns(string_type, by_row(0, [values, keeps_nulls](const row_arguments& row, column& out) {
                     json_tree tree{Kind};
                     for (std::size_t i = step; i < row.size(); i += step) {
                       if (row.is_null(i) && !keeps_nulls) continue;
                       tree.items.push_back(values[i / step - 1](row));
                       if (Kind != kind::object) continue;
                       if (row.is_null(i - 1)) throw value_error("a key of JSON_OBJECT is NULL");
                       tree.items.back().key = row.text(i - 1);
                     }
                     out.push(written(tree));
                   }));
}

expression_ptr as_json(call& c) {
  c.folds = false;
  return c.applies([](text s) {
    return characters::stripped(s).empty() ? std::nullopt : std::optional(written(parse_or_fail(s)));
  });
}

expression_ptr json_string(call& c) {
  return c.returns(string_type,
                   by_row(1, [value = json_argument(c, 0)](const row_arguments& row, column& out) {
                     out.push(written(value(row)));
                   }));
}

std::string quote(text s) {
  const std::string plain = written({kind::string, std::string(s)});
  const auto units = icu::UnicodeString::fromUTF8(plain);
  std::string escaped;
  for (std::int32_t i = 0; i < units.length(); ++i) {
    const unsigned unit = units[i];
    escaped += unit == '/'   ? "\\/"
               : unit < 0x80 ? std::string(1, static_cast<char>(unit))
                             : fmt::format("\\u{:04x}", unit);
  }
  return escaped;
}

std::string unquote(text s) {
  auto tree = s.starts_with('"') ? json_tree::parse(s) : std::nullopt;
  return tree ? std::move(tree->text) : std::string(s);
}

constexpr function_entry json_entries[] = {
    {"JSON_VALUE", 2, 7,
     "JSON_VALUE(json, path [RETURNING type] [NULL | ERROR | DEFAULT x ON EMPTY | ERROR])",
     "The scalar at a path, or NULL. A missing value is empty in a `lax` path and otherwise an error.",
     json_value},
    {"JSON_QUERY", 2, 5,
     "JSON_QUERY(json, path [WITH [CONDITIONAL] ARRAY WRAPPER] [NULL | ERROR | EMPTY ARRAY | EMPTY OBJECT ON "
     "EMPTY | ERROR])",
     "The object or array at a path, or NULL.", json_query},
    {"JSON_EXISTS", 2, 3, "JSON_EXISTS(json, path [TRUE | FALSE | UNKNOWN | ERROR ON ERROR])",
     "Whether a path leads to a value other than null.", json_exists},
    {"IS JSON", 1, 2, "s IS [NOT] JSON [VALUE | SCALAR | ARRAY | OBJECT]", "Whether s is JSON.", is_json},
    {"JSON_OBJECT", 1, many, "JSON_OBJECT([KEY] k VALUE x, ... [NULL | ABSENT ON NULL])",
     "An object, with its keys in order.", construct<kind::object>},
    {"JSON_ARRAY", 1, many, "JSON_ARRAY(x, ... [NULL | ABSENT ON NULL])", "An array.",
     construct<kind::array>},
    {"JSON", 1, 1, "JSON(s)", "Text that the two above are to nest as JSON.", as_json},
    {"JSON_STRING", 1, 1, "JSON_STRING(x)", "Any value as JSON.", json_string},
    {"JSON_QUOTE", 1, 1, "JSON_QUOTE(s)", "A JSON string in ASCII.", plain<quote>},
    {"JSON_UNQUOTE", 1, 1, "JSON_UNQUOTE(s)", "The text of a JSON string; anything else stays as it is.",
     plain<unquote>},
};

}  // namespace

function_section json_functions() { return {"JSON", json_entries}; }

}  // namespace weir::runtime::functions
