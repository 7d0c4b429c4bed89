#include <cstdlib>

#include "targets.hpp"
#include "weir/runtime/formats/csv.hpp"
#include "weir/runtime/formats/record_rows.hpp"

namespace weir::fuzz {
namespace {

struct csv_row {
  std::string name;
  int count = 0;
  std::optional<double> price;
  std::optional<timestamp> at;
  std::optional<bool> paid;
};
WEIR_RECORD(csv_row, name, count, price, at, paid)

runtime::csv_options csv_options_from(unsigned bits) {
  runtime::csv_options options{.header = static_cast<csv_header>((bits & 3U) % 3)};
  if ((bits & 4U) != 0) options.delimiter = ';';
  if ((bits & 8U) != 0) options.escape = '\\';
  if ((bits & 16U) != 0) options.null_literal = "-";
  options.comments = (bits & 32U) != 0;
  return options;
}

}  // namespace

/// The first byte chooses the options. Bad records are skipped, so that the reader must find its way again.
void csv_reader(std::string_view input) {
  if (input.empty()) return;
  const auto bits = static_cast<unsigned char>(input.front());
  const auto format =
      runtime::csv_input(runtime::read_records<csv_row, runtime::nesting::flat>(), csv_options_from(bits));
  // With no spare capacity, so that a read past the padding is caught.
  std::vector<char> padded(input.size() - 1 + runtime::text_padding);
  std::string_view text(padded.data(), input.copy(padded.data(), input.size(), 1));
  const runtime::decode_limits limits{
      .rows = (bits & 64U) != 0 ? 1U : 100U, .record_bytes = 300, .stop_at_bad_record = false};
  const runtime::batch_pool pool(format.type);
  try {
    const auto reader = format.make("fuzz");
    text.remove_prefix(reader->read_head(text, true).value().bytes);
    if (reader->whole_records(text) > text.size()) std::abort();
    while (!text.empty()) {
      std::vector<bad_record> bad;
      const std::uint64_t consumed = reader->decode(text, limits, *pool.acquire(), bad).bytes;
      if (consumed == 0 || consumed > text.size()) std::abort();
      for (const bad_record& each : bad) each.describe();
      text.remove_prefix(consumed);
    }
  } catch (const error&) {
    return;
  }
}

}  // namespace weir::fuzz
