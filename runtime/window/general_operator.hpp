#pragma once

#include <optional>

#include "weir/runtime/state/key_hints.hpp"
#include "weir/runtime/state/pristine.hpp"
#include "weir/runtime/window/contents.hpp"
#include "weir/runtime/window/trigger.hpp"
#include "weir/runtime/window/window_function.hpp"
#include "weir/runtime/window/window_rule.hpp"

namespace weir::runtime {

template <class Element>
struct general_window_settings {
  window_rule<Element> rule;
  trigger_rule<Element> trigger;
  ticks lateness = 0;
  /// Windows that hold unfired records when the input ends fire once more.
  bool flush_at_end = false;
};

/// Any assigner, trigger, evictor and lateness, step for step as in Flink. The faster window operators are
/// held to this one by tests.
template <class Contents, class Function, class... Inputs>
class general_operator final : public stream_operator {
  using element = element_of<typename Inputs::record_type...>;
  using key_type = typename std::tuple_element_t<0, std::tuple<Inputs...>>::key_type;
  using key_state = typename Function::key_state;
  using window_state = typename Function::window_state;
  using call_context = window_context<key_type, typename Function::output, window_state, key_state>;

  struct window_data {
    /// None after a purge.
    std::optional<typename Contents::state> contents{};
    [[no_unique_address]] window_state state{};
    WEIR_FIELDS(window_data, contents, state)
  };

  static schema describe_window() {
    schema shape = index_fields(schema_of<window_data>("window"));
    shape.parts[0].parts[0] = Contents::describe();
    return shape;
  }

 public:
  general_operator(operator_context& context, std::tuple<Inputs...> inputs, Contents contents,
                   Function function, const general_window_settings<element>& settings)
      : stream_operator(context),
        inputs_(std::move(inputs)),
        contents_(std::move(contents)),
        function_(std::move(function)),
        settings_(settings),
        trigger_(settings.trigger.make()),
        book_(settings.rule.domain, settings.lateness) {}

  static schema describe(const trigger_rule<element>& trigger) {
    return {state_layouts::general_windows,
            {key_schema<key_type>(), schema_of<key_state>("key_state"), describe_window(),
             trigger.describe().named("trigger")}};
  }

  void open() override { function_.open(context()); }
  ticks next_tick() const override { return book_.next_timer(time_domain::processing); }
  step on_tick() override { return fire_timers(time_domain::processing, context().now); }

  step finish() override {
    for (; finish_cursor_ < keys_.id_limit(); ++finish_cursor_) {
      while (!book_.windows_of(finish_cursor_).empty()) {
        if (!has_room(function_, context())) return step::suspended;
        const window_id id = book_.windows_of(finish_cursor_).front();
        // Flink drops processing-time windows that are open at the end; their records came in good time.
        const bool flush = settings_.flush_at_end || settings_.rule.domain == time_domain::processing;
        if (flush && book_[id].unfired > 0) apply(id, trigger_result::fire);
        drop(id);
      }
    }
    if (!function_.catch_up(context())) return step::suspended;
    function_.close();
    return step::done;
  }

  state_gauges gauges() const override {
    state_gauges found = book_.gauges();
    found.entries = keys_.size();
    return found;
  }

  void snapshot(byte_writer& out) override {
    keys_.snapshot(out);
    book_.snapshot(out, [&](window_id id) {
      out.write(data_[id]);
      trigger_->write(id, out);
    });
  }

  void restore(std::span<byte_reader> parts) override {
    for (byte_reader& in : parts) {
      book_.restore(in, keys_.restore(in, context().keys), [&](window_id id) {
        auto stored = in.read<window_data>();
        trigger_->read(id, in);
        if (id != no_id) begin(id) = std::move(stored);
      });
    }
  }

 private:
  ticks next_deadline() const override { return book_.next_timer(time_domain::event); }
  step on_watermark() override { return fire_timers(time_domain::event, context().watermark); }

  step on_rows(input& in, std::size_t end) override {
    return with_side<sizeof...(Inputs)>(in, [&](auto side) { return consume<side>(in, end); });
  }

  template <std::size_t Side>
  step consume(input& in, std::size_t end) {
    const auto& source = std::get<Side>(inputs_);
    auto& from =
        as_records<typename std::tuple_element_t<Side, std::tuple<Inputs...>>::record_type>(*in.rows);
    for (; in.position < end; ++in.position) {
      if (!has_room(function_, context())) return step::suspended;
      const std::size_t i = in.position;
      const ticks time = from.times[i];
      const key_id key =
          keys_.intern(source.key(from.records[i]), from.hashes[i], hints_.at(i, from.hashes, always(keys_)));
      prefetch_contents(hints_.ahead(i + 8));
      const bool placed = blaming(context(), keys_[key].key, time, [&] {
        auto&& added = as_element<Side, element>(from.records[i], false);
        return add_to_windows(key, added, time);
      });
      if (placed) continue;
      const bool late = settings_.rule.domain == time_domain::event &&
                        saturating_add(time, settings_.lateness) <= context().watermark;
      source.leave_out(context(), late ? left_out::late : left_out::between_windows, from.records[i], time,
                       context().watermark);
      drop_if_unused(key);
    }
    return function_.catch_up(context()) ? step::done : step::suspended;
  }

  void assign(const element& added, ticks time) {
    const window_rule<element>& rule = settings_.rule;
    if (rule.aligned) {
      if (time < assigned_slice_.start || time >= assigned_slice_.end) {
        rule.aligned->windows_of(assigned_slice_ = rule.aligned->slice_of(time), assigned_);
        first_way_ = floor_div(assigned_slice_.first_end, rule.aligned->grain());
      }
    } else if (rule.custom) {
      assigned_.clear();
      rule.custom(added, time, assigned_);
    } else {
      assigned_.assign(1, rule.is_session() ? rule.session_of(added, time) : window{});
    }
  }

