#pragma once

#include "weir/runtime/operator/inputs.hpp"
#include "weir/runtime/process/function_parts.hpp"
#include "weir/runtime/window/assigner.hpp"

namespace weir {

/// What a window function sees. It has per-window and per-key state if the function declares them.
template <class Key, class Out, class WindowState = runtime::no_state, class KeyState = runtime::no_state>
class window_context : public process_context<Out> {
 public:
  window_context(runtime::operator_context& context, const Key& key, runtime::window bounds,
                 WindowState* of_window = nullptr, KeyState* of_key = nullptr)
      : process_context<Out>(context, bounds.last()),
        key_(key),
        bounds_(bounds),
        of_window_(of_window),
        of_key_(of_key) {}

  const Key& key() const { return key_; }
  time_window window() const { return bounds_.shown(); }
  runtime::window bounds() const { return bounds_; }

  /// Lives until the window is dropped, so through early and late firings.
  WindowState& window_state()
    requires(!std::is_same_v<WindowState, runtime::no_state>)
  {
    return *of_window_;
  }
  /// Shared by all windows of the key.
  KeyState& key_state()
    requires(!std::is_same_v<KeyState, runtime::no_state>)
  {
    return *of_key_;
  }

 private:
  const Key& key_;
  runtime::window bounds_;
  WindowState* of_window_;
  KeyState* of_key_;
};

namespace runtime {

/// A window operator calls `function(contents..., context)`, where the contents are an accumulator or one
/// span of records per input. This base supplies what most functions do not need.
template <class Out>
struct window_function {
  using output = Out;
  using window_state = no_state;
  using key_state = no_state;
  static constexpr bool shows_watermarks = false;
  static constexpr bool has_on_clear = false;

  void open(const operator_context& /*context*/) {}
  void close() {}

  /// Emits what an earlier call put off; false if the outbox filled up first.
  bool catch_up(operator_context& /*context*/) { return true; }
};

template <class Function>
concept stateless_window_function =
    std::is_same_v<typename Function::window_state, no_state> &&
    std::is_same_v<typename Function::key_state, no_state> && !Function::has_on_clear;

/// Whether a window operator may make its next user call.
template <class Function>
bool has_room(Function& function, operator_context& context) {
  return function.catch_up(context) && !context.out.full();
}

template <class Function, class Key, class... Contents>
[[gnu::always_inline]] inline void fire_window(Function& function, operator_context& context, const Key& key,
                                               window bounds, const Contents&... contents) {
  window_context<Key, typename Function::output> call(context, key, bounds);
  blaming(context, key, bounds.last(), [&] { function(contents..., call); });
}

}  // namespace runtime
}  // namespace weir
