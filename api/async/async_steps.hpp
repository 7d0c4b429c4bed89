#pragma once

#include "weir/api/async/async_function.hpp"
#include "weir/api/streams/stream.hpp"

namespace weir::detail {

template <class Returned>
struct awaited {
  static_assert(runtime::never<Returned>,
                "an async function of one argument returns a boost::asio::awaitable");
};
template <class Result>
struct awaited<boost::asio::awaitable<Result>> : std::type_identity<Result> {};

/// What one call gives: what its coroutine returns, or what its reply takes.
template <bool Flat, class Out, class In, class Function>
constexpr auto async_result() {
  if constexpr (std::is_invocable_v<Function&, const In&>) {
    return awaited<std::invoke_result_t<Function&, const In&>>();
  } else {
    static_assert(!std::is_void_v<Out>,
                  "an async function is a coroutine of the record, or takes (record, reply) with the output "
                  "type named, as in map_async<Out>(...)");
    return std::type_identity<std::conditional_t<Flat, std::vector<Out>, Out>>();
  }
}

template <bool Flat, class Result>
struct async_output : std::type_identity<Result> {};
template <class Result>
struct async_output<true, Result> : std::type_identity<typename Result::value_type> {};

template <class T, bool Timed>
struct async_steps<stream<T, Timed>> {
  template <bool Flat, class Out, class Function, class OnFailure = end_the_job>
  static auto add(const stream_handle& input, Function function, const async_options& options,
                  OnFailure on_failure = {}) {
    using result = typename decltype(async_result<Flat, Out, T, Function>())::type;
    static_assert(!std::is_void_v<result>, "an async function must give a result");
    using out = std::conditional_t<std::is_void_v<Out>, typename async_output<Flat, result>::type, Out>;
    using operator_type = async_function<T, out, result, Flat, Function, OnFailure>;

    runtime::node added = node_for<out>(runtime::operator_types::async);
    added.make =
        operator_factory<operator_type>(options, input.tick(), std::move(function), std::move(on_failure));
    added.state = {"", &operator_type::describe};
    added.mistake = runtime::find_mistake(options);
    added.replayable = false;
    return stream<out, Timed>(input.then(std::move(added)));
  }
};

}  // namespace weir::detail
