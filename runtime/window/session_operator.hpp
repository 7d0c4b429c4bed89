#pragma once

#include <algorithm>
#include <optional>

#include "weir/runtime/core/sliding_vector.hpp"
#include "weir/runtime/state/key_hints.hpp"
#include "weir/runtime/window/contents.hpp"
#include "weir/runtime/window/window_function.hpp"
#include "weir/runtime/window/window_rule.hpp"

namespace weir::runtime {

/// Event-time sessions that fire once, at their end. A record that extends a session leaves the key's timer
/// alone; the timer moves on when it fires too early.
template <class Contents, class Function, class... Inputs>
class session_operator final : public stream_operator {
  using element = element_of<typename Inputs::record_type...>;
  using key_type = typename std::tuple_element_t<0, std::tuple<Inputs...>>::key_type;

  struct session {
    window bounds{0, 0};
    typename Contents::state contents{};
    WEIR_FIELDS(session, bounds, contents)
  };

  /// In order of time. Most keys have one, which needs no memory of its own.
  struct sessions {
    session newest{};
    sliding_vector<session> older{};
    WEIR_FIELDS(sessions, newest, older)

    bool empty() const { return newest.bounds.start == newest.bounds.end; }
    session& oldest() { return older.empty() ? newest : older.front(); }
  };

 public:
  session_operator(operator_context& context, std::tuple<Inputs...> inputs, Contents contents,
                   Function function, window_rule<element> rule)
      : stream_operator(context),
        inputs_(std::move(inputs)),
        contents_(std::move(contents)),
        function_(std::move(function)),
        rule_(std::move(rule)) {}

  static schema describe() {
    return {state_layouts::sessions, {key_schema<key_type>(), Contents::describe().named("contents")}};
  }

  void open() override { function_.open(context()); }

  step finish() override {
    function_.close();
    return step::done;
  }

  state_gauges gauges() const override {
    return {.entries = keys_.size(),
            .timers = timers_.size(),
            .windows = keys_.size(),
            .next_due = timers_.next_live_time(),
            .expires = true};
  }

  void snapshot(byte_writer& out) override {
    keys_.snapshot(out);
    timers_.snapshot(out);
  }

  void restore(std::span<byte_reader> parts) override {
    for (byte_reader& in : parts) timers_.restore(in, keys_.restore(in, context().keys));
  }

 private:
  ticks next_deadline() const override { return timers_.next_time(); }

  step on_rows(input& in, std::size_t end) override {
    return with_side<sizeof...(Inputs)>(in, [&](auto side) { return consume<side>(in, end); });
  }

  template <std::size_t Side>
  step consume(input& in, std::size_t end) {
    const auto& source = std::get<Side>(inputs_);
    auto& from =
        as_records<typename std::tuple_element_t<Side, std::tuple<Inputs...>>::record_type>(*in.rows);
    for (std::size_t i = in.position; i < end; ++i) {
      const ticks time = from.times[i];
      const key_id id =
          keys_.intern(source.key(from.records[i]), from.hashes[i], hints_.at(i, from.hashes, always(keys_)));
      blaming(context(), keys_[id].key, time, [&] {
        auto&& added = as_element<Side, element>(from.records[i], false);
        if (session* target = place(id, rule_.session_of(added, time))) {
          contents_.add(target->contents, added, time, in.owned || sizeof...(Inputs) > 1);
        } else {
          source.leave_out(context(), left_out::late, from.records[i], time, context().watermark);
          drop_if_unused(id);
        }
      });
    }
    in.position = end;
    return step::done;
  }

  /// The session that takes in `bounds`; null if that would be a new one that has already ended.
  [[gnu::always_inline]] session* place(key_id id, const window bounds) {
    sessions& own = keys_[id].value;
    session& newest = own.newest;
    if (own.empty() || bounds.start > newest.bounds.end) {
      if (bounds.last() <= context().watermark) return nullptr;
      own.empty() ? timers_.set(id, bounds.last()) : own.older.push_back(std::move(newest));
      newest.bounds.start = bounds.start;
      newest.bounds.end = bounds.end;
      newest.contents = contents_.create();
      return &newest;
    }
    if (bounds.end >= newest.bounds.start &&
        (own.older.empty() || own.older.back().bounds.end < bounds.start)) {
      newest.bounds = {std::min(newest.bounds.start, bounds.start), std::max(newest.bounds.end, bounds.end)};
      return &newest;
    }
    return place_among_older(id, bounds.start, bounds.end);
  }

  [[gnu::noinline]] session* place_among_older(key_id id, ticks start, ticks end) {
    const window bounds{start, end};
    sessions& own = keys_[id].value;
    auto& all = own.older;
    all.push_back(std::move(own.newest));
    const auto first = static_cast<std::size_t>(
        std::partition_point(all.begin(), all.end(),
                             [&](const session& each) { return each.bounds.end < bounds.start; }) -
        all.begin());
    std::size_t last = first;
    while (last < all.size() && all[last].bounds.start <= bounds.end) ++last;
    const bool late = first == last && bounds.last() <= context().watermark;
    if (first < last) {
      session& merged = all[first];
      merged.bounds = {std::min(merged.bounds.start, bounds.start),
                       std::max(all[last - 1].bounds.end, bounds.end)};
      for (std::size_t i = first + 1; i < last; ++i)
        contents_.merge(merged.contents, std::move(all[i].contents));
      all.erase(first + 1, last - first - 1);
    } else if (!late) {
      all.insert(all.begin() + first, {bounds, contents_.create()});
      if (first == 0) timers_.set(id, bounds.last());
    }
    own.newest = std::move(all.back());
    all.pop_back();
    return late ? nullptr : first == all.size() ? &own.newest : &all[first];
  }

  step on_watermark() override {
    while (has_room(function_, context())) {
      const std::optional<timer> due =
          timers_.pop_due(context().watermark, [this](key_id id) { keys_.prefetch_id(id); });
      if (!due) return step::done;
      const key_type& key = keys_[due->owner].key;
      sessions& own = keys_[due->owner].value;
      if (session& oldest = own.oldest(); !own.empty() && oldest.bounds.last() <= due->time) {
        contents_.visit(oldest.contents, oldest.bounds, [&](const auto&... contents) {
          fire_window(function_, context(), key, oldest.bounds, contents...);
        });
        oldest = {};
        if (!own.older.empty()) own.older.erase(0);
      }
      own.empty() ? drop_if_unused(due->owner) : timers_.set(due->owner, own.oldest().bounds.last());
    }
    return step::suspended;
  }

  void drop_if_unused(key_id id) {
    if (keys_[id].value.empty() && !timers_.has_timers(id)) keys_.erase(id);
  }

  key_hints hints_;
  std::tuple<Inputs...> inputs_;
  Contents contents_;
  Function function_;
  window_rule<element> rule_;
  key_table<key_type, sessions> keys_;
  /// Each key with sessions has a timer at or before the end of its oldest.
  timer_service timers_;
};

}  // namespace weir::runtime
