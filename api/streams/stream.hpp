#pragma once

#include "weir/api/streams/process.hpp"
#include "weir/api/streams/watermarks.hpp"
#include "weir/runtime/async/async_options.hpp"
#include "weir/runtime/operator/stateless.hpp"

namespace weir {

namespace detail {

template <class Stream>
struct async_steps {
  static_assert(runtime::never<Stream>, "async I/O needs #include <weir/async.hpp>");

  template <bool Flat, class Out>
  static Stream add(const auto&... arguments);
};

}  // namespace detail

/// A stream whose records go to every instance of the function that it is connected to.
template <class T>
struct broadcast_stream {
  stream_handle handle;
};

/// A step in a pipeline. It is a cheap handle: use it twice and both readers get every record.
/// Each parallel instance of an operator has its own copy of the function.
template <class T, bool Timed>
class stream {
 public:
  using record_type = T;
  static constexpr bool timed = Timed;

  explicit stream(stream_handle handle) : handle_(std::move(handle)) {}
  const stream_handle& handle() const { return handle_; }

  /// Names the operator that makes this stream, for errors and as the id of its stored state.
  stream name(std::string chosen) const {
    handle_.producer().name = std::move(chosen);
    return *this;
  }

  /// Sets how many instances that operator has. Records keep their order however many there are.
  stream parallelism(std::uint32_t instances) const {
    handle_.set_parallelism(instances);
    return *this;
  }

  /// Another output of that operator.
  template <class Side>
  stream<Side, Timed> side(const side_output<Side>& tag) const {
    return stream<Side, Timed>(handle_.side(tag.name, runtime::record_batch<Side>::type()));
  }

  template <class Function>
  auto map(Function function) const {
    if constexpr (!std::is_invocable_v<Function&, const T&>) {
      static_assert(runtime::never<Function>, "map's function must take a const reference to the record");
      return *this;
    } else if constexpr (std::is_void_v<detail::result_t<Function, T>>) {
      static_assert(runtime::never<Function>,
                    "map's function must return a record; for side effects use write(weir::callback(...))");
      return *this;
    } else {
      using out = detail::owned_result_t<Function, T>;
      return stateless<out, runtime::map_operator<T, out, Function>>("map", std::move(function));
    }
  }

  /// A record that the function throws on goes to `failed` instead of ending the job.
  template <class Function>
  auto map(Function function, const side_output<dead_letter<T>>& failed) const {
    using out = detail::owned_result_t<Function, T>;
    return flat_map<out>(
        [function](const T& record, collector<out>& to) mutable {
          to.emit(out(std::invoke(function, record)));
        },
        failed);
  }

  template <class Predicate>
  stream filter(Predicate keeps) const {
    static_assert(
        requires(const T& record) { static_cast<bool>(std::invoke(keeps, record)); },
        "filter's function must take a const reference to the record and return a bool");
    return stateless<T, runtime::filter_operator<T, Predicate>>("filter", std::move(keeps));
  }

  /// `function(record, collector)` emits any number of results.
  template <class Out = void, class Function>
  auto flat_map(Function function) const {
    return add_flat_map<Out>(std::move(function), std::nullopt);
  }

  /// A record that the function throws on goes to `failed`, with none of that call's results.
  template <class Out = void, class Function>
  auto flat_map(Function function, const side_output<dead_letter<T>>& failed) const {
    return add_flat_map<Out>(std::move(function), failed.name);
  }

  /// Calls an outside service for each record, many at a time. `function` is a coroutine of the record, or
  /// takes `(record, reply<Out>)`. A call that fails for good ends the job, unless `on_failure` is a side
  /// output of dead letters, or a function `(record, exception)` that returns a substitute.
  template <class Out = void, class Function>
  auto map_async(Function function, const async_options& options = {}, auto... on_failure) const {
    return detail::async_steps<stream>::template add<false, Out>(handle_, std::move(function), options,
                                                                 std::move(on_failure)...);
  }

  /// The same with any number of results per record: an optional or a range, or a `reply<std::vector<Out>>`.
  template <class Out = void, class Function>
  auto flat_map_async(Function function, const async_options& options = {}, auto... on_failure) const {
    return detail::async_steps<stream>::template add<true, Out>(handle_, std::move(function), options,
                                                                std::move(on_failure)...);
  }

  /// A lambda `(record, context)`, or a class with `on_record`. The context has side outputs but no timers.
  template <class Out = void, class Function>
  auto process(Function function) const {
    using out = detail::output_t<Out, Function>;
    return stream<out, Timed>(detail::add_unkeyed_process<out, void, T>(
        {handle_}, nullptr, detail::as_function_class<runtime::no_state>(std::move(function))));
  }

