#include "weir/runtime/core/random.hpp"

#include <ctime>
#include <random>

#include <fmt/core.h>

namespace weir::runtime {

std::uint64_t random_bits() {
  std::random_device source;
  return std::uniform_int_distribution<std::uint64_t>()(source);
}

std::string unique_token() {
  return fmt::format("{:08x}{:08x}", static_cast<std::uint32_t>(std::time(nullptr)),
                     static_cast<std::uint32_t>(random_bits()));
}

}  // namespace weir::runtime
