#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "weir/runtime/batch/batch_pool.hpp"
#include "weir/runtime/codec/cell.hpp"
#include "weir/runtime/core/option_names.hpp"
#include "weir/runtime/formats/decode_report.hpp"

// What a connector knows of a format. The connector moves bytes; the format gives them meaning.

namespace weir {

/// Input that could not be decoded.
struct bad_record {
  /// Such as the file's path.
  std::string input;
  /// Where the record starts: lines count from 1, and bytes from 0, after decompression.
  std::uint64_t line = 0;
  std::uint64_t offset = 0;
  /// The byte of the record at which the fault lies, from 1; 0 if it is the record as a whole.
  std::uint64_t column = 0;
  std::string cause;
  /// Its bytes, without the line ending.
  std::string text;

  /// All of it, as a message that is safe for a terminal.
  std::string describe() const;
};
WEIR_RECORD(bad_record, input, line, offset, column, cause, text)

namespace runtime {

/// A stretch of input that has been consumed.
struct text_extent {
  std::uint64_t bytes = 0;
  std::uint64_t lines = 0;

  void add(const text_extent& more) {
    bytes += more.bytes;
    lines += more.lines;
  }
};

struct decode_limits {
  /// The rows of one record stay together, so the last record of a batch may exceed it.
  std::size_t rows = 1;
  std::size_t record_bytes = std::size_t{16} << 20U;
  bool stop_at_bad_record = true;
  /// If not null, the decoder adds to it.
  decode_report* report = nullptr;
};

/// Throws pipeline_error unless that can be `decode_limits::record_bytes`.
void check_record_limit(std::size_t bytes, const option_names& names = {});

/// The cause to give for a record above `decode_limits::record_bytes`.
std::string record_too_long(std::size_t limit, const option_names& names = {});

/// Decodes one input, such as a file or a connection. `text_padding` readable bytes follow every text.
class decoder {
 public:
  decoder() = default;
  decoder(const decoder&) = delete;
  decoder& operator=(const decoder&) = delete;
  virtual ~decoder() = default;

  /// Learns the layout from the start of the input, and returns what precedes the first record; none to be
  /// asked again with more. Throws weir::error if no record can be read. A connector whose messages are
  /// single records does not call it.
  virtual std::optional<text_extent> read_head(std::string_view /*text*/, bool /*is_all*/) {
    return text_extent{};
  }

  /// Adds to `report` the lines that `read_head` has skipped although no option told it to.
  virtual void report_head(decode_report& /*report*/) const {}

  /// How many bytes at the front of `text`, which starts at a record, are whole records.
  virtual std::size_t whole_records(std::string_view text) const { return text.rfind('\n') + 1; }

  /// Whether the next line is a fair place to go on from after a record that does not end.
  virtual bool resumes_at_next_line() const { return true; }

  /// Fills the empty batch `to` from the front of `text`, which is whole records, and consumes something.
  /// Lines and offsets in `bad` count from the start of `text`. Several threads may call it at once.
  virtual text_extent decode(std::string_view text, const decode_limits& limits, batch& to,
                             std::vector<bad_record>& bad) const = 0;

  /// What is wrong with an input that ends in `rest`, which `whole_records` has left over. If nothing is,
  /// `rest` is decoded as the last record.
  virtual std::optional<std::string> fault_at_end(std::string_view /*rest*/) const { return std::nullopt; }
};

struct input_format {
  batch_type type;
  /// Takes the input's name, such as a file's path.
  std::function<std::unique_ptr<decoder>(std::string_view input)> make;
  /// Shared by all copies, and so by all splits of a source.
  std::shared_ptr<notice_filter> shown_notices = std::make_shared<notice_filter>();
};

/// Encodes rows for one thread.
class encoder {
 public:
  encoder() = default;
  encoder(const encoder&) = delete;
  encoder& operator=(const encoder&) = delete;
  virtual ~encoder() = default;

  /// `notify` receives notices about values that will not read back unchanged.
  virtual void set_notice_handler(const std::function<void(const std::string&)>& /*notify*/) {}

  /// Appends what comes before the first row of a file.
  virtual void begin(std::string& /*out*/) {}

  /// Appends the rows from `first` up to `last`, each with its line ending.
  virtual void encode(const batch& rows, std::size_t first, std::size_t last, std::string& out) = 0;
};

struct output_format {
  /// For the names of files, such as ".csv".
  std::string extension;
  std::function<std::unique_ptr<encoder>()> make;
};

}  // namespace runtime
}  // namespace weir
