// The two most visited pages of every ten seconds. Counting runs on all cores, and only the counts are
// ranked.

#include <algorithm>

#include <weir/weir.hpp>

using namespace std::chrono_literals;

struct click {
  std::string url;
  weir::timestamp at;
};
WEIR_RECORD(click, url, at)

struct ranked_page {
  weir::timestamp from;
  std::size_t rank = 0;
  std::string url;
  std::int64_t visits = 0;
};
WEIR_RECORD(ranked_page, from, rank, url, visits)

using page_count = weir::window_result<std::string, std::int64_t>;

int main(int argc, char** argv) {
  const auto emit_top_two = [](std::span<const page_count> counts, auto& context) {
    std::vector<page_count> top(std::min<std::size_t>(counts.size(), 2));
    std::ranges::partial_sort_copy(counts, top, [](const page_count& a, const page_count& b) {
      return a.value != b.value ? a.value > b.value : a.key < b.key;
    });
    for (std::size_t i = 0; i < top.size(); ++i)
      context.emit({top[i].start, i + 1, top[i].key, top[i].value});
  };

  weir::job job;
  job.read(weir::csv<click>("quickstart/clicks.csv"))
      .event_time(&click::at, weir::disorder(2s))
      .key_by(&click::url)
      .window(weir::tumbling(10s))
      .aggregate(weir::count())
      // A count has the last instant of its window as its timestamp, so it falls in the same window again.
      .window_all(weir::tumbling(10s))
      .process<ranked_page>(emit_top_two)
      .write(weir::print());
  return job.main(argc, argv);
}
