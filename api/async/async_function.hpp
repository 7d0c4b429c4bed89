#pragma once

#include "weir/api/async/io_thread.hpp"
#include "weir/runtime/async/async_operator.hpp"
#include "weir/runtime/operator/stateless.hpp"
#include "weir/runtime/process/function_parts.hpp"

namespace weir::detail {

/// The last argument of `map_async` when there is none.
struct end_the_job {};

/// Runs a user's coroutine or handler-taking function on an event loop of its own. A `Result` is one `Out`
/// or, if `Flat`, an optional or a range of them.
template <class In, class Out, class Result, bool Flat, class Function, class OnFailure>
class async_function final : public runtime::async_operator<In, Result> {
  using base = runtime::async_operator<In, Result>;
  using attempt = typename base::attempt;

 public:
  async_function(runtime::operator_context& context, const async_options& options, duration tick,
                 Function function, OnFailure on_failure)
      : base(context, options, tick),
        io_([answers = this->answers()](std::exception_ptr thrown) {
          answers->break_with(std::move(thrown));
        }),
        function_(std::move(function)),
        on_failure_(std::move(on_failure)) {}

  /// Coroutines refer to the function, whose sockets refer to the loop.
  ~async_function() override { io_.shut_down(); }

  void open() override { runtime::open_function(function_, this->context()); }

  runtime::step finish() override {
    const runtime::step result = base::finish();
    if (result == runtime::step::done) {
      io_.shut_down();
      runtime::close_function(function_);
    }
    return result;
  }

 private:
  In request_for(runtime::input& in, std::size_t row) override {
    return runtime::take_record(in, runtime::as_records<In>(*in.rows).records[row]);
  }

  void start(std::vector<attempt> attempts) override {
    io_.post([this, attempts = std::move(attempts)]() mutable {
      for (attempt& each : attempts) call(each);
    });
  }

  void abandon(std::vector<runtime::ticket> attempts) override {
    io_.post([this, attempts = std::move(attempts)] {
      for (const runtime::ticket each : attempts) io_.cancel(each.serial);
    });
  }

  void call(attempt& made) {
    if constexpr (std::is_invocable_v<Function&, const In&>) {
      const std::uint64_t id = made.answer.ticket().serial;
      io_.spawn(id, await_result(std::move(made)));
    } else {
      try {
        if constexpr (std::is_invocable_v<Function&, const In&, reply<Result>>) {
          function_(std::as_const(made.request), reply<Result>(made.answer));
        } else {
          function_(std::as_const(made.request), reply<Result>(made.answer), io_.executor());
        }
      } catch (...) {
        made.answer.fail(std::current_exception());
      }
    }
  }

  /// This frame keeps the record alive, so that the user's coroutine may take it by reference.
  boost::asio::awaitable<void> await_result(attempt made) {
    try {
      made.answer(co_await function_(std::as_const(made.request)));
    } catch (...) {
      made.answer.fail(std::current_exception());
    }
  }

  void emit(In& /*record*/, Result& result, runtime::ticks time) override {
    auto& to = runtime::as_records<Out>(this->out().main());
    if constexpr (!Flat) {
      to.push(std::move(result), time);
    } else if constexpr (runtime::is_optional<Result>) {
      if (result) to.push(std::move(*result), time);
    } else {
      for (auto&& each : result) to.push(std::move(each), time);
    }
  }

  void emit_failure(In& record, const std::exception_ptr& failure, runtime::ticks time) override {
    if constexpr (std::is_same_v<OnFailure, end_the_job>) {
      base::emit_failure(record, failure, time);
    } else if constexpr (std::is_same_v<OnFailure, side_output<dead_letter<In>>>) {
      this->context().counts.leave_out(left_out::failed);
      runtime::emit_aside<dead_letter<In>>(
          this->out(), on_failure_.name, dead_letter<In>{std::move(record), runtime::text_of(failure)}, time);
    } else {
      try {
        std::rethrow_exception(failure);
      } catch (const std::exception& thrown) {
        Result substitute = on_failure_(std::as_const(record), thrown);
        emit(record, substitute, time);
      }
    }
  }

  io_thread io_;
  Function function_;
  OnFailure on_failure_;
};

}  // namespace weir::detail
