#pragma once

#include <string>

namespace weir::sql {

/// SQL text with stars, byte for byte, for the values of options that may hold a password.
std::string without_secrets(std::string text);

}  // namespace weir::sql
