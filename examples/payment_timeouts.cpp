// Reports each order as paid, or as overdue once 15 minutes have passed with no payment.

#include <weir/weir.hpp>

using namespace std::chrono_literals;

struct order {
  std::int64_t id = 0;
  weir::timestamp at;
};
WEIR_RECORD(order, id, at)

struct payment {
  std::int64_t order_id = 0;
  weir::timestamp at;
};
WEIR_RECORD(payment, order_id, at)

struct verdict {
  std::int64_t order_id = 0;
  std::string status;
};
WEIR_RECORD(verdict, order_id, status)

// A payment is never older than its order, but may arrive first. So timers decide: when one fires, all that
// happened before it has arrived.
struct await_payment {
  using output = verdict;
  struct state {
    bool ordered = false;
    std::optional<weir::timestamp> paid_at;
    WEIR_FIELDS(state, ordered, paid_at)
  };

  weir::duration patience;

  void on_left(const order& placed, state& known, auto& context) const {
    known.ordered = true;
    context.set_timer(placed.at + patience);
  }

  static void on_right(const payment& paid, state& known, auto& context) {
    known.paid_at = std::min(paid.at, known.paid_at.value_or(paid.at));
    context.set_timer(paid.at);
  }

  static void on_timer(weir::timestamp now, state& known, auto& context) {
    const bool paid = known.paid_at && *known.paid_at <= now;
    if (known.ordered) context.emit({context.key(), paid ? "paid" : "overdue"});
    known.ordered = false;
    if (paid) context.clear();
  }
};

int main(int argc, char** argv) {
  weir::job job;
  const auto orders = job.read(weir::csv<order>("data/orders.csv")).event_time(&order::at, weir::ascending());
  const auto payments =
      job.read(weir::csv<payment>("data/payments.csv")).event_time(&payment::at, weir::ascending());

  orders.connect(payments)
      .key_by(&order::id, &payment::order_id)
      .process(await_payment{15min})
      .write(weir::print());
  return job.main(argc, argv);
}
