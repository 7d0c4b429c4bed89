#include "weir/api/sql/connectors/delivery_options.hpp"

#include <boost/locale/utf.hpp>
#include <fcntl.h>
#include <fmt/core.h>

#include "weir/runtime/formats/text.hpp"
#include "weir/runtime/io/descriptor.hpp"

namespace weir::sql {
namespace {

/// A bad record may hold any bytes, but JSON is UTF-8. Each byte that is not becomes the text `\xNN`.
std::string escape_invalid_utf8(std::string_view json) {
  std::string valid;
  for (const auto* next = json.begin(); next != json.end();) {
    const auto* const start = next;
    if (boost::locale::utf::is_valid_codepoint(
            boost::locale::utf::utf_traits<char>::decode(next, json.end()))) {
      valid.append(start, next);
    } else {
      valid += fmt::format(R"(\\x{:02x})", static_cast<unsigned char>(*start));
      next = start + 1;
    }
  }
  return valid;
}

template <class Record>
std::function<void(const Record&)> append_to(const std::string& path) {
  if (path.empty()) return nullptr;
  return [path](const Record& letter) {
    runtime::value_writer line;
    runtime::write_value(line, letter);
    // It is on disk before the other records are committed.
    const auto file = runtime::descriptor::open(path, O_WRONLY | O_CREAT | O_APPEND | O_DSYNC);
    write_all(file, path, escape_invalid_utf8(line.text()) + '\n');
  };
}

}  // namespace

delivery read_guarantee(table_options& options, delivery otherwise) {
  const ast::name* given = options.find("sink.delivery-guarantee");
  if (given == nullptr) return otherwise;
  return choice_of(*given, {"exactly-once", "at-least-once", "none"}) == 0 ? delivery::exactly_once
                                                                           : delivery::at_least_once;
}

std::function<void(const rejected_record&)> read_dead_letters(table_options& options) {
  return append_to<rejected_record>(options.text("sink.dead-letter-file"));
}

std::function<void(const bad_record&)> read_bad_records(table_options& options,
                                                        const payload_format& format) {
  auto keep = append_to<bad_record>(options.text("source.dead-letter-file"));
  if (keep || !format.skips_bad_records()) return keep;
  return [](const bad_record& /*bad*/) {};
}

}  // namespace weir::sql
