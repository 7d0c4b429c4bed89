#pragma once

#include "weir/api/http/http_server.hpp"
#include "weir/api/monitor/observer.hpp"

namespace weir::monitor {

/// Reads PORT, which means loopback, or HOST:PORT. Throws pipeline_error.
runtime::address parse_monitor_address(const std::string& text);

/// The page, /status, /metrics and /healthz.
http::handler site_of(observer& watching);

}  // namespace weir::monitor
