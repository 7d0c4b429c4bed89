#include <algorithm>

#include "weir/runtime/columns/cell_converter.hpp"
#include "weir/runtime/columns/column_batch.hpp"
#include "weir/runtime/columns/column_cells.hpp"
#include "weir/runtime/formats/values.hpp"

namespace weir::runtime {
namespace {

template <class Integer>
[[gnu::flatten]] void read_integers(cell_column cells, column& to) {
  const std::size_t first = to.size();
  to.nulls.resize_for_overwrite(first + cells.size());
  to.integers.resize_for_overwrite(first + cells.size());
  bool* const nulls = to.nulls.data() + first;
  std::int64_t* const values = to.integers.data() + first;
  for (std::size_t row = 0; row < cells.size(); ++row) {
    auto number = cells[row].is_null() ? std::nullopt : read_integer<Integer>(cells[row]);
    nulls[row] = !number;
    values[row] = number.value_or(0);
  }
}

/// The milliseconds that follow the seconds of a time: nothing, or a point and up to three digits.
std::optional<std::int64_t> plain_fraction(std::string_view text) {
  if (text.empty()) return 0;
  if (text.size() < 2 || text.size() > 4 || text[0] != '.') return std::nullopt;
  std::int64_t millis = 0;
  for (std::size_t i = 1; i < 4; ++i) {
    const char digit = i < text.size() ? text[i] : '0';
    if (digit < '0' || digit > '9') return std::nullopt;
    millis = 10 * millis + (digit - '0');
  }
  return millis;
}

/// Events mostly fall in the same second as the one before, and then only their fraction needs reading.
void read_millisecond_times(cell_column cells, const cell_converter& converter, const sql_type& type,
                            column& to) {
  constexpr std::size_t through_seconds = std::string_view("2026-06-25 09:15:00").size();
  const char* known_second = nullptr;
  std::int64_t known_millis = 0;
  for (std::size_t row = 0; row < cells.size(); ++row) {
    const std::string_view text = cells[row].text();
    const bool has_seconds = text.size() >= through_seconds && text[13] == ':' && text[16] == ':';
    const auto fraction = has_seconds ? plain_fraction(text.substr(through_seconds)) : std::nullopt;
    if (fraction && known_second != nullptr && std::memcmp(text.data(), known_second, through_seconds) == 0) {
      to.push(known_millis + *fraction);
      continue;
    }
    converter.push_value(cells[row], type, to);
    if (!fraction || to.nulls.back()) continue;
    known_second = text.data();
    known_millis = to.integers.back() - *fraction;
  }
}

/// Returns false, having done nothing, if a cell is nested JSON.
bool read_plain_texts(cell_column cells, column& to) {
  std::size_t total = 0;
  bool nested = false;
  for (std::size_t row = 0; row < cells.size(); ++row) {
    total += cells[row].size;
    nested |= cells[row].kind == cell_kind::nested;
  }
  if (nested) return false;
  // A copy of fixed size needs no call, and cells are padded for it.
  constexpr std::size_t short_size = 16;
  const std::size_t first = to.size();
  std::size_t end = to.bytes.size();
  to.bytes.reserve(end + total + short_size);
  to.nulls.resize_for_overwrite(first + cells.size());
  to.ends.resize_for_overwrite(first + cells.size());
  char* const bytes = to.bytes.data();
  bool* const nulls = to.nulls.data() + first;
  std::size_t* const ends = to.ends.data() + first;
  for (std::size_t row = 0; row < cells.size(); ++row) {
    const cell value = cells[row];
    nulls[row] = value.is_null();
    if (!value.is_null()) {
      value.size <= short_size ? std::memcpy(bytes + end, value.data, short_size)
                               : std::memcpy(bytes + end, value.data, value.size);
      end += value.size;
    }
    ends[row] = end;
  }
  to.bytes.resize_for_overwrite(end);
  return true;
}

class column_reader final : public row_reader {
 public:
  column_reader(batch_type batches, std::vector<input_column> inputs, const table_layout& table,
                std::vector<std::size_t> targets, cell_style style)
      : row_reader(std::move(batches), std::move(inputs)),
        types_(table.types),
        declared_types_(table.declared_types.empty() ? table.types : table.declared_types),
        targets_(std::move(targets)),
        style_(std::move(style)) {
    names = style_.names;
    tolerates_invalid_values = style_.nulls_for_errors;
    accepts_binary = style_.has_raw_bytes;
  }

  void check_cell(std::size_t index, const cell& value) const override {
    cell_style strict_style = style_;
    strict_style.nulls_for_errors = false;
    std::string discarded;
    cell_converter(strict_style, columns[index].name, nullptr)
        .append_packed(value, declared_types_[index], nullptr, discarded);
  }

  void read_column(batch& to, std::size_t index, cell_column cells) const override {
    column& values = as_columns(to).columns[targets_[index]];
    const sql_type& column_type = types_[index];
    for (std::size_t row = 0; style_.requires_all && row < cells.size(); ++row) {
      if (cells[row].data == nullptr) throw bad_value("the field is missing");
    }
    if ((column_type.is_text() || (style_.has_raw_bytes && column_type.is_binary())) &&
        read_plain_texts(cells, values))
      return;
    const cell_converter converter(style_, columns[index].name, cells.get_report());
    if (column_type.is_timestamp() && column_type.stored_as() == storage::integer)
      return read_millisecond_times(cells, converter, column_type, values);
    if (!style_.nulls_for_errors) {
      if (column_type.is(type_kind::bigint)) return read_integers<std::int64_t>(cells, values);
      if (column_type.is(type_kind::integer)) return read_integers<std::int32_t>(cells, values);
    }
    for (std::size_t row = 0; row < cells.size(); ++row)
      converter.push_value(cells[row], column_type, values);
  }

 private:
  std::vector<sql_type> types_;
  std::vector<sql_type> declared_types_;
  /// For each used column of the table, its place in the batch.
  std::vector<std::size_t> targets_;
  cell_style style_;
};

}  // namespace

std::shared_ptr<const row_reader> make_column_reader(const table_layout& table,
                                                     const std::vector<std::size_t>& projection,
                                                     cell_style style, row_check check) {
  std::vector<input_column> inputs;
  for (std::size_t i = 0; i < table.names.size(); ++i) {
    inputs.push_back({.name = table.names[i],
                      .used = false,
                      .nullable = true,
                      .distinguishes_empty_from_null = style.distinguishes_empty_from_null(table.types[i]),
                      .has_empty_null_under_header = style.reads_null_as_empty(table.types[i])});
  }
  for (const auto& derived : table.from_input) inputs[derived.first].from_input = derived.second;
  std::vector<sql_type> read_types;
  std::vector<std::size_t> targets(inputs.size());
  for (const std::size_t index : projection) {
    inputs[index].used = true;
    targets[index] = read_types.size();
    read_types.push_back(table.types[index]);
  }
  auto reader = std::make_shared<column_reader>(column_batch::type(std::move(read_types)), std::move(inputs),
                                                table, std::move(targets), std::move(style));
  reader->check_rows = std::move(check);
  return reader;
}

}  // namespace weir::runtime
