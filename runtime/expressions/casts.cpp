#include <cmath>

#include <fmt/core.h>

#include "weir/runtime/codec/value_writer.hpp"
#include "weir/runtime/columns/decimal.hpp"
#include "weir/runtime/columns/value_text.hpp"
#include "weir/runtime/core/characters.hpp"
#include "weir/runtime/expressions/call.hpp"

// Each conversion gives NULL for a value that it cannot convert. CAST then turns that into an error.

namespace weir::runtime {
namespace {

using namespace functions;
using enum type_kind;

/// Empty if there is no such conversion.
kernel conversion(const sql_type& from, const sql_type& to, const session_zone& zone);

/// Whether every value stays as it is.
bool is_relabelling(const sql_type& from, const sql_type& to) {
  if (from == to) return true;
  if (from.stored_as() != to.stored_as()) return false;
  if (from.is_nested()) {
    return from.kind == to.kind &&
           std::equal(from.parts.begin(), from.parts.end(), to.parts.begin(), to.parts.end(), is_relabelling);
  }
  if ((from.is_integer() && to.is_integer()) || from.is_real()) return from.kind <= to.kind;
  const bool widens = from.precision <= to.precision && from.scale == to.scale;
  if (from.is_text()) return widens && to.is(varchar);
  if (from.is_binary()) return widens && to.is(varbinary);
  return widens && from.kind == to.kind;
}

template <class Stored>
std::optional<Stored> fitting(std::optional<int128> digits, const sql_type& type) {
  if (!digits || !fits_type(*digits, type)) return std::nullopt;
  return static_cast<Stored>(*digits);
}

/// To an integer type, cutting a fraction off, or to a DECIMAL, rounding it.
template <class Stored>
kernel to_exact(const sql_type& from, const sql_type& to) {
  const rounding mode = to.is_integer() ? rounding::towards_zero : rounding::half_away_from_zero;
  if (from.is_integer() && to.is(decimal) && as_decimal(from).precision <= to.precision - to.scale) {
    return lift([factor = powers_of_ten[to.scale]](std::int64_t number) { return number * factor; });
  }
  if (from.is_integer() || from.is(boolean)) {
    return lift([to](std::int64_t number) {
      return fitting<Stored>(to.scale == 0 ? number : rescale({number, 0}, to.scale), to);
    });
  }
  if (from.is(decimal)) {
    return lift([to, mode, scale = from.scale](int128 digits) {
      return fitting<Stored>(rescale({digits, scale}, to.scale, mode), to);
    });
  }
  if (from.is_real()) {
    return lift([to](double number) -> std::optional<Stored> {
      if (!to.is_integer()) return fitting<Stored>(real_to_decimal(number, to.scale), to);
      return std::abs(number) < 1e19 ? fitting<Stored>(static_cast<int128>(number), to) : std::nullopt;
    });
  }
  if (!from.is_text()) return {};
  return lift([to](std::string_view text) {
    if (to.is_integer()) return fitting<Stored>(from_text::integer(text), to);
    return fitting<Stored>(parse_decimal(characters::stripped(text), to.scale), to);
  });
}

kernel to_real(const sql_type& from, bool single) {
  const auto narrow = [single](std::optional<double> number) -> std::optional<double> {
    if (!single || !number) return number;
    const auto rounded = static_cast<float>(*number);
    if (std::isinf(rounded) && !std::isinf(*number)) return std::nullopt;
    return rounded;
  };
  if (from.is_integer() || from.is(boolean)) {
    return lift([single](std::int64_t number) {
      return single ? double{static_cast<float>(number)} : static_cast<double>(number);
    });
  }
  if (from.is(decimal)) {
    return lift(
        [narrow, scale = from.scale](int128 digits) { return narrow(decimal_to_real({digits, scale})); });
  }
  if (from.is_real()) return lift(narrow);
  if (from.is_text()) return lift([narrow](std::string_view text) { return narrow(from_text::real(text)); });
  return {};
}

kernel to_boolean(const sql_type& from) {
  if (from.is_integer()) return lift([](std::int64_t number) { return number != 0; });
  if (from.is(decimal)) return lift([](int128 digits) { return digits != 0; });
  if (from.is_real()) return lift([](double number) { return number != 0; });
  return from.is_text() ? lift(from_text::boolean) : kernel();
}

/// Cuts text or binary to the type's length, and pads it if that is fixed.
void push_fitted(std::string_view text, const sql_type& to, column& out) {
  text = to.is_text() ? characters::first(text, to.precision) : text.substr(0, to.precision);
  if (to.is(varchar) || to.is(varbinary)) return out.push(text);
  const std::size_t padding = to.precision - (to.is_text() ? characters::length(text) : std::ssize(text));
  check_text_size(padding);
  std::fill_n(std::copy(text.begin(), text.end(), out.push_for_overwrite(text.size() + padding)), padding,
              to.is_text() ? ' ' : '\0');
}

kernel to_text(const sql_type& from, const sql_type& to, const session_zone& zone) {
  if (from.is_text() || from.is_binary()) {
    return by_row(1, [to](const row_arguments& row, column& out) { push_fitted(row.text(0), to, out); });
  }
  if (to.is_binary()) return {};
  return by_row(1, [from, to, zone](const row_arguments& row, column& out) {
    push_fitted(value_text(row.value(0), from, zone), to, out);
  });
}

/// The usual temporal casts: from a timestamp in milliseconds to another, or to a DATE.
kernel from_millis(const sql_type& to, bool to_local, bool to_instant, const session_zone& zone) {
  const auto unit = static_cast<std::int64_t>(powers_of_ten[3 - to.precision]);
  return lift([=, to_date = to.is(date)](std::int64_t millis) {
    if (to_local) millis += 1000 * zone.offset_at_instant(floor_div(millis, 1000));
    if (to_instant) millis -= 1000 * zone.offset_at_local(floor_div(millis, 1000));
    if (to_date) return floor_div(millis, calendar::millis_per_day);
    return unit == 1 ? millis : millis - floor_mod(millis, unit);
  });
}

/// Every temporal cast goes through what the session's clock shows.
kernel to_temporal(const sql_type& from, const sql_type& to, const session_zone& zone) {
  if (!from.is_temporal() && !from.is_text()) return {};
  if ((from.is(date) && to.is(time)) || (from.is(time) && to.is(date))) return {};
  const bool to_local = from.is(timestamp_ltz) && !to.is(timestamp_ltz);
  const bool to_instant = to.is(timestamp_ltz) && !from.is(timestamp_ltz);
  if (from.is_timestamp() && from.stored_as() == storage::integer && to.stored_as() == storage::integer &&
      !to.is(time)) {
    return from_millis(to, to_local, to_instant, zone);
  }
  const auto read = [from, wanted = to.kind](const row_arguments& row) -> std::optional<date_time> {
    if (from.is_timestamp()) return calendar::from_value(row.value(0));
    if (from.is_text() && wanted != date && wanted != time) return from_text::timestamp(row.text(0));
    if (from.is(time) || wanted == time) {
      const auto nanos = from.is_text() ? from_text::time(row.text(0)) : row.integer(0);
      return nanos ? std::optional(split_time(*nanos, calendar::nanos_per_second)) : std::nullopt;
    }
    const auto day = from.is_text() ? from_text::date(row.text(0)) : row.integer(0);
    return day ? std::optional(date_time{*day * calendar::seconds_per_day}) : std::nullopt;
  };
  return by_row(1, [=](const row_arguments& row, column& out) {
    auto when = read(row);
    if (!when) return out.push_null();
    if (to_local) when = calendar::to_local(*when, zone);
    if (to_instant) when = calendar::to_instant(*when, zone);
    if (to.is(date)) return out.push(calendar::day_of(*when));
    when = calendar::truncated(*when, to.precision);
    to.is(time) ? out.push(calendar::nanos_of_day(*when)) : calendar::push_timestamp(out, *when);
  });
}

kernel to_nested(const sql_type& from, const sql_type& to, const session_zone& zone) {
  if (from.kind != to.kind || from.parts.size() != to.parts.size()) return {};
  struct part_cast {
    kernel convert;
    column in;
    column out;
  };
  std::vector<part_cast> parts;
  for (std::size_t i = 0; i < to.parts.size(); ++i) {
    parts.push_back({conversion(from.parts[i], to.parts[i], zone), column(from.parts[i].stored_as()),
                     column(to.parts[i].stored_as())});
    if (!parts.back().convert) return {};
  }
  return lift([parts](std::string_view fields) mutable -> std::optional<std::string> {
    std::string converted;
    field_reader in(fields);
    for (std::size_t i = 0; !in.at_end(); ++i) {
      part_cast& part = parts[i % parts.size()];
      part.in.clear();
      part.out.clear();
      in.next().push_to(part.in);
      const operand argument{&part.in};
      part.convert({{&argument, 1}, {1}}, part.out);
      if (part.out.is_null(0) && !part.in.is_null(0)) return std::nullopt;
      append_field(converted, part.out, 0);
    }
    return converted;
  });
}

kernel conversion(const sql_type& from, const sql_type& to, const session_zone& zone) {
  if (from.is(null) || is_relabelling(from, to)) {
    return by_row(1, [](const row_arguments& row, column& out) { row.push_to(out, 0); });
  }
  if (to.is_integer()) return to_exact<std::int64_t>(from, to);
  if (to.is(decimal)) return to_exact<int128>(from, to);
  if (to.is_real()) return to_real(from, to.is(float32));
  if (to.is(boolean)) return to_boolean(from);
  if (to.is_text() || to.is_binary()) return to_text(from, to, zone);
  if (to.is_temporal()) return to_temporal(from, to, zone);
  return to.is_nested() ? to_nested(from, to, zone) : kernel();
}

kernel failing_loudly(kernel convert, const sql_type& from, const sql_type& to, const session_zone& zone) {
  return [convert = std::move(convert), from, to, zone](const kernel_input& in, column& out) {
    convert(in, out);
    const operand& source = in.arguments[0];
    for (std::size_t row = 0; row < in.rows.count; ++row) {
      if (!out.is_null(row) || source.is_null(row)) continue;
      const std::string text = value_text(source.values->value(source.at(row)), from, zone);
      throw value_error(
          fmt::format("cannot cast '{}' from {} to {}", printable(text, 80), from.text(), to.text()));
    }
  };
}

expression_ptr make_cast(const function_catalog& catalog, expression_ptr value, const sql_type& to,
                         bool lenient) {
  const sql_type& from = value->type;
  if (from == to) return value;
  if (from.is(null)) return null_literal(to);
  call bound(catalog, lenient ? "TRY_CAST" : "CAST", {}, {value});
  if (is_relabelling(from, to)) return bound.returns(to, implementation::method::relabel);
  kernel convert = conversion(from, to, catalog.zone);
  if (!convert) {
    const char* const hint = from.is_number() && to.is_timestamp()   ? "; use TO_TIMESTAMP_LTZ"
                             : from.is_timestamp() && to.is_number() ? "; use EXTRACT(EPOCH FROM ...)"
                                                                     : "";
    throw expression_error(fmt::format("cannot cast {} to {}{}", from.text(), to.text(), hint));
  }
  return bound.returns(to, lenient ? convert : failing_loudly(convert, from, to, catalog.zone));
}

}  // namespace

expression_ptr function_catalog::cast(expression_ptr from, const sql_type& to) const {
  return make_cast(*this, std::move(from), to, false);
}

expression_ptr function_catalog::try_cast(expression_ptr from, const sql_type& to) const {
  return make_cast(*this, std::move(from), to, true);
}

}  // namespace weir::runtime
