#pragma once

#include <cstdint>
#include <string>

namespace weir::runtime {

/// From the system's source of entropy.
std::uint64_t random_bits();

/// Hexadecimal digits that no other call gives, and that sort by the time of the call.
std::string unique_token();

}  // namespace weir::runtime
