#pragma once

#include "window_parts.hpp"

namespace conformance {

struct tally {
  using accumulator = std::pair<row, std::int64_t>;

  static void add(accumulator& total, const row& record) { merge(total, {record, 1}); }
  static void merge(accumulator& total, const accumulator& part) {
    if (part.second == 0) return;
    total = {
        total.second == 0 ? row{part.first.key, part.first.value} : conformance::add(total.first, part.first),
        total.second + part.second};
  }
  static row result(const accumulator& total) { return total.first.with("count", total.second); }
  static constexpr bool merges_exactly() { return true; }
};

struct describe_window {
  using output = row;

  void operator()(std::span<const row> records, auto& context) const {
    context.emit(described(records, context));
  }

  static row described(std::span<const row> records, const auto& context) {
    const auto values = values_of(records);
    return located(row{"", sum_of(values)}.with("values", values), context);
  }

  static row located(row result, const auto& context) {
    if (const weir::time_window window = context.window(); window.end != weir::timestamp::max()) {
      result = result.with("start", window.start).with("end", window.end);
    }
    if constexpr (std::is_convertible_v<decltype(context.key()), std::string>) {
      result.key = context.key();
      return result.with("watermark", context.watermark());
    } else {
      result.key = "*";
      return result;
    }
  }
};

struct describe_tally {
  using output = row;
  bool with_window;

  void operator()(const row& tallied, auto& context) const {
    context.emit(with_window ? describe_window::located(tallied, context) : tallied);
  }
};

struct count_firings {
  using output = row;
  using window_state = std::int64_t;
  /// Firings and clears.
  using key_state = std::pair<std::int64_t, std::int64_t>;

  void operator()(std::span<const row> records, auto& context) const {
    const row result = describe_window::described(records, context);
    if (++context.window_state() > 1) context.emit(tag("refire"), row{result.key, result.value});
    context.emit(result.with("window_fires", context.window_state())
                     .with("key_fires", ++context.key_state().first)
                     .with("key_clears", context.key_state().second));
  }

  static void on_clear(auto& context) { ++context.key_state().second; }
};

template <class Windows>
rows with_function(const operation& op, const Windows& plain) {
  const Windows windows = op.flag("late_output") ? plain.late_output(tag("late")) : plain;
  const std::string function = op.text("function");
  if (function == "reduce") return windows.reduce(&add);
  if (function == "process") return windows.process(describe_window{});
  if (function == "process_state") return windows.process(count_firings{});
  return windows.aggregate(tally{}, describe_tally{function == "aggregate_process"});
}

rows with_windows(const operation& op, const auto& keyed) {
  const auto finish = [&](const auto& plain) {
    const auto windows = with_trigger_and_lateness(op, plain);
    return op.text("evictor.type").empty() ? with_function(op, windows)
                                           : with_function(op, with_evictor(op, windows));
  };
  if (op.text("assigner.type") != "count")
    return with_assigner(op, [&](const auto& assigner) { return finish(keyed.window(assigner)); });
  if (op.number("assigner.slide") == 0) return finish(keyed.count_window(op.number("assigner.size")));
  return finish(keyed.count_window(op.number("assigner.size"), op.number("assigner.slide")));
}

}  // namespace conformance
