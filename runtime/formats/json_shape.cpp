#include "weir/runtime/formats/json_shape.hpp"

#include "weir/runtime/formats/plain_json.hpp"
#include "weir/runtime/formats/scanning.hpp"

namespace weir::runtime {

using plain_json::load_word;

json_shape::json_shape(std::string_view line, std::span<const json_value_position> values, std::size_t width)
    : width_(width), ending_size_(line.size() - trim_back(line).size()) {
  words_.reserve(3 * values.size() + 1);
  std::size_t at = 0;
  for (const json_value_position& value : values) {
    add_fixed(line.substr(at, value.offset - at));
    words_.back().before_value = true;
    words_.back().field_index = value.field_index;
    at = value.offset + value.size;
  }
  add_fixed(line.substr(at));
}

void json_shape::add_fixed(std::string_view text) {
  while (!text.empty()) {
    const std::size_t size = std::min(text.size(), sizeof(std::uint64_t));
    const std::uint64_t mask = ~std::uint64_t{0} >> (64 - 8 * size);
    words_.push_back({load_word(text.data()) & mask, mask, static_cast<std::uint32_t>(size)});
    text.remove_prefix(size);
  }
}

std::size_t json_shape::split(std::string_view text, std::size_t most, cell_table& table) const {
  const std::span<const word> words = words_;
  std::fill_n(table.cells.data(), most * width_, cell());
  table.origin = text.data();
  cell ignored;
  const char* record = text.begin();
  for (cell* cells = table.cells.data(); table.records.size() < most && record != text.end();
       cells += width_) {
    const char* next = record;
    for (const word& fixed : words) {
      if ((load_word(next) & fixed.mask) != fixed.bytes) return record - text.begin();
      next += fixed.size;
      if (!fixed.before_value) continue;
      next = plain_json::read_value(next, fixed.field_index ? cells[*fixed.field_index] : ignored);
      if (next == nullptr) return record - text.begin();
    }
    table.records.emplace_back(std::exchange(record, next), next - ending_size_);
  }
  return record - text.begin();
}

}  // namespace weir::runtime
