#include "weir/runtime/core/error.hpp"

namespace weir::runtime {

std::string current_exception_text() { return text_of(std::current_exception()); }

std::string text_of(const std::exception_ptr& thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const std::exception& failure) {
    return failure.what();
  } catch (const std::string& text) {
    return text;
  } catch (const char* text) {
    return text;
  } catch (...) {
    return "an exception that is not a std::exception";
  }
}

}  // namespace weir::runtime
