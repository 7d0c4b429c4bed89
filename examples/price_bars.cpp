// Open, high, low, close and volume for each second, from trades stamped in microseconds.

#include <weir/weir.hpp>

using namespace std::chrono_literals;

struct trade {
  std::string symbol;
  double price = 0;
  std::int64_t shares = 0;
  weir::timestamp at;
};
WEIR_RECORD(trade, symbol, price, shares, at)

struct bar {
  std::string symbol;
  weir::timestamp second;
  double open = 0, high = 0, low = 0, close = 0;
  std::int64_t volume = 0;
};
WEIR_RECORD(bar, symbol, second, open, high, low, close, volume)

int main(int argc, char** argv) {
  constexpr auto price = &trade::price;
  // first and last go by event time, so a trade that arrives out of order cannot change the wrong end.
  const auto figures = weir::several(weir::first(price), weir::max(price), weir::min(price),
                                     weir::last(price), weir::sum(&trade::shares));
  const auto to_bar = [](const std::string& symbol, weir::time_window window, const auto& totals) {
    const auto [open, high, low, close, volume] = totals;
    return bar{symbol, window.start, open, high, low, close, volume};
  };

  weir::job job;
  job.read(weir::csv<trade>("data/trades.csv").epoch_unit(1us))
      .event_time(&trade::at, weir::disorder(500us))
      .key_by(&trade::symbol)
      .window(weir::tumbling(1s))
      .aggregate(figures, to_bar)
      .write(weir::print());
  return job.main(argc, argv);
}
