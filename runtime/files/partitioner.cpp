#include "weir/runtime/files/partitioner.hpp"

#include <charconv>
#include <climits>

#include <fmt/core.h>

#include "weir/runtime/core/error.hpp"

namespace weir::runtime {
namespace {

void append_escaped_byte(std::string& out, char byte) {
  out += fmt::format("%{:02X}", static_cast<unsigned char>(byte));
}

void append_escaped(std::string& out, std::string_view text) {
  constexpr std::string_view unsafe = "\"#%'*/:=?\\\x7f{}[]^";
  for (const char byte : text) {
    if (static_cast<unsigned char>(byte) < ' ' || unsafe.contains(byte)) {
      append_escaped_byte(out, byte);
    } else {
      out += byte;
    }
  }
}

/// For text that has a special meaning as it is. It must not be empty.
void append_with_first_escaped(std::string& out, std::string_view text) {
  append_escaped_byte(out, text.front());
  append_escaped(out, text.substr(1));
}

/// A leading dot would hide the directory from readers.
void append_column_label(std::string& out, std::string_view column) {
  column.starts_with('.') ? append_with_first_escaped(out, column) : append_escaped(out, column);
  out += '=';
}

std::string unescape(std::string_view text) {
  std::string plain;
  for (const char* next = text.begin(); next != text.end(); ++next) {
    unsigned char byte = 0;
    const bool escaped = *next == '%' && text.end() - next > 2 &&
                         std::from_chars(next + 1, next + 3, byte, 16).ptr == next + 3;
    plain += escaped ? static_cast<char>(byte) : *next;
    if (escaped) next += 2;
  }
  return plain;
}

}  // namespace

partitioner::partitioner(std::shared_ptr<const row_writer> columns, std::string_view null_name)
    : columns_(std::move(columns)), values_(columns_ ? columns_->columns.size() : 0) {
  append_escaped(escaped_null_name_, null_name);
}

void partitioner::look_at(const batch& rows) {
  for (std::size_t i = 0; i < values_.size(); ++i) {
    values_[i].clear();
    columns_->write_column(rows, i, 0, rows.size(), values_[i]);
  }
}

std::size_t partitioner::end_of_run(std::size_t first, std::size_t end) const {
  for (const value_writer& column : values_) {
    std::size_t row = first + 1;
    while (row < end && column[row].text() == column[first].text() && column[row].kind == column[first].kind)
      ++row;
    end = row;
  }
  return end;
}

std::string partitioner::get_directory(std::size_t row) const {
  std::string directory;
  for (std::size_t i = 0; i < values_.size(); ++i) {
    const std::size_t start = directory.size();
    const cell value = values_[i][row];
    append_column_label(directory, columns_->columns[i]);
    const std::size_t value_start = directory.size();
    if (value.is_null()) {
      directory += escaped_null_name_;
    } else {
      append_escaped(directory, value.text());
    }
    if (!value.is_null() && std::string_view(directory).substr(value_start) == escaped_null_name_) {
      directory.resize(value_start);
      append_with_first_escaped(directory, value.text());
    }
    if (directory.size() - start > NAME_MAX) {
      throw data_error(
          fmt::format("the value '{}' of the partition column '{}' is too long for a directory name",
                      printable(value.text(), 60), columns_->columns[i]));
    }
    directory += '/';
  }
  return directory;
}

std::optional<std::string> partition_value(std::string_view path, std::string_view column,
                                           std::string_view null_name) {
  const std::string directories = fmt::format("/{}", path.substr(0, path.rfind('/') + 1));
  std::string label = "/";
  append_column_label(label, column);
  const std::size_t found = directories.rfind(label);
  if (found == std::string::npos) return std::nullopt;
  const std::size_t start = found + label.size();
  const std::string_view value =
      std::string_view(directories).substr(start, directories.find('/', start) - start);
  std::string escaped_null_name;
  append_escaped(escaped_null_name, null_name);
  return value == escaped_null_name ? std::nullopt : std::optional(unescape(value));
}

}  // namespace weir::runtime
