#include "weir/runtime/columns/connect_schema.hpp"

#include <algorithm>
#include <array>

#include <boost/multiprecision/cpp_int.hpp>
#include <fmt/core.h>

#include "weir/runtime/codec/value_writer.hpp"
#include "weir/runtime/columns/base64.hpp"
#include "weir/runtime/columns/calendar.hpp"
#include "weir/runtime/columns/decimal.hpp"
#include "weir/runtime/formats/json_object.hpp"
#include "weir/runtime/formats/values.hpp"

namespace weir::runtime {
namespace {

using connect_encoding = connect_schema::encoding;

struct logical_type {
  std::string_view name;
  connect_encoding encoded_as;
  int scale = 0;
};

constexpr auto logical_types = std::to_array<logical_type>({
    {"io.debezium.time.Date", connect_encoding::date},
    {"io.debezium.time.Time", connect_encoding::time, 3},
    {"io.debezium.time.MicroTime", connect_encoding::time, 6},
    {"io.debezium.time.NanoTime", connect_encoding::time, 9},
    {"io.debezium.time.Timestamp", connect_encoding::timestamp, 3},
    {"io.debezium.time.MicroTimestamp", connect_encoding::timestamp, 6},
    {"io.debezium.time.NanoTimestamp", connect_encoding::timestamp, 9},
    {"org.apache.kafka.connect.data.Date", connect_encoding::date},
    {"org.apache.kafka.connect.data.Time", connect_encoding::time, 3},
    {"org.apache.kafka.connect.data.Timestamp", connect_encoding::timestamp, 3},
    {"org.apache.kafka.connect.data.Decimal", connect_encoding::decimal},
});

const connect_schema& get_unknown_schema() {
  static const connect_schema unknown;
  return unknown;
}

int read_decimal_scale(const json_object& holder) {
  const auto scale = read_integer<std::int16_t>(holder.find_value("scale"));
  if (!scale) throw bad_value("a Debezium decimal has no 'scale'");
  return *scale;
}

cell make_padded_cell(std::string text, std::string& storage) {
  const std::size_t size = text.size();
  storage = std::move(text.append(text_padding, '\0'));
  return {{storage.data(), size}, cell_kind::bare};
}

/// `value` is the Base64 of a big-endian integer in two's complement.
std::string format_unscaled_decimal(const cell& value, int scale) {
  // The cost of printing is quadratic. DOUBLE's range takes a quarter of this.
  constexpr std::size_t max_byte_count = 512;
  const auto bytes = from_base64(value.text());
  if (!bytes || bytes->empty() || bytes->size() > max_byte_count)
    throw bad_value(value, "a decimal in Base64");
  boost::multiprecision::cpp_int unscaled = static_cast<signed char>(bytes->front());
  for (const char byte : std::string_view(*bytes).substr(1))
    unscaled = unscaled * 256 + static_cast<unsigned char>(byte);

  std::string text = unscaled.str();
  if (scale <= 0) return text.append(-scale, '0');
  const std::size_t sign_size = unscaled < 0 ? 1 : 0;
  const std::size_t min_size = sign_size + 1 + scale;
  text.insert(sign_size, min_size - std::min(min_size, text.size()), '0');
  return text.insert(text.size() - scale, 1, '.');
}

bool is_padded_base64(std::string_view text) {
  return !text.empty() && text.size() % 4 == 0 && from_base64(text);
}

bool is_number_text(const cell& value) {
  try {
    read_double(value);
    return true;
  } catch (const bad_value&) {
    return false;
  }
}

[[noreturn]] void reject_unknown_encoding(const cell& value, std::string_view unknown,
                                          std::string_view remedy, const cell_style& style) {
  throw bad_value(fmt::format(
      "'{}' is {} cannot be known without the event's schema; set value.converter.schemas.enable=true in "
      "Kafka "
      "Connect, or {} and set {} = 'true'",
      printable(value.text(), 60), unknown, remedy, style.names.get_name("", "encoding-from-column-type")));
}

std::optional<std::string> decode_number(const cell& value, const sql_type& type,
                                         const connect_schema& schema, const cell_style& style) {
  if (value.kind == cell_kind::nested && value.text().starts_with('{')) {
    // io.debezium.data.VariableScaleDecimal
    const json_object parts(value);
    return format_unscaled_decimal(parts.find_value("value"), read_decimal_scale(parts));
  }
  if (value.kind != cell_kind::text) return std::nullopt;
  if (schema.encoded_as == connect_encoding::decimal) return format_unscaled_decimal(value, schema.scale);
  // A schema that names the field but no decimal is that of decimal.handling.mode=string.
  if (!schema.field_name.empty() || !is_padded_base64(value.text())) return std::nullopt;
  if (style.infers_encoding_from_type && type.is_exact()) return format_unscaled_decimal(value, type.scale);
  if (is_number_text(value)) return std::nullopt;
  if (value.text() == "AA==") return "0";
  reject_unknown_encoding(value, "a decimal in Base64, whose scale",
                          "decimal.handling.mode=string; or declare a DECIMAL with the source's scale",
                          style);
}

/// The encoding of an integer that has no schema.
logical_type infer_temporal_type(const cell& value, const sql_type& type, const cell_style& style) {
  if (type.is(type_kind::date)) return {{}, connect_encoding::date};
  const auto encoded_as = type.is(type_kind::time) ? connect_encoding::time : connect_encoding::timestamp;
  if (!style.infers_encoding_from_type && value.text() != "0") {
    reject_unknown_encoding(value, "a count of milli-, micro- or nanoseconds, whose unit",
                            "declare the precision 3, 6 or 9 for that unit", style);
  }
  return {{}, encoded_as, type.precision <= 3 ? 3 : type.precision <= 6 ? 6 : 9};
}

std::optional<std::string> decode_temporal(const cell& value, const sql_type& type,
                                           const connect_schema& schema, const cell_style& style) {
  if (value.kind == cell_kind::text && !type.is_timestamp() && value.text().ends_with('Z')) {
    // ZonedTime, IsoTime and IsoDate, which are in UTC.
    return std::string(value.text().substr(0, value.size - 1));
  }
  if (value.kind != cell_kind::bare) return std::nullopt;
  const std::int64_t count = read_integer<std::int64_t>(value).value_or(0);
  const logical_type logical = schema.encoded_as == connect_encoding::unknown
                                   ? infer_temporal_type(value, type, style)
                                   : logical_type{{}, schema.encoded_as, schema.scale};
  if (logical.encoded_as == connect_encoding::decimal) return std::nullopt;
  const date_time time = logical.encoded_as == connect_encoding::date
                             ? date_time{saturating_multiply(count, calendar::seconds_per_day)}
                             : split_time(count, static_cast<std::int64_t>(powers_of_ten[logical.scale]));
  std::array<char, max_time_text> text{};
  if (logical.encoded_as == connect_encoding::time) {
    if (calendar::day_of(time) != 0)
      throw bad_value(value, "a time of day below 24 hours; read it as BIGINT");
    return std::string(text.data(), write_time_of_day(text.data(), calendar::nanos_of_day(time)));
  }
  if (!calendar::in_range(time.seconds))
    throw bad_value(value, "in the years 0 to 9999; read a column that holds infinity as BIGINT");
  return std::string(text.data(), write_date_time(text.data(), time));
}

}  // namespace

connect_schema connect_schema::parse_json(const cell& json) {
  const json_object object(json);
  connect_schema schema{.field_name = std::string(object.find_value("field").text())};
  const auto logical =
      std::ranges::find(logical_types, object.find_value("name").text(), &logical_type::name);
  if (logical != logical_types.end()) {
    schema.encoded_as = logical->encoded_as;
    schema.scale = logical->encoded_as == encoding::decimal
                       ? read_decimal_scale(json_object(object.find_value("parameters")))
                       : logical->scale;
  }
  if (const cell fields = object.find_value("fields"); fields.kind == cell_kind::nested) {
    read_items(fields, [&](const cell& field) {
      if (field.kind == cell_kind::nested) schema.parts.push_back(parse_json(field));
    });
  }
  for (const std::string_view key : {"items", "values"}) {
    if (const cell element = object.find_value(key); element.kind == cell_kind::nested)
      schema.parts.push_back(parse_json(element));
  }
  return schema;
}

const connect_schema& connect_schema::find_field(std::string_view name) const {
  const auto found = std::ranges::find(parts, name, &connect_schema::field_name);
  return found != parts.end() ? *found : get_unknown_schema();
}

const connect_schema& connect_schema::get_element() const {
  return parts.size() == 1 ? parts.front() : get_unknown_schema();
}

cell decode_connect_value(const cell& value, const sql_type& type, const connect_schema& schema,
                          const cell_style& style, std::string& storage) {
  auto text = type.is_number()     ? decode_number(value, type, schema, style)
              : type.is_temporal() ? decode_temporal(value, type, schema, style)
                                   : std::nullopt;
  return text ? make_padded_cell(std::move(*text), storage) : value;
}

}  // namespace weir::runtime
