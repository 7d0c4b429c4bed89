#pragma once

#include <deque>

#include <caf/event_based_actor.hpp>
#include <caf/response_promise.hpp>

#include "weir/actors/bridge/records.hpp"
#include "weir/runtime/batch/record_batch.hpp"
#include "weir/runtime/source/push_source.hpp"

namespace weir::actors {

/// Moves the records of its messages into a push queue, and answers each once they are all in. It never
/// blocks a worker.
template <class T>
class inlet final : public caf::event_based_actor {
 public:
  inlet(caf::actor_config& config, std::shared_ptr<runtime::push_source> queue)
      : caf::event_based_actor(config), queue_(std::move(queue)) {}

  caf::behavior make_behavior() override {
    return {[this](records<T>& given) { enqueue_request(std::move(given), false); },
            [this](caf::close_atom /*end*/) { enqueue_request({}, true); },
            [this](caf::tick_atom /*try_again*/) { drain(); }};
  }

  void on_exit() override { waiting_.clear(); }

 private:
  struct request_in_line {
    records<T> given;
    bool closes;
    caf::response_promise answer;
    std::size_t pushed = 0;
  };

  void enqueue_request(records<T> given, bool closes) {
    waiting_.push_back({std::move(given), closes, make_response_promise()});
    if (waiting_.size() == 1) drain();
  }

  void drain() {
    for (; !waiting_.empty(); waiting_.pop_front()) {
      request_in_line& first = waiting_.front();
      if (push_rest(first)) {
        if (first.closes) queue_->close();
        if (!first.answer.async()) first.answer.deliver(caf::unit);
      } else if (queue_->is_open()) {
        return delayed_send(this, std::chrono::milliseconds(1), caf::tick_atom::value);
      } else {
        first.answer.deliver(caf::make_error(caf::sec::runtime_error, std::string("the stream has ended")));
      }
    }
  }

  bool push_rest(request_in_line& from) {
    const auto add_record = [&](runtime::batch& rows) {
      runtime::as_records<T>(rows).push(std::move(from.given.items[from.pushed]), runtime::min_time);
    };
    const auto add_mark = [&](runtime::batch& rows) {
      rows.add_mark(runtime::to_ticks(*from.given.watermark));
    };
    for (; from.pushed < from.given.items.size(); ++from.pushed) {
      if (!queue_->push(duration(0), add_record)) return false;
    }
    return !from.given.watermark || queue_->push(duration(0), add_mark);
  }

  std::shared_ptr<runtime::push_source> queue_;
  std::deque<request_in_line> waiting_;
};

}  // namespace weir::actors
