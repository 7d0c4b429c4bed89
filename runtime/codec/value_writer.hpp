#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "weir/runtime/codec/cell.hpp"
#include "weir/runtime/core/buffer.hpp"
#include "weir/runtime/time/time_text.hpp"

namespace weir::runtime {

/// Turns values into a list of cells, for any text format. A list or an object is one cell, of JSON.
class value_writer {
 public:
  void add_null();
  void add_bool(bool value);
  void add_integer(std::int64_t value);
  void add_unsigned(std::uint64_t value);
  /// The shortest digits that read back exactly. NaN and the infinities are text.
  void add_double(double value);
  void add_float(float value);
  /// A number that is already spelt, as JSON allows.
  void add_number(std::string_view digits);
  void add_text(std::string_view text);
  void add_date(std::int64_t days);
  void add_date_time(const date_time& time, int digits = digits_as_needed);

  void begin_list() { begin('['); }
  void end_list() { end(']'); }
  void begin_object() { begin('{'); }
  /// Comes before each value of an object.
  void add_key(std::string_view name);
  void end_object() { end('}'); }

  std::size_t size() const { return spans_.size(); }
  cell operator[](std::size_t i) const {
    return {{text_.data() + spans_[i].first, spans_[i].size}, spans_[i].kind};
  }
  /// All the cells' text, end to end.
  std::string_view text() const { return {text_.data(), text_.size()}; }
  void clear();

 private:
  struct span {
    std::size_t first;
    std::uint32_t size;
    cell_kind kind;
  };

  /// Adds the value that `spell` writes in at most `most` bytes, none of which JSON would escape.
  template <class Spell>
  void add(cell_kind kind, std::size_t most, Spell spell);
  template <class Real>
  void add_real(Real value);
  void begin(char bracket);
  void end(char bracket);
  void separate();

  buffer<char> text_;
  buffer<span> spans_;
  std::size_t depth_ = 0;
  std::size_t nested_first_ = 0;
};

/// Writes `text` in quotes, in at most `max_json_string(text.size())` bytes, and returns the end.
char* write_json_string(char* out, std::string_view text);
constexpr std::size_t max_json_string(std::size_t size) { return 6 * size + 2; }

/// Makes text safe to show: control characters and bytes that are not UTF-8 become escapes such as `\x1b`.
/// Past `most` characters it is cut short with an ellipsis.
std::string printable(std::string_view text, std::size_t most = std::string_view::npos);

}  // namespace weir::runtime
