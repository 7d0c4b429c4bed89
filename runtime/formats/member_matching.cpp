#include "weir/runtime/formats/member_matching.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/core.h>

#include "weir/runtime/codec/value_writer.hpp"
#include "weir/runtime/formats/values.hpp"

namespace weir::runtime {
namespace {

std::string_view strip_leading_underscores(std::string_view name) {
  return name.substr(std::min(name.find_first_not_of('_'), name.size()));
}

}  // namespace

std::optional<near_miss> find_near_miss(std::string_view key, std::span<const json_field> fields,
                                        const member_matching& matching) {
  std::optional<near_miss> found;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const std::string_view name = fields[i].name;
    if (!similar_names(strip_leading_underscores(name), strip_leading_underscores(key))) continue;
    const bool is_similar = similar_names(name, key);
    if (is_similar || !found) found = {i, is_similar && matching.accepts_similar_names};
    if (is_similar) break;
  }
  return found && fields[found->field_index].used ? found : std::nullopt;
}

void report_near_miss(std::string_view key, std::string_view field, bool is_accepted,
                      const member_matching& matching, decode_report* report) {
  // A SQL table that accepts similar names has asked for that.
  if (report == nullptr || (is_accepted && matching.names != nullptr && matching.names->is_sql())) return;
  report->add_notice(notice_kind::near_miss, field, [&] {
    const std::string member = printable(key, 60);
    if (is_accepted) {
      return fmt::format("field '{}' is read from the JSON member '{}', as no member has its exact name",
                         field, member);
    }
    const std::string remedy =
        similar_names(key, field)
            ? fmt::format("or set {} = 'similar'", matching.get_names().get_name("", "member-names"))
            : "as a leading underscore is never ignored";
    return fmt::format(
        "a record has no JSON member '{0}', and its member '{1}' does not fill the field '{0}'; "
        "to read that member, name the field '{1}', {2}",
        field, member, remedy);
  });
}

void match_members(std::span<const json_member> members, std::span<const json_field> fields,
                   const member_matching& matching, decode_report* report,
                   std::span<const json_member*> matches) {
  const auto find_field = [&](std::string_view key) -> std::size_t {
    return std::ranges::find(fields, key, &json_field::name) - fields.begin();
  };
  std::ranges::fill(matches, nullptr);
  bool has_unknown_member = false;
  // Members mostly come in the order of the fields.
  std::size_t next = 0;
  for (const json_member& member : members) {
    const std::size_t index =
        next < fields.size() && fields[next].name == member.key ? next : find_field(member.key);
    if (index == fields.size()) {
      has_unknown_member = true;
    } else {
      matches[index] = &member;
      next = index + 1;
    }
  }
  if (!has_unknown_member || !std::ranges::contains(matches, nullptr)) return;

  for (const json_member& member : members | std::views::reverse) {
    if (find_field(member.key) != fields.size()) continue;
    const auto miss = find_near_miss(member.key, fields, matching);
    if (!miss || matches[miss->field_index] != nullptr) continue;
    if (miss->is_accepted) matches[miss->field_index] = &member;
    report_near_miss(member.key, fields[miss->field_index].name, miss->is_accepted, matching, report);
  }
}

}  // namespace weir::runtime
