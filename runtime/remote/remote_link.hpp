#pragma once

#include <chrono>
#include <functional>
#include <stop_token>
#include <string>

#include "weir/runtime/core/error.hpp"

namespace weir::runtime {

/// A server cannot be used now, but may be later.
class outage : public error {
 public:
  using error::error;
};

/// Ends a connector's blocking work once its link is stopped.
struct link_stopped : std::exception {};

/// A connector's relation to its server: how long it waits in an outage, and what it tells the user.
/// One thread uses it; any may stop it.
class remote_link {
 public:
  using clock = std::chrono::steady_clock;

  /// How long a server may take to answer for the first time. After that the address is likely wrong.
  static constexpr std::chrono::seconds first_contact_timeout{30};
  /// Blocking work looks this often whether it should stop.
  static constexpr std::chrono::milliseconds stop_latency{50};

  /// `peer` names the server in messages, and holds no secret. `notify` may be empty.
  remote_link(const std::string& peer, std::function<void(const std::string&)> notify);

  const std::string& peer() const { return peer_; }
  void notify(const std::string& notice) const;

  void stop() { stop_source_.request_stop(); }
  bool stopped() const { return stop_source_.stop_requested(); }
  std::stop_token get_stop_token() const { return stop_source_.get_token(); }
  void check_stop() const;

  /// The server has answered, so from now on an outage is waited out however long it takes.
  void reached();
  bool ever_reached() const { return ever_reached_; }

  /// Tells the user, once per outage. Throws pipeline_error if the server has not answered within
  /// `first_contact_timeout`.
  void report(const std::string& cause);

  /// Reports, and waits a little longer each time.
  void wait_out(const std::string& cause);

 private:
  std::string peer_;
  std::function<void(const std::string&)> notify_;
  std::stop_source stop_source_;

  clock::time_point first_try_ = clock::now();
  bool ever_reached_ = false;
  bool in_outage_ = false;
  clock::duration backoff_{};
};

}  // namespace weir::runtime
