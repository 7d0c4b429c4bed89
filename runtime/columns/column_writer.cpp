#include <array>
#include <cmath>

#include "weir/runtime/columns/base64.hpp"
#include "weir/runtime/columns/calendar.hpp"
#include "weir/runtime/columns/column_batch.hpp"
#include "weir/runtime/columns/column_cells.hpp"
#include "weir/runtime/columns/fields.hpp"
#include "weir/runtime/columns/value_text.hpp"
#include "weir/runtime/formats/values.hpp"

namespace weir::runtime {
namespace {

using time_form = cell_style::time_form;

std::vector<std::string> headings(std::vector<std::string> names, const std::string& kind_column) {
  if (!kind_column.empty()) names.insert(names.begin(), kind_column);
  return names;
}

class column_writer final : public row_writer {
 public:
  column_writer(table_layout table, cell_style style, const std::string& kind_column)
      : row_writer(headings(std::move(table.names), kind_column)),
        types_(std::move(table.types)),
        style_(std::move(style)) {}

  bool distinguishes_empty_from_null(std::size_t index) const override {
    return columns.size() == types_.size() && style_.distinguishes_empty_from_null(types_[index]);
  }

  bool reads_null_as_empty(std::size_t index) const override {
    return style_.part_separator && style_.reads_null_as_empty(types_[index]);
  }

  void write_column(const batch& from, std::size_t index, std::size_t first, std::size_t last,
                    value_writer& out) const override {
    const column_batch& rows = as_columns(from);
    if (columns.size() > types_.size() && index-- == 0) {
      for (std::size_t row = first; row < last; ++row) out.add_text(row_kind_text(rows.kind(row)));
      return;
    }
    const column& values = rows.columns[index];
    const sql_type& type = types_[index];
    for (std::size_t row = first; row < last; ++row) {
      if (values.is_null(row)) {
        out.add_null();
      } else if (type.is_integer()) {
        out.add_integer(values.integers[row]);
      } else if (type.is_text()) {
        out.add_text(values.text(row));
      } else if (type.is_timestamp() && values.stored_as() == storage::integer) {
        write_timestamp(split_time(values.integers[row], 1000), type, out);
      } else {
        write(values.value(row), type, out);
      }
    }
  }

 private:
  void write(const sql_value& value, const sql_type& type, value_writer& out) const {
    if (is_null(value)) return out.add_null();
    if (type.is(type_kind::boolean)) return out.add_bool(std::get<std::int64_t>(value) != 0);
    if (type.is_timestamp()) return write_timestamp(calendar::from_value(value), type, out);
    if (type.is_binary()) return out.add_text(to_base64(std::get<std::string>(value)));
    if (type.is_nested() && style_.times != time_form::display)
      return write_nested(std::get<std::string>(value), type, out);
    const bool is_interval = type.is(type_kind::interval_months) || type.is(type_kind::interval_millis);
    if (is_interval && (style_.times == time_form::sql || style_.times == time_form::iso))
      return out.add_integer(std::get<std::int64_t>(value));
    const std::string text = value_text(value, type, style_.zone);
    type.is_exact() || (type.is_real() && std::isfinite(std::get<double>(value))) ? out.add_number(text)
                                                                                  : out.add_text(text);
  }

  void write_timestamp(date_time time, const sql_type& type, value_writer& out) const {
    const bool instant = type.is(type_kind::timestamp_ltz);
    if (style_.times == time_form::result || style_.times == time_form::display) {
      const int digits = style_.times == time_form::display            ? type.precision
                         : time.nanos % calendar::nanos_per_milli == 0 ? 3
                                                                       : type.precision;
      return out.add_date_time(instant ? calendar::to_local(time, style_.zone) : time, digits);
    }
    std::array<char, max_time_text + 1> text{};
    char* end =
        write_date_time(text.data(), time, digits_as_needed, style_.times == time_form::iso ? 'T' : ' ');
    while (time.nanos != 0 && end[-1] == '0') --end;
    if (instant) *end++ = 'Z';
    out.add_text({text.data(), end});
  }

  void write_field(packed_field field, const sql_type& type, value_writer& out) const {
    write(field.value(type.stored_as()), type, out);
  }

  std::string field_text(packed_field field, const sql_type& type) const {
    value_writer one;
    write_field(field, type, one);
    return std::string(one[0].text());
  }

  void write_nested(std::string_view fields, const sql_type& type, value_writer& out) const {
    if (type.is(type_kind::map) || type.is(type_kind::multiset)) return write_map(fields, type, out);
    if (const auto text = style_.part_separator ? join_parts(fields, type) : std::nullopt)
      return out.add_text(*text);
    const bool is_row = type.is(type_kind::row);
    is_row ? out.begin_object() : out.begin_list();
    field_reader in(fields);
    for (std::size_t i = 0; !in.at_end(); ++i) {
      if (is_row) out.add_key(type.names[i]);
      write_field(in.next(), type.parts[is_row ? i : 0], out);
    }
    is_row ? out.end_object() : out.end_list();
  }

  /// Flink's form of an ARRAY or a ROW in CSV. Nothing if it would read back as another value, as `['']`
  /// would.
  std::optional<std::string> join_parts(std::string_view fields, const sql_type& type) const {
    if (std::ranges::any_of(type.parts, &sql_type::is_nested)) return std::nullopt;
    std::string text;
    field_reader in(fields);
    for (std::size_t i = 0; !in.at_end(); ++i) {
      const packed_field field = in.next();
      const sql_type& part_type = type.parts[i % type.parts.size()];
      if (field.is_null() && !style_.null_literal && part_type.stored_as() == storage::bytes)
        return std::nullopt;
      const std::string part =
          field.is_null() ? style_.null_literal.value_or("") : field_text(field, part_type);
      if (!field.is_null() && part == style_.null_literal) return std::nullopt;
      if (part.contains(*style_.part_separator)) return std::nullopt;
      text.append(i == 0 ? 0 : 1, *style_.part_separator).append(part);
    }
    if (fields.empty()) return text;
    const auto token = read_token(cell(text, cell_kind::text));
    if (!token || token->starts_with('[') || token->starts_with('{')) return std::nullopt;
    return text;
  }

  void write_map(std::string_view fields, const sql_type& type, value_writer& out) const {
    out.begin_object();
    for (field_reader in(fields); !in.at_end();) {
      const packed_field key = in.next();
      const packed_field value = in.next();
      if (key.is_null() && style_.null_keys == cell_style::null_key::drop) continue;
      if (key.is_null() && style_.null_keys == cell_style::null_key::fail) {
        throw value_error(style_.part_separator ? "a MAP has a NULL key, which CSV cannot hold"
                                                : "a MAP has a NULL key, which JSON cannot hold; see " +
                                                      style_.names.get_name("", "map-null-key.mode"));
      }
      out.add_key(key.is_null() ? style_.null_key_literal : field_text(key, type.parts[0]));
      write_field(value, type.parts[1], out);
    }
    out.end_object();
  }

  std::vector<sql_type> types_;
  cell_style style_;
};

}  // namespace

std::shared_ptr<const row_writer> make_column_writer(table_layout table, cell_style style,
                                                     const std::string& kind_column) {
  return std::make_shared<column_writer>(std::move(table), std::move(style), kind_column);
}

}  // namespace weir::runtime
