#include "weir/runtime/kafka/message_encoder.hpp"

#include "weir/runtime/codec/codec.hpp"
#include "weir/runtime/formats/scanning.hpp"

namespace weir::runtime {
namespace {

// The first byte of a staged message says which parts follow. Checkpoints hold these bytes.
constexpr std::uint8_t has_key = 1;
constexpr std::uint8_t has_value = 2;
constexpr std::uint8_t has_metadata = 4;
constexpr std::uint8_t has_topic = 8;

/// The text of each row of a batch.
class row_texts {
 public:
  explicit row_texts(const output_format& format) : encoder_(format.make()) {}

  void encode(const batch& rows) {
    text_.clear();
    starts_.assign(1, 0);
    encoder_->encode(rows, 0, rows.size(), text_);
    if (count_bytes(text_, '\n') == rows.size()) {
      while (starts_.size() <= rows.size()) starts_.push_back(text_.find('\n', starts_.back()) + 1);
      return;
    }
    // Some row holds a line break, so only the encoder can tell where each ends.
    text_.clear();
    for (std::size_t row = 0; row < rows.size(); ++row) {
      encoder_->encode(rows, row, row + 1, text_);
      starts_.push_back(text_.size());
    }
  }

  std::string_view operator[](std::size_t row) const {
    return std::string_view(text_).substr(starts_[row], starts_[row + 1] - starts_[row] - 1);
  }

 private:
  std::shared_ptr<encoder> encoder_;
  std::string text_;
  std::vector<std::size_t> starts_;
};

class message_encoder {
 public:
  explicit message_encoder(const message_output& format) : format_(format), values_(format.value) {
    if (format.key) keys_.emplace(*format.key);
  }

  chunk operator()(const batch& rows) {
    values_.encode(rows);
    if (keys_) keys_->encode(rows);
    byte_writer out;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const auto test_row = [&](const message_output::row_predicate& predicate) {
        return predicate && predicate(rows, row);
      };
      const bool deletes = test_row(format_.deletes);
      kafka_metadata metadata;
      if (format_.describe) format_.describe(rows, row, metadata);
      const bool writes_key = keys_ && !test_row(format_.has_null_key);
      const bool writes_value = !deletes && !test_row(format_.has_null_value);
      if (deletes && writes_key && is_replaced_next(rows, row, metadata.topic)) continue;
      out.write(static_cast<std::uint8_t>((writes_key ? has_key : 0) | (writes_value ? has_value : 0) |
                                          (format_.describe ? has_metadata : 0) |
                                          (metadata.topic.empty() ? 0 : has_topic)));
      if (writes_key) out.write_text((*keys_)[row]);
      if (writes_value) out.write_text(values_[row]);
      if (format_.describe) out.write(metadata.time, metadata.headers);
      if (!metadata.topic.empty()) out.write(metadata.topic);
    }
    return out.take();
  }

 private:
  /// Whether the next row has the same key and topic.
  bool is_replaced_next(const batch& rows, std::size_t row, const std::string& topic) const {
    const std::size_t next = row + 1;
    if (next == rows.size() || (*keys_)[row] != (*keys_)[next]) return false;
    if (format_.has_null_key && format_.has_null_key(rows, next)) return false;
    kafka_metadata metadata;
    if (format_.describe) format_.describe(rows, next, metadata);
    return metadata.topic == topic;
  }

  message_output format_;
  row_texts values_;
  std::optional<row_texts> keys_;
};

}  // namespace

std::function<chunk(const batch&)> make_message_encoder(const message_output& format) {
  return message_encoder(format);
}

std::vector<staged_message> read_messages(std::span<const chunk> chunks) {
  std::vector<staged_message> messages;
  for (const chunk& each : chunks) {
    for (byte_reader in(each); !in.at_end();) {
      staged_message& next = messages.emplace_back();
      const auto parts = in.read<std::uint8_t>();
      if ((parts & has_key) != 0) next.key = in.read_text();
      if ((parts & has_value) != 0) next.value = in.read_text();
      if ((parts & has_metadata) != 0) in.read(next.metadata.time, next.metadata.headers);
      if ((parts & has_topic) != 0) in.read(next.metadata.topic);
    }
  }
  return messages;
}

}  // namespace weir::runtime
