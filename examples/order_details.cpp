// Joins each order to its lines, which another system writes from 5 seconds before it to 10 seconds after.

#include <weir/weir.hpp>

using namespace std::chrono_literals;

struct order {
  std::int64_t id = 0;
  std::string region;
  weir::timestamp at;
};
WEIR_RECORD(order, id, region, at)

struct order_line {
  std::int64_t order_id = 0;
  std::string product;
  int quantity = 0;
  weir::timestamp at;
};
WEIR_RECORD(order_line, order_id, product, quantity, at)

struct shipment {
  std::int64_t order_id = 0;
  std::string region;
  std::string product;
  int quantity = 0;
};
WEIR_RECORD(shipment, order_id, region, product, quantity)

int main(int argc, char** argv) {
  weir::job job;
  const auto orders = job.read(weir::csv<order>("data/orders.csv")).event_time(&order::at, weir::ascending());
  const auto lines =
      job.read(weir::csv<order_line>("data/order_lines.csv")).event_time(&order_line::at, weir::disorder(5s));

  orders.key_by(&order::id)
      .interval_join(lines.key_by(&order_line::order_id))
      .between(-5s, 10s)
      .process([](const order& placed, const order_line& line) {
        return shipment{placed.id, placed.region, line.product, line.quantity};
      })
      .write(weir::print());
  return job.main(argc, argv);
}
