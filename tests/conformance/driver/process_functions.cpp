#include "driver.hpp"

namespace conformance {
namespace {

using rules = std::map<weir::timestamp, std::int64_t>;

struct key_state {
  std::int64_t budget = 0;
  std::vector<std::pair<weir::timestamp, std::int64_t>> list;
  std::map<weir::timestamp, std::int64_t> buckets;
  /// Its input, value and deadline.
  std::optional<std::tuple<int, std::int64_t, weir::timestamp>> waiting;
};
WEIR_RECORD(key_state, budget, list, buckets, waiting)

void emit(auto& context, const rules& known, row result, const std::string& side = {}) {
  result = result.with("watermark", context.watermark());
  if (const auto after = known.upper_bound(context.timestamp()); after != known.begin())
    result = result.with("rule", std::prev(after)->second);
  side.empty() ? context.emit(result) : context.emit(tag(side), result);
}

std::vector<std::int64_t> take_from_list(key_state& own, std::optional<weir::timestamp> only) {
  std::vector<std::int64_t> values;
  std::erase_if(own.list, [&](const auto& entry) {
    if (only && entry.first != *only) return false;
    values.push_back(entry.second);
    return true;
  });
  return values;
}

/// All the keyed functions, in the shapes for one input, two inputs and a broadcast.
class keyed_function {
 public:
  using output = row;
  using state = key_state;
  using context_type = weir::keyed_context<std::string, row>;

  explicit keyed_function(operation op) : op_(std::move(op)), name_(op_.text("function")) {}

  void on_record(const row& record, state& own, context_type& context) const {
    take(0, record, own, {}, context);
  }
  void on_left(const row& record, state& own, context_type& context) const {
    take(0, record, own, {}, context);
  }
  void on_right(const row& record, state& own, context_type& context) const {
    take(1, record, own, {}, context);
  }
  void on_timer(weir::timestamp time, state& own, context_type& context) const {
    fire(time, own, {}, context);
  }

 protected:
  void take(int input, const row& record, state& own, const rules& known, context_type& context) const {
    const weir::timestamp time = context.timestamp();
    if (name_ == "split") {
      emit(context, known, record, record.value % 2 != 0 ? "odd" : "");
    } else if (name_ == "timers") {
      record.value < 0 ? context.cancel_timer(time_at(-record.value))
                       : context.set_timer(time_at(record.value));
      if (record.value >= 0) own.budget = op_.number("repeats");
      emit(context, known, record.with("event", R"("record")"));
    } else if (name_ == "sort") {
      if (time <= context.watermark()) return emit(context, known, record, "late");
      own.list.emplace_back(time, record.value);
      context.set_timer(time);
    } else if (name_ == "buckets") {
      const std::int64_t size = op_.number("size");
      const weir::timestamp last = time_at(weir::runtime::floor_div(ticks_of(time), size) * size + size - 1);
      own.buckets[last] += record.value;
      context.set_timer(last);
    } else {
      match(input, record, own, known, context);
    }
  }

  void fire(weir::timestamp time, state& own, const rules& known, context_type& context) const {
    if (name_ == "timers") {
      emit(context, known, row{context.key(), own.budget}.with("event", R"("timer")"));
      if (own.budget <= 0) return;
      --own.budget;
      context.set_timer(time + op_.length("delay"));
    } else if (name_ == "sort") {
      const auto values = take_from_list(own, time);
      emit(context, known, row{context.key(), sum_of(values)}.with("values", values));
    } else if (name_ == "buckets") {
      const row total{context.key(), own.buckets.extract(time).mapped()};
      emit(context, known, total.with("count", std::ssize(own.buckets)));
    } else if (own.waiting) {
      emit(context, known, row{context.key(), std::get<1>(*own.waiting)}, "unmatched");
      context.clear();
    }
  }

 private:
  void match(int input, const row& record, state& own, const rules& known, context_type& context) const {
    if (!own.waiting) {
      own.waiting = {input, record.value, context.timestamp() + op_.length("timeout")};
      return context.set_timer(std::get<2>(*own.waiting));
    }
    const auto [waiting_input, value, deadline] = *own.waiting;
    if (waiting_input == input) return emit(context, known, record, "unmatched");
    const row other{context.key(), value};
    emit(context, known, input == 0 ? pair_of(record, other) : pair_of(other, record));
    context.cancel_timer(deadline);
    context.clear();
  }

  operation op_;
  std::string name_;
};

class broadcast_function : public keyed_function {
 public:
  using keyed_function::keyed_function;
  using broadcast_state = rules;

  void on_record(const row& record, state& own, const rules& known, context_type& context) const {
    take(0, record, own, known, context);
  }
  void on_timer(weir::timestamp time, state& own, const rules& known, context_type& context) const {
    fire(time, own, known, context);
  }

  static void on_broadcast(const row& record, rules& known, auto& context) {
    if (record.value != 0) {
      known[context.timestamp()] = record.value;
      return;
    }
    context.for_each_key([&](const std::string& key, state& own) {
      const auto values = take_from_list(own, std::nullopt);
      if (!values.empty())
        emit(context, {}, row{key, sum_of(values)}.with("values", values).with("event", R"("flush")"));
    });
  }
};

}  // namespace

rows add_process(const operation& op, const rows& input, const rows& second) {
  const auto keyed = input.key_by(&row::key);
  if (op.text("op") == "reduce") return keyed.reduce(&add);
  if (op.text("op") == "co_process")
    return keyed.connect(second.key_by(&row::key)).process(keyed_function(op));
  if (op.text("op") == "broadcast") return keyed.connect(second.broadcast()).process(broadcast_function(op));
  if (op.keyed()) return keyed.process(keyed_function(op));
  if (op.text("function") != "split")
    throw weir::pipeline_error("timers on an unkeyed stream do not compile");
  return input.process<row>([](const row& record, auto& context) {
    emit(context, {}, record, record.value % 2 != 0 ? "odd" : "");
  });
}

}  // namespace conformance
