#pragma once

#include "weir/runtime/operator/inputs.hpp"
#include "weir/runtime/process/operator_state.hpp"

namespace weir::runtime {

/// A function with side outputs and operator state, on one or two inputs. With `Broadcast` other than void,
/// the input after those carries such records to every instance.
template <class Out, class Function, class Broadcast, class... Records>
class unkeyed_process final : public stream_operator {
  using state = state_of<Function>;
  using shared_state = broadcast_state_of<Function>;
  static_assert(is_operator_state<state>,
                "state per key needs key_by; an unkeyed function's state is a list_state or union_state");

 public:
  static constexpr bool has_state = is_declared<state> || is_declared<shared_state>;

  unkeyed_process(operator_context& context, Function function)
      : stream_operator(context), function_(std::move(function)) {}

  static schema describe() {
    return {state_layouts::operator_state, {schema_of<state>(), schema_of<shared_state>("broadcast")}};
  }

  void open() override { open_function(function_, context()); }

  step finish() override {
    process_context<Out> call(context(), max_time);
    with_declared(
        [&](auto&... states) {
          constexpr bool fits = requires { function_.on_end(states..., call); };
          static_assert(fits || !shares_a_name<Function, on_end_decoy>(),
                        "on_end takes the states that the class declares, and then the context");
          if constexpr (fits) {
            if (!context().finished_before) function_.on_end(states..., call);
          }
        },
        own_, std::as_const(shared_));
    // Or else a restore with other instances would deal out items that `on_end` has already seen.
    own_ = state();
    close_function(function_);
    return step::done;
  }

  void snapshot(byte_writer& out) override { out.write(own_, shared_); }

  void restore(std::span<byte_reader> parts) override {
    restore_operator_state(own_, parts, context());
    parts[context().job.instance % parts.size()].read(shared_);
  }

 private:
  step on_rows(input& in, std::size_t end) override {
    if constexpr (!std::is_void_v<Broadcast>) {
      if (in.side == sizeof...(Records)) {
        return consume<Broadcast>(
            in, end, [&](const auto& record, auto& call) { function_.on_broadcast(record, shared_, call); });
      }
    }
    return with_side<sizeof...(Records)>(
        in, [&]<std::size_t Side>(std::integral_constant<std::size_t, Side>) {
          return consume<std::tuple_element_t<Side, std::tuple<Records...>>>(
              in, end, [&](const auto& record, auto& call) {
                with_declared(
                    [&](auto&... states) {
                      call_for_side<Side, sizeof...(Records)>(function_, record, states..., call);
                    },
                    own_, std::as_const(shared_));
              });
        });
  }

  template <class Record>
  step consume(input& in, std::size_t end, const auto& user_call) {
    const auto& from = as_records<Record>(*in.rows);
    for (; in.position < end; ++in.position) {
      if (out().full()) return step::suspended;
      process_context<Out> call(context(), from.times[in.position]);
      blaming(context(), no_key{}, from.times[in.position],
              [&] { user_call(from.records[in.position], call); });
    }
    return step::done;
  }

  Function function_;
  state own_{};
  shared_state shared_{};
};

}  // namespace weir::runtime
