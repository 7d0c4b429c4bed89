#pragma once

#include "weir/api/streams/keyed_stream.hpp"
#include "weir/runtime/join/window_join.hpp"

namespace weir {

/// Windows over two streams. Triggers, evictors and assigners see each record as a `std::variant` of the
/// two sides, and a session closes only when both are quiet.
template <class Mode, detail::window_shape Shape, bool Timed, class LeftInput, class RightInput>
class joined_windows
    : public detail::window_options<joined_windows<Mode, Shape, Timed, LeftInput, RightInput>, LeftInput,
                                    RightInput> {
  using base = detail::window_options<joined_windows, LeftInput, RightInput>;
  using left = typename LeftInput::record_type;
  using right = typename RightInput::record_type;
  using key_type = typename LeftInput::key_type;

 public:
  using base::base;

  template <class Evictor>
  joined_windows evictor(Evictor chosen, evict when = evict::before) const {
    return joined_windows(this->with_evictor(std::move(chosen), when));
  }

  joined_windows left_late_output(const side_output<left>& tag) const {
    return this->template with_late_output<0>(tag.name);
  }
  joined_windows right_late_output(const side_output<right>& tag) const {
    return this->template with_late_output<1>(tag.name);
  }

  /// After `co_group`: `function(lefts, rights, context)` gets two spans, either of which may be empty.
  /// After a join: emits what `function(left, right)` returns for each pair or, with an output type as in
  /// `apply<Out>`, calls `function(left, right, context)`.
  template <class Out = void, class Function>
  auto apply(Function function) const {
    return apply_as<Out>(Mode{}, std::move(function));
  }

 private:
  template <class Out, class Function>
  auto apply_as(co_grouping /*mode*/, Function function) const {
    using out = detail::output_t<Out, Function>;
    return list(detail::process_window<key_type, out, Function>{{}, std::move(function)});
  }

  template <class Out, join_kind Kind, class Function>
  auto apply_as(joining<Kind> /*mode*/, Function function) const {
    using pairs = detail::pairing_for<Kind, Out, Function, left, right>;
    return list(runtime::window_join<key_type, left, right, typename pairs::output, typename pairs::type>(
        {std::move(function)}));
  }

  template <class Function>
  auto list(const Function& function) const {
    return stream<typename Function::output, Timed>(this->builder_.template list<Shape>(function));
  }
};

/// Leads from `a.join(b)` through `.where(key).equal_to(key)` to `.window(...)`.
template <class Mode, class Left, class Right>
class window_join_start {
 public:
  window_join_start(Left left, Right right) : left_(std::move(left)), right_(std::move(right)) {}

  template <class KeyOf>
  auto where(KeyOf key_of) const {
    return next(left_.key_by(std::move(key_of)), right_);
  }

  template <class KeyOf>
  auto equal_to(KeyOf key_of) const {
    return next(left_, right_.key_by(std::move(key_of)));
  }

  template <class Assigner>
  auto window(const Assigner& assigner) const {
    static_assert(detail::keyed<Left> && detail::keyed<Right>, "say where(key).equal_to(key) before window");
    constexpr bool timed = Left::timed && Right::timed;
    return joined_windows<Mode, detail::shape_of<Assigner>, timed, typename Left::input_type,
                          typename Right::input_type>(detail::start_window<timed>(
        assigner, {left_.handle(), right_.handle()}, std::tuple(left_.input(), right_.input())));
  }

 private:
  template <class NextLeft, class NextRight>
  static window_join_start<Mode, NextLeft, NextRight> next(NextLeft left, NextRight right) {
    return {std::move(left), std::move(right)};
  }

  Left left_;
  Right right_;
};

}  // namespace weir
