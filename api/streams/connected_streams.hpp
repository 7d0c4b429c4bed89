#pragma once

#include "weir/api/streams/stream.hpp"

namespace weir {
namespace detail {

template <class Stream>
concept keyed = requires { typename Stream::key_type; };

template <class State, class OnLeft, class OnRight>
struct lambda_pair {
  using state = State;

  OnLeft on_left;
  OnRight on_right;
};

}  // namespace detail

/// Two streams, both keyed or both not, that one function reads. Its watermark is the least of theirs.
template <class Left, class Right>
class connected_streams {
  static_assert(Left::timed == Right::timed, "connected streams both have event time, or neither has");

 public:
  connected_streams(Left left, Right right) : left_(std::move(left)), right_(std::move(right)) {}

  template <class LeftKeyOf, class RightKeyOf>
  auto key_by(LeftKeyOf left_key, RightKeyOf right_key) const {
    return left_.key_by(std::move(left_key)).connect(right_.key_by(std::move(right_key)));
  }

  /// A class with `on_left` and `on_right`.
  template <class Out = void, class Function>
  auto process(Function function) const {
    using out = detail::output_t<Out, Function>;
    const std::vector streams{left_.handle(), right_.handle()};
    if constexpr (detail::keyed<Left>) {
      return stream<out, Left::timed>(detail::add_keyed_process<out, void>(
          runtime::operator_types::keyed_co_process, streams, std::tuple(left_.input(), right_.input()),
          nullptr, std::move(function), left_.ttl() ? left_.ttl() : right_.ttl()));
    } else {
      return stream<out, Left::timed>(
          detail::add_unkeyed_process<out, void, typename Left::record_type, typename Right::record_type>(
              streams, nullptr, std::move(function)));
    }
  }

  /// One lambda per side.
  template <class Out, class State = runtime::no_state, class OnLeft, class OnRight>
  auto process(OnLeft on_left, OnRight on_right) const {
    return process<Out>(detail::lambda_pair<State, OnLeft, OnRight>{std::move(on_left), std::move(on_right)});
  }

 private:
  Left left_;
  Right right_;
};

/// A stream, keyed or not, and one whose records reach every instance of the function.
template <class Main, class Broadcast>
class broadcast_connection {
 public:
  broadcast_connection(Main main, broadcast_stream<Broadcast> other)
      : main_(std::move(main)), other_(std::move(other)) {}

  /// A class with a `broadcast_state`, which `on_broadcast` changes and `on_record` may only read.
  template <class Out = void, class Function>
  auto process(Function function) const {
    static_assert(runtime::is_declared<runtime::broadcast_state_of<Function>>,
                  "a function on a broadcast stream declares `using broadcast_state = ...;`");
    using out = detail::output_t<Out, Function>;
    if constexpr (detail::keyed<Main>) {
      return stream<out, Main::timed>(detail::add_keyed_process<out, Broadcast>(
          runtime::operator_types::keyed_broadcast, {main_.handle()}, std::tuple(main_.input()),
          &other_.handle, std::move(function), main_.ttl()));
    } else {
      return stream<out, Main::timed>(detail::add_unkeyed_process<out, Broadcast, typename Main::record_type>(
          {main_.handle()}, &other_.handle, std::move(function)));
    }
  }

 private:
  Main main_;
  broadcast_stream<Broadcast> other_;
};

}  // namespace weir
