#include "weir/runtime/remote/remote_link.hpp"

#include <algorithm>
#include <condition_variable>
#include <mutex>

#include "weir/runtime/codec/value_writer.hpp"

namespace weir::runtime {

remote_link::remote_link(const std::string& peer, std::function<void(const std::string&)> notify)
    : peer_(printable(peer)), notify_(std::move(notify)) {}

void remote_link::notify(const std::string& notice) const {
  if (notify_) notify_(peer_ + ": " + printable(notice));
}

void remote_link::check_stop() const {
  if (stopped()) throw link_stopped();
}

void remote_link::reached() {
  ever_reached_ = true;
  backoff_ = {};
  if (std::exchange(in_outage_, false)) notify("connected");
}

void remote_link::report(const std::string& cause) {
  check_stop();
  if (!ever_reached_ && clock::now() - first_try_ > first_contact_timeout)
    throw pipeline_error("cannot reach " + peer_ + ": " + printable(cause));
  if (!std::exchange(in_outage_, true)) notify(cause + "; trying again");
}

void remote_link::wait_out(const std::string& cause) {
  report(cause);
  backoff_ =
      std::clamp<clock::duration>(2 * backoff_, std::chrono::milliseconds(20), std::chrono::seconds(1));
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, get_stop_token(), backoff_, [] { return false; });
  check_stop();
}

}  // namespace weir::runtime
