#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <map>

#include "targets.hpp"

namespace {

using target = void (*)(std::string_view);

// NOLINTBEGIN(concurrency-mt-unsafe): no other thread has started.
target chosen_target() {
  const std::map<std::string_view, target> targets{{"sql", weir::fuzz::sql_front_end},
                                                   {"csv", weir::fuzz::csv_reader},
                                                   {"snapshot", weir::fuzz::snapshot_decoder},
                                                   {"wire", weir::fuzz::wire_decoder}};
  const char* name = std::getenv("TARGET");
  if (name != nullptr && targets.contains(name)) return targets.at(name);
  std::fputs("set TARGET to sql, csv, snapshot or wire\n", stderr);
  std::_Exit(2);
}
// NOLINTEND(concurrency-mt-unsafe)

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const target run = chosen_target();
  run({reinterpret_cast<const char*>(data), size});
  return 0;
}
