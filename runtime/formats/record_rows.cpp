#include "weir/runtime/formats/record_rows.hpp"

#include <array>

namespace weir::runtime {

namespace {

bool takes_any_text(const row_reader& rows) {
  static constexpr std::array<char, 4 + text_padding> word{"name"};
  const cell sample(word.data(), cell_kind::bare);
  try {
    for (std::size_t i = 0; i < rows.columns.size(); ++i) rows.check_cell(i, sample);
  } catch (const bad_value&) {
    return false;
  }
  return true;
}

}  // namespace

void refuse_missing_value() {
  throw bad_value("the value is missing; to allow that, make the field a std::optional");
}

void refuse_member(std::string_view name, const bad_value& fault) {
  throw bad_value("member '" + std::string(name) + "': " + fault.what());
}

std::int64_t count_time_units(const cell& value, const date_time& time, std::int64_t num, std::int64_t den) {
  const auto count = join_time(time, den);
  if (!count) throw bad_value(value, "within the years 1678 to 2261, which nanoseconds can count");
  return floor_div(*count, num);
}

void apply_options(const record_options& options, std::vector<input_column>& columns) {
  if (options.epoch_unit && options.epoch_unit->count() <= 0)
    throw pipeline_error("epoch_unit must be above zero");
  if (options.path_field.empty()) return;
  const auto found = std::ranges::find(columns, options.path_field, &input_column::name);
  if (found == columns.end())
    throw pipeline_error("the record has no field '" + options.path_field + "' for the path");
  found->from_input = [](std::string_view path) { return std::string(path); };
}

input_format record_csv_input(std::shared_ptr<const row_reader> rows, csv_options options) {
  if (options.header == csv_header::detect && takes_any_text(*rows)) options.header = csv_header::present;
  return csv_input(std::move(rows), std::move(options));
}

std::shared_ptr<const row_writer> column_list::builder::build() const {
  return std::make_shared<column_list>(*this);
}

void column_list::write_column(const batch& from, std::size_t column, std::size_t first, std::size_t last,
                               value_writer& out) const {
  writers_[column](from, first, last, out);
}

}  // namespace weir::runtime
