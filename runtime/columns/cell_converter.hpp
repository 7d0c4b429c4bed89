#pragma once

#include "weir/runtime/columns/column.hpp"
#include "weir/runtime/columns/column_cells.hpp"
#include "weir/runtime/columns/connect_schema.hpp"
#include "weir/runtime/time/time_text.hpp"

namespace weir::runtime {

/// Converts the cells of one column to SQL values. It only refers to its arguments, and so is cheap to make.
/// The conversions throw bad_value, unless the style makes an invalid value NULL.
class cell_converter {
 public:
  /// `report` may be null.
  cell_converter(const cell_style& style, std::string_view column_name, decode_report* report)
      : style_(style), column_name_(column_name), report_(report) {}

  void push_value(const cell& value, const sql_type& type, column& to) const;

  /// Appends a packed field. Unless `schema` is null, `value` may have Debezium's encodings.
  void append_packed(const cell& value, const sql_type& type, const connect_schema* schema,
                     std::string& fields) const;

 private:
  struct field_target;

  // A target is a column or a field_target.
  template <class Target>
  void convert(const cell& value, const sql_type& type, const connect_schema* schema, Target& to) const;
  template <class Target>
  void convert_strictly(const cell& value, const sql_type& type, const connect_schema* schema,
                        Target& to) const;
  template <class Target>
  void convert_nested(const cell& value, const sql_type& type, const connect_schema* schema,
                      Target& to) const;

  std::optional<date_time> read_timestamp(const cell& value, const sql_type& type) const;
  bool is_list_of_texts(const cell& value, const sql_type& type) const;
  void append_parts(const cell& value, const sql_type& type, const connect_schema* schema,
                    field_target to) const;
  void append_entries(const cell& value, const sql_type& type, const connect_schema* schema,
                      field_target to) const;
  void append_named_fields(const cell& value, const sql_type& type, const connect_schema* schema,
                           field_target to) const;
  void report_invalid_value(std::string_view cause) const;

  const cell_style& style_;
  std::string_view column_name_;
  decode_report* report_;
};

}  // namespace weir::runtime
