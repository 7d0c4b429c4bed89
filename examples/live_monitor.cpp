// Sums the sales of three shops as they happen, until it is stopped. It runs into one kind of trouble after
// another, so that the monitor has something to explain.
#include <iostream>
#include <thread>

#include <weir/weir.hpp>

namespace {

using namespace std::chrono_literals;

const std::vector<std::string> troubles{"none", "stall", "late", "slow", "hot", "crash", "leak"};

struct sale {
  std::string shop;
  std::int64_t customer = 0;
  std::int64_t cents = 0;
  weir::timestamp at;
  /// What goes wrong at the time.
  std::string trouble;
};
WEIR_RECORD(sale, shop, customer, cents, at, trouble)

/// Each shop makes a sale every millisecond.
struct tills {
  using record_type = sale;
  using position = weir::timestamp;

  std::string chosen_trouble;
  weir::timestamp opened = std::chrono::system_clock::now();
  std::string shop{};

  static std::vector<std::string> splits() { return {"north", "south", "west"}; }
  void open(const std::string& split, const position& /*next*/) { shop = split; }

  /// The tour has 25 s of each trouble, and 10 s of none before it.
  const std::string& trouble_at(weir::timestamp time) const {
    if (chosen_trouble != "tour") return time - opened < 2s ? troubles.front() : chosen_trouble;
    const weir::duration age = std::max(time - opened, 0ns);
    return troubles[age % 35s < 10s ? 0 : 1 + age / 35s % (troubles.size() - 1)];
  }

  bool read(position& next, weir::collector<sale>& out) const {
    std::this_thread::sleep_for(20ms);
    const weir::timestamp now = std::chrono::system_clock::now();
    // Sales that the job was too slow for are skipped.
    for (next = std::max(next, now - 100ms); next < now; next += 1ms) {
      const std::int64_t serial = next.time_since_epoch() / 1ms;
      sale made{shop, serial * 7919 % 5000, 100 + serial * 31 % 9900, next, trouble_at(next)};
      if (made.trouble == "stall" && shop == "west") continue;
      if (made.trouble == "late" && serial % 50 == 0) made.at -= serial % 9000 * 1ms;
      if (made.trouble == "hot" && serial % 10 != 0) made.customer = 42;
      if (made.trouble == "leak") made.customer = serial;
      out.emit(made);
    }
    return true;
  }
};

struct loyalty {
  using output = sale;
  using state = std::int64_t;

  static void on_record(const sale& made, state& spent, auto& context) {
    static std::atomic<bool> has_crashed = false;
    if (made.trouble == "crash" && !has_crashed.exchange(true))
      throw std::runtime_error("the card reader jammed");
    if (made.trouble == "slow") std::this_thread::sleep_for(2ms);
    if (made.trouble == "hot") std::this_thread::sleep_for(400us);
    spent += made.cents;
    if (made.cents > 9000) context.count("large sales");
    context.emit(made);
  }
};

}  // namespace

int main(int argc, char** argv) {
  std::string trouble = "tour";
  std::string name = "takings";
  weir::command_line flags("A live job to watch in a browser");
  flags.add("--trouble", trouble, "none, stall, late, slow, hot, crash, leak, or a tour of them all")
      .add("--name", name, "What to call the windows")
      .parse(argc, argv);
  if (trouble != "tour" && std::ranges::count(troubles, trouble) == 0) {
    std::cerr << "there is no such trouble; see --help\n";
    return 2;
  }

  weir::job job({.batch_size = 64, .supervise = true, .monitor = "8080", .diagnose_after = 3s});
  job.read(weir::resumable(tills{trouble}))
      .name("sales")
      .event_time(&sale::at, weir::disorder(1s).unaligned())
      .key_by(&sale::customer)
      .process(loyalty{})
      .name("loyalty")
      .key_by(&sale::shop)
      .window(weir::tumbling(2s))
      .aggregate(weir::sum(&sale::cents))
      .name(name)
      .write(weir::print());
  return job.main(flags);
}
