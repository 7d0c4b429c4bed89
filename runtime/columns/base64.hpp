#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace weir::runtime {

std::string to_base64(std::string_view bytes);

/// The padding may be missing. Nothing for text that is not Base64.
std::optional<std::string> from_base64(std::string_view text);

}  // namespace weir::runtime
