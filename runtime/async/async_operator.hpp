#pragma once

#include <algorithm>

#include "weir/runtime/async/call_table.hpp"
#include "weir/runtime/operator/inputs.hpp"

namespace weir::runtime {

/// Makes one call to an outside service per row, many at a time, and gives each exactly one outcome.
/// A subclass says how rows become requests and results become rows, and makes the calls in any way that
/// does not block. Its node has `describe` as its state and is not replayable.
template <class Request, class Result>
class async_operator : public stream_operator {
  /// A request and its timestamp, or with no request a watermark.
  using stored_entry = std::pair<std::optional<Request>, ticks>;

 public:
  struct attempt {
    Request request;
    reply<Result> answer;
  };

  /// `tick` is that of the node.
  async_operator(operator_context& context, const async_options& options, duration tick)
      : stream_operator(context),
        table_(options, tick),
        answers_(std::make_shared<answer_queue<Result>>(context.job.wake)) {}

  static schema describe() { return {state_layouts::async_calls, {schema_of<Request>()}}; }

  step take(input& in) final {
    if (!advance(&in)) return step::suspended;
    return in.position == in.rows->size() && in.next_mark == in.marks.size() ? step::done : step::waiting;
  }

  ticks next_tick() const final { return can_admit_restored() ? min_time : table_.next_alarm(); }
  step on_tick() final { return advance(nullptr) ? step::done : step::suspended; }
  bool holds_rows() const final { return !table_.empty() || !restored_.empty(); }

  step finish() override {
    if (!advance(nullptr)) return step::suspended;
    return holds_rows() ? step::waiting : step::done;
  }

  /// Results that have not left are not stored: their calls are made again.
  void snapshot(byte_writer& out) final {
    std::vector<stored_entry> entries;
    for (const call_table::entry& each : table_.contents()) {
      entries.emplace_back(each.slot ? slots_[*each.slot].request : std::nullopt, each.time);
    }
    for (const stored_entry& each : restored_) entries.push_back(each);
    out.write(std::max(context().watermark, restored_watermark_), entries);
  }

  void restore(std::span<byte_reader> parts) final {
    const environment& job = context().job;
    // Rows may now come by way of another instance, so only a watermark that all had reached still holds.
    restored_watermark_ = parts.size() == job.instances ? max_time : min_time;
    for (byte_reader& in : parts) restored_watermark_ = std::min(restored_watermark_, in.read<ticks>());
    for (std::size_t part = job.instance; part < parts.size(); part += job.instances) {
      for (auto& [request, time] : parts[part].read<std::vector<stored_entry>>()) {
        if (!request) time = std::min(time, restored_watermark_);
        restored_.emplace_back(std::move(request), time);
      }
    }
  }

 protected:
  virtual Request request_for(input& in, std::size_t row) = 0;

  /// Each attempt is answered later, or never.
  virtual void start(std::vector<attempt> attempts) = 0;

  /// These attempts have timed out, so work on them may stop.
  virtual void abandon(std::vector<ticket> /*attempts*/) {}

  /// Puts a call's rows in the outbox.
  virtual void emit(Request& request, Result& result, ticks time) = 0;

  /// Comes in place of `emit` after the last attempt or the timeout.
  virtual void emit_failure(Request& /*request*/, const std::exception_ptr& failure, ticks /*time*/) {
    std::rethrow_exception(failure);
  }

  const std::shared_ptr<answer_queue<Result>>& answers() const { return answers_; }

 private:
  struct slot {
    std::optional<Request> request;
    std::optional<Result> result;
  };

  /// Does all that can be done now. False if the outbox filled first.
  bool advance(input* in) {
    // Answers go before alarms, so that time spent under backpressure times nothing out.
    for (auto& each : answers_->take_all()) {
      if (each.failure) {
        table_.fail(each.to, each.failure, context().now);
      } else if (table_.succeed(each.to)) {
        slots_[each.to.slot].result.emplace(std::move(*each.result));
      }
    }
    table_.ring_alarms(context().now);

    bool has_room = let_out();
    while (has_room && (admit_restored() || (in != nullptr && admit_from(*in)))) has_room = let_out();
    follow_orders();
    return has_room;
  }

  bool let_out() {
    while (!out().full()) {
      const std::optional<call_table::entry> next = table_.pop();
      if (!next) return true;
      if (!next->slot) {
        out().add_mark(next->time);
        continue;
      }
      slot& held = slots_[*next->slot];
      blaming(context(), no_key{}, next->time, [&] {
        next->failure ? emit_failure(*held.request, next->failure, next->time)
                      : emit(*held.request, *held.result, next->time);
      });
      held.request.reset();
      held.result.reset();
    }
    return false;
  }

  bool can_admit_restored() const {
    return !restored_.empty() && !(restored_.front().first && table_.full());
  }

  bool admit_restored() {
    if (!can_admit_restored()) return false;
    auto& [request, time] = restored_.front();
    request ? add_call(std::move(*request), time) : table_.add_watermark(time);
    restored_.pop_front();
    return true;
  }

  bool admit_from(input& in) {
    if (!restored_.empty()) return false;
    if (in.next_mark < in.marks.size() && in.marks[in.next_mark].position == in.position) {
      table_.add_watermark(in.marks[in.next_mark++].time);
      return true;
    }
    if (in.position == in.rows->size() || table_.full()) return false;
    add_call(request_for(in, in.position), in.rows->times[in.position]);
    ++in.position;
    return true;
  }

  void add_call(Request request, ticks time) {
    const std::size_t index = table_.add_call(time, context().now);
    if (index == slots_.size()) slots_.emplace_back();
    slots_[index].request.emplace(std::move(request));
  }

  void follow_orders() {
    call_table::orders due = table_.take_orders();
    if (!due.abandon.empty()) abandon(std::move(due.abandon));
    if (due.start.empty()) return;
    std::vector<attempt> attempts;
    attempts.reserve(due.start.size());
    for (const ticket each : due.start) attempts.push_back({*slots_[each.slot].request, {answers_, each}});
    start(std::move(attempts));
  }

  call_table table_;
  std::vector<slot> slots_;
  /// Stored entries for which the table has had no room yet.
  std::deque<stored_entry> restored_;
  ticks restored_watermark_ = min_time;
  std::shared_ptr<answer_queue<Result>> answers_;
};

}  // namespace weir::runtime
