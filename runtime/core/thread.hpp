#pragma once

#include <string_view>
#include <system_error>
#include <thread>
#include <utility>

namespace weir::runtime {

[[noreturn]] void throw_thread_error(std::string_view purpose, const std::system_error& cause);

/// Throws an error that names `purpose`, such as "the Kafka consumer", if the system refuses the thread.
template <class Function>
std::jthread start_thread(std::string_view purpose, Function function) {
  try {
    return std::jthread(std::move(function));
  } catch (const std::system_error& cause) {
    throw_thread_error(purpose, cause);
  }
}

}  // namespace weir::runtime
