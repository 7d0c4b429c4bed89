#include "weir/runtime/columns/cell_converter.hpp"

#include <boost/container/small_vector.hpp>
#include <fmt/core.h>

#include "weir/runtime/columns/base64.hpp"
#include "weir/runtime/columns/calendar.hpp"
#include "weir/runtime/columns/decimal.hpp"
#include "weir/runtime/columns/fields.hpp"
#include "weir/runtime/formats/scanning.hpp"
#include "weir/runtime/formats/values.hpp"

namespace weir::runtime {
namespace {

/// Nested JSON read as text loses its layout, as in Flink.
std::string without_layout(std::string_view json) {
  std::string compact;
  bool quoted = false;
  for (std::size_t i = 0; i < json.size(); ++i) {
    if (!quoted && static_cast<unsigned char>(json[i]) <= ' ') continue;
    compact += json[i];
    if (json[i] == '"') quoted = !quoted;
    if (json[i] == '\\' && i + 1 < json.size()) compact += json[++i];
  }
  return compact;
}

template <class T>
T require_value(std::optional<T> read, const cell& value, std::string_view expected) {
  if (!read) throw bad_value(value, expected);
  return std::move(*read);
}

std::optional<int128> read_decimal(const cell& value, const sql_type& type) {
  const auto text = read_token(value);
  if (!text) return std::nullopt;
  const auto digits = parse_decimal(*text, type.scale);
  if (!digits || !fits_precision(*digits, type.precision)) throw bad_value(value, "a " + type.text());
  return digits;
}

std::optional<std::int64_t> read_time_of_day(const cell& value, const sql_type& type) {
  const auto text = read_token(value);
  if (!text) return std::nullopt;
  const std::int64_t nanos = require_value(parse_time_of_day(*text), value, "a time of day such as 09:15:00");
  return nanos - nanos % static_cast<std::int64_t>(powers_of_ten[9 - type.precision]);
}

const connect_schema* get_element_schema(const connect_schema* schema) {
  return schema != nullptr ? &schema->get_element() : nullptr;
}

}  // namespace

struct cell_converter::field_target {
  std::string& fields;

