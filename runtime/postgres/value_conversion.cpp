#include "weir/runtime/postgres/value_conversion.hpp"

#include <algorithm>
#include <optional>
#include <ranges>

#include <fmt/format.h>

#include "weir/runtime/codec/value_writer.hpp"
#include "weir/runtime/core/error.hpp"
#include "weir/runtime/formats/values.hpp"

namespace weir::runtime {
namespace {

using field_kind = postgres_field_type::kind;

/// An SQL expression, or none if the value needs no conversion.
using conversion = std::optional<std::string>;
enum class direction : std::uint8_t { parameter, result };

constexpr std::string_view timestamptz_name = "timestamp with time zone";

conversion convert_scalar_parameter(const std::string& value, field_kind kind, const server_type& type) {
  if (kind == field_kind::bytes && type.name == "bytea") return fmt::format("decode({}, 'base64')", value);
  // The input function of a type without a time zone would drop the Z.
  if (kind == field_kind::instant && (type.name == "date" || type.name.ends_with(" without time zone")))
    return fmt::format("{}::timestamptz::{}", value, type.name);
  if (kind != field_kind::local_timestamp || type.name != timestamptz_name) return std::nullopt;
  // Of the two instants of a repeated local time, the server takes the later and Weir's CAST the earlier,
  // which has the offset of the day before.
  return fmt::format(
      "CASE WHEN {1}::timestamp = {0}::timestamp THEN {1} ELSE {0}::timestamptz END", value,
      fmt::format("(({}::timestamp - interval '1 day')::timestamptz + interval '24 hours')", value));
}

conversion convert_scalar_result(const std::string& value, field_kind kind, const server_type& type) {
  if (type.name == "bytea") return fmt::format("translate(encode({}::bytea, 'base64'), chr(10), '')", value);
  if (type.name != timestamptz_name) return std::nullopt;
  if (kind == field_kind::local_timestamp) return value + "::timestamptz::timestamp";
  if (kind != field_kind::instant) return std::nullopt;
  // A zone's historical offset can have seconds, which ISO 8601 does not allow.
  return fmt::format("(to_jsonb({}::timestamptz AT TIME ZONE 'UTC') #>> '{{}}') || 'Z'", value);
}

/// The attribute that has the name `field`, or else a similar one. Throws pipeline_error if there is none.
const auto& find_attribute(const server_type& type, const std::string& field) {
  auto found = type.attributes.find(field);
  if (found == type.attributes.end()) {
    found = std::ranges::find_if(type.attributes,
                                 [&](const auto& each) { return similar_names(each.first, field); });
  }
  if (found == type.attributes.end())
    throw pipeline_error(
        printable("PostgreSQL type " + type.name + " has no attribute for the field '" + field + "'"));
  return *found;
}

/// From one jsonb value to another, in which each scalar is converted.
conversion convert_json(const postgres_session& session, direction mode, const std::string& json,
                        const postgres_field_type& field, const server_type& type, int depth = 0) {
  if (field.category == field_kind::array && type.element != nullptr) {
    const postgres_field_type& child = field.children.front();
    const std::string alias = fmt::format("element{}", depth);
    // PostgreSQL has one array type for any number of dimensions.
    const conversion element =
        convert_json(session, mode, alias + ".value", child,
                     child.category == field_kind::array ? type : *type.element, depth + 1);
    if (!element) return std::nullopt;
    return fmt::format(
        "CASE jsonb_typeof({0}) WHEN 'array' THEN (SELECT coalesce(jsonb_agg({1} ORDER BY {2}.ordinality), "
        "'[]') FROM jsonb_array_elements({0}) WITH ORDINALITY AS {2}) ELSE {0} END",
        json, *element, alias);
  }
  const bool is_parameter = mode == direction::parameter;
  if (field.category == field_kind::row) {
    if (type.attributes.empty()) return std::nullopt;
    std::string replacements;
    for (const auto& [name, child] : std::views::zip(field.child_names, field.children)) {
      const auto& [attribute_name, attribute_type] = find_attribute(type, name);
      const std::string source =
          fmt::format("({} -> {})", json, session.quote_literal(is_parameter ? name : attribute_name));
      const conversion member = convert_json(session, mode, source, child, *attribute_type, depth);
      if (!member && name == attribute_name) continue;
      replacements +=
          fmt::format(" || jsonb_build_object({}, {})",
                      session.quote_literal(is_parameter ? attribute_name : name), member.value_or(source));
    }
    if (replacements.empty()) return std::nullopt;
    return fmt::format("CASE jsonb_typeof({0}) WHEN 'object' THEN {0}{1} ELSE {0} END", json, replacements);
  }
  const auto convert_scalar = is_parameter ? convert_scalar_parameter : convert_scalar_result;
  return convert_scalar("(" + json + " #>> '{}')", field.category, type)
      .transform([](const std::string& value) { return "to_jsonb(" + value + ")"; });
}

postgres_field_type get_field_type(const postgres_field_types& types, const std::string& field) {
  const auto found = types.find(field);
  return found == types.end() ? postgres_field_type{} : found->second;
}

}  // namespace

parameter_conversion convert_parameter(const postgres_session& session, const postgres_field_types& types,
                                       const std::string& field, const server_table::column& column,
                                       const std::string& parameter, const std::string& target_type) {
  const postgres_field_type from = get_field_type(types, field);
  const server_type& to = *column.base_type;
  // Text for a JSON column is a document to parse, not a JSON string.
  if (to.name == "json" || to.name == "jsonb") return {"text", parameter + "::" + target_type};
  if (const conversion scalar = convert_scalar_parameter(parameter, from.category, to))
    return {"text", fmt::format("({})::{}", *scalar, target_type)};
  if (const conversion json = convert_json(session, direction::parameter, parameter, from, to)) {
    return {"jsonb",
            fmt::format("(SELECT v FROM jsonb_to_record(jsonb_build_object('v', {})) AS converted (v {}))",
                        *json, target_type)};
  }
  return {target_type, parameter};
}

std::string convert_result(const postgres_session& session, const postgres_field_types& types,
                           const std::string& field, const server_table::column& column,
                           const std::string& value) {
  const postgres_field_type to = get_field_type(types, field);
  const server_type& from = *column.base_type;
  if (conversion scalar = convert_scalar_result(value, to.category, from)) return std::move(*scalar);
  return convert_json(session, direction::result, "to_jsonb(" + value + ")", to, from).value_or(value);
}

}  // namespace weir::runtime
