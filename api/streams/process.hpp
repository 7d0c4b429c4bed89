#pragma once

#include "weir/api/streams/fwd.hpp"
#include "weir/api/streams/owned.hpp"
#include "weir/runtime/process/keyed_process.hpp"
#include "weir/runtime/process/unkeyed_process.hpp"

/// Graph nodes for the process-function family.
namespace weir::detail {

/// Gives lambdas the shape of a function class. With two inputs, one generic lambda takes both.
template <class State, class OnRecord, class OnTimer = std::nullptr_t>
struct lambda_function {
  using state = State;

  OnRecord record_function;
  OnTimer timer_function{};

  void on_record(auto&... arguments) {
    if constexpr (requires { record_function(arguments...); }) {
      record_function(arguments...);
    } else {
      static_assert(runtime::never<OnRecord>,
                    "process<Out> takes a lambda (const T& record, auto& context), and process<Out, State> "
                    "one that takes (const T& record, State& state, auto& context)");
    }
  }

  template <class... Arguments>
    requires std::invocable<OnTimer&, timestamp, Arguments&...>
  void on_timer(timestamp time, Arguments&... arguments) {
    timer_function(time, arguments...);
  }
};

struct on_record_decoy {
  void on_record();
  template <class Both>
  static constexpr bool is_alone = requires { &Both::on_record; };
};

/// A class with `on_record`, as opposed to a lambda.
template <class Function>
constexpr bool has_on_record() {
  return std::is_final_v<Function> || runtime::shares_a_name<Function, on_record_decoy>();
}

template <class State, class Function>
auto as_function_class(Function function) {
  if constexpr (has_on_record<Function>()) {
    return function;
  } else {
    return lambda_function<State, Function>{std::move(function)};
  }
}

inline void feed_broadcast(runtime::node& consumer, const stream_handle& main, const stream_handle* broadcast,
                           std::size_t side) {
  if (broadcast == nullptr) return;
  main.require_same_job(*broadcast);
  broadcast->feed(
      consumer, {.from = {}, .side = static_cast<std::uint32_t>(side), .route = runtime::routing::broadcast});
}

template <class Out, class Broadcast, class Function, class... Inputs>
stream_handle add_keyed_process(runtime::node_kind kind, const std::vector<stream_handle>& streams,
                                const std::tuple<Inputs...>& inputs, const stream_handle* broadcast,
                                Function function, std::optional<runtime::time_to_live> ttl,
                                bool uses_time = true) {
  require_owned<Out>();
  using operator_type = runtime::keyed_process<Out, Function, Broadcast, Inputs...>;
  runtime::node added = node_for<Out>(std::move(kind));
  feed_by_key(added, streams, inputs);
  feed_broadcast(added, streams.front(), broadcast, sizeof...(Inputs));
  added.make = operator_factory<operator_type>(inputs, std::move(function), ttl);
  const char* expiry = !ttl                                ? "no time to live"
                       : ttl->domain == time_domain::event ? "a time to live in event time"
                                                           : "a time to live in processing time";
  added.state = {expiry, &operator_type::describe};
  if (ttl && ttl->length <= 0) added.mistake = "the time to live must be above zero";
  added.waits_for_watermarks = added.shows_watermarks = uses_time;
  return streams.front().add(std::move(added));
}

template <class Out, class Broadcast, class... Records, class Function>
stream_handle add_unkeyed_process(const std::vector<stream_handle>& streams, const stream_handle* broadcast,
                                  Function function) {
  require_owned<Out>();
  using operator_type = runtime::unkeyed_process<Out, Function, Broadcast, Records...>;
  runtime::node added = node_for<Out>(runtime::operator_types::process);
  for (std::uint32_t side = 0; side < streams.size(); ++side) {
    streams.front().require_same_job(streams[side]);
    streams[side].feed(added, {.from = {}, .side = side});
  }
  feed_broadcast(added, streams.front(), broadcast, sizeof...(Records));
  added.make = operator_factory<operator_type>(std::move(function));
  if (operator_type::has_state) added.state = {"operator state", &operator_type::describe};
  return streams.front().add(std::move(added));
}

}  // namespace weir::detail
