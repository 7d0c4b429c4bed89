#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <utility>

#include <boost/asio/any_io_executor.hpp>
#include <boost/asio/awaitable.hpp>

namespace weir::detail {

/// The event loop on which one instance of an async function runs.
class io_thread {
 public:
  using failure_handler = std::function<void(std::exception_ptr)>;

  /// `on_stray_failure` gets what a handler throws into the loop.
  explicit io_thread(failure_handler on_stray_failure);
  io_thread(const io_thread&) = delete;
  io_thread& operator=(const io_thread&) = delete;
  ~io_thread();

  boost::asio::any_io_executor executor() const;
  void post(std::function<void()> work) const;

  /// These two are for the loop's own thread.
  void spawn(std::uint64_t id, boost::asio::awaitable<void> coroutine);
  void cancel(std::uint64_t id);

  /// Ends the thread and destroys all pending work. Sockets and timers may be destroyed afterwards.
  void shut_down();

 private:
  class loop;
  std::unique_ptr<loop> loop_;
};

}  // namespace weir::detail
