#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace weir::sql {

/// "; did you mean 'x'?" for the closest of the candidates, or nothing if none is close.
std::string suggestion(std::string_view written, const std::vector<std::string>& candidates);

}  // namespace weir::sql
