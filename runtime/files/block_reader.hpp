#pragma once

#include "weir/runtime/core/option_names.hpp"
#include "weir/runtime/files/file_identity.hpp"
#include "weir/runtime/formats/format.hpp"

namespace weir::runtime {

/// Cuts a stream into blocks of whole records, which can then be decoded in any order.
class block_reader {
 public:
  /// Goes on from `start`, an earlier position in the same bytes.
  block_reader(std::unique_ptr<byte_stream> bytes, std::shared_ptr<decoder> format,
               const decode_limits& limits, const option_names& names, const file_position& start = {});

  struct block {
    /// What lies between the previous block and this one's text.
    text_extent skipped;
    /// Set if that is a record that was too long, or cut off. It holds the record's first bytes.
    std::optional<bad_record> refused;
    /// The stream has no more.
    bool last = false;
    /// See `file_position::ends_mid_line`.
    bool ends_mid_line = false;
    /// `skipped` starts with what `decoder::read_head` has consumed.
    bool skips_head = false;
  };

  /// Fills `text` with about `size` bytes, or with fewer if no more have arrived. If the stream `may_grow`,
  /// an unfinished record at its end waits for a later call.
  block next(buffer<char>& text, std::size_t size, bool may_grow);

  /// After `next` gave no text: whether the stream ends within a record or a compressed frame.
  bool has_partial_record() const { return !carried_.empty() || bytes_->get_end_error(); }

  /// After `next` gave no text: makes a bad record of a last line without a line ending, if there is one.
  std::optional<block> refuse_partial_line(std::string cause);

  /// It has seen the head once `next` has given any text.
  const std::shared_ptr<decoder>& format() const { return format_; }

 private:
  bool read_more(buffer<char>& text, std::size_t size);
  void check_stream_end() const;
  bool skip_rest_of_line(buffer<char>& text, block& found);
  bool read_head(buffer<char>& text, bool may_grow, block& found);
  void discard(buffer<char>& text, std::uint64_t count);
  void skip_long_record(buffer<char>& text, block& found);

  std::unique_ptr<byte_stream> bytes_;
  std::shared_ptr<decoder> format_;
  decode_limits limits_;
  option_names names_;
  std::uint64_t start_offset_;
  bool ends_mid_line_;
  bool has_head_ = false;
  /// Read, but in no block yet.
  std::string carried_;
};

}  // namespace weir::runtime
