// Matches each trade to the quote that stood at that microsecond, if that is at most a second old.

#include <weir/weir.hpp>

using namespace std::chrono_literals;

struct trade {
  std::string symbol;
  double price = 0;
  weir::timestamp at;
};
WEIR_RECORD(trade, symbol, price, at)

struct quote {
  std::string symbol;
  double bid = 0, ask = 0;
  weir::timestamp at;
};
WEIR_RECORD(quote, symbol, bid, ask, at)

struct priced_trade {
  std::string symbol;
  weir::timestamp at;
  double price = 0;
  std::optional<double> above_mid{};
};
WEIR_RECORD(priced_trade, symbol, at, price, above_mid)

int main(int argc, char** argv) {
  weir::job job;
  const auto trades = job.read(weir::csv<trade>("data/trades.csv").epoch_unit(1us))
                          .event_time(&trade::at, weir::disorder(500us));
  const auto quotes =
      job.read(weir::csv<quote>("data/quotes.csv").epoch_unit(1us)).event_time(&quote::at, weir::ascending());

  trades.key_by(&trade::symbol)
      .left_as_of_join(quotes.key_by(&quote::symbol))
      .tolerance(1s)
      .process([](const trade& made, const std::optional<quote>& standing) {
        priced_trade priced{made.symbol, made.at, made.price};
        if (standing) priced.above_mid = made.price - (standing->bid + standing->ask) / 2;
        return priced;
      })
      .write(weir::print());
  return job.main(argc, argv);
}
