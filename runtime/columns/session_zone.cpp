#include "weir/runtime/columns/session_zone.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include <cctz/time_zone.h>
#include <re2/re2.h>

#include "weir/runtime/codec/value_writer.hpp"
#include "weir/runtime/columns/sql_type.hpp"

namespace weir::runtime {
namespace {

/// The abbreviations that Java knows and the time zone database does not.
constexpr std::array<std::pair<std::string_view, std::string_view>, 8> short_names{{
    {"AET", "Australia/Sydney"},
    {"CST", "America/Chicago"},
    {"CTT", "Asia/Shanghai"},
    {"ECT", "Europe/Paris"},
    {"IST", "Asia/Kolkata"},
    {"JST", "Asia/Tokyo"},
    {"PST", "America/Los_Angeles"},
    {"NST", "Pacific/Auckland"},
}};

std::optional<std::int64_t> parse_fixed_offset(const std::string& name) {
  if (name == "UTC" || name == "GMT" || name == "Z") return 0;
  static const RE2 form(R"((?:UTC|GMT)?([-+])(1[0-8]|0?\d)(?::?([0-5]\d))?)");
  std::string sign;
  int hours = 0;
  std::string minutes;
  if (!RE2::FullMatch(name, form, &sign, &hours, &minutes)) return std::nullopt;
  return (sign == "-" ? -60 : 60) * (60 * hours + (minutes.empty() ? 0 : std::stoi(minutes)));
}

}  // namespace

struct session_zone::rules {
  cctz::time_zone zone;
};

session_zone::session_zone(std::string_view name) : name_(name) {
  if (const auto offset = parse_fixed_offset(name_)) {
    fixed_offset_ = *offset;
    return;
  }
  const auto* known = std::find_if(short_names.begin(), short_names.end(),
                                   [&](const auto& entry) { return entry.first == name; });
  const std::string full_name(known == short_names.end() ? name : known->second);
  // cctz would also take the name as a path.
  static const RE2 form(R"([A-Z][-+\w]*(/[-+\w]+){0,2})");
  rules loaded;
  if (!RE2::FullMatch(full_name, form) || !cctz::load_time_zone(full_name, &loaded.zone)) {
    throw value_error("'" + printable(name, 60) +
                      "' is not a time zone; write one like 'Europe/Berlin', 'UTC' or 'GMT+08:00'");
  }
  rules_ = std::make_shared<const rules>(loaded);
}

std::string session_zone::get_database_name() const { return rules_ ? rules_->zone.name() : ""; }

std::int64_t session_zone::offset_at_instant(std::int64_t seconds) const {
  if (!rules_) return fixed_offset_;
  return rules_->zone.lookup(cctz::time_point<cctz::seconds>(cctz::seconds(seconds))).offset;
}

std::int64_t session_zone::offset_at_local(std::int64_t seconds) const {
  if (!rules_) return fixed_offset_;
  return seconds - rules_->zone.lookup(cctz::civil_second() + seconds).pre.time_since_epoch().count();
}

std::int64_t session_zone::get_later_offset_at_local(std::int64_t seconds) const {
  if (!rules_) return fixed_offset_;
  const auto instants = rules_->zone.lookup(cctz::civil_second() + seconds);
  return seconds - std::max(instants.pre, instants.post).time_since_epoch().count();
}

}  // namespace weir::runtime
