#include "weir/runtime/files/byte_stream.hpp"

#include <atomic>
#include <cstring>

#include <fcntl.h>
#include <iconv.h>
#include <poll.h>
#include <unistd.h>

#include "weir/runtime/core/error.hpp"

namespace weir::runtime {
namespace {

/// Two readers would each get some of the bytes.
std::atomic<bool> stdin_is_taken = false;

class pipe_stream final : public byte_stream {
 public:
  pipe_stream(std::string path, const interrupt& stop)
      : path_(std::move(path)),
        // Without O_NONBLOCK, opening a named pipe would wait for its writer, beyond interruption.
        own_(path_ == "-" ? descriptor() : descriptor::open(path_, O_RDONLY | O_NONBLOCK)),
        number_(own_ ? own_.get() : STDIN_FILENO),
        stop_(stop) {
    if (!own_ && stdin_is_taken.exchange(true)) throw error("another source is already reading it");
  }
  ~pipe_stream() override {
    if (!own_) stdin_is_taken = false;
  }

  std::size_t read(std::span<char> out) override {
    while (!ended_) {
      if (stop_.wait(number_, POLLIN).raised) throw read_interrupted();
      const ssize_t got = ::read(number_, out.data(), out.size());
      if (got > 0) return got;
      if (got < 0 && errno != EINTR && errno != EAGAIN) throw_io_error("read", path_);
      ended_ = got == 0;
    }
    return 0;
  }

 private:
  std::string path_;
  descriptor own_;
  int number_;
  const interrupt& stop_;
  /// A terminal reports its end only once.
  bool ended_ = false;
};

class iconv_stream final : public converted_stream {
 public:
  iconv_stream(std::unique_ptr<byte_stream> from, const std::string& encoding)
      : converted_stream(std::move(from)),
        encoding_(encoding),
        converter_(iconv_open("UTF-8", encoding.c_str())) {
    if (reinterpret_cast<std::intptr_t>(converter_) == -1) {
      throw pipeline_error("unknown encoding '" + encoding + "'; `iconv -l` lists the known ones");
    }
  }
  ~iconv_stream() override { iconv_close(converter_); }

 private:
  std::size_t convert(std::span<char>& in, std::span<char> out) override {
    if (in.empty()) return 0;
    char* next_in = in.data();
    char* next_out = out.data();
    std::size_t in_left = in.size();
    std::size_t out_left = out.size();
    const bool failed = iconv(converter_, &next_in, &in_left, &next_out, &out_left) == ~std::size_t{0};
    if (failed && errno == EILSEQ && out_left == out.size()) throw data_error(describe_invalid_text());
    in = in.last(in_left);
    return out.size() - out_left;
  }

  std::optional<std::string> check_end(std::size_t unused_count) const override {
    return unused_count > 0 ? std::optional(describe_invalid_text()) : std::nullopt;
  }

  std::string describe_invalid_text() const { return "the text is not valid " + encoding_; }

  std::string encoding_;
  iconv_t converter_;
};

}  // namespace

std::size_t converted_stream::read(std::span<char> out) {
  constexpr std::size_t piece_bytes = std::size_t{32} << 10U;
  while (true) {
    const std::size_t before = unused_.size();
    if (const std::size_t made = convert(unused_, out); made > 0) return made;
    if (unused_.size() != before) continue;
    if (before > 0) std::memmove(held_.data(), unused_.data(), before);
    held_.resize(before + piece_bytes);
    const std::size_t got = from_->read(std::span(held_).subspan(before));
    unused_ = std::span(held_).first(before + got);
    if (got == 0) return 0;
  }
}

std::optional<std::string> converted_stream::get_end_error() const {
  return from_->get_end_error().or_else([&] { return check_end(unused_.size()); });
}

std::unique_ptr<byte_stream> read_pipe(std::string path, const interrupt& stop) {
  return std::make_unique<pipe_stream>(std::move(path), stop);
}

std::unique_ptr<byte_stream> transcode(std::unique_ptr<byte_stream> from, const std::string& encoding) {
  return std::make_unique<iconv_stream>(std::move(from), encoding);
}

}  // namespace weir::runtime
