#include "weir/runtime/formats/csv_header.hpp"

#include <ranges>

#include <fmt/format.h>

#include "weir/runtime/formats/scanning.hpp"
#include "weir/runtime/formats/values.hpp"

namespace weir::runtime {
namespace {

/// How far down a header may be.
constexpr std::size_t max_title_lines = 32;

}  // namespace

std::optional<std::size_t> header_line::find_cell(std::string_view name,
                                                  std::span<const std::string_view> column_names) const {
  const bool exact = std::ranges::find(names, name) != names.end();
  std::optional<std::size_t> found;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (exact ? names[i] != name
              : !similar_names(names[i], name) || std::ranges::contains(column_names, names[i]))
      continue;
    if (found)
      throw data_error(fmt::format("the header names the column '{}' twice; rename one of them", name));
    found = i;
  }
  return found;
}

header_line header_search::read_line(std::string_view text) const {
  std::optional<header_line> best;
  for (const char delimiter : options.delimiter ? std::string(1, *options.delimiter) : ",;\t|") {
    header_line line{first_line(text, newline), delimiter};
    buffer<cell> cells;
    buffer<char> scratch;
    try {
      line.text = csv_scanner(options, delimiter, newline).split_record(text, cells, scratch);
    } catch (const bad_syntax&) {
      cells.clear();
    }
    for (const cell& name : cells) line.names.emplace_back(trim(name.text()));
    for (const std::string_view name : column_names) {
      line.matches +=
          std::ranges::any_of(line.names, [&](const auto& own) { return similar_names(own, name); });
    }
    if (!best || line.matches > best->matches) best = std::move(line);
  }
  return std::move(*best);
}

bool header_search::is_padded_title(const header_line& line) const {
  if (column_names.size() == 1 || line.names.empty()) return false;
  if (!std::ranges::all_of(line.names | std::views::drop(1), &std::string::empty)) return false;
  // A valid number or time in the first column is data. Only a column of text accepts any title.
  return line.names[0].empty() || is_data("title" + std::string(line.names.size() - 1, line.delimiter));
}

header_search::result header_search::run(std::string_view text, bool is_all) const {
  const bool required = options.header == csv_header::present;
  const std::string option = names.get_name("header", "header");
  result found;
  bool has_valid_record = false;
  bool has_data = false;
  std::size_t record_count = 0;
  const auto select_header = [&](header_line& line) {
    found.header = std::move(line);
    found.title_line_count = record_count - 1;
  };
  while (!text.empty() && record_count < max_title_lines) {
    header_line line = read_line(text);
    text.remove_prefix(line.text.size());
    if (options.comments && line.text.starts_with('#')) continue;
    const bool is_valid = !required && is_data(line.text);
    if (!is_valid && trim(line.text).empty()) continue;
    const std::string_view record = without_line_ending(line.text);
    if (++record_count == 1) found.first_title_line = record;
    const bool names_all = line.matches == column_names.size();
    const bool names_most = 2 * line.matches > column_names.size();
    // If this line and one above it are both valid rows, the file may have no header.
    if (has_data || (has_valid_record && names_all && is_valid)) {
      if (!names_all || column_names.size() == 1) continue;
      throw data_error(
          fmt::format("the lines above the header '{}' could be a title or data; set the option {} "
                      "to present to skip them, or to absent to read every line as data",
                      printable(record, 60), option));
    }
    if (names_all || (names_most && !is_valid)) {
      select_header(line);
      return found;
    }
    if (is_valid) {
      if (names_most) {
        throw data_error(
            fmt::format("'{}' could be data or a header that lacks some of the columns {}; set the option "
                        "{} to present or absent",
                        printable(record, 60), fmt::join(column_names, ", "), option));
      }
      has_valid_record = true;
      has_data = !is_padded_title(line);
      if (has_data && found.header) break;
    } else if (line.matches > (found.header ? found.header->matches : 0)) {
      select_header(line);
    } else if (record_count == 1) {
      found.invalid_first_record = record;
    }
  }
  if (!is_all && !has_data && record_count < max_title_lines) return {false};
  if (required && record_count > 0 && !found.header) {
    throw data_error(
        fmt::format("no header names the columns {}; if the file has none, set the option {} to absent",
                    fmt::join(column_names, ", "), option));
  }
  return found;
}

std::optional<char> find_newline(std::string_view text, bool is_all, std::optional<char> quote) {
  const std::size_t first = text.find_first_of("\r\n");
  const std::size_t after = text.find_first_not_of('\r', first);
  if (after == std::string_view::npos) return is_all ? std::optional('\n') : std::nullopt;
  const bool within_quotes = quote && count_bytes(text.substr(0, first), *quote) % 2 == 1;
  return text[after] == '\n' || within_quotes ? '\n' : '\r';
}

}  // namespace weir::runtime
