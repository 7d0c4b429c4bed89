// Checks each sensor's readings against a limit that changes while the job runs.

#include <map>

#include <weir/weir.hpp>

using namespace std::chrono_literals;

struct reading {
  std::string sensor;
  double celsius = 0;
  weir::timestamp at;
};
WEIR_RECORD(reading, sensor, celsius, at)

struct rule {
  double limit = 0;
  weir::timestamp from;
};
WEIR_RECORD(rule, limit, from)

struct alert {
  std::string sensor;
  weir::timestamp at;
  double celsius = 0;
  double limit = 0;
};
WEIR_RECORD(alert, sensor, at, celsius, limit)

// A reading may outrun the rule that applies to it, so it waits for the watermark of both streams.
struct check_limits {
  using output = alert;
  using state = std::map<weir::timestamp, std::vector<double>>;
  using broadcast_state = std::map<weir::timestamp, double>;

  static void on_broadcast(const rule& changed, broadcast_state& limits, auto& /*context*/) {
    limits[changed.from] = changed.limit;
  }

  static void on_record(const reading& taken, state& waiting, const broadcast_state& /*limits*/,
                        auto& context) {
    waiting[taken.at].push_back(taken.celsius);
    context.set_timer(taken.at);
  }

  static void on_timer(weir::timestamp at, state& waiting, const broadcast_state& limits, auto& context) {
    if (const auto next_rule = limits.upper_bound(at); next_rule != limits.begin()) {
      const double limit = std::prev(next_rule)->second;
      for (const double celsius : waiting[at]) {
        if (celsius > limit) context.emit({context.key(), at, celsius, limit});
      }
    }
    waiting.erase(at);
  }
};

int main(int argc, char** argv) {
  weir::job job;
  const auto rules = job.read(weir::csv<rule>("data/rules.csv")).event_time(&rule::from, weir::ascending());
  job.read(weir::csv<reading>("data/readings.csv"))
      .event_time(&reading::at, weir::disorder(1min))
      .key_by(&reading::sensor)
      .connect(rules.broadcast())
      .process(check_limits{})
      .write(weir::print());
  return job.main(argc, argv);
}
