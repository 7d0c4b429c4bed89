#include "weir/runtime/core/error.hpp"
#include "weir/runtime/formats/cell_decoder.hpp"
#include "weir/runtime/formats/raw.hpp"
#include "weir/runtime/formats/scanning.hpp"

namespace weir::runtime {
namespace {

class raw_decoder final : public cell_decoder {
 public:
  using cell_decoder::cell_decoder;

 private:
  std::size_t scan(std::string_view text, std::size_t most, cell_table& table) const override {
    std::size_t at = 0;
    while (at < text.size() && table.records.size() < most) {
      const std::string_view line = first_line(text.substr(at));
      const std::string_view record = without_line_ending(line);
      table.cells[table.records.size()] = cell(record, cell_kind::text);
      table.records.push_back(record);
      at += line.size();
    }
    table.origin = text.data();
    return at;
  }
};

}  // namespace

input_format raw_input(std::shared_ptr<const row_reader> rows) {
  if (std::ranges::count_if(rows->columns, [](const input_column& column) { return !column.from_input; }) !=
      1) {
    throw pipeline_error("the raw format needs exactly one column");
  }
  batch_type type = rows->type;
  return {std::move(type), [rows = std::move(rows)](std::string_view input) {
            return std::make_unique<raw_decoder>(rows, input);
          }};
}

}  // namespace weir::runtime