  std::size_t size() const { return fields.size(); }
  void truncate(std::size_t size) const { fields.resize(size); }
  void push_null() const { append_nulls(fields); }
  template <class Value>
  void push(const Value& value) const {
    append_field(fields, value);
  }
};

void cell_converter::push_value(const cell& value, const sql_type& type, column& to) const {
  convert(value, type, nullptr, to);
}

void cell_converter::append_packed(const cell& value, const sql_type& type, const connect_schema* schema,
                                   std::string& fields) const {
  field_target to{fields};
  convert(value, type, schema, to);
}

template <class Target>
void cell_converter::convert(const cell& value, const sql_type& type, const connect_schema* schema,
                             Target& to) const {
  const std::size_t before = to.size();
  try {
    if (schema == nullptr) return convert_strictly(value, type, schema, to);
    std::string storage;
    convert_strictly(decode_connect_value(value, type, *schema, style_, storage), type, schema, to);
  } catch (const bad_value& fault) {
    if (!style_.nulls_for_errors) throw;
    report_invalid_value(fault.what());
    to.truncate(before);
    to.push_null();
  }
}

void cell_converter::report_invalid_value(std::string_view cause) const {
  if (report_ == nullptr) return;
  ++report_->counts.invalid_value_count;
  report_->add_notice(notice_kind::invalid_value, column_name_, [&] {
    return fmt::format("{} reads each invalid value of field '{}' as NULL, such as: {}",
                       style_.names.get_name("", "ignore-parse-errors"), column_name_, cause);
  });
}

template <class Target>
void cell_converter::convert_strictly(const cell& value, const sql_type& type, const connect_schema* schema,
                                      Target& to) const {
  const auto put = [&to]<class Stored>(const std::optional<Stored>& read) {
    read ? to.push(*read) : to.push_null();
  };
  const auto put_integer = [&put](std::optional<std::int64_t> read) { put(read); };
  if (value.is_null()) return to.push_null();
  switch (type.kind) {
    case type_kind::boolean:
      return put_integer(read_bool(value));
    case type_kind::tinyint:
      return put_integer(read_integer<std::int8_t>(value));
    case type_kind::smallint:
      return put_integer(read_integer<std::int16_t>(value));
    case type_kind::integer:
      return put_integer(read_integer<std::int32_t>(value));
    case type_kind::bigint:
    case type_kind::interval_months:
    case type_kind::interval_millis:
      return put(read_integer<std::int64_t>(value));
    case type_kind::decimal:
      return put(read_decimal(value, type));
    case type_kind::float32:
      return put(std::optional<double>(read_float(value)));
    case type_kind::float64:
      return put(read_double(value));
    case type_kind::fixed_char:
    case type_kind::varchar:
      return value.kind == cell_kind::nested ? to.push(without_layout(value.text())) : to.push(value.text());
    case type_kind::binary:
    case type_kind::varbinary:
      return to.push(require_value(from_base64(value.text()), value, "Base64"));
    case type_kind::date:
      return put_integer(read_date(value));
    case type_kind::time:
      return put(read_time_of_day(value, type));
    case type_kind::timestamp:
    case type_kind::timestamp_ltz: {
      const auto time = read_timestamp(value, type);
      if (!time) return to.push_null();
      return type.stored_as() == storage::wide ? to.push(calendar::to_nanos(*time))
                                               : to.push(calendar::to_millis(*time));
    }
    case type_kind::null:
      return to.push_null();
    default:
      return convert_nested(value, type, schema, to);
  }
}

std::optional<date_time> cell_converter::read_timestamp(const cell& value, const sql_type& type) const {
  const auto text = read_token(value);
  if (!text) return std::nullopt;
  const auto time = parse_date_time(*text);
  if (!time) {
    throw bad_value(value,
                    "a time such as 2026-06-25 09:15:00; read any other form as STRING or BIGINT, and "
                    "convert it with TO_TIMESTAMP or TO_TIMESTAMP_LTZ");
  }
  return type.is(type_kind::timestamp_ltz) ? calendar::to_instant(*time, style_.zone)
                                           : date_time{time->utc_seconds(), time->nanos};
}

/// Text between separators is as it stands, even if it looks like NULL. Only a JSON list of strings, as
/// query results are printed, is read as JSON.
bool cell_converter::is_list_of_texts(const cell& value, const sql_type& type) const {
  if (!style_.part_separator || !type.is(type_kind::array) || !type.parts[0].is_text()) return false;
  const std::string_view text = trim(value.text());
  if (!text.starts_with('[') || !text.ends_with(']')) return true;
  const std::string_view items = trim(text.substr(1));
  return items != "]" && !items.starts_with('"') && !items.starts_with("null");
}

template <class Target>
void cell_converter::convert_nested(const cell& value, const sql_type& type, const connect_schema* schema,
                                    Target& to) const {
  const bool is_empty_list = value.size == 0 && style_.part_separator && type.is(type_kind::array);
  if (is_empty_list) return to.push(std::string_view());
  if (!is_list_of_texts(value, type) && !read_token(value)) return to.push_null();
  if constexpr (std::is_same_v<Target, field_target>) {
    const std::size_t start = begin_field(to.fields);
    append_parts(value, type, schema, to);
    end_field(to.fields, start);
  } else {
    thread_local std::string fields;
    fields.clear();
    append_parts(value, type, schema, field_target{fields});
    to.push(std::string_view(fields));
  }
}

void cell_converter::append_parts(const cell& value, const sql_type& type, const connect_schema* schema,
                                  field_target to) const {
  const std::string_view text = trim(value.text());
  if (type.is(type_kind::row) && text.starts_with('{')) return append_named_fields(value, type, schema, to);
  if (type.is(type_kind::map) || type.is(type_kind::multiset)) return append_entries(value, type, schema, to);
  if (!style_.part_separator && (type.is(type_kind::row) || !text.starts_with('[')))
    throw bad_value(value, "a " + type.text());
  const bool is_json = text.starts_with('[') && !is_list_of_texts(value, type);
  std::size_t count = 0;
  const auto add_part = [&](const cell& part) {
    const bool is_null_literal = !is_json && part.text() == style_.null_literal;
    convert(is_null_literal ? cell() : part, type.parts[count++ % type.parts.size()],
            get_element_schema(schema), to);
  };
  // The visitor goes by reference, as a std::function would allocate for it.
  const char separator = style_.part_separator.value_or(';');
  is_list_of_texts(value, type) ? split_items(value.text(), std::cref(add_part), separator)
                                : read_items(value, std::cref(add_part), separator);
  if (type.is(type_kind::row) && count != type.parts.size()) throw bad_value(value, "a " + type.text());
}

void cell_converter::append_entries(const cell& value, const sql_type& type, const connect_schema* schema,
                                    field_target to) const {
  json_object object(value);
  std::vector<json_member>& members = object.get_members();
  // Keys are compared as values, since "1" and "01" are the same INT.
  std::string keys;
  field_target key_target{keys};
  for (const json_member& member : members)
    convert({member.key, cell_kind::text}, type.parts[0], nullptr, key_target);
  field_reader packed_keys(keys);
  for (json_member& member : members) {
    const char* const start = packed_keys.rest().data();
    member.key = {start, packed_keys.skip(1).rest().data()};
  }
  object.remove_duplicate_keys();
  for (const json_member& member : members) {
    to.fields += member.key;
    convert(member.value, type.parts[1], get_element_schema(schema), to);
  }
}

void cell_converter::append_named_fields(const cell& value, const sql_type& type,
                                         const connect_schema* schema, field_target to) const {
  constexpr std::size_t usual_field_count = 16;
  const json_object object(value);
  const std::vector<json_member>& members = object.get_members();
  const auto append_member = [&](const json_member& member, const sql_type& field_type) {
    convert(member.value, field_type, schema != nullptr ? &schema->find_field(member.key) : nullptr, to);
  };
  if (std::ranges::equal(members, type.names, {}, &json_member::key)) [[likely]] {
    for (std::size_t i = 0; i < members.size(); ++i) append_member(members[i], type.parts[i]);
    return;
  }
  boost::container::small_vector<json_field, usual_field_count> fields;
  for (std::size_t i = 0; i < type.names.size(); ++i)
    fields.push_back({type.names[i], !type.parts[i].is(type_kind::null)});
  boost::container::small_vector<const json_member*, usual_field_count> matches(fields.size());
  match_members(members, {fields.data(), fields.size()}, style_.get_member_matching(), report_,
                {matches.data(), matches.size()});
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (matches[i] == nullptr && style_.requires_all && fields[i].used)
      throw bad_value(fmt::format("its field '{}' is missing", fields[i].name));
    matches[i] != nullptr ? append_member(*matches[i], type.parts[i]) : to.push_null();
  }
}

}  // namespace weir::runtime
