#include "weir/runtime/io/address.hpp"

#include <charconv>

#include "weir/runtime/core/error.hpp"

namespace weir::runtime {

address address::parse(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  std::string_view host = text.substr(0, colon);
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  address parsed{std::string(host)};
  const char* const end = text.data() + text.size();
  const auto number =
      std::from_chars(colon == std::string_view::npos ? end : text.data() + colon + 1, end, parsed.port);
  if (number.ec != std::errc() || number.ptr != end || host.empty() || (!bracketed && host.contains(':'))) {
    throw pipeline_error("'" + std::string(text) + "' is not an address such as 10.0.0.1:7000 or [::1]:7000");
  }
  return parsed;
}

std::string address::text() const {
  return (!host.contains(':') ? host : "[" + host + "]") + ":" + std::to_string(port);
}

}  // namespace weir::runtime
