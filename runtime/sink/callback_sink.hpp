#pragma once

#include "weir/runtime/operator/inputs.hpp"
#include "weir/runtime/sink/held_output.hpp"

namespace weir::runtime {

/// Hands each record to a function. In a job that may roll back it waits for the checkpoint, unless told not
/// to.
template <class T, class Function>
class callback_sink final : public stream_operator {
  using item = std::pair<T, ticks>;

 public:
  callback_sink(operator_context& context, std::shared_ptr<Function> function, delivery_count delivered,
                bool at_once)
      : stream_operator(context),
        function_(std::move(function)),
        held_(std::move(delivered)),
        holds_(context.job.checkpointed && !at_once) {}

  static schema describe() { return {state_layouts::buffered_records, {schema_of<T>()}}; }

  void open() override { held_.open(); }

  step take(input& in) override {
    auto& from = as_records<T>(*in.rows);
    for (std::size_t i = in.position; i < from.size(); ++i) {
      if (holds_) {
        held_.add({take_record(in, from.records[i]), from.times[i]}, context().job);
      } else if (!deliver(from.records[i], from.times[i])) {
        in.position = i;
        return step::suspended;
      }
    }
    return step::done;
  }

  step prepare_snapshot(checkpoint_id id) override {
    held_.seal(id);
    return step::done;
  }

  void snapshot(byte_writer& out) override { held_.snapshot(out); }
  void restore(std::span<byte_reader> parts) override { held_.restore(parts.front()); }

  step commit(checkpoint_id id) override {
    for (const item* next = nullptr; (next = held_.next_covered(id)) != nullptr; held_.pop()) {
      if (!deliver(next->first, next->second)) return step::suspended;
    }
    return step::done;
  }

 private:
  /// False if the job is being cancelled.
  bool deliver(const T& record, ticks time) {
    if (context().job.cancelled->load(std::memory_order_relaxed)) return false;
    blaming(context(), no_key{}, time, [&] {
      if constexpr (std::is_invocable_v<Function&, const T&>) {
        (*function_)(record);
      } else {
        (*function_)(record, to_timestamp(time));
      }
    });
    return true;
  }

  std::shared_ptr<Function> function_;
  held_output<item> held_;
  bool holds_;
};

}  // namespace weir::runtime
