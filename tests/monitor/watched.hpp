#pragma once

#include <thread>

#include <weir/weir.hpp>

#include "support/catch.hpp"

namespace monitor_test {

using namespace std::chrono_literals;

struct reading {
  std::int64_t sensor = 0;
  weir::timestamp at;
};
WEIR_RECORD(reading, sensor, at)

inline weir::timestamp at_second(std::int64_t second) { return weir::timestamp(second * 1s); }

inline weir::options impatient() { return {.threads = 2, .batch_size = 16, .diagnose_after = 200ms}; }

/// Two splits that never end. Each is asked for its next reading about once a millisecond.
struct sensors {
  using record_type = reading;
  using position = std::int64_t;

  std::function<std::optional<reading>(const std::string& split, std::int64_t serial)> next;
  std::string own{};

  static std::vector<std::string> splits() { return {"cellar", "roof"}; }
  void open(const std::string& split, const position& /*serial*/) { own = split; }

  bool read(position& serial, weir::collector<reading>& out) const {
    std::this_thread::sleep_for(1ms);
    if (const std::optional<reading> made = next(own, serial)) {
      out.emit(*made);
      ++serial;
    }
    return true;
  }
};

/// Counts by sensor in windows of 10 s, in the operator "counts".
void count_in_windows(const weir::timed_stream<reading>& readings);

/// The first metrics that satisfy `holds`. Fails the test if there are none within a minute.
weir::job_metrics await(const weir::job_handle& running,
                        const std::function<bool(const weir::job_metrics&)>& holds);

/// The first diagnosis of that kind with those words in it.
weir::diagnosis await(const weir::job_handle& running, weir::ailment kind, const std::string& words = {});

}  // namespace monitor_test
