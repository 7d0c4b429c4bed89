#include <cstring>
#include <ranges>

#include <fmt/core.h>

#include "weir/runtime/core/error.hpp"
#include "weir/runtime/formats/cell_encoder.hpp"
#include "weir/runtime/formats/csv_header.hpp"
#include "weir/runtime/formats/json.hpp"
#include "weir/runtime/formats/raw.hpp"

namespace weir::runtime {
namespace {

/// Readers drop it from the start of a file. So text that starts with one gets a second.
constexpr std::string_view byte_order_mark = "\uFEFF";

char* copy_text(char* out, std::string_view text) { return out + text.copy(out, text.size()); }

/// Most cells are short, and a copy of fixed size needs no call. `out` has as much spare room.
char* copy_cell(char* out, const cell& value) {
  constexpr std::size_t short_size = 32;
  static_assert(short_size <= text_padding);
  if (value.size > short_size) return copy_text(out, value.text());
  std::memcpy(out, value.data, short_size);
  return out + value.size;
}

/// Appends the text that `write` puts into room for `most` bytes.
template <class Write>
void append_written(std::string& out, buffer<char>& room, std::size_t most, Write write) {
  room.reserve(most + text_padding);
  out.append(room.data(), write(room.data()));
}

class csv_encoder final : public cell_encoder {
 public:
  csv_encoder(std::shared_ptr<const row_writer> rows, const csv_options& options, option_names names,
              std::shared_ptr<notice_filter> shown_notices)
      : cell_encoder(std::move(rows)),
        options_(options),
        option_names_(std::move(names)),
        shown_notices_(std::move(shown_notices)),
        delimiter_(options.delimiter.value_or(',')),
        null_(options.null_literal.value_or("")),
        specials_{delimiter_, '\n', '\r', options.quote.value_or('\n')},
        plain_(columns_.size()) {
    if (options.comments) specials_ += '#';
  }

  void set_notice_handler(const std::function<void(const std::string&)>& notify) override {
    notify_ = notify;
    for (std::size_t i = 0; notify_ && i < columns_.size(); ++i) {
      if (get_row_writer().reads_null_as_empty(i)) unreported_columns_.push_back(i);
    }
  }

  void begin(std::string& out) override {
    is_at_file_start_ = options_.header != csv_header::present;
    if (!is_at_file_start_) write_header(out);
  }

 private:
  void write_header(std::string& out) {
    std::vector<value_writer> header(columns_.size());
    for (std::size_t i = 0; i < header.size(); ++i) header[i].add_text(names()[i]);
    write_lines(header, 1, out);
  }

  /// Writes what keeps a reader from taking the first row of a file for something else.
  void guard_first_row(std::string& out) {
    std::string line;
    write_lines(columns_, 1, line);
    const std::size_t size = line.size();
    line.append(text_padding, '\0');
    const header_search search{options_, {names().begin(), names().end()}, '\n'};
    if (options_.header == csv_header::detect &&
        2 * search.read_line({line.data(), size}).matches > names().size()) {
      write_header(out);
    } else if (line.starts_with(byte_order_mark)) {
      out += byte_order_mark;
    }
  }

  bool is_plain(std::string_view text) const {
    return std::ranges::none_of(specials_, [&](char special) { return text.contains(special); });
  }

  void write_rows(std::size_t count, std::string& out) override {
    if (std::exchange(is_at_file_start_, false)) guard_first_row(out);
    write_lines(columns_, count, out);
    std::erase_if(unreported_columns_, [&](std::size_t column) { return report_null(column, count); });
  }

  /// Returns whether one of the `count` cells of `column` is null.
  bool report_null(std::size_t column, std::size_t count) const {
    const auto is_null = [&](std::size_t row) { return columns_[column][row].is_null(); };
    if (std::ranges::none_of(std::views::iota(0UZ, count), is_null)) return false;
    if (shown_notices_->claim_notice(notice_kind::null_written_as_empty, names()[column])) {
      notify_(
          fmt::format("a NULL in column '{}' is written to CSV as an empty cell, which reads back as an "
                      "empty value; set {} to keep it NULL",
                      printable(names()[column]), option_names_.get_name("null_literal", "null-literal")));
    }
    return true;
  }

  void write_lines(const std::vector<value_writer>& columns, std::size_t count, std::string& out) {
    std::size_t most = count;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      plain_[i] = is_plain(columns[i].text()) ? 1 : 0;
      most += 2 * columns[i].text().size() + count * (3 + null_.size());
    }
    append_written(out, room_, most, [&](char* next) {
      for (std::size_t row = 0; row < count; ++row) {
        const char* const start = next;
        for (std::size_t i = 0; i < columns.size(); ++i) {
          if (i > 0) *next++ = delimiter_;
          next = write_cell(next, columns[i][row], i);
        }
        if (next == start) next = write_empty_row(next);
        *next++ = '\n';
      }
      return next;
    });
  }

  /// Readers skip an empty line, unless it is their only way to tell null from an empty string.
  char* write_empty_row(char* out) const {
    if (null_.empty() && get_row_writer().distinguishes_empty_from_null(0)) return out;
    if (options_.quote) return write_quoted(out, "");
    throw_unquotable("an empty row of one column");
  }

