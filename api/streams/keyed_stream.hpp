#pragma once

#include "weir/api/joins/keyed_joins.hpp"
#include "weir/api/streams/stream.hpp"
#include "weir/api/windows/windowed_stream.hpp"

namespace weir {
namespace detail {

template <class T, class Function>
struct rolling_reduce {
  using state = std::optional<T>;

  Function function;

  void on_record(const T& record, state& total, auto& context) {
    reduce_into(total, record, function);
    context.emit(*total);
  }
};

}  // namespace detail

/// A stream whose records go to the shard that owns their key.
template <class T, class KeyOf, bool Timed>
class keyed_stream {
 public:
  using record_type = T;
  using input_type = runtime::keyed_input<T, KeyOf>;
  using key_type = typename input_type::key_type;
  static constexpr bool timed = Timed;

  keyed_stream(stream_handle handle, KeyOf key_of) : handle_(std::move(handle)), input_{std::move(key_of)} {}

  const stream_handle& handle() const { return handle_; }
  const input_type& input() const { return input_; }
  const std::optional<runtime::time_to_live>& ttl() const { return ttl_; }

  /// In `reduce` and `process`, drops a key's state this long after its last record. Its timers stay.
  keyed_stream time_to_live(duration length, time_domain domain = time_domain::processing) const {
    keyed_stream changed = *this;
    changed.ttl_ = {length.count(), domain};
    return changed;
  }

  /// Emits `function(total, record)` for each record; a key's first record is its first total.
  template <class Function>
  stream<T, Timed> reduce(Function function) const {
    return stream<T, Timed>(detail::add_keyed_process<T, void>(
        runtime::operator_types::reduce, {handle_}, std::tuple(input_), nullptr,
        detail::rolling_reduce<T, Function>{std::move(function)}, ttl_, false));
  }

  /// A class with `on_record`, or a lambda `(record, state, context)` with a `State` per key.
  template <class Out = void, class State = runtime::no_state, class Function>
  auto process(Function function) const {
    using out = detail::output_t<Out, Function>;
    return stream<out, Timed>(detail::add_keyed_process<out, void>(
        runtime::operator_types::keyed_process, {handle_}, std::tuple(input_), nullptr,
        detail::as_function_class<State>(std::move(function)), ttl_));
  }

  /// The same with a second lambda `(time, state, context)` for timers.
  template <class Out, class State = runtime::no_state, class OnRecord, class OnTimer>
  stream<Out, Timed> process(OnRecord on_record, OnTimer on_timer) const {
    return process<Out>(
        detail::lambda_function<State, OnRecord, OnTimer>{std::move(on_record), std::move(on_timer)});
  }

  template <class Assigner>
  auto window(const Assigner& assigner) const {
    return windowed_stream<input_type, detail::shape_of<Assigner>, Timed, false>(
        detail::start_window<Timed>(assigner, {handle_}, std::tuple(input_)));
  }

  /// Fires for each `size` records of a key.
  auto count_window(std::uint64_t size) const {
    return window(global("count windows of " + std::to_string(size))).trigger(purging(count_trigger(size)));
  }

  /// Fires for each `slide` records of a key, with its last `size`.
  auto count_window(std::uint64_t size, std::uint64_t slide) const {
    return window(global("count windows of " + std::to_string(size) + " every " + std::to_string(slide)))
        .trigger(count_trigger(size == 0 ? 0 : slide))
        .evictor(count_evictor(size));
  }

  /// For a function with `on_left` and `on_right`, which share each key's state.
  template <class Other, class OtherKeyOf, bool OtherTimed>
  auto connect(const keyed_stream<Other, OtherKeyOf, OtherTimed>& other) const {
    return connected_streams<keyed_stream, keyed_stream<Other, OtherKeyOf, OtherTimed>>(*this, other);
  }

  /// For a function with `on_record` and `on_broadcast`.
  template <class Other>
  auto connect(const broadcast_stream<Other>& other) const {
    return broadcast_connection<keyed_stream, Other>(*this, other);
  }

  /// Go on with `.between(lower, upper)`.
  template <join_kind Kind = join_kind::inner, class Other>
  auto interval_join(const Other& other) const {
    return interval_join_start<Kind, keyed_stream, Other>(*this, other);
  }
  auto left_interval_join(const auto& other) const { return interval_join<join_kind::left>(other); }
  auto right_interval_join(const auto& other) const { return interval_join<join_kind::right>(other); }
  auto full_interval_join(const auto& other) const { return interval_join<join_kind::full>(other); }

  /// Each record meets the latest one of `other` at or before its time.
  template <join_kind Kind = join_kind::inner, class Other>
  auto as_of_join(const Other& other) const {
    return as_of_joined<Kind, keyed_stream, Other>(*this, other);
  }
  auto left_as_of_join(const auto& other) const { return as_of_join<join_kind::left>(other); }

 private:
  stream_handle handle_;
  input_type input_;
  std::optional<runtime::time_to_live> ttl_;
};

}  // namespace weir
