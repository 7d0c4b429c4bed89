#pragma once

#include <span>

#include "weir/runtime/formats/format.hpp"
#include "weir/runtime/kafka/kafka_message.hpp"

namespace weir::runtime {

struct message_fault {
  /// An index into the messages being decoded.
  std::size_t message;
  std::string cause;
  /// It fails the job even if the source skips bad records.
  bool is_fatal = false;
};

/// Fills an empty batch from one partition's messages, in their order. A message with a fault gives no row.
using message_decoder = std::function<void(std::span<const kafka_message>, batch& to,
                                           std::vector<message_fault>& faults, decode_report&)>;

struct message_input {
  batch_type type;
  /// Each instance of the source makes its own.
  std::function<message_decoder()> make;
  /// Shared by all copies, and so by all instances.
  std::shared_ptr<notice_filter> shown_notices = std::make_shared<notice_filter>();
};

/// Reads the keys or values of messages with a text format.
class payload_reader {
 public:
  using payload = std::optional<std::string_view>;

  /// In JSON a line break is only a space, so an indented message is still one record.
  enum class line_breaks : std::uint8_t { end_records, are_spaces };

  payload_reader(const input_format& format, line_breaks meaning);

  /// Fills the empty batch `to`. An absent payload gives neither a row nor a fault.
  void read(std::span<const payload> payloads, batch& to, std::vector<message_fault>& faults,
            decode_report& report);
  void read_values(std::span<const kafka_message> messages, batch& to, std::vector<message_fault>& faults,
                   decode_report& report);

  /// For each row of the last batch, the index of its payload.
  const std::vector<std::uint32_t>& origins() const { return origins_; }

 private:
  void add_line(std::string_view text);
  void decode_lines(batch& to, decode_report& report);
  bool read_together(std::span<const payload> payloads, batch& to, decode_report& report);
  void read_alone(std::string_view text, std::uint32_t index, batch& to, std::vector<message_fault>& faults,
                  decode_report& report);

  std::shared_ptr<const decoder> decoder_;
  std::shared_ptr<batch> single_;
  line_breaks line_breaks_;
  buffer<char> text_;
  std::vector<payload> values_;
  std::vector<std::uint32_t> origins_;
  /// For each line of `text_`, the index of its payload and the offset of its end.
  std::vector<std::pair<std::uint32_t, std::size_t>> lines_;
  std::vector<const char*> row_addresses_;
  std::vector<bad_record> bad_;
};

}  // namespace weir::runtime
