#pragma once

#include <compare>
#include <functional>
#include <ostream>

#include <weir/weir.hpp>

/// Steps of every kind over one record type, so that tests can chain them freely and compile them once.
namespace weir::test {

using namespace std::chrono_literals;

struct event {
  std::int64_t key = 0;
  std::int64_t id = 0;
  std::int64_t value = 0;
  timestamp at;

  auto operator<=>(const event&) const = default;
};
WEIR_RECORD(event, key, id, value, at)
using events = std::vector<event>;
using flow = timed_stream<event>;

inline std::ostream& operator<<(std::ostream& out, const event& e) {
  return out << e.key << '/' << e.id << '/' << e.value << '@' << e.at.time_since_epoch() / 1ms;
}

/// Each step calls this from its user code, for each record or result. It may throw.
using probe = std::function<void(const event&)>;
inline void no_probe(const event& /*seen*/) {}

/// The event with this id. They are 10 ms apart, and up to 100 ms out of order.
event event_at(std::uint64_t id, std::int64_t keys = 7);

flow with_time(const stream<event>& input, duration disorder_bound = 100ms);
flow read_events(job& into, std::uint64_t count, std::int64_t keys = 7, std::uint64_t first = 0);

// The results of these do not depend on the order in which records arrive.
flow mapped(const flow& input, probe look);
flow filtered(const flow& input, probe look);
flow tripled(const flow& input, probe look);
flow summed(const flow& input, const aligned_assigner& windows, probe look);
flow summed_in_sessions(const flow& input, probe look);
flow summed_from_lists(const flow& input, probe look);
flow summed_by_timers(const flow& input, probe look);
flow window_joined(const flow& left, const flow& right, probe look);
flow interval_joined(const flow& left, const flow& right, duration reach, probe look);

/// Gives each record `draw()` as its value, and passes it on with its key's total so far as its time.
flow with_running_total(const flow& input, std::function<std::int64_t()> draw, probe look);

// These hold each record for a while by the wall clock, and then pass it on.
flow held_in_clock_windows(const flow& input, probe look);
flow held_by_clock_timers(const flow& input, probe look);

/// Adds a sink that appends to `results`.
sink_handle collect(const flow& input, events& results, probe look = no_probe);

events sorted(events unsorted);

}  // namespace weir::test