  /// Gives each record its timestamp, and the stream its watermarks.
  template <class TimeOf, class WatermarkOf>
  timed_stream<T> event_time(TimeOf time_of, const watermarks<WatermarkOf>& strategy) const {
    runtime::node added = detail::node_for<T>(runtime::operator_types::event_time);
    added.make = detail::operator_factory<runtime::stamp_operator<T, detail::ticks_of<TimeOf>, WatermarkOf>>(
        detail::ticks_of<TimeOf>{std::move(time_of)}, strategy.watermark_of());
    added.watermarks = strategy.policy();
    added.mistake = detail::find_mistake(strategy.policy());
    added.tick = duration(1);
    return timed_stream<T>(handle_.then(std::move(added)));
  }

  /// The records of all these streams. Its watermark is the least of theirs.
  template <class... Others>
  stream union_with(const Others&... others) const {
    static_assert((std::is_same_v<Others, stream> && ...),
                  "streams in a union have the same record type, and all or none have event time");
    stream_handle merged = handle_;
    ((merged = merged.merged_with(others.handle())), ...);
    return stream(std::move(merged));
  }

  /// A key is a number, string, time, tuple or struct with WEIR_RECORD.
  template <class KeyOf>
  auto key_by(KeyOf key_of) const {
    if constexpr (std::is_invocable_v<const KeyOf&, const T&>) {
      auto owned_key_of = detail::with_owned_key<T>(std::move(key_of));
      return keyed_stream<T, decltype(owned_key_of), Timed>(handle_, std::move(owned_key_of));
    } else {
      static_assert(runtime::never<KeyOf>, "key_by takes a member pointer or a function of the record");
      return key_by(runtime::whole_stream{});
    }
  }

  /// Windows over all records, on one core.
  template <class Assigner>
  auto window_all(const Assigner& assigner) const {
    return key_by(runtime::whole_stream{}).window(assigner);
  }
  auto count_window_all(std::uint64_t size) const {
    return key_by(runtime::whole_stream{}).count_window(size);
  }
  auto count_window_all(std::uint64_t size, std::uint64_t slide) const {
    return key_by(runtime::whole_stream{}).count_window(size, slide);
  }

  /// For a function with `on_left` and `on_right`.
  template <class Other, bool OtherTimed>
  auto connect(const stream<Other, OtherTimed>& other) const {
    return connected_streams<stream, stream<Other, OtherTimed>>(*this, other);
  }

  broadcast_stream<T> broadcast() const { return {handle_}; }

  /// For a function with `on_record` and `on_broadcast`.
  template <class Other>
  auto connect(const broadcast_stream<Other>& other) const {
    return broadcast_connection<stream, Other>(*this, other);
  }

  /// Go on with `.where(key).equal_to(key).window(...)`.
  template <class Other>
  auto co_group(const Other& other) const {
    return window_join_start<co_grouping, stream, Other>(*this, other);
  }
  template <join_kind Kind = join_kind::inner, class Other>
  auto join(const Other& other) const {
    return window_join_start<joining<Kind>, stream, Other>(*this, other);
  }
  auto left_join(const auto& other) const { return join<join_kind::left>(other); }
  auto right_join(const auto& other) const { return join<join_kind::right>(other); }
  auto full_join(const auto& other) const { return join<join_kind::full>(other); }

  /// A sink is anything with `runtime::node sink_node<T>() const`, such as `weir::print()`.
  template <class Sink>
  sink_handle write(const Sink& sink) const {
    if constexpr (requires { sink.template sink_node<T>(); }) {
      return sink_handle(handle_.then(sink.template sink_node<T>()));
    } else {
      static_assert(runtime::never<Sink>, "write takes a sink, such as weir::print() or weir::callback(f)");
      return sink_handle(handle_);
    }
  }

 private:
  template <class Out, class Function>
  auto add_flat_map(Function function, std::optional<std::string> dead_letters) const {
    if constexpr (std::is_void_v<Out>) {
      static_assert(runtime::never<Function>, "name the output type, as in flat_map<Out>(...)");
      return *this;
    } else if constexpr (!std::is_invocable_v<Function&, const T&, collector<Out>&>) {
      static_assert(runtime::never<Function>,
                    "flat_map's function takes (const T& record, weir::collector<Out>& out)");
      return stream<Out, Timed>(handle_);
    } else {
      detail::require_owned<Out>();
      return stateless<Out, runtime::flat_map_operator<T, Out, Function>>("flat_map", std::move(function),
                                                                          std::move(dead_letters));
    }
  }

  template <class Out, class Operator, class... Arguments>
  stream<Out, Timed> stateless(runtime::node_kind kind, Arguments... arguments) const {
    runtime::node added = detail::node_for<Out>(std::move(kind));
    added.make = detail::operator_factory<Operator>(std::move(arguments)...);
    added.stateless = true;
    return stream<Out, Timed>(handle_.then(std::move(added)));
  }

  stream_handle handle_;
};

}  // namespace weir
