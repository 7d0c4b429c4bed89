#pragma once

#include <future>

#include "weir/runtime/core/thread.hpp"
#include "weir/runtime/remote/remote_link.hpp"

namespace weir::runtime {

/// Makes a library call that cannot be interrupted on another thread, and returns its result. If `link` is
/// stopped first, it throws link_stopped and the call runs on until its own timeout, so `call` must own
/// everything that it uses. `poll` is called at intervals during the wait, and abandons the call by throwing.
template <class Call>
auto call_until_stopped(const remote_link& link, Call call, const std::function<void()>& poll = {}) {
  std::packaged_task<std::invoke_result_t<Call&>()> task(std::move(call));
  auto result = task.get_future();
  std::jthread thread = start_thread("a request to " + link.peer(), std::move(task));
  while (result.wait_for(remote_link::stop_latency) != std::future_status::ready) {
    try {
      link.check_stop();
      if (poll) poll();
    } catch (...) {
      thread.detach();
      throw;
    }
  }
  return result.get();
}

}  // namespace weir::runtime
