#include "weir/runtime/columns/toast_placeholder.hpp"

#include "weir/runtime/columns/connect_schema.hpp"
#include "weir/runtime/columns/fields.hpp"
#include "weir/runtime/formats/json_object.hpp"
#include "weir/runtime/formats/scanning.hpp"
#include "weir/runtime/formats/values.hpp"

namespace weir::runtime {
namespace {

constexpr std::string_view base64_placeholder = "X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==";
/// The name-based UUID of the placeholder's bytes, in an array of UUIDs.
constexpr std::string_view uuid_placeholder = "b68a35a7-17ad-35b3-af2a-ae46edb4545a";

bool is_scalar_placeholder(std::string_view text) {
  return text == toast_placeholder || text == base64_placeholder;
}

/// That of an hstore maps the text to itself.
bool is_map_placeholder(const cell& value) {
  if (!value.text().contains(toast_placeholder)) return false;
  const json_object object(value);
  return object.get_members().size() == 1 && object.find_value(toast_placeholder).text() == toast_placeholder;
}

/// An array of text or bytes has it as its one element, and an array of numbers has an element for each byte.
bool is_array_placeholder(const cell& value, const connect_schema& element_schema) {
  const std::size_t comma_count = count_bytes(value.text(), ',');
  // A VariableScaleDecimal has a comma of its own.
  if (comma_count != 0 && comma_count + 1 != toast_placeholder.size() &&
      comma_count + 1 != 2 * toast_placeholder.size())
    return false;
  std::size_t item_count = 0;
  bool matches = true;
  static const cell_style default_style;
  std::string storage;
  read_items(value, [&](const cell& item) {
    if (comma_count == 0) {
      matches = is_scalar_placeholder(item.text()) || item.text() == uuid_placeholder;
    } else {
      matches = matches && item_count < toast_placeholder.size() &&
                read_double(decode_connect_value(item, {type_kind::float64}, element_schema, default_style,
                                                 storage)) == toast_placeholder[item_count];
    }
    ++item_count;
  });
  return matches && item_count == (comma_count == 0 ? 1 : toast_placeholder.size());
}

}  // namespace

bool is_toast_placeholder(const cell& value, const connect_schema& schema) {
  constexpr std::size_t max_placeholder_size = 2048;
  const std::string_view text = value.text();
  if (text.size() < toast_placeholder.size() || text.size() > max_placeholder_size) return false;
  try {
    if (text.starts_with('{')) return is_map_placeholder(value);
    return value.kind == cell_kind::nested ? is_array_placeholder(value, schema.get_element())
                                           : is_scalar_placeholder(text);
  } catch (const bad_value&) {
    return false;
  }
}

std::optional<std::string> make_toast_placeholder(const sql_type& type) {
  const sql_type& element = type.is(type_kind::array) ? type.parts[0] : type;
  if (!element.is_text() && !element.is_binary()) return std::nullopt;
  if (!type.is(type_kind::array)) return std::string(toast_placeholder);
  std::string elements;
  append_field(elements, toast_placeholder);
  return elements;
}

}  // namespace weir::runtime
