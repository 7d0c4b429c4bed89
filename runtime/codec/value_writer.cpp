#include "weir/runtime/codec/value_writer.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include <boost/locale/utf.hpp>

namespace weir::runtime {
namespace {

constexpr std::size_t max_number_text = 32;

char* write_hex(char* out, std::string_view prefix, unsigned char byte) {
  constexpr std::string_view digits = "0123456789abcdef";
  out = std::ranges::copy(prefix, out).out;
  *out++ = digits[byte >> 4U];
  *out++ = digits[byte & 15U];
  return out;
}

/// The letter after the backslash in the short escape for `byte`, or 0.
char escape_letter(char byte) { return byte == '\n' ? 'n' : byte == '\t' ? 't' : byte == '\r' ? 'r' : '\0'; }

}  // namespace

template <class Spell>
void value_writer::add(cell_kind kind, std::size_t most, Spell spell) {
  if (depth_ > 0) separate();
  const bool quoted = depth_ > 0 && kind == cell_kind::text;
  const std::size_t first = text_.size();
  text_.reserve(first + most + 2 + text_padding);
  char* out = text_.end();
  if (quoted) *out++ = '"';
  out = spell(out);
  if (quoted) *out++ = '"';
  text_.resize_for_overwrite(out - text_.data());
  if (depth_ == 0) spans_.push_back({first, static_cast<std::uint32_t>(text_.size() - first), kind});
}

void value_writer::add_null() {
  if (depth_ > 0) return add_number("null");
  add(cell_kind::null, 0, [](char* out) { return out; });
}

void value_writer::add_bool(bool value) { add_number(value ? "true" : "false"); }

void value_writer::add_integer(std::int64_t value) {
  add(cell_kind::bare, max_number_text,
      [value](char* out) { return std::to_chars(out, out + max_number_text, value).ptr; });
}

void value_writer::add_unsigned(std::uint64_t value) {
  add(cell_kind::bare, max_number_text,
      [value](char* out) { return std::to_chars(out, out + max_number_text, value).ptr; });
}

template <class Real>
void value_writer::add_real(Real value) {
  if (!std::isfinite(value))
    return add_text(std::isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity");
  // The shortest form of 100000 is 1e+05, which nobody wants to read.
  const bool plain = value == 0 || (std::abs(value) >= Real(1e-5) && std::abs(value) < Real(1e16));
  const auto form = plain ? std::chars_format::fixed : std::chars_format::scientific;
  add(cell_kind::bare, max_number_text,
      [=](char* out) { return std::to_chars(out, out + max_number_text, value, form).ptr; });
}

void value_writer::add_double(double value) { add_real(value); }
void value_writer::add_float(float value) { add_real(value); }

void value_writer::add_number(std::string_view digits) {
  add(cell_kind::bare, digits.size(), [digits](char* out) { return out + digits.copy(out, digits.size()); });
}

void value_writer::add_text(std::string_view text) {
  if (depth_ > 0) {
    add(cell_kind::bare, max_json_string(text.size()),
        [text](char* out) { return write_json_string(out, text); });
  } else {
    add(cell_kind::text, text.size(), [text](char* out) { return out + text.copy(out, text.size()); });
  }
}

void value_writer::add_date(std::int64_t days) {
  add(cell_kind::text, max_time_text, [days](char* out) { return write_date(out, days); });
}

void value_writer::add_date_time(const date_time& time, int digits) {
  add(cell_kind::text, max_time_text, [&](char* out) { return write_date_time(out, time, digits); });
}

void value_writer::add_key(std::string_view name) {
  add_text(name);
  text_.push_back(':');
}

void value_writer::begin(char bracket) {
  if (depth_++ == 0) {
    nested_first_ = text_.size();
  } else {
    separate();
  }
  text_.push_back(bracket);
}

void value_writer::end(char bracket) {
  text_.reserve(text_.size() + 1 + text_padding);
  text_.push_back(bracket);
  if (--depth_ > 0) return;
  spans_.push_back(
      {nested_first_, static_cast<std::uint32_t>(text_.size() - nested_first_), cell_kind::nested});
}

void value_writer::separate() {
  if (text_.back() != '[' && text_.back() != '{' && text_.back() != ':') text_.push_back(',');
}

void value_writer::clear() {
  text_.clear();
  spans_.clear();
  depth_ = 0;
}

char* write_json_string(char* out, std::string_view text) {
  *out++ = '"';
  for (const char byte : text) {
    if (static_cast<unsigned char>(byte) >= ' ') [[likely]] {
      if (byte == '"' || byte == '\\') *out++ = '\\';
      *out++ = byte;
    } else if (const char letter = escape_letter(byte)) {
      *out++ = '\\';
      *out++ = letter;
    } else {
      out = write_hex(out, "\\u00", byte);
    }
  }
  *out++ = '"';
  return out;
}

std::string printable(std::string_view text, std::size_t most) {
  std::string shown;
  for (const auto* next = text.begin(); next != text.end(); --most) {
    if (most == 0) return shown + "…";
    const auto* after = next;
    const auto code = boost::locale::utf::utf_traits<char>::decode(after, text.end());
    if (boost::locale::utf::is_valid_codepoint(code) && code >= ' ' && (code < 0x7f || code > 0x9f)) {
      shown.append(std::exchange(next, after), after);
    } else if (const char letter = escape_letter(*next++)) {
      shown += {'\\', letter};
    } else {
      shown.resize(shown.size() + 4);
      write_hex(&shown[shown.size() - 4], "\\x", next[-1]);
    }
  }
  return shown;
}

}  // namespace weir::runtime
