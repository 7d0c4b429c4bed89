#pragma once

#include <caf/make_message.hpp>

#include "weir/actors/bridge/courier.hpp"
#include "weir/actors/bridge/records.hpp"
#include "weir/runtime/operator/inputs.hpp"
#include "weir/runtime/sink/held_output.hpp"

namespace weir::actors {

/// Sends records to an actor, and waits for its answer to each message. In a job that may roll back it
/// waits for the checkpoint first.
template <class T>
class actor_sink final : public runtime::stream_operator {
  using step = runtime::step;

 public:
  actor_sink(runtime::operator_context& context, std::shared_ptr<courier> way,
             runtime::delivery_count delivered)
      : stream_operator(context), courier_(std::move(way)), held_(std::move(delivered)) {}

  static schema describe() { return {runtime::state_layouts::buffered_records, {runtime::schema_of<T>()}}; }

  void open() override { held_.open(); }

  step take(runtime::input& in) override {
    auto& from = runtime::as_records<T>(*in.rows).records;
    if (context().job.checkpointed) {
      for (T& record : from) held_.add(runtime::take_record(in, record), context().job);
    } else if (!from.empty()) {
      if (!ready()) return step::waiting;
      records<T> sent;
      sent.items.reserve(from.size());
      for (T& record : from) sent.items.push_back(runtime::take_record(in, record));
      courier_->send(caf::make_message(std::move(sent)));
    }
    return on_tick();
  }

  /// A refusal fails the job at once, even if no more records come.
  step on_tick() override {
    ready();
    return step::done;
  }

  step finish() override { return ready() ? step::done : step::waiting; }

  step prepare_snapshot(runtime::checkpoint_id id) override {
    held_.seal(id);
    return step::done;
  }

  void snapshot(byte_writer& out) override { held_.snapshot(out); }
  void restore(std::span<byte_reader> parts) override { held_.restore(parts.front()); }

  step commit(runtime::checkpoint_id id) override {
    while (ready()) {
      records<T> sent;
      for (T* next = nullptr;
           sent.items.size() < context().job.batch_limit && (next = held_.next_covered(id)) != nullptr;
           held_.pop()) {
        sent.items.push_back(std::move(*next));
      }
      if (sent.items.empty()) return step::done;
      courier_->send(caf::make_message(std::move(sent)));
    }
    return step::waiting;
  }

 private:
  bool ready() { return courier_->ready(context().job.wake); }

  std::shared_ptr<courier> courier_;
  runtime::held_output<T> held_;
};

}  // namespace weir::actors
