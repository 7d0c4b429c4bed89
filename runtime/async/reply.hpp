#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "weir/runtime/core/error.hpp"

namespace weir {
namespace runtime {

/// Names one attempt at one call. Slots are reused; serial numbers are not.
struct ticket {
  std::size_t slot = 0;
  std::uint64_t serial = 0;
};

/// Carries answers from any thread to an operator, and may outlive it.
template <class Result>
class answer_queue {
 public:
  struct answer {
    ticket to;
    std::optional<Result> result;
    std::exception_ptr failure;
  };

  explicit answer_queue(std::function<void()> wake) : wake_(std::move(wake)) {}

  void push(answer given) {
    std::unique_lock lock(mutex_);
    answers_.push_back(std::move(given));
    if (answers_.size() > 1) return;
    lock.unlock();
    wake_();
  }

  /// A failure that belongs to no call. `take_all` throws it.
  void break_with(std::exception_ptr failure) {
    {
      const std::scoped_lock lock(mutex_);
      if (!broken_) broken_ = std::move(failure);
    }
    wake_();
  }

  std::vector<answer> take_all() {
    const std::scoped_lock lock(mutex_);
    if (broken_) std::rethrow_exception(broken_);
    return std::exchange(answers_, {});
  }

 private:
  std::function<void()> wake_;
  std::mutex mutex_;
  std::vector<answer> answers_;
  std::exception_ptr broken_;
};

}  // namespace runtime

/// Completes one attempt, from any thread. Only the first answer counts, and none after the timeout or the
/// end of the job.
template <class Result>
class reply {
 public:
  reply(std::shared_ptr<runtime::answer_queue<Result>> queue, runtime::ticket to)
      : queue_(std::move(queue)), to_(to) {}

  void operator()(Result result) const { queue_->push({to_, std::move(result), nullptr}); }

  void fail(const std::string& why) const { fail(std::make_exception_ptr(error(why))); }
  void fail(std::exception_ptr failure) const {
    failure ? queue_->push({to_, std::nullopt, std::move(failure)}) : fail("the call failed");
  }

  runtime::ticket ticket() const { return to_; }

 private:
  std::shared_ptr<runtime::answer_queue<Result>> queue_;
  runtime::ticket to_;
};

}  // namespace weir
