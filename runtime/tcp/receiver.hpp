#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "weir/runtime/remote/remote_link.hpp"
#include "weir/runtime/tcp/tcp.hpp"

namespace weir::runtime {

/// Whole records as they came from a connection.
struct received_block {
  /// `text_padding` readable bytes follow it.
  buffer<char> text;
  /// Where it starts in its connection.
  text_extent start;
  std::shared_ptr<const decoder> format;
  /// A record that was too long, before the text.
  std::optional<bad_record> refused{};
  /// The start of a record that the end of its connection cut off.
  std::optional<bad_record> cut_off{};
};

/// Reads from a server on a thread of its own, and keeps the numbered blocks until they are released. It
/// outlives rollbacks, since a socket cannot be read again.
class tcp_receiver {
 public:
  tcp_receiver(input_format format, tcp_source_options options, const environment& job);
  tcp_receiver(const tcp_receiver&) = delete;
  tcp_receiver& operator=(const tcp_receiver&) = delete;
  ~tcp_receiver();

  /// A new reader takes over, and is woken from now on.
  void attach(const environment& job);

  /// Null if it has not arrived; a wake then follows.
  std::shared_ptr<const received_block> block(std::uint64_t number);

  /// Whether that block will never come. Throws if reading has failed before it.
  bool ends_before(std::uint64_t number);

  void release_before(std::uint64_t number);

  /// Takes in nothing more.
  void stop();

 private:
  void run();
  void read_connection();
  void add(received_block arrived);

  const input_format format_;
  const tcp_source_options options_;
  const std::size_t capacity_;
  remote_link link_;

  std::mutex mutex_;
  std::condition_variable room_;
  std::function<void()> wake_;
  bool awaited_ = false;
  std::deque<std::shared_ptr<const received_block>> blocks_;
  std::uint64_t first_ = 0;
  std::size_t held_bytes_ = 0;
  bool ended_ = false;
  std::exception_ptr failure_;
  std::jthread thread_;
};

/// A job with checkpoints asks for one when it has read this much, which is half of what it keeps.
inline constexpr std::size_t bytes_per_checkpoint = std::size_t{16} << 20U;

/// The memory that a block takes.
inline std::size_t weight_of(const received_block& block) {
  return block.text.capacity() + sizeof(received_block);
}

}  // namespace weir::runtime
