#include <ranges>

#include <fmt/format.h>

#include "weir/runtime/formats/csv_header.hpp"
#include "weir/runtime/formats/scanning.hpp"
#include "weir/runtime/formats/values.hpp"

namespace weir::runtime {
namespace {

class csv_decoder final : public cell_decoder {
 public:
  csv_decoder(std::shared_ptr<const row_reader> reader, csv_options options, std::string_view input)
      : cell_decoder(std::move(reader), input),
        options_(std::move(options)),
        scanner_(options_, options_.delimiter.value_or(','), newline_) {
    mark_used_cells();
    configure_empty_rows();
  }

  std::optional<text_extent> read_head(std::string_view text, bool is_all) override {
    const auto newline = find_newline(text, is_all, options_.quote);
    if (!newline) return std::nullopt;
    newline_ = *newline;
    scanner_ = csv_scanner(options_, scanner_.delimiter(), newline_);

    std::string_view rest = text;
    for (std::size_t i = 0; i < options_.skip_lines; ++i) {
      if (!is_all && !rest.contains(newline_)) return std::nullopt;
      rest.remove_prefix(first_line(rest, newline_).size());
    }
    const char* end = rest.data();
    if (options_.header != csv_header::absent) {
      const header_search search{options_, get_column_names(), newline_,
                                 [this](std::string_view record) { return is_valid_row(record); },
                                 rows().names};
      const auto found = search.run(is_all ? rest : rest.substr(0, whole_records(rest)), is_all);
      if (!found.decided) return std::nullopt;
      if (found.header) {
        use_header(*found.header);
        end = found.header->text.end();
        title_line_count_ = found.title_line_count;
        first_title_line_ = printable(found.first_title_line, 60);
      } else {
        first_line_ = found.invalid_first_record;
        if (!first_line_.empty() && !rows().tolerates_invalid_values && !has_typed_value(first_line_))
          first_line_fault_ = find_invalid_cell(first_line_);
      }
    }
    const std::string_view head(text.data(), end);
    return text_extent{head.size(), count_bytes(head, newline_)};
  }

  void report_head(decode_report& report) const override {
    if (title_line_count_ == 0) return;
    report.counts.skipped_record_count += title_line_count_;
    report.add_notice(notice_kind::skipped_title, "", [&] {
      return fmt::format("skipped {} {} above the header as a title, starting with '{}'", title_line_count_,
                         title_line_count_ == 1 ? "line" : "lines", first_title_line_);
    });
  }

  std::size_t whole_records(std::string_view text) const override { return scanner_.whole_records(text); }

 private:
  std::vector<std::string_view> get_column_names() const {
    std::vector<std::string_view> names;
    for (const input_column& column : rows().columns) {
      if (!column.from_input) names.emplace_back(column.name);
    }
    return names;
  }

  bool is_valid_row(std::string_view line) const {
    return (reads_empty_line_ || !without_line_ending(line).empty()) && !find_invalid_cell(line);
  }

  /// Why `record` is not a row of the table, if it is not. The answer is the same for any set of used
  /// columns.
  std::optional<std::string> find_invalid_cell(std::string_view record) const {
    try {
      return inspect_cells(record, [&](std::span<const cell> cells) -> std::optional<std::string> {
        for (std::size_t i = 0; i < cell_of_.size(); ++i) {
          if (cell_of_[i] == nowhere) continue;
          if (const auto fault = find_value_fault(i, cells[cell_of_[i]]))
            return fmt::format("field '{}': {}", rows().columns[i].name, *fault);
        }
        return std::nullopt;
      });
    } catch (const bad_syntax& fault) {
      return fault.what();
    }
  }

  /// Whether `record` has a valid number or time in a column that rejects plain words. Then it is no header.
  bool has_typed_value(std::string_view record) const {
    const std::string padded_word = "name" + std::string(text_padding, '\0');
    const cell word({padded_word.data(), padded_word.size() - text_padding}, cell_kind::bare);
    try {
      return inspect_cells(record, [&](std::span<const cell> cells) {
        return std::ranges::any_of(std::views::iota(0UZ, cell_of_.size()), [&](std::size_t i) {
          return cell_of_[i] != nowhere &&
                 cells[cell_of_[i]].text().find_first_of("0123456789") != std::string_view::npos &&
                 !find_value_fault(i, cells[cell_of_[i]]) && find_value_fault(i, word);
        });
      });
    } catch (const bad_syntax&) {
      return false;
    }
  }

  /// Throws bad_syntax unless `record` has a cell for each column.
  template <class Inspect>
  std::invoke_result_t<Inspect, std::span<const cell>> inspect_cells(std::string_view record,
                                                                     Inspect inspect) const {
    const std::string padded = std::string(record) + std::string(text_padding, '\0');
    buffer<cell> cells;
    buffer<char> scratch;
    scanner_.split_record({padded.data(), record.size()}, cells, scratch);
    if (cells.size() != width_) throw bad_syntax(explain_width(record, cells.size()), record);
    replace_null_literals({cells.data(), cells.size()});
    return inspect({cells.data(), cells.size()});
  }

