#include "weir/api/async/io_thread.hpp"

#include <thread>
#include <unordered_map>

#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/cancellation_signal.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>

#include "weir/runtime/core/thread.hpp"

namespace weir::detail {

namespace asio = boost::asio;

class io_thread::loop : public asio::io_context {
 public:
  using asio::io_context::io_context;
  using asio::io_context::shutdown;

  failure_handler on_stray_failure;
  std::unordered_map<std::uint64_t, asio::cancellation_signal> coroutines;
  std::jthread thread;
};

io_thread::io_thread(failure_handler on_stray_failure) : loop_(std::make_unique<loop>(1)) {
  loop_->on_stray_failure = std::move(on_stray_failure);
  loop_->thread = runtime::start_thread("async I/O", [&own = *loop_] {
    try {
      const auto keep_running = asio::make_work_guard(own.get_executor());
      own.run();
    } catch (...) {
      own.on_stray_failure(std::current_exception());
    }
  });
}

io_thread::~io_thread() { shut_down(); }

asio::any_io_executor io_thread::executor() const { return loop_->get_executor(); }

void io_thread::post(std::function<void()> work) const { asio::post(loop_->get_executor(), std::move(work)); }

void io_thread::spawn(std::uint64_t id, asio::awaitable<void> coroutine) {
  const auto on_end = [this, id](const std::exception_ptr& failure) {
    if (failure) loop_->on_stray_failure(failure);
    // The coroutine's last frame still refers to the signal.
    post([this, id] { loop_->coroutines.erase(id); });
  };
  asio::co_spawn(executor(), std::move(coroutine),
                 asio::bind_cancellation_slot(loop_->coroutines[id].slot(), on_end));
}

void io_thread::cancel(std::uint64_t id) {
  const auto found = loop_->coroutines.find(id);
  if (found != loop_->coroutines.end()) found->second.emit(asio::cancellation_type::terminal);
}

void io_thread::shut_down() {
  if (!loop_->thread.joinable()) return;
  loop_->stop();
  loop_->thread.join();
  loop_->shutdown();
}

}  // namespace weir::detail
