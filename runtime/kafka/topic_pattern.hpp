#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace weir::runtime {

/// Returns a test of whole topic names. Throws pipeline_error unless `pattern` is a Java regular expression.
std::function<bool(std::string_view)> make_topic_matcher(const std::string& pattern);

}  // namespace weir::runtime