  std::optional<std::string> find_value_fault(std::size_t column, const cell& value) const {
    try {
      rows().check_cell(column, value);
    } catch (const bad_value& fault) {
      return fault.what();
    }
    return std::nullopt;
  }

  void replace_null_literals(std::span<cell> cells) const {
    if (!options_.null_literal) return;
    const std::string_view literal = *options_.null_literal;
    for (cell& each : cells) {
      if (each.text() == literal && each.kind == cell_kind::bare)
        each = cell({each.data, each.data}, cell_kind::null);
    }
  }

  void replace_empty_cells(cell_table& table) const {
    const std::size_t cell_count = table.records.size() * width_;
    for (const std::size_t first : empty_null_indexes_) {
      for (std::size_t i = first; i < cell_count; i += width_) {
        cell& each = table.cells[i];
        if (each.size == 0 && each.kind == cell_kind::bare) each.kind = cell_kind::null;
      }
    }
  }

  void configure_empty_rows() {
    bool is_nullable = true;
    bool has_empty_value = false;
    for (std::size_t i = 0; i < cell_of_.size(); ++i) {
      if (cell_of_[i] == nowhere) continue;
      is_nullable = is_nullable && rows().columns[i].nullable;
      has_empty_value = rows().columns[i].distinguishes_empty_from_null;
    }
    skips_empty_rows_ = has_header_ && !is_nullable && options_.quote;
    reads_empty_line_ = width_ == 1 && has_empty_value && options_.null_literal.value_or("").empty();
  }

  void mark_used_cells() {
    used_.clear();
    used_.resize(width_);
    for (std::size_t i = 0; i < cell_of_.size(); ++i) {
      if (cell_of_[i] != nowhere && rows().columns[i].used) used_[cell_of_[i]] = true;
    }
  }

  void use_header(const header_line& header) {
    const std::vector<std::string_view> column_names = get_column_names();
    for (std::size_t i = 0; i < cell_of_.size(); ++i) {
      const input_column& column = rows().columns[i];
      if (column.from_input) continue;
      cell_of_[i] = header.find_cell(column.name, column_names).value_or(nowhere);
      if (cell_of_[i] == nowhere && !column.optional) {
        throw data_error(fmt::format("the header has no column '{}'; it has {}", column.name,
                                     printable(fmt::to_string(fmt::join(header.names, ", ")), 400)));
      }
      if (cell_of_[i] == nowhere) continue;
      if (const std::size_t first = std::ranges::find(cell_of_, cell_of_[i]) - cell_of_.begin(); first < i) {
        throw data_error(
            fmt::format("the header's '{}' matches both columns '{}' and '{}'; rename one of them",
                        printable(header.names[cell_of_[i]], 60), rows().columns[first].name, column.name));
      }
      if (column.used && column.has_empty_null_under_header && options_.quote)
        empty_null_indexes_.push_back(cell_of_[i]);
    }
    width_ = header.names.size();
    mark_used_cells();
    scanner_ = csv_scanner(options_, header.delimiter, newline_);
    first_line_ = without_line_ending(header.text);
    has_header_ = true;
    configure_empty_rows();
    first_line_fault_ = find_invalid_cell(first_line_);
  }

  std::size_t scan(std::string_view text, std::size_t most, cell_table& table) const override {
    std::string_view rest = text;
    while (true) {
      rest.remove_prefix(scanner_.split_ordinary(rest, used_, most, table));
      if (rest.empty() || table.records.size() == most) break;
      rest.remove_prefix(scan_unusual(rest, table));
      table.cells.resize_for_overwrite(most * width_);
    }
    if (!table.records.empty()) table.origin = table.records[0].data();
    replace_null_literals({table.cells.data(), table.records.size() * width_});
    replace_empty_cells(table);
    if (first_line_fault_) {
      // The used columns alone might accept this line.
      const auto found = std::ranges::find(table.records, std::string_view(first_line_));
      if (found != table.records.end()) throw bad_syntax(*first_line_fault_, *found);
    }
    return text.size() - rest.size();
  }

  std::size_t scan_unusual(std::string_view text, cell_table& table) const {
    const std::size_t first = table.records.size() * width_;
    table.cells.truncate(first);
    const std::string_view line = scanner_.split_record(text, table.cells, table.scratch);
    const std::string_view record = without_line_ending(line);
    const std::span cells(table.cells.begin() + first, table.cells.end());
    const bool blank = std::ranges::all_of(
        cells, [](const cell& each) { return each.kind == cell_kind::bare && trim(each.text()).empty(); });
    const bool is_empty_row = blank && (cells.size() != width_ || (skips_empty_rows_ && width_ > 1));
    if (is_empty_row || (record.empty() && !reads_empty_line_)) {
      // Blank lines and comments are not rows.
      if (cells.size() > 1 && table.report != nullptr) ++table.report->counts.skipped_record_count;
      return line.size();
    }
    if (cells.size() < width_ && rows().tolerates_invalid_values) {
      pad_short_row(record, cells.size(), table);
    } else if (cells.size() != width_) {
      throw bad_syntax(explain_width(record, cells.size()), record);
    }
    table.records.push_back(record);
    return line.size();
  }

