// A full outer join by co_group: each hour's ad views beside its purchases, even where one side has none.

#include <weir/weir.hpp>

using namespace std::chrono_literals;

struct ad_view {
  std::string product;
  weir::timestamp at;
};
WEIR_RECORD(ad_view, product, at)

struct purchase {
  std::string product;
  weir::timestamp at;
};
WEIR_RECORD(purchase, product, at)

struct funnel {
  std::string product;
  weir::timestamp hour;
  std::size_t views = 0;
  std::size_t purchases = 0;
};
WEIR_RECORD(funnel, product, hour, views, purchases)

int main(int argc, char** argv) {
  weir::job job;
  const auto views =
      job.read(weir::csv<ad_view>("data/ad_views.csv")).event_time(&ad_view::at, weir::disorder(1min));
  const auto purchases =
      job.read(weir::csv<purchase>("data/purchases.csv")).event_time(&purchase::at, weir::disorder(1min));

  views.co_group(purchases)
      .where(&ad_view::product)
      .equal_to(&purchase::product)
      .window(weir::tumbling(1h))
      .apply<funnel>([](std::span<const ad_view> seen, std::span<const purchase> bought, auto& context) {
        context.emit({context.key(), context.window().start, seen.size(), bought.size()});
      })
      .write(weir::print());
  return job.main(argc, argv);
}
