#pragma once

#include <cstdint>
#include <cstring>
#include <functional>
#include <limits>
#include <optional>
#include <string_view>

#include "weir/runtime/codec/cell.hpp"
#include "weir/runtime/core/error.hpp"
#include "weir/runtime/time/time_text.hpp"

// From cells to values, by the same rules for every format and for both structs and SQL. Each reader
// ignores spaces around a value, gives none for a null, an empty cell, NA, N/A or NULL, and
// throws bad_value for what it cannot read.

namespace weir::runtime {

/// A cell does not hold what its column needs. The decoder adds where it is.
class bad_value : public data_error {
 public:
  using data_error::data_error;
  /// "'TEXT' is not EXPECTED".
  bad_value(const cell& value, std::string_view expected);
};

/// To skip the record would make all later results wrong, so it fails the job whatever the source's options.
class fatal_value : public bad_value {
 public:
  using bad_value::bad_value;
};

/// The text of a value that is not a string, without the spaces around it.
std::optional<std::string_view> read_token(const cell& value);

namespace integer_text {

/// The value of 1 to 8 characters. Sets bits in `faults` unless all are digits.
[[gnu::always_inline]] inline std::uint64_t read_digits(const char* text, std::size_t count,
                                                        std::uint64_t& faults) {
  std::uint64_t word = 0;
  std::memcpy(&word, text, sizeof word);
  word = (word ^ 0x3030303030303030U) << (64 - 8 * count);
  faults |= (word | (word + 0x7676767676767676U)) & 0x8080808080808080U;
  word = (word * 10 + (word >> 8U)) & 0x00ff00ff00ff00ffU;
  word = (word * 100 + (word >> 16U)) & 0x0000ffff0000ffffU;
  return (word * 10'000 + (word >> 32U)) & 0xffffffffU;
}

std::optional<__int128_t> read_any_integer(const cell& value, __int128_t least, __int128_t most);

}  // namespace integer_text

/// Takes `12.0` but not `12.5`, nor a number that `T` cannot hold.
template <std::integral T>
[[gnu::always_inline]] inline std::optional<T> read_integer(const cell& value) {
  constexpr auto most = std::numeric_limits<T>::max();
  if (value.size - 1 < 16) [[likely]] {
    std::uint64_t faults = 0;
    const std::size_t high = value.size > 8 ? value.size - 8 : 0;
    std::uint64_t number = integer_text::read_digits(value.data + high, value.size - high, faults);
    if (high != 0) number += integer_text::read_digits(value.data, high, faults) * 100'000'000;
    if (faults == 0 && number <= static_cast<std::uint64_t>(most)) [[likely]]
      return static_cast<T>(number);
  }
  const auto number = integer_text::read_any_integer(value, std::numeric_limits<T>::min(), most);
  return number ? std::optional(static_cast<T>(*number)) : std::nullopt;
}

std::optional<double> read_double(const cell& value);
std::optional<float> read_float(const cell& value);

/// true or false, t or f, yes or no, y or n, 1 or 0, in any letter case.
std::optional<bool> read_bool(const cell& value);

/// Days since 1970. A time of day may follow if it is midnight.
std::optional<std::int32_t> read_date(const cell& value);

/// A number counts `epoch_unit`s since 1970, and is refused if there is no unit.
std::optional<date_time> read_date_time(const cell& value, std::optional<duration> epoch_unit = {});

/// Visits the items of a JSON list, or else the parts of plain text between `separator`s. An item's cell
/// lasts only for its call. Null has no items.
void read_items(const cell& value, const std::function<void(const cell&)>& visit, char separator = ';');

/// The same for text that is never JSON or null.
void split_items(std::string_view text, const std::function<void(const cell&)>& visit, char separator);

/// Visits the members of a JSON object, likewise.
void read_members(const cell& value, const std::function<void(std::string_view key, const cell&)>& visit);

/// Whether two names are equal but for letter case, spaces, hyphens and underscores. Leading underscores
/// count: `_id` and `id` are different fields in the data of MongoDB or Elasticsearch.
bool similar_names(std::string_view a, std::string_view b);

}  // namespace weir::runtime
