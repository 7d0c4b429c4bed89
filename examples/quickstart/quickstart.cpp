// Counts each user's clicks in windows of ten seconds. Run it in the folder that holds clicks.csv.
#include <weir/weir.hpp>

using namespace std::chrono_literals;

struct click {
  std::string user;
  std::string url;
  weir::timestamp at;
};
WEIR_RECORD(click, user, url, at)

int main(int argc, char** argv) {
  weir::job job;
  job.read(weir::csv<click>("clicks.csv"))
      .event_time(&click::at, weir::disorder(2s))
      .key_by(&click::user)
      .window(weir::tumbling(10s))
      .aggregate(weir::count())
      .write(weir::print());
  return job.main(argc, argv);
}
