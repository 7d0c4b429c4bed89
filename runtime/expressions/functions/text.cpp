#include <boost/locale/utf.hpp>
#include <unicode/bytestream.h>
#include <unicode/casemap.h>
#include <unicode/uchar.h>

#include "weir/runtime/columns/value_text.hpp"
#include "weir/runtime/core/characters.hpp"
#include "weir/runtime/expressions/call.hpp"
#include "weir/runtime/expressions/function_table.hpp"

namespace weir::runtime::functions {
namespace {

using text = std::string_view;
using characters::after;
using characters::first;
using characters::length;

bool is_ascii(text s) {
  unsigned char bits = 0;
  for (const char byte : s) bits |= static_cast<unsigned char>(byte);
  return bits < 0x80;
}

std::size_t find_text(text s, text part) { return part.size() == 1 ? s.find(part[0]) : s.find(part); }

template <bool Upper>
std::string change_case(text s) {
  std::string changed;
  if (is_ascii(s)) {
    changed = s;
    for (char& byte : changed) byte = Upper ? characters::ascii_upper(byte) : characters::ascii_lower(byte);
    return changed;
  }
  icu::StringByteSink<std::string> sink(&changed);
  UErrorCode status = U_ZERO_ERROR;
  const icu::StringPiece piece(s.data(), static_cast<std::int32_t>(s.size()));
  Upper ? icu::CaseMap::utf8ToUpper("", 0, piece, sink, nullptr, status)
        : icu::CaseMap::utf8ToLower("", 0, piece, sink, nullptr, status);
  return changed;
}

/// ASCII changes case byte by byte, so a column of it is converted as one text.
template <bool Upper>
expression_ptr in_case(call& c) {
  c.take<text>(0);
  return c.returns(string_type, [each_row = lift(change_case<Upper>)](const kernel_input& in, column& out) {
    const column& given = *in.arguments[0].values;
    if (given.size() != in.rows.count || !is_ascii({given.bytes.data(), given.bytes.size()}))
      return each_row(in, out);
    out.append(given);
    for (char& byte : out.bytes) byte = Upper ? characters::ascii_upper(byte) : characters::ascii_lower(byte);
  });
}

std::string capitalise_words(text s) {
  std::string result;
  for (bool in_word = false; !s.empty();) {
    const text character = characters::take(s);
    const std::string upper = change_case<true>(character);
    const std::string lower = change_case<false>(character);
    result += in_word ? lower : upper;
    in_word = upper != lower || characters::is_digit(character[0]);
  }
  return result;
}

std::int32_t char_length(text s) { return static_cast<std::int32_t>(length(s)); }

void push_joined(const row_arguments& row, column& out) {
  std::size_t size = 0;
  for (std::size_t i = 0; i < row.size(); ++i) size += row.text(i).size();
  check_text_size(size);
  char* next = out.push_for_overwrite(size);
  for (std::size_t i = 0; i < row.size(); next += row.text(i++).size())
    copy_short(next, row.text(i).data(), row.text(i).size());
}

expression_ptr concatenate(call& c) {
  c.take_all<byte_view>();
  std::int64_t total = 0;
  bool fixed = true;
  for (std::size_t i = 0; i < c.size(); ++i) {
    c.expect(c.type(i).is_text() == c.type(0).is_text());
    total += c.type(i).precision;
    fixed = fixed && c.type(i).is(type_kind::fixed_char);
  }
  const type_kind joined = !c.type(0).is_text()                ? type_kind::varbinary
                           : fixed && total < unlimited_length ? type_kind::fixed_char
                                                               : type_kind::varchar;
  return c.returns({joined, static_cast<int>(std::min<std::int64_t>(total, unlimited_length))},
                   by_row(all_arguments, push_joined));
}

expression_ptr concatenate_with(call& c) {
  c.take_all<text>();
  return c.returns(string_type,
                   by_row(1, [joined = std::string()](const row_arguments& row, column& out) mutable {
                     joined.clear();
                     text separator;
                     for (std::size_t i = 1; i < row.size(); ++i) {
                       if (!row.is_null(i))
                         joined.append(std::exchange(separator, row.text(0))).append(row.text(i));
                       check_text_size(joined.size());
                     }
                     out.push(joined);
                   }));
}

std::optional<text> substring(text s, std::int64_t from, std::int64_t count) {
  if (count < 0) return std::nullopt;
  const std::int64_t skipped = from < 0 ? length(s) + from : std::max<std::int64_t>(from - 1, 0);
  return skipped < 0 ? text() : first(after(s, skipped), count);
}

text leftmost(text s, std::int64_t count) { return first(s, count); }
text rightmost(text s, std::int64_t count) { return after(s, saturating_subtract(length(s), count)); }

text trimmed(text s, text unwanted, bool leading, bool trailing) {
  const auto goes = [unwanted](text character) { return !character.empty() && unwanted.contains(character); };
  while (leading && goes(first(s, 1))) characters::take(s);
  while (trailing && goes(characters::last(s))) s.remove_suffix(characters::last(s).size());
  return s;
}

template <bool Leading, bool Trailing>
expression_ptr trim(call& c) {
  return c.with_default(1, text_literal(" ")).applies([](text s, text unwanted) {
    return trimmed(s, unwanted, Leading, Trailing);
  });
}

expression_ptr trim_ends(call& c) {
  const std::size_t ends = c.keyword(0, {"BOTH", "LEADING", "TRAILING"});
  return c.applies(
      [ends](text /*ends*/, text unwanted, text s) { return trimmed(s, unwanted, ends != 2, ends != 1); });
}

std::int32_t position_of(text s, std::size_t byte) {
  return byte == text::npos ? 0 : char_length(s.substr(0, byte)) + 1;
}

std::int32_t locate(text needle, text s, std::int64_t from) {
  return needle.empty() ? 1 : position_of(s, s.find(needle, first(s, saturating_subtract(from, 1)).size()));
}

std::int32_t nth_position(text s, text needle, std::int64_t from, std::int64_t nth) {
  if (nth < 1) throw value_error("the occurrence that INSTR looks for must be 1 or more");
  if (from == 0 || from < -length(s)) return 0;
  if (needle.empty()) return 1;
  if (from > 0) {
    std::size_t found = s.find(needle, first(s, from - 1).size());
    for (; nth > 1 && found != text::npos; --nth) found = s.find(needle, found + 1);
    return position_of(s, found);
  }
  std::size_t found = first(s, length(s) + from + 1).rfind(needle);
  for (; nth > 1 && found != text::npos; --nth) found = found == 0 ? text::npos : s.rfind(needle, found - 1);
  return position_of(s, found);
}

std::string replace(text s, text old, text fresh) {
  std::string result;
  result.reserve(s.size());
  if (old.empty()) {
    check_text_size(s.size() + fresh.size() * (s.size() + 1));
    for (result = fresh; !s.empty();) result.append(characters::take(s)).append(fresh);
    return result;
  }
  for (std::size_t found = find_text(s, old); found != text::npos; found = find_text(s, old)) {
    check_text_size(result.append(s.substr(0, found)).append(fresh).size());
    s.remove_prefix(found + old.size());
  }
  return result.append(s);
}

std::string repeat(text s, std::int64_t count) {
  if (s.empty() || count <= 0) return {};
  check_text_size(saturating_multiply(std::ssize(s), count));
  std::string result;
  for (; count > 0; --count) result += s;
  return result;
}

std::string reverse(text s) {
  std::string result;
  for (; !s.empty(); s.remove_suffix(characters::last(s).size())) result += characters::last(s);
  return result;
}

template <bool Left>
std::optional<std::string> pad(text s, std::int64_t wanted, text filler) {
  const std::int64_t each = length(filler);
  if (wanted < 0 || each == 0) return std::nullopt;
  const std::int64_t missing = wanted - length(s);
  if (missing <= 0) return std::string(first(s, wanted));
  std::string padding = repeat(filler, missing / each).append(first(filler, missing % each));
  return Left ? padding.append(s) : padding.insert(0, s);
}

std::string overlay(text s, text placed, std::int64_t from, std::int64_t count) {
  if (from < 1 || from > length(s)) return std::string(s);
  const text front = first(s, from - 1);
  return std::string(front).append(placed).append(after(s.substr(front.size()), count));
}

std::string translate(text s, std::optional<text> from, std::optional<text> to) {
  std::string result;
  while (!s.empty()) {
    const text character = characters::take(s);
    const std::int32_t place = from ? position_of(*from, from->find(character)) : 0;
    result += place == 0 ? character : first(after(to.value_or(""), place - 1), 1);
  }
  return result;
}

std::optional<text> split_index(text s, text separator, std::int64_t index) {
  if (s.empty() || index < 0) return std::nullopt;
  const auto next = [&] { return separator.empty() ? s.find_first_of(" \t\n\r") : find_text(s, separator); };
  for (; index > 0; --index) {
    const std::size_t found = next();
    if (found == text::npos) return std::nullopt;
    s.remove_prefix(found + std::max<std::size_t>(separator.size(), 1));
  }
  return s.substr(0, next());
}

std::string split(text s, text separator) {
  std::string pieces;
  for (bool more = !s.empty(); more;) {
    const text piece = separator.empty() ? first(s, 1) : s.substr(0, s.find(separator));
    append_field(pieces, piece);
    more = piece.size() < s.size();
    if (more) s.remove_prefix(piece.size() + separator.size());
  }
  return pieces;
}

bool starts_with(byte_view s, byte_view start) { return s.starts_with(start); }
bool ends_with(byte_view s, byte_view end) { return s.ends_with(end); }

bool is_alpha(std::optional<text> s) {
  if (!s || s->empty()) return false;
  for (const auto* next = s->begin(); next != s->end();) {
    const auto code = boost::locale::utf::utf_traits<char>::decode(next, s->end());
    if (u_isalpha(static_cast<UChar32>(code)) == 0) return false;
  }
  return true;
}
bool is_digits(std::optional<text> s) {
  return s && !s->empty() && std::all_of(s->begin(), s->end(), characters::is_digit);
}
bool is_decimal(std::optional<text> s) { return s && from_text::real(*s); }

template <bool (*Test)(std::optional<text>)>
expression_ptr test_as_text(call& c) {
  c.cast(0, string_type);
  return c.applies(Test);
}

constexpr function_entry text_entries[] = {
    {"||", 2, 2, "s || t", "Joins text or binary; NULL if either is NULL.", concatenate},
    {"CONCAT", 1, many, "CONCAT(s, ...)", "Joins text; NULL if any is NULL.", concatenate},
    {"CONCAT_WS", 1, many, "CONCAT_WS(separator, s, ...)", "Joins text with a separator, skipping NULL.",
     concatenate_with},
    {"CHAR_LENGTH,CHARACTER_LENGTH", 1, 1, "CHAR_LENGTH(s), CHARACTER_LENGTH(s)", "The number of characters.",
     plain<char_length>},
    {"UPPER", 1, 1, "UPPER(s)", "In capitals.", in_case<true>},
    {"LOWER", 1, 1, "LOWER(s)", "In small letters.", in_case<false>},
    {"INITCAP", 1, 1, "INITCAP(s)", "Each word with one capital.", plain<capitalise_words>},
    {"SUBSTRING,SUBSTR", 2, 3, "SUBSTRING(s FROM start [FOR n]), SUBSTR(s, start [, n])",
     "A part. A negative start counts from the end.",
     [](call& c) { return c.with_default(2, integer_literal(unlimited_length)).applies(substring); }},
    {"LEFT", 2, 2, "LEFT(s, n)", "The first n characters.", plain<leftmost>},
    {"RIGHT", 2, 2, "RIGHT(s, n)", "The last n characters.", plain<rightmost>},
    {"TRIM", 3, 3, "TRIM([BOTH | LEADING | TRAILING] [characters] FROM s)",
     "Removes any of the characters from the ends.", trim_ends},
    {"BTRIM,TRIM", 1, 2, "TRIM(s), BTRIM(s [, characters])",
     "Removes spaces, or the characters, from both ends.", trim<true, true>},
    {"LTRIM", 1, 2, "LTRIM(s [, characters])", "The same from the start.", trim<true, false>},
    {"RTRIM", 1, 2, "RTRIM(s [, characters])", "The same from the end.", trim<false, true>},
    {"POSITION,LOCATE", 2, 3, "POSITION(part IN s), LOCATE(part, s [, from])",
     "Where a part first occurs, or 0.",
     [](call& c) { return c.with_default(2, integer_literal(1)).applies(locate); }},
    {"INSTR", 2, 4, "INSTR(s, part [, from [, nth]])",
     "Where a part occurs, or 0. A negative start searches backwards.",
     [](call& c) {
       return c.with_default(2, integer_literal(1)).with_default(3, integer_literal(1)).applies(nth_position);
     }},
    {"STARTSWITH", 2, 2, "STARTSWITH(s, part)", "Whether s starts with the part.", plain<starts_with>},
    {"ENDSWITH", 2, 2, "ENDSWITH(s, part)", "Whether s ends with the part.", plain<ends_with>},
    {"REPLACE", 3, 3, "REPLACE(s, old, new)", "Replaces every occurrence.", plain<replace>},
    {"TRANSLATE", 3, 3, "TRANSLATE(s, from, to)",
     "Replaces each character in from with its counterpart, or removes it.", plain<translate>},
    {"OVERLAY", 3, 4, "OVERLAY(s PLACING t FROM start [FOR n])",
     "Puts t in the place of n characters; n is by default its length.",
     [](call& c) {
       c.take<text>(1);
       return c.with_default(3, c.catalog.call("CHAR_LENGTH", {c.arguments[1]})).applies(overlay);
     }},
    {"REPEAT", 2, 2, "REPEAT(s, n)", "s, n times.", plain<repeat>},
    {"REVERSE", 1, 1, "REVERSE(s)", "The characters backwards.", plain<reverse>},
    {"LPAD", 3, 3, "LPAD(s, n, filler)", "Fills on the left, or cuts, to n characters.", plain<pad<true>>},
    {"RPAD", 3, 3, "RPAD(s, n, filler)", "Fills on the right, or cuts, to n characters.", plain<pad<false>>},
    {"SPLIT_INDEX", 3, 3, "SPLIT_INDEX(s, separator, index)", "One piece, counted from 0, or NULL.",
     [](call& c) {
       if (c.type(1).is_integer()) c.arguments[1] = c.catalog.call("CHR", {c.arguments[1]});
       return c.applies(split_index);
     }},
    {"SPLIT", 2, 2, "SPLIT(s, separator)", "All the pieces, as an ARRAY.",
     [](call& c) { return c.applies(sql_type::array(string_type), split); }},
    {"IS_ALPHA", 1, 1, "IS_ALPHA(s)", "Whether s is all letters.", test_as_text<is_alpha>},
    {"IS_DIGIT", 1, 1, "IS_DIGIT(s)", "Whether s is all digits.", test_as_text<is_digits>},
    {"IS_DECIMAL", 1, 1, "IS_DECIMAL(s)", "Whether s is a number.", test_as_text<is_decimal>},
};

}  // namespace

function_section text_functions() { return {"Text", text_entries}; }

}  // namespace weir::runtime::functions
