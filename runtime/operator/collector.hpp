#pragma once

#include <string>
#include <type_traits>

#include "weir/runtime/batch/record_batch.hpp"
#include "weir/runtime/operator/stream_operator.hpp"

namespace weir {

/// Names a further output of an operator. `stream::side` reads it.
template <class T>
struct side_output {
  std::string name;
};

namespace runtime {

/// Returns false if nothing reads that side output.
template <class T, class Record>
bool emit_aside(outbox& out, std::string_view name, Record&& record, ticks time) {
  batch* target = out.side(name, type_id_of<T>);
  if (target != nullptr) as_records<T>(*target).push(std::forward<Record>(record), time);
  return target != nullptr;
}

}  // namespace runtime

/// Takes a function's results. They get the timestamp of the record, timer or window at hand.
template <class Out>
class collector {
 public:
  using output = Out;

  collector(runtime::batch& to, runtime::ticks time) : to_(&runtime::as_records<Out>(to)), time_(time) {}

  void emit(const Out& record) { to_->push(record, time_); }
  void emit(Out&& record) { to_->push(std::move(record), time_); }

 protected:
  runtime::record_batch<Out>* to_;
  runtime::ticks time_;
};

/// What every process function sees. The contexts of keyed and window functions add to it.
template <class Out>
class process_context : public collector<Out> {
 public:
  process_context(runtime::operator_context& context, runtime::ticks time)
      : collector<Out>(context.out.main(), time), context_(context) {}

  using collector<Out>::emit;

  template <class T>
  void emit(const side_output<T>& to, std::type_identity_t<T> record) {
    if (!runtime::emit_aside<T>(context_.out, to.name, std::move(record), this->time_)) {
      context_.counts.leave_out(left_out::unread);
    }
  }

  /// `timestamp::min()` in a stream without event time.
  weir::timestamp timestamp() const { return runtime::to_timestamp(this->time_); }
  weir::timestamp watermark() const { return runtime::to_timestamp(context_.watermark); }
  weir::timestamp processing_time() const { return runtime::to_timestamp(context_.now); }
  std::uint32_t shard() const { return context_.job.instance; }
  std::uint32_t shard_count() const { return context_.job.instances; }

  /// Counts a record that the function leaves out on purpose, so that the summary shows it.
  void leave_out(left_out cause) { context_.counts.leave_out(cause); }

  /// Adds to a counter of your own, which the metrics show per operator and shard.
  void count(std::string_view name, std::uint64_t amount = 1) { context_.counts.count_own(name, amount); }

  /// Finishes the sources that feed nothing but this operator. Records on their way still arrive.
  void end_input() { context_.job.end_input(); }

  /// Lets a cancel end a call that runs for a long time.
  void throw_if_cancelled() const { context_.out.throw_if_cancelled(); }

  template <class Time>
  void set_timer(Time /*time*/) {
    static_assert(runtime::never<Time>, "timers need a keyed stream: call key_by before process");
  }
  template <class Time>
  void set_processing_timer(Time time) {
    set_timer(time);
  }

 protected:
  runtime::operator_context& context_;
};

}  // namespace weir
