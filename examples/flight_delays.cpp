// Counts each day's flights, cancellations and minutes of delay at every airport.

#include <weir/weir.hpp>

using namespace std::chrono_literals;

// Fields are matched to the file's header by name; its other columns are skipped.
struct flight {
  std::string origin;
  weir::timestamp sched_dep;
  std::optional<int> dep_delay;  // empty if the flight never left
};
WEIR_RECORD(flight, origin, sched_dep, dep_delay)

struct daily_report {
  std::string origin;
  std::chrono::sys_days day;
  std::int64_t flights = 0;
  std::int64_t cancelled = 0;
  std::int64_t total_delay = 0;
};
WEIR_RECORD(daily_report, origin, day, flights, cancelled, total_delay)

int main(int argc, char** argv) {
  std::string path;
  weir::duration disorder = 22h;
  weir::command_line arguments("Flights, cancellations and delays by airport and day");
  arguments.add("FLIGHTS", path, "A CSV file of flights, or - for standard input")
      .add("--disorder", disorder, "How far a flight's scheduled time may lag behind those before it")
      .parse(argc, argv);

  const auto is_cancelled = [](const flight& each) { return !each.dep_delay; };
  const auto to_report = [](const std::string& origin, weir::time_window window, const auto& totals) {
    const auto [flights, cancelled, delay] = totals;
    return daily_report{origin, floor<std::chrono::days>(window.start), flights, cancelled, delay};
  };

  weir::job job;
  job.read(weir::csv<flight>(path))
      // The file is in order of actual departure, so scheduled times arrive out of order.
      .event_time(&flight::sched_dep, weir::disorder(disorder))
      .key_by(&flight::origin)
      .window(weir::tumbling(24h))
      .aggregate(weir::several(weir::count(), weir::count_if(is_cancelled), weir::sum(&flight::dep_delay)),
                 to_report)
      .write(weir::to_csv());
  return job.main(arguments);
}
