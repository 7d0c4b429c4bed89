// The job that the tests kill: it counts each user's clicks per second of event time.
// Usage: net-job BROKERS (at-least-once | exactly-once | POSTGRES_URI) [standard flags]

#include <weir/kafka.hpp>
#include <weir/postgres.hpp>
#include <weir/weir.hpp>

using namespace std::chrono_literals;

struct click {
  std::string user;
  weir::timestamp at;
};
WEIR_RECORD(click, user, at)

struct tally {
  std::string name;
  std::int64_t second = 0;
  std::int64_t clicks = 0;
};
WEIR_RECORD(tally, name, second, clicks)

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  const std::string brokers = argv[1];
  const std::string target = argv[2];
  weir::job job;
  const auto tallies = job.read(weir::json_messages<click>({brokers, "clicks"}).epoch_unit(1ms))
                           .event_time(&click::at, weir::disorder(8s).idle_after(500ms))
                           .key_by(&click::user)
                           .window(weir::tumbling(1s))
                           .aggregate(weir::count())
                           .map([](const auto& window) {
                             return tally{window.key, window.start.time_since_epoch() / 1s, window.value};
                           });
  const auto topic = weir::to_csv_messages({brokers, "tallies"}).key(&tally::name);
  if (target.ends_with("-once")) {
    tallies.write(target == "exactly-once" ? topic.exactly_once() : topic);
  } else {
    tallies.write(weir::to_postgres(target, "tallies"));
    tallies.write(weir::to_postgres(target, "last_tallies").upsert());
  }
  return job.main(argc - 2, argv + 2);
}
