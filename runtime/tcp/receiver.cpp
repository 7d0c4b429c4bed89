#include "weir/runtime/tcp/receiver.hpp"

#include "weir/runtime/codec/value_writer.hpp"
#include "weir/runtime/core/thread.hpp"
#include "weir/runtime/files/block_reader.hpp"
#include "weir/runtime/formats/scanning.hpp"
#include "weir/runtime/tcp/connection.hpp"

namespace weir::runtime {
namespace {

constexpr std::size_t block_bytes = std::size_t{256} << 10U;

/// A connection whose failure reads as its end, so that the records before it are not lost.
class socket_stream final : public byte_stream {
 public:
  socket_stream(const tcp_address& server, const remote_link& link, std::optional<std::string>& broken)
      : connection_(server, link), broken_(broken) {}

  std::size_t read(std::span<char> out) override {
    try {
      if (!broken_) return connection_.read(out);
    } catch (const outage& cause) {
      broken_ = cause.what();
    } catch (const link_stopped&) {
      broken_ = "the job is ending";
    }
    return 0;
  }

 private:
  tcp_connection connection_;
  std::optional<std::string>& broken_;
};

/// A few lines must not take up a whole block.
buffer<char> take_text(buffer<char>& text) {
  if (text.size() > block_bytes / 2) return std::move(text);
  buffer<char> copy;
  copy.reserve(text.size() + text_padding);
  copy.resize_for_overwrite(text.size());
  std::ranges::copy(text, copy.data());
  return copy;
}

}  // namespace

tcp_receiver::tcp_receiver(input_format format, tcp_source_options options, const environment& job)
    : format_(std::move(format)),
      options_(std::move(options)),
      capacity_(job.checkpointed ? 2 * bytes_per_checkpoint : 8 * block_bytes * job.threads),
      link_(options_.server.text(), job.notify),
      wake_(job.wake),
      thread_(start_thread("the TCP source", [this] { run(); })) {}

tcp_receiver::~tcp_receiver() {
  stop();
  thread_.join();
}

void tcp_receiver::attach(const environment& job) {
  const std::scoped_lock lock(mutex_);
  wake_ = job.wake;
}

void tcp_receiver::stop() {
  const std::scoped_lock lock(mutex_);
  link_.stop();
  room_.notify_one();
}

std::shared_ptr<const received_block> tcp_receiver::block(std::uint64_t number) {
  const std::scoped_lock lock(mutex_);
  awaited_ = number >= first_ + blocks_.size();
  return awaited_ ? nullptr : blocks_[number - first_];
}

bool tcp_receiver::ends_before(std::uint64_t number) {
  const std::scoped_lock lock(mutex_);
  if (!ended_ || number < first_ + blocks_.size()) return false;
  if (failure_) std::rethrow_exception(failure_);
  return true;
}

void tcp_receiver::release_before(std::uint64_t number) {
  const std::scoped_lock lock(mutex_);
  for (; first_ < number; ++first_, blocks_.pop_front()) held_bytes_ -= weight_of(*blocks_.front());
  room_.notify_one();
}

void tcp_receiver::add(received_block arrived) {
  std::unique_lock lock(mutex_);
  held_bytes_ += weight_of(arrived);
  blocks_.push_back(std::make_shared<const received_block>(std::move(arrived)));
  if (std::exchange(awaited_, false)) wake_();
  room_.wait(lock, [this] { return held_bytes_ < capacity_ || link_.stopped(); });
}

void tcp_receiver::run() {
  std::exception_ptr failure;
  try {
    while (true) {
      try {
        read_connection();
        break;
      } catch (const outage& cause) {
        link_.wait_out(cause.what());
      }
    }
  } catch (const link_stopped&) {
    failure = nullptr;
  } catch (const pipeline_error&) {
    failure = std::current_exception();
  } catch (...) {
    failure = std::make_exception_ptr(error(link_.peer() + ": " + current_exception_text()));
  }
  const std::scoped_lock lock(mutex_);
  ended_ = true;
  failure_ = failure;
  wake_();
}

/// Returns if the stream has ended with it.
void tcp_receiver::read_connection() {
  std::optional<std::string> broken;
  block_reader reader(
      std::make_unique<socket_stream>(options_.server, link_, broken), format_.make(options_.server.text()),
      {.record_bytes = options_.max_record_bytes, .stop_at_bad_record = !options_.on_bad_record},
      options_.names);
  link_.reached();
  text_extent position;
  buffer<char> text;
  for (bool last = false; !last;) {
    block_reader::block found = reader.next(text, block_bytes, false);
    last = found.last;
    if (found.refused) {
      found.refused->line += position.lines + 1;
      found.refused->offset += position.bytes;
    }
    position.add(found.skipped);
    received_block next{{}, position, reader.format(), std::move(found.refused)};
    const std::string_view records(text.data(), text.size());
    position.add({records.size(), count_bytes(records, '\n')});
    // Only where closing is the agreed end can a last line without its ending be trusted.
    if (last && !trim(records).empty() && (broken || !options_.until_closed)) {
      next.cut_off = {link_.peer(),
                      next.start.lines + 1,
                      next.start.bytes,
                      0,
                      "the connection ended within this record",
                      std::string(records)};
    } else {
      next.text = take_text(text);
    }
    if (!next.text.empty() || next.refused || next.cut_off) add(std::move(next));
  }
  if (broken || !options_.until_closed) throw outage(broken.value_or("the server has closed the connection"));
}

}  // namespace weir::runtime
