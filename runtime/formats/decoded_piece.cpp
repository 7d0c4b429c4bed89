#include "weir/runtime/formats/decoded_piece.hpp"

namespace weir::runtime {

std::string_view decode_piece(const decoder& format, std::string_view text, const decode_limits& limits,
                              const batch_pool& pool, std::vector<decoded_piece>& pieces) {
  decoded_piece next{{}, pool.acquire()};
  decode_limits reporting_limits = limits;
  reporting_limits.report = &next.report;
  next.extent = format.decode(text, reporting_limits, *next.rows, next.bad);
  if (next.bad.empty() || !(limits.stop_at_bad_record || next.report.has_fatal_record)) {
    text.remove_prefix(next.extent.bytes);
    pieces.push_back(std::move(next));
    return text;
  }
  const auto failure = limits.stop_at_bad_record ? next.bad.begin() : next.bad.end() - 1;
  decoded_piece last{.extent = next.extent, .bad = {std::move(*failure)}, .is_fatal = true};
  next.bad.erase(failure, next.bad.end());
  next.extent = {std::exchange(last.bad[0].offset, 0), std::exchange(last.bad[0].line, 0)};
  pieces.push_back(std::move(next));
  pieces.push_back(std::move(last));
  return {};
}

void place_in_input(bad_record& bad, const std::string& input, text_extent before) {
  bad.input = input;
  bad.offset += before.bytes;
  bad.line += before.lines + 1;
}

}  // namespace weir::runtime
