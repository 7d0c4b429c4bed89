#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "weir/runtime/io/descriptor.hpp"

namespace weir::runtime {

/// Bytes in order, from a file or a pipe, perhaps by way of a conversion.
class byte_stream {
 public:
  byte_stream() = default;
  byte_stream(const byte_stream&) = delete;
  byte_stream& operator=(const byte_stream&) = delete;
  virtual ~byte_stream() = default;

  /// Waits for some bytes, but never for more than have arrived. Zero is the end, until a file grows.
  /// `out` has room for at least a few characters.
  virtual std::size_t read(std::span<char> out) = 0;

  /// Passes over `count` bytes, if that is quicker than reading them.
  virtual bool seek_ahead(std::uint64_t /*count*/) { return false; }

  /// After `read` returned zero: why the stream cannot end here, as within a compressed frame.
  virtual std::optional<std::string> get_end_error() const { return std::nullopt; }
};

/// Thrown by a read that was interrupted.
struct read_interrupted : std::exception {};

/// A pipe, a terminal or a device, where `-` is standard input. `stop` outlives the stream.
std::unique_ptr<byte_stream> read_pipe(std::string path, const interrupt& stop);

/// A stream that converts another piece by piece.
class converted_stream : public byte_stream {
 public:
  explicit converted_stream(std::unique_ptr<byte_stream> from) : from_(std::move(from)) {}

  std::size_t read(std::span<char> out) final;
  std::optional<std::string> get_end_error() const final;

 protected:
  /// Consumes from the front of `in`, and returns how many bytes it put in `out`.
  virtual std::size_t convert(std::span<char>& in, std::span<char> out) = 0;
  /// Why the input cannot end here, with `unused_count` bytes that `convert` left.
  virtual std::optional<std::string> check_end(std::size_t unused_count) const = 0;

 private:
  std::unique_ptr<byte_stream> from_;
  std::string held_;
  std::span<char> unused_;
};

/// Converts to UTF-8. Throws pipeline_error if iconv does not know the encoding.
std::unique_ptr<byte_stream> transcode(std::unique_ptr<byte_stream> from, const std::string& encoding);

}  // namespace weir::runtime
