#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "weir/runtime/columns/session_zone.hpp"
#include "weir/runtime/columns/sql_value.hpp"
#include "weir/runtime/time/time_text.hpp"

namespace weir::runtime {

/// A value as CAST(... AS STRING) gives it, which is also how Flink displays it. NULL is "NULL".
std::string value_text(const sql_value& value, const sql_type& type, const session_zone& zone);

/// As Java writes it: "100.0", "1.0E7", "NaN". `single` asks for a FLOAT's digits.
std::string real_text(double value, bool single);

/// What CAST accepts as text. Each gives nothing for anything else.
namespace from_text {

/// Cuts a fraction off.
std::optional<std::int64_t> integer(std::string_view text);
std::optional<double> real(std::string_view text);
std::optional<bool> boolean(std::string_view text);
/// Days since 1970. The day, or the month too, may be missing; a time may follow.
std::optional<std::int64_t> date(std::string_view text);
/// Nanoseconds since midnight. The seconds, or the minutes too, may be missing.
std::optional<std::int64_t> time(std::string_view text);
/// A date, alone or with a space and a whole time.
std::optional<date_time> timestamp(std::string_view text);

}  // namespace from_text
}  // namespace weir::runtime
