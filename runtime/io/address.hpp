#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "weir/runtime/core/record.hpp"

namespace weir::runtime {

struct address {
  /// A name, or an IPv4 or IPv6 address without brackets.
  std::string host;
  std::uint16_t port = 0;

  /// Reads HOST:PORT or [IPV6]:PORT. Throws pipeline_error.
  static address parse(std::string_view text);

  std::string text() const;
  /// It stands for all interfaces.
  bool is_wildcard() const { return host == "0.0.0.0" || host == "::"; }
};
WEIR_RECORD(address, host, port)

}  // namespace weir::runtime