  void pad_short_row(std::string_view record, std::size_t cell_count, cell_table& table) const {
    for (std::size_t i = cell_count; i < width_; ++i) {
      table.cells.push_back(cell({record.end(), record.end()}, cell_kind::null));
      if (table.report == nullptr || !used_[i]) continue;
      ++table.report->counts.invalid_value_count;
      table.report->add_notice(notice_kind::invalid_value, "", [&] {
        return fmt::format("{} reads the missing cells of a row as NULL, such as: {}",
                           rows().names.get_name("", "ignore-parse-errors"),
                           explain_width(record, cell_count));
      });
    }
  }

  std::string explain_width(std::string_view record, std::size_t found) const {
    std::string cause = fmt::format("expected {} cells{} but found {}", width_,
                                    has_header_ ? ", as in the header," : "", found);
    for (const char other : {',', ';', '\t', '|'}) {
      if (other != scanner_.delimiter() && width_ > 1 && count_bytes(record, other) + 1 == width_) {
        return cause + fmt::format("; if '{}' separates them, set the option {}", other,
                                   rows().names.get_name("delimiter", "field-delimiter"));
      }
    }
    return cause;
  }

  bool confirm(bad_record& bad) const override {
    if (bad.text.find_first_not_of(scanner_.delimiter()) == std::string::npos) return false;
    if (bad.text != first_line_) return true;
    // Files that were joined end to end repeat their header.
    if (has_header_) return false;
    bad.cause += fmt::format(
        "; as a header, this line names none of the columns {}; if it is data, set the option {} to absent",
        fmt::join(get_column_names(), ", "), rows().names.get_name("header", "header"));
    return true;
  }

  csv_options options_;
  csv_scanner scanner_;
  buffer<bool> used_;
  /// The header, or else a first record that is neither a header nor data.
  std::string first_line_;
  /// Why that line is not data, wherever it occurs.
  std::optional<std::string> first_line_fault_;
  bool has_header_ = false;
  std::size_t title_line_count_ = 0;
  std::string first_title_line_;
  /// The indexes of the cells that are null if they are empty and unquoted, although no null literal is set.
  std::vector<std::size_t> empty_null_indexes_;
  /// A spreadsheet saves an empty row as a line of delimiters. That is also how a row of nulls is written, so
  /// it is skipped only where the columns cannot all be null.
  bool skips_empty_rows_ = false;
  /// Whether an empty line is the null of the only column, since `""` is one of its values.
  bool reads_empty_line_ = false;
};

}  // namespace

void check_csv_options(const csv_options& options, const option_names& names) {
  const char delimiter = options.delimiter.value_or(',');
  const std::string delimiter_name = names.get_name("delimiter", "field-delimiter");
  const std::string quote_name = names.get_name("quote", "quote-character");
  const std::string escape_name = names.get_name("escape", "escape-character");
  for (const std::optional<char> special : {std::optional(delimiter), options.quote, options.escape}) {
    if (special == '\n' || special == '\r' || (special && static_cast<unsigned char>(*special) > 127)) {
      throw pipeline_error(fmt::format("CSV's {}, {} and {} must be ASCII characters other than line breaks",
                                       delimiter_name, quote_name, escape_name));
    }
  }
  if (delimiter == options.quote || delimiter == options.escape) {
    throw pipeline_error(
        fmt::format("CSV's {} must differ from its {} and its {}", delimiter_name, quote_name, escape_name));
  }
  const std::string literal = options.null_literal.value_or("");
  if (literal.find_first_of(std::string{delimiter, '\n', '\r'}) != npos ||
      (options.quote && trim(literal).starts_with(*options.quote)) ||
      (options.comments && literal.starts_with('#'))) {
    throw pipeline_error(fmt::format("CSV's {} must be valid as an unquoted cell, got '{}'",
                                     names.get_name("null_literal", "null-literal"), printable(literal, 60)));
  }
}

input_format csv_input(std::shared_ptr<const row_reader> rows, csv_options options) {
  check_csv_options(options, rows->names);
  if (std::ranges::all_of(rows->columns,
                          [](const input_column& column) { return bool(column.from_input); })) {
    throw pipeline_error("a CSV file needs at least one column");
  }
  batch_type type = rows->type;
  return {std::move(type), [rows = std::move(rows), options = std::move(options)](std::string_view input) {
            return std::make_unique<csv_decoder>(rows, options, input);
          }};
}

}  // namespace weir::runtime
