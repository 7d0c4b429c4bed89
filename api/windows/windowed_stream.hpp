#pragma once

#include "weir/api/streams/stream.hpp"
#include "weir/api/windows/aggregates.hpp"
#include "weir/api/windows/window_builder.hpp"

namespace weir {

/// What `aggregate` gives for one key and window.
template <class Key, class Value>
struct window_result {
  Key key{};
  timestamp start;
  timestamp end;
  Value value{};
  WEIR_FIELDS(window_result, key, start, end, value)
};

/// The same for `window_all`.
template <class Value>
struct all_window_result {
  timestamp start;
  timestamp end;
  Value value{};
  WEIR_FIELDS(all_window_result, start, end, value)
};

namespace detail {

struct make_window_result {
  template <class Key, class Value>
  window_result<Key, Value> operator()(const Key& key, time_window window, Value value) const {
    return {key, window.start, window.end, std::move(value)};
  }
  template <class Value>
  all_window_result<Value> operator()(time_window window, Value value) const {
    return {window.start, window.end, std::move(value)};
  }
};

/// Emits what `finish(key, window, result)` returns; for `window_all` there is no key.
template <class Key, class Aggregate, class Finish>
struct finisher {
  Aggregate aggregate;
  Finish finish;

  auto operator()(const Key& key, time_window window, const runtime::accumulator_of<Aggregate>& total) {
    if constexpr (std::is_same_v<Key, runtime::no_key>) {
      return finish(window, aggregate.result(total));
    } else {
      return finish(key, window, aggregate.result(total));
    }
  }
};

template <class Out, class Finisher>
struct emit_finished : runtime::window_function<Out> {
  Finisher finish;

  void operator()(const auto& total, auto& context) {
    context.emit(Out(finish(context.key(), context.window(), total)));
  }
};

template <class Key, class Aggregate, class Finish>
concept finishes = requires(Finish finish, Aggregate aggregate, const Key& key, time_window window,
                            const runtime::accumulator_of<Aggregate>& total) {
  requires(std::is_same_v<Key, runtime::no_key> && requires { finish(window, aggregate.result(total)); }) ||
              (!std::is_same_v<Key, runtime::no_key> &&
               requires { finish(key, window, aggregate.result(total)); });
};

/// One step of `reduce`, in a window or not.
template <class T, class Function>
[[gnu::always_inline]] inline void reduce_into(std::optional<T>& total, const T& record, Function& function) {
  if constexpr (requires { T(function(std::move(*total), record)); }) {
    total = total ? T(function(std::move(*total), record)) : record;
  } else {
    static_assert(
        runtime::never<Function>,
        "reduce's function takes (T total, const T& record) and returns a T; for a total of another "
        "type, use aggregate or process");
  }
}

template <class T, class Function>
struct reducer {
  using accumulator = std::optional<T>;

  Function function;

  void add(accumulator& total, const T& record) { reduce_into(total, record, function); }
  void merge(accumulator& total, const accumulator& part) {
    if (part) add(total, *part);
  }
  static const T& result(const accumulator& total) { return *total; }
  /// Only an evictor can leave nothing.
  static bool has_result(const accumulator& total) { return total.has_value(); }
};

/// Hands an aggregate's result to a window function.
template <class Aggregate, class Function>
struct process_result : Function {
  Aggregate aggregate;

  void operator()(const runtime::accumulator_of<Aggregate>& total, auto& context) {
    if constexpr (requires { aggregate.has_result(total); }) {
      if (!aggregate.has_result(total)) return;
    }
    const auto& result = aggregate.result(total);
    Function::operator()(result, context);
  }
};

template <class T>
struct emit_record : runtime::window_function<T> {
  void operator()(const T& record, auto& context) const { context.emit(record); }
};

}  // namespace detail

/// Windows on one stream. Results carry the last instant of their window as their timestamp.
template <class Input, detail::window_shape Shape, bool Timed, bool Evicts>
class windowed_stream : public detail::window_options<windowed_stream<Input, Shape, Timed, Evicts>, Input> {
  using base = detail::window_options<windowed_stream, Input>;
  using record = typename Input::record_type;
  using key_type = typename Input::key_type;

 public:
  using base::base;

  /// Removes records when a window fires. With one, aggregates keep the records rather than a total.
  template <class Evictor>
  auto evictor(Evictor chosen, evict when = evict::before) const {
    return windowed_stream<Input, Shape, Timed, true>(this->with_evictor(std::move(chosen), when));
  }

  /// Records that come after their windows have gone are sent here.
  windowed_stream late_output(const side_output<record>& tag) const {
    return this->template with_late_output<0>(tag.name);
  }

  /// Records in the gap between two sliding windows are sent here.
  windowed_stream unassigned_output(const side_output<record>& tag) const {
    auto changed = this->builder_;
    std::get<0>(changed.inputs).unassigned_output = tag.name;
    return windowed_stream(std::move(changed));
  }

  /// Emits a `window_result` per key and window.
  template <class Aggregate>
  auto aggregate(const Aggregate& chosen) const {
    return aggregate(chosen, detail::make_window_result{});
  }

  /// Emits what `function(key, window, result)` returns. With an output type, as in `aggregate<Out>`, the
  /// function is a window function `(result, context)` instead.
  template <class Out = void, class Aggregate, class Function>
  auto aggregate(const Aggregate& chosen, Function function) const {
    const auto bound = detail::bind_aggregate<record>(chosen);
    using bound_type = std::remove_const_t<decltype(bound)>;
    if constexpr (std::is_void_v<Out> && !runtime::is_declared<runtime::output_of<Function>>) {
      if constexpr (detail::finishes<key_type, bound_type, Function>) {
        using finisher = detail::finisher<key_type, bound_type, Function>;
        using out =
            detail::owned_result_t<finisher, key_type, time_window, runtime::accumulator_of<bound_type>>;
        return fold(bound, detail::emit_finished<out, finisher>{{}, {bound, std::move(function)}});
      } else {
        static_assert(runtime::never<Function>,
                      "the function after an aggregate takes (key, window, value), or (window, value) after "
                      "window_all; to take (value, context), name the output type");
        return stream<record, Timed>(this->builder_.streams.front());
      }
    } else {
      using adapted = detail::process_window<key_type, detail::output_t<Out, Function>, Function>;
      return fold(bound, detail::process_result<bound_type, adapted>{{{}, std::move(function)}, bound});
    }
  }

  /// Emits the record that `function(total, record)` folds each window into.
  template <class Function>
  stream<record, Timed> reduce(Function function) const {
    const detail::reducer<record, Function> folds{std::move(function)};
    return fold(folds, detail::process_result<detail::reducer<record, Function>, detail::emit_record<record>>{
                           {}, folds});
  }

  /// The same, followed by a function as for `aggregate`.
  template <class Out = void, class Function, class Then>
  auto reduce(Function function, Then then) const {
    return aggregate<Out>(detail::reducer<record, Function>{std::move(function)}, std::move(then));
  }

  /// Calls `function(records, context)` with a span of the window's records, in order of arrival.
  template <class Out = void, class Function>
  auto process(Function function) const {
    using out = detail::output_t<Out, Function>;
    return stream<out, Timed>(this->builder_.template list<Shape>(
        detail::process_window<key_type, out, Function>{{}, std::move(function)}));
  }

 private:
  template <class Aggregate, class Function>
  auto fold(const Aggregate& bound, const Function& function) const {
    return stream<typename Function::output, Timed>(
        this->builder_.template fold<Shape, Evicts>(bound, function));
  }
};

}  // namespace weir
