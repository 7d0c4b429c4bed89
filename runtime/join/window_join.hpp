#pragma once

#include <deque>
#include <span>
#include <vector>

#include "weir/runtime/join/pairing.hpp"
#include "weir/runtime/window/window_function.hpp"

namespace weir::runtime {

/// The window function that makes a join out of a co-group. A key with many pairs is put off and worked
/// through as the outbox has room.
template <class Key, class Left, class Right, class Out, class Pairing>
class window_join : public window_function<Out> {
 public:
  explicit window_join(Pairing pairs) : pairs_(std::move(pairs)) {}

  void open(const operator_context& context) { open_function(pairs_.function, context); }
  void close() { close_function(pairs_.function); }

  void operator()(std::span<const Left> lefts, std::span<const Right> rights,
                  window_context<Key, Out>& call) {
    constexpr std::size_t most_pairs_at_once = 1024;
    if (backlog_.empty() &&
        lefts.size() * rights.size() + lefts.size() + rights.size() <= most_pairs_at_once) {
      std::size_t next = 0;
      emit(lefts, rights, next, call, [] { return true; });
    } else {
      backlog_.push_back(
          {call.key(), call.bounds(), {lefts.begin(), lefts.end()}, {rights.begin(), rights.end()}});
    }
  }

  bool catch_up(operator_context& context) { return backlog_.empty() || work_off(context); }

 private:
  struct group {
    Key key;
    window bounds;
    std::vector<Left> lefts;
    std::vector<Right> rights;
    std::size_t next = 0;
  };

  [[gnu::noinline]] bool work_off(operator_context& context) {
    for (; !backlog_.empty(); backlog_.pop_front()) {
      group& first = backlog_.front();
      window_context<Key, Out> call(context, first.key, first.bounds);
      const bool done = blaming(context, first.key, first.bounds.last(), [&] {
        return emit(first.lefts, first.rights, first.next, call, [&] { return !context.out.full(); });
      });
      if (!done) return false;
    }
    return true;
  }

  /// Emits from result number `next` on; false if it ran out of room.
  bool emit(std::span<const Left> lefts, std::span<const Right> rights, std::size_t& next,
            window_context<Key, Out>& call, const auto& has_room) {
    if (rights.empty()) {
      for (; keeps_left(Pairing::kind) && next < lefts.size(); ++next) {
        if (!has_room()) return false;
        pairs_(&lefts[next], static_cast<const Right*>(nullptr), call);
      }
    } else if (lefts.empty()) {
      for (; keeps_right(Pairing::kind) && next < rights.size(); ++next) {
        if (!has_room()) return false;
        pairs_(static_cast<const Left*>(nullptr), &rights[next], call);
      }
    } else {
      for (std::size_t l = next / rights.size(), r = next % rights.size(); l < lefts.size(); ++l, r = 0) {
        for (; r < rights.size(); ++r, ++next) {
          if (!has_room()) return false;
          pairs_(&lefts[l], &rights[r], call);
        }
      }
    }
    return true;
  }

  Pairing pairs_;
  std::deque<group> backlog_;
};

}  // namespace weir::runtime