  char* write_cell(char* out, const cell& value, std::size_t column) const {
    if (value.is_null()) return copy_text(out, null_);
    const std::string_view text = value.text();
    if ((plain_[column] != 0 || is_plain(text)) && !text.empty() && text != null_)
      return copy_cell(out, value);
    if (options_.quote) return write_quoted(out, text);
    if (text.empty() && !get_row_writer().distinguishes_empty_from_null(column)) return out;
    throw_unquotable(fmt::format("the value '{}' of column '{}'", printable(text, 60), names()[column]));
  }

  [[noreturn]] void throw_unquotable(std::string_view subject) const {
    throw data_error(
        fmt::format("{} cannot be written to CSV without a quote character, as it would not read back; "
                    "change the option {}",
                    subject, option_names_.get_name("quote", "disable-quote-character")));
  }

  char* write_quoted(char* out, std::string_view text) const {
    *out++ = *options_.quote;
    for (const char byte : text) {
      if (byte == options_.quote || byte == options_.escape) *out++ = byte;
      *out++ = byte;
    }
    *out++ = *options_.quote;
    return out;
  }

  csv_options options_;
  option_names option_names_;
  /// Shared by the encoders of one sink.
  std::shared_ptr<notice_filter> shown_notices_;
  std::function<void(const std::string&)> notify_;
  /// The columns whose first null needs a notice.
  std::vector<std::size_t> unreported_columns_;
  bool is_at_file_start_ = false;
  char delimiter_;
  std::string null_;
  std::string specials_;
  /// For each column, whether none of its cells has a special character.
  std::vector<std::uint8_t> plain_;
  buffer<char> room_;
};

class json_encoder final : public cell_encoder {
 public:
  explicit json_encoder(std::shared_ptr<const row_writer> rows) : cell_encoder(std::move(rows)) {
    for (const std::string& name : names()) {
      std::string key(keys_.empty() ? "" : ",");
      append_written(key, room_, max_json_string(name.size()),
                     [&](char* out) { return write_json_string(out, name); });
      keys_.push_back(key + ':');
    }
  }

 private:
  void write_rows(std::size_t count, std::string& out) override {
    std::size_t most = 3 * count;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      most += max_json_string(columns_[i].text().size()) + count * (keys_[i].size() + 4);
    }
    append_written(out, room_, most, [&](char* next) {
      for (std::size_t row = 0; row < count; ++row) {
        *next++ = '{';
        for (std::size_t i = 0; i < columns_.size(); ++i)
          next = write_cell(copy_text(next, keys_[i]), columns_[i][row]);
        next = copy_text(next, "}\n");
      }
      return next;
    });
  }

  static char* write_cell(char* out, const cell& value) {
    if (value.is_null()) return copy_text(out, "null");
    return value.kind == cell_kind::text ? write_json_string(out, value.text()) : copy_cell(out, value);
  }

  std::vector<std::string> keys_;
  buffer<char> room_;
};

class raw_encoder final : public cell_encoder {
 public:
  raw_encoder(std::shared_ptr<const row_writer> rows, bool requires_single_lines)
      : cell_encoder(std::move(rows)), requires_single_lines_(requires_single_lines) {}

  void begin(std::string& /*out*/) override {
    if (requires_single_lines_) lines_.begin_file();
  }

 private:
  void write_rows(std::size_t count, std::string& out) override {
    const bool has_empty_value = get_row_writer().distinguishes_empty_from_null(0);
    for (std::size_t row = 0; row < count; ++row) {
      const cell value = columns_[0][row];
      lines_.append_line(out, value.text(), value.is_null() && has_empty_value);
    }
  }

  bool requires_single_lines_;
  raw_line_writer lines_;
};

}  // namespace

void raw_line_writer::append_line(std::string& out, std::string_view text, bool is_null) {
  if (is_file_) {
    if (is_null) throw data_error("a file of lines cannot hold a null value; filter it out, or write JSON");
    if (text.contains('\n') || text.ends_with('\r')) {
      throw data_error(
          fmt::format("the value '{}' has a line break, so it would not read back from a file of lines; "
                      "replace the line break, or write CSV or JSON",
                      printable(text, 60)));
    }
    if (std::exchange(is_at_file_start_, false) && text.starts_with(byte_order_mark)) out += byte_order_mark;
  }
  out.append(text).push_back('\n');
}

output_format csv_output(std::shared_ptr<const row_writer> rows, csv_options options, option_names names) {
  check_csv_options(options, names);
  return {".csv", [rows = std::move(rows), options = std::move(options), names = std::move(names),
                   shown_notices = std::make_shared<notice_filter>()] {
            return std::make_unique<csv_encoder>(rows, options, names, shown_notices);
          }};
}

output_format json_output(std::shared_ptr<const row_writer> rows) {
  return {".jsonl", [rows = std::move(rows)] { return std::make_unique<json_encoder>(rows); }};
}

output_format raw_output(std::shared_ptr<const row_writer> rows, bool requires_single_lines) {
  if (rows->columns.size() != 1) throw pipeline_error("the raw format needs exactly one column");
  return {".txt", [rows = std::move(rows), requires_single_lines] {
            return std::make_unique<raw_encoder>(rows, requires_single_lines);
          }};
}

}  // namespace weir::runtime