  /// False if the record is in no window.
  bool add_to_windows(key_id key, element& added, ticks time) {
    assign(added, settings_.rule.domain == time_domain::event ? time : context().now);
    std::size_t placed = 0;
    std::size_t way = first_way_;
    for (const window bounds : assigned_) {
      const window_id id = settings_.rule.merges ? merge_into(key, bounds) : recall(key, way++, bounds);
      if (id == no_id) continue;
      ++placed;
      auto& contents = data_[id].contents;
      if (!contents) contents.emplace(contents_.create());
      contents_.add(*contents, added, time, false);
      ++book_[id].unfired;
      trigger_context view(context(), book_, id);
      apply(id, trigger_->on_record(id, added, time, view));
    }
    if (placed > 0 && placed < assigned_.size())
      context().counts.count_late(left_out::partly_late, time, context().watermark);
    return placed > 0;
  }

  window_data& begin(window_id id) {
    if (id >= data_.size()) data_.resize(id + 1);
    trigger_->begin(id);
    return data_[id];
  }

  window_id find_or_add(key_id key, window bounds) {
    if (book_.is_late(bounds, context().watermark)) return no_id;
    window_id id = book_.find(key, bounds);
    if (id == no_id) begin(id = book_.add(key, bounds));
    return id;
  }

  window_id recall(key_id key, std::size_t way, window bounds) {
    window_id id = book_.remembered(key, way, bounds);
    if (id != no_id && !book_.is_late(bounds, context().watermark)) [[likely]]
      return id;
    if ((id = find_or_add(key, bounds)) != no_id) book_.remember(key, way, id);
    return id;
  }

  /// Lists that grow at their ends are spread over far more memory than the windows are.
  void prefetch_contents([[maybe_unused]] key_id key) const {
    if constexpr (requires(const typename Contents::state& list) { contents_.prefetch(list); }) {
      const window_id id = assigned_.empty() ? no_id : book_.remembered(key, first_way_, assigned_.front());
      if (id != no_id && data_[id].contents) contents_.prefetch(*data_[id].contents);
    }
  }

  window_id merge_into(key_id key, window bounds) {
    const auto touching = book_.touching(key, bounds);
    if (touching.empty()) return find_or_add(key, bounds);
    bounds = {std::min(bounds.start, book_[touching.front()].bounds.start),
              std::max(bounds.end, book_[touching.back()].bounds.end)};
    if (bounds == book_[touching.front()].bounds) return touching.front();
    merging_.assign(touching.begin(), touching.end());
    const window_id id = book_.add(key, bounds);
    auto& contents = begin(id).contents;
    trigger_context view(context(), book_, id);
    trigger_->on_merge(id, merging_, view);
    for (const window_id old : merging_) {
      auto& taken = data_[old].contents;
      contents&& taken ? contents_.merge(*contents, std::move(*taken))
      : taken          ? contents.swap(taken)
                       : void();
      book_[id].unfired += book_[old].unfired;
      retire(old);
    }
    return id;
  }

  step fire_timers(time_domain domain, ticks now) {
    while (has_room(function_, context())) {
      const std::optional<timer> due = book_.pop_due(domain, now);
      if (!due) return step::done;
      const window_id id = due->owner;
      blaming(context(), keys_[book_[id].key].key, due->time, [&] {
        trigger_context view(context(), book_, id);
        apply(id, trigger_->on_timer(id, due->time, domain, view));
        if (book_.is_cleanup(domain, id, due->time)) drop(id);
      });
    }
    return step::suspended;
  }

  call_context context_of(window_id id) {
    auto& entry = keys_[book_[id].key];
    return {context(), entry.key, book_[id].bounds, &data_[id].state, &entry.value};
  }

  void apply(window_id id, trigger_result result) {
    if (result == trigger_result::wait) return;
    auto& contents = data_[id].contents;
    bool anything_left = result == trigger_result::fire;
    if (result != trigger_result::purge && contents) {
      call_context call = context_of(id);
      anything_left &= contents_.visit(*contents, book_[id].bounds,
                                       [&](const auto&... held) { function_(held..., call); });
    } else {
      context().counts.leave_out(left_out::unfired, book_[id].unfired);
    }
    book_[id].unfired = 0;
    if (!anything_left) contents.reset();
  }

  void drop(window_id id) {
    const key_id key = book_[id].key;
    context().counts.leave_out(left_out::unfired, book_[id].unfired);
    if constexpr (Function::has_on_clear) {
      call_context call = context_of(id);
      function_.on_clear(call);
    }
    retire(id);
    drop_if_unused(key);
  }

  void retire(window_id id) {
    trigger_context view(context(), book_, id);
    trigger_->on_clear(id, view);
    data_[id] = {};
    book_.retire(id);
  }

  void drop_if_unused(key_id key) {
    if (book_.windows_of(key).empty() && is_pristine(keys_[key].value, fresh_key_state_)) keys_.erase(key);
  }

  key_hints hints_;
  std::tuple<Inputs...> inputs_;
  Contents contents_;
  Function function_;
  general_window_settings<element> settings_;
  std::unique_ptr<trigger_runner<element>> trigger_;
  window_book book_;
  key_table<key_type, key_state> keys_;
  buffer<window_data> data_;
  const key_state fresh_key_state_{};

  /// The windows of the current record. With aligned windows they hold for its whole slice.
  std::vector<window> assigned_;
  slice assigned_slice_;
  std::size_t first_way_ = 0;
  std::vector<window_id> merging_;
  key_id finish_cursor_ = 0;
};

}  // namespace weir::runtime
