#include "weir/runtime/kafka/message_decoder.hpp"

#include <ranges>

#include "weir/runtime/formats/json_text.hpp"
#include "weir/runtime/formats/scanning.hpp"

namespace weir::runtime {

payload_reader::payload_reader(const input_format& format, line_breaks meaning)
    : decoder_(format.make("")), single_(format.type.make()), line_breaks_(meaning) {}

void payload_reader::read_values(std::span<const kafka_message> messages, batch& to,
                                 std::vector<message_fault>& faults, decode_report& report) {
  values_.clear();
  for (const kafka_message& each : messages) values_.push_back(each.value);
  read(values_, to, faults, report);
}

void payload_reader::read(std::span<const payload> payloads, batch& to, std::vector<message_fault>& faults,
                          decode_report& report) {
  const decode_report::totals counts_before = report.counts;
  if (read_together(payloads, to, report)) return;
  report.counts = counts_before;
  to.clear();
  origins_.clear();
  for (std::uint32_t i = 0; i < payloads.size(); ++i) {
    if (const payload& next = payloads[i]) read_alone(*next, i, to, faults, report);
  }
}

void payload_reader::add_line(std::string_view text) {
  const std::string_view line = without_line_ending(text);
  const std::size_t start = text_.size();
  if (line_breaks_ == line_breaks::are_spaces && line.contains('\n')) {
    append_with_escaped_controls(text_, line);
    std::replace(text_.begin() + start, text_.end(), '\n', ' ');
  } else {
    text_.resize_for_overwrite(start + line.size());
    std::ranges::copy(line, text_.begin() + start);
  }
  text_.push_back('\n');
  text_.reserve(text_.size() + text_padding);
}

/// Decodes `text_` up to its first bad record.
void payload_reader::decode_lines(batch& to, decode_report& report) {
  bad_.clear();
  row_addresses_.clear();
  report.has_fatal_record = false;
  report.row_origins = &row_addresses_;
  decoder_->decode({text_.data(), text_.size()}, {.rows = text_.size(), .report = &report}, to, bad_);
  report.row_origins = nullptr;
}

/// Decodes all as lines of one text. False if any has a fault, or if the result could differ from that of
/// decoding each alone.
bool payload_reader::read_together(std::span<const payload> payloads, batch& to, decode_report& report) {
  text_.clear();
  lines_.clear();
  origins_.clear();
  for (std::uint32_t i = 0; i < payloads.size(); ++i) {
    const payload& next = payloads[i];
    if (!next) continue;
    if (trim(*next).empty()) return false;
    add_line(*next);
    lines_.emplace_back(i, text_.size());
  }
  if (lines_.empty()) return true;
  decode_lines(to, report);
  if (!bad_.empty()) return false;
  auto line = lines_.begin();
  for (const char* address : row_addresses_) {
    while (address >= text_.data() + line->second) ++line;
    origins_.push_back(line->first);
  }
  // A quoted cell of CSV could run on into the next message, which then has no row of its own.
  return line_breaks_ == line_breaks::are_spaces ||
         (std::ranges::equal(origins_, lines_ | std::views::keys) &&
          count_bytes({text_.data(), text_.size()}, '\n') == lines_.size());
}

void payload_reader::read_alone(std::string_view text, std::uint32_t index, batch& to,
                                std::vector<message_fault>& faults, decode_report& report) {
  const decode_report::totals counts_before = report.counts;
  text_.clear();
  add_line(text);
  single_->clear();
  decode_lines(*single_, report);
  if (!bad_.empty()) {
    report.counts = counts_before;
    return faults.push_back({index, std::move(bad_.front().cause), report.has_fatal_record});
  }
  // JSON may have an empty array, or an event that changes no row.
  if (single_->size() == 0 && (line_breaks_ == line_breaks::end_records || trim(text).empty()))
    return faults.push_back({index, "the message holds no record"});
  to.append(*single_, all_rows(single_->size()), true);
  origins_.resize(to.size(), index);
}

}  // namespace weir::runtime
