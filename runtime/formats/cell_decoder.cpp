#include "weir/runtime/formats/cell_decoder.hpp"

#include <fmt/core.h>

#include "weir/runtime/formats/json_scanner.hpp"
#include "weir/runtime/formats/scanning.hpp"
#include "weir/runtime/formats/values.hpp"

namespace weir::runtime {

namespace {

/// Takes back what a report has counted for rows that are discarded. Its notices remain true.
class report_savepoint {
 public:
  explicit report_savepoint(decode_report* report)
      : report_(report),
        counts_(report != nullptr ? report->counts : decode_report::totals()),
        origin_count_(report != nullptr && report->row_origins != nullptr ? report->row_origins->size() : 0) {
  }

  void roll_back() const {
    if (report_ == nullptr) return;
    report_->counts = counts_;
    if (report_->row_origins != nullptr) report_->row_origins->resize(origin_count_);
  }

 private:
  decode_report* report_;
  decode_report::totals counts_;
  std::size_t origin_count_;
};

std::vector<const char*>* get_row_origins(const cell_table& table) {
  return table.report != nullptr ? table.report->row_origins : nullptr;
}

}  // namespace

struct cell_decoder::progress {
  cell_table table;
  /// The column being converted, if any.
  std::size_t column = nowhere;
};

cell_decoder::cell_decoder(std::shared_ptr<const row_reader> rows, std::string_view input)
    : rows_(std::move(rows)), constants_(rows_->columns.size()), constant_texts_(rows_->columns.size()) {
  for (std::size_t i = 0; i < rows_->columns.size(); ++i) {
    const input_column& column = rows_->columns[i];
    cell_of_.push_back(column.from_input ? nowhere : width_++);
    if (const auto text = column.from_input ? column.from_input(input) : std::nullopt) {
      constant_texts_[i] = *text + std::string(text_padding, '\0');
      constants_[i] = cell({constant_texts_[i].data(), text->size()}, cell_kind::text);
    }
  }
}

text_extent cell_decoder::decode(std::string_view text, const decode_limits& limits, batch& to,
                                 std::vector<bad_record>& bad) const {
  constexpr std::size_t cells_in_cache = 1024;
  const std::size_t rows_in_cache = std::max<std::size_t>(cells_in_cache / (width_ + 1), 32);
  thread_local progress work;
  std::size_t used = 0;
  bool failed = false;
  const report_savepoint savepoint(limits.report);
  try {
    while (used < text.size() && to.size() < limits.rows) {
      used +=
          decode_rows(text.substr(used), std::min(rows_in_cache, limits.rows - to.size()), limits, to, work);
    }
    if (rows_->check_rows) rows_->check_rows(to);
  } catch (const bad_syntax&) {
    failed = true;
  } catch (const bad_value&) {
    failed = true;
  }
  if (failed) {
    to.clear();
    savepoint.roll_back();
    used = decode_singly(text, limits, to, bad);
  }
  return {used, count_bytes(text.substr(0, used), newline_)};
}

std::size_t cell_decoder::decode_rows(std::string_view text, std::size_t most, const decode_limits& limits,
                                      batch& to, progress& work) const {
  cell_table& table = work.table;
  table.records.clear();
  table.scratch.clear();
  table.report = limits.report;
  work.column = nowhere;
  table.cells.resize_for_overwrite(most * width_);
  const std::size_t used = scan(text, most, table);
  const std::size_t count = table.records.size();
  if (count == 0) return used;
  for (const std::string_view record : table.records) {
    if (record.size() > limits.record_bytes)
      throw bad_syntax(record_too_long(limits.record_bytes, rows_->names), record);
  }
  if (!rows_->accepts_binary)
    require_utf8({table.records[0].begin(), table.records.back().end()}, rows_->names);
  rows_->reads_whole_records() ? read_whole_records(to, work) : read_columns(to, work);
  return used;
}

cell_column cell_decoder::get_cells(const cell_table& table, std::size_t column) const {
  const std::size_t index = cell_of_[column];
  return index == nowhere ? cell_column(&constants_[column], 0, table.records.size(), table.report)
                          : cell_column(&table.cells[index], width_, table.records.size(), table.report);
}

void cell_decoder::read_columns(batch& to, progress& work) const {
  const cell_table& table = work.table;
  rows_->begin_rows(to, table.records.size());
  for (work.column = 0; work.column < cell_of_.size(); ++work.column) {
    if (rows_->columns[work.column].used) rows_->read_column(to, work.column, get_cells(table, work.column));
  }
  work.column = nowhere;
  to.times.append(table.records.size(), [](std::size_t) { return min_time; });
  if (std::vector<const char*>* origins = get_row_origins(table)) {
    for (const std::string_view record : table.records) origins->push_back(record.data());
  }
}

void cell_decoder::read_whole_records(batch& to, progress& work) const {
  const cell_table& table = work.table;
  std::vector<const char*>* const origins = get_row_origins(table);
  std::vector<cell> cells(cell_of_.size());
  for (std::size_t record = 0; record < table.records.size(); ++record) {
    for (std::size_t column = 0; column < cells.size(); ++column)
      cells[column] = get_cells(table, column)[record];
    const std::size_t first_row = to.size();
    rows_->read_record(to, cells, table.report);
    if (origins != nullptr)
      origins->insert(origins->end(), to.size() - first_row, table.records[record].data());
  }
}

std::size_t cell_decoder::decode_singly(std::string_view text, const decode_limits& limits, batch& to,
                                        std::vector<bad_record>& bad) const {
  const std::unique_ptr<batch> single = rows_->type.make();
  progress work;
  std::size_t used = 0;
  text_extent counted;
  for (std::size_t tried = 0; used < text.size() && tried < limits.rows; ++tried) {
    single->clear();
    const report_savepoint savepoint(limits.report);
    bool is_fatal = false;
    try {
      try {
        const std::size_t size = decode_rows(text.substr(used), 1, limits, *single, work);
        if (rows_->check_rows) rows_->check_rows(*single);
        used += size;
      } catch (const bad_value& fault) {
        is_fatal = dynamic_cast<const fatal_value*>(&fault) != nullptr;
        throw locate(fault.what(), work);
      }
      to.append(*single, all_rows(single->size()), true);
    } catch (const bad_syntax& fault) {
      savepoint.roll_back();
      const std::size_t start = fault.record.data() - text.data();
      used = start + fault.record.size();
      while (used < text.size() && text[used] == '\r' && newline_ != '\r') ++used;
      if (used < text.size() && text[used] == newline_) ++used;
      counted = {start,
                 counted.lines + count_bytes(text.substr(counted.bytes, start - counted.bytes), newline_)};
      bad_record found{
          .input = {},
          .line = counted.lines,
          .offset = start,
          .column = fault.at == nullptr ? 0 : static_cast<std::uint64_t>(fault.at - fault.record.data()) + 1,
          .cause = fault.what(),
          .text = std::string(fault.record)};
      if (!confirm(found)) {
        if (limits.report != nullptr) ++limits.report->counts.skipped_record_count;
        continue;
      }
      bad.push_back(std::move(found));
      if (is_fatal && limits.report != nullptr) limits.report->has_fatal_record = true;
      if (limits.stop_at_bad_record || is_fatal) break;
    }
  }
  return used;
}

bad_syntax cell_decoder::locate(const std::string& cause, const progress& work) const {
  const std::string_view record = work.table.records[0];
  if (work.column == nowhere) return {cause, record};
  const std::size_t place = cell_of_[work.column];
  const char* value = place == nowhere ? nullptr : work.table.cells[place].data;
  // A cell that was unescaped lies elsewhere.
  const auto offset =
      reinterpret_cast<std::uintptr_t>(value) - reinterpret_cast<std::uintptr_t>(work.table.origin);
  return {fmt::format("field '{}': {}", rows_->columns[work.column].name, cause), record,
          offset <= record.size() ? record.data() + offset : nullptr};
}

}  // namespace weir::runtime
