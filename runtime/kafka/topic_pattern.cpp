#include "weir/runtime/kafka/topic_pattern.hpp"

#include "weir/runtime/regex/java_regex.hpp"

namespace weir::runtime {

std::function<bool(std::string_view)> make_topic_matcher(const std::string& pattern) {
  try {
    return std::bind_front(&java_regex::matches, java_regex(pattern));
  } catch (const regex_error& cause) {
    throw pipeline_error(std::string("the topic pattern is invalid: ") + cause.what());
  }
}

}  // namespace weir::runtime
