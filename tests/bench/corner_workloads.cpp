// Shapes of input and features that the nine main workloads leave out.
#include "events.hpp"

namespace bench {
namespace {

using namespace std::chrono_literals;

constexpr auto key_of = [](const event& e) { return e.key; };
constexpr auto value_of = [](const event& e) { return e.value; };
constexpr auto window_row = [](std::int64_t key, weir::time_window window, std::int64_t value) {
  return row(key, millis(window.end), value);
};

auto in_ten_seconds(const events& input) { return input.key_by(key_of).window(weir::tumbling(10s)); }

rows hot_key(weir::job& job, const workload_size& size) {
  return read_events(job, size)
      .key_by([](const event& e) { return e.left ? 0 : e.key; })
      .window(weir::session(2s))
      .aggregate(weir::sum(value_of), window_row);
}

struct place {
  std::string region;
  std::int64_t shop = 0;
};
WEIR_RECORD(place, region, shop)

rows struct_keys(weir::job& job, const workload_size& size) {
  return read_events(job, size)
      .key_by([](const event& e) { return place{e.key % 2 == 0 ? "north" : "south-west", e.key / 2}; })
      .window(weir::tumbling(10s))
      .aggregate(weir::sum(value_of), [](const place& key, weir::time_window window, std::int64_t sum) {
        return row(key.shop * 16 + key.region.size(), millis(window.end), sum);
      });
}

struct document {
  std::int64_t key = 0;
  std::string text;
};
WEIR_RECORD(document, key, text)

rows large_records(weir::job& job, const workload_size& size) {
  return read_events(job, size)
      .map([](const event& e) {
        return document{e.key, std::string(1024, static_cast<char>('a' + e.value % 26))};
      })
      .key_by(&document::key)
      .window(weir::tumbling(1s))
      .process<std::uint64_t>([](std::span<const document> documents, auto& context) {
        std::int64_t sum = 0;
        for (const document& each : documents) sum += each.text.back();
        context.emit(row(context.key(), millis(context.window().end), sum));
      });
}

rows heavy_disorder(weir::job& job, const workload_size& size) {
  const auto offset_of = [](std::uint64_t i, std::uint64_t h) { return i / 100 - (mix(h) & 65535U); };
  return sum_per_key(read_events(job, size, offset_of, 65536ms), weir::tumbling(1s));
}

rows ascending(weir::job& job, const workload_size& size) {
  const auto offset_of = [](std::uint64_t i, std::uint64_t /*h*/) { return i; };
  return read_events(job, size, offset_of, 0ms)
      .key_by(key_of)
      .window(weir::session(2s))
      .aggregate(weir::sum(value_of), window_row);
}

rows tiny_windows(weir::job& job, const workload_size& size) {
  return sum_per_key(read_events(job, size), weir::tumbling(1ms));
}

rows trigger(weir::job& job, const workload_size& size) {
  return in_ten_seconds(read_events(job, size))
      .trigger(weir::purging(weir::count_trigger(10)))
      .aggregate(weir::count(), window_row);
}

rows evictor(weir::job& job, const workload_size& size) {
  return in_ten_seconds(read_events(job, size))
      .evictor(weir::time_evictor(5s), weir::evict::before)
      .aggregate(weir::sum(value_of), window_row);
}

rows lateness(weir::job& job, const workload_size& size) {
  return in_ten_seconds(read_events(job, size))
      .allowed_lateness(5s)
      .aggregate(weir::sum(value_of), window_row);
}

rows outer_join(weir::job& job, const workload_size& size) {
  const events input = read_events(job, size);
  return left_of(input)
      .full_join(right_of(input))
      .where(key_of)
      .equal_to(key_of)
      .window(weir::tumbling(10s))
      .apply([](const std::optional<event>& left, const std::optional<event>& right) {
        return row(left ? left->key : right->key, left ? left->value : -1, right ? right->value : -1);
      });
}

/// Rules and events meet in no fixed order, so each rule is one that changes no result.
struct count_by_rules {
  using output = std::uint64_t;
  using state = std::int64_t;
  using broadcast_state = std::map<std::int64_t, std::int64_t>;

  static void on_broadcast(const event& rule, broadcast_state& steps, auto& /*context*/) {
    steps[rule.key % 16] = 1;
  }

  static void on_record(const event& e, state& count, const broadcast_state& steps, auto& context) {
    const auto step = steps.find(e.key % 16);
    count += step == steps.end() ? 1 : step->second;
    context.emit(row(e.key, count, 0));
  }
};

rows broadcast(weir::job& job, const workload_size& size) {
  const events input = read_events(job, size);
  const events rules = input.filter([](const event& e) { return e.value == 0; });
  return input.key_by(key_of).connect(rules.broadcast()).process(count_by_rules{});
}

rows long_chain(weir::job& job, const workload_size& size) {
  events chain = read_events(job, size);
  for (int step = 1; step <= 10; ++step) {
    chain = chain
                .map([step](event e) {
                  e.value += step;
                  return e;
                })
                .filter([step](const event& e) { return e.value != step * 100; });
  }
  return sum_per_key(chain, weir::tumbling(10s));
}

}  // namespace

workloads corner_workloads() {
  return {{"hot-key", hot_key},
          {"struct-keys", struct_keys},
          {"large-records", large_records},
          {"heavy-disorder", heavy_disorder},
          {"ascending", ascending},
          {"tiny-windows", tiny_windows},
          {"trigger", trigger},
          {"evictor", evictor},
          {"lateness", lateness},
          {"outer-join", outer_join},
          {"broadcast", broadcast},
          {"long-chain", long_chain}};
}

}  // namespace bench
