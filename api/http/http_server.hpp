#pragma once

#include <functional>
#include <memory>

#include "weir/runtime/io/address.hpp"

namespace weir::http {

struct reply {
  unsigned status = 200;
  std::string content_type;
  std::string body;
};

/// Gets a path that starts with a slash, without its query.
using handler = std::function<reply(std::string_view path)>;

/// Answers GET and HEAD on one thread of its own. The number of clients, the size of a request and the time
/// for each are bounded.
class server {
 public:
  /// Binds at once. Throws pipeline_error.
  explicit server(const runtime::address& wanted);
  server(const server&) = delete;
  server& operator=(const server&) = delete;
  ~server();

  /// With the port that it got, if it asked for port 0.
  std::string url() const;

  /// Clients that came earlier have waited for this.
  void start(handler answer);

 private:
  class listener;
  std::unique_ptr<listener> listener_;
};

}  // namespace weir::http
