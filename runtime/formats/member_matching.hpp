#pragma once

#include <span>

#include "weir/runtime/core/option_names.hpp"
#include "weir/runtime/formats/decode_report.hpp"
#include "weir/runtime/formats/json_object.hpp"

// Which member of a JSON object fills which field of a record, a struct or a ROW.

namespace weir::runtime {

struct json_field {
  std::string_view name;
  /// An unused field is not reported, but still keeps its member from the fields with similar names.
  bool used = true;
};

struct member_matching {
  /// Whether a member fills a field that has no exact match if their names are `similar_names`.
  bool accepts_similar_names = true;
  /// Null for the typed API.
  const option_names* names = nullptr;

  option_names get_names() const { return names != nullptr ? *names : option_names(); }
};

/// A member that names no field, but differs from one only in letter case and word separators.
struct near_miss {
  std::size_t field_index = 0;
  /// Whether the member may fill the field.
  bool is_accepted = false;
};

/// `key` must be the exact name of none of the `fields`.
std::optional<near_miss> find_near_miss(std::string_view key, std::span<const json_field> fields,
                                        const member_matching& matching);

/// For a field that has no exact match in a record. `report` may be null.
void report_near_miss(std::string_view key, std::string_view field, bool is_accepted,
                      const member_matching& matching, decode_report* report);

/// Sets `matches[i]` to the member that fills `fields[i]`, or to null. Of several members the last counts.
void match_members(std::span<const json_member> members, std::span<const json_field> fields,
                   const member_matching& matching, decode_report* report,
                   std::span<const json_member*> matches);

}  // namespace weir::runtime
