#pragma once

#include <map>

#include "weir/runtime/window/panes.hpp"
#include "weir/runtime/window/slice_store.hpp"
#include "weir/runtime/window/window_function.hpp"

namespace weir::runtime {

/// Aligned windows that fire once, at their end, with contents that must see each record in order. Each
/// window is one flat table: there are no timers per key, and it is freed at once.
template <class Pane, class Function, class... Inputs>
class pane_operator final : public stream_operator {
 public:
  pane_operator(operator_context& context, std::tuple<Inputs...> inputs, typename Pane::tools tools,
                Function function, std::shared_ptr<const aligned_windows> windows)
      : stream_operator(context),
        inputs_(std::move(inputs)),
        tools_(std::move(tools)),
        function_(std::move(function)),
        windows_(std::move(windows)),
        slices_(windows_->grain()) {
    skips_watermarks_ = true;
  }

  void open() override {
    deadline_ = windows_->deadline_after(context().watermark);
    function_.open(context());
  }

  step finish() override {
    function_.close();
    return step::done;
  }

  state_gauges gauges() const override {
    state_gauges found{.expires = true, .window_step = windows_->grain()};
    for (const auto& [bounds, pane] : panes_) {
      found.entries += pane.entries();
      found.add_windows(bounds.end, bounds.end);
    }
    return found;
  }

  void snapshot(byte_writer& out) override {
    out.write_size(panes_.size());
    for (auto& [bounds, pane] : panes_) {
      out.write(bounds);
      pane.snapshot(out);
    }
  }

  void restore(std::span<byte_reader> parts) override {
    for (byte_reader& in : parts) {
      for (auto left = in.read_size(); left > 0; --left)
        panes_[in.read<window>()].restore(in, context().keys);
    }
  }

 private:
  ticks next_deadline() const override { return deadline_; }

  step on_rows(input& in, std::size_t end) override {
    return with_side<sizeof...(Inputs)>(in, [&](auto side) { return consume<side>(in, end); });
  }

  template <std::size_t Side>
  step consume(input& in, std::size_t end) {
    const auto& source = std::get<Side>(inputs_);
    auto& from =
        as_records<typename std::tuple_element_t<Side, std::tuple<Inputs...>>::record_type>(*in.rows);
    const auto table_of = [this, times = from.times.data()](std::size_t i) -> const auto& {
      const std::vector<Pane*>& likely = slices_.guess(times[i]);
      return (likely.empty() ? blank_ : *likely.front()).keys;
    };
    for (std::size_t i = in.position; i < end; ++i) {
      const key_id hint = hints_.at(i, from.hashes, table_of);
      const ticks time = from.times[i];
      const auto* part = slices_.cached(time);
      const std::vector<Pane*>& targets = part != nullptr ? part->data : find_panes(time, in, i);
      if (targets.empty()) [[unlikely]] {
        const ticks watermark = watermark_at(in, i);
        source.leave_out(context(), time <= watermark ? left_out::late : left_out::between_windows,
                         from.records[i], time, watermark);
      }
      decltype(auto) key = source.key(from.records[i]);
      blaming(context(), key, time, [&] {
        for (Pane* pane : targets) {
          pane->template add<Side>(tools_, key, from.hashes[i], hint, from.records[i], time,
                                   in.owned && pane == targets.back());
        }
      });
    }
    in.position = end;
    return step::done;
  }

  /// The open windows of a row. They are remembered for its slice unless some have fired.
  [[gnu::noinline]] const std::vector<Pane*>& find_panes(ticks time, const input& in, std::size_t position) {
    if (const auto* found = slices_.find(time)) return found->data;
    const slice bounds = windows_->slice_of(time);
    const bool all_open = !bounds.in_gap() && bounds.first_end - 1 > context().watermark;
    stragglers_panes_.clear();
    std::vector<Pane*>& targets = all_open ? slices_.open(bounds).data : stragglers_panes_;
    windows_->windows_of(bounds, found_windows_);
    for (const window& each : found_windows_) {
      if (each.last() > context().watermark) targets.push_back(&pane_of(each));
    }
    if (!all_open && !targets.empty())
      context().counts.count_late(left_out::partly_late, time, watermark_at(in, position));
    return targets;
  }

  Pane& pane_of(window bounds) {
    if (spare_.empty() || panes_.contains(bounds)) return panes_[bounds];
    spare_.key() = bounds;
    return panes_.insert(std::exchange(spare_, {})).position->second;
  }

  step on_watermark() override {
    while (!slices_.empty() && slices_.oldest().bounds.first_end - 1 <= context().watermark)
      slices_.close_oldest();
    while (!panes_.empty() && panes_.begin()->first.last() <= context().watermark) {
      const window bounds = panes_.begin()->first;
      Pane& pane = panes_.begin()->second;
      if (!std::exchange(sealed_, true)) pane.seal(tools_);
      for (; cursor_ < pane.keys.id_limit(); ++cursor_) {
        if (!has_room(function_, context())) return step::suspended;
        pane.visit(tools_, cursor_, [&](const auto& key, const auto&... contents) {
          fire_window(function_, context(), key, bounds, contents...);
        });
      }
      cursor_ = 0;
      sealed_ = false;
      pane.clear();
      spare_ = panes_.extract(panes_.begin());
    }
    if (!function_.catch_up(context())) return step::suspended;
    if (context().watermark >= deadline_) deadline_ = windows_->deadline_after(context().watermark);
    return step::done;
  }

  std::tuple<Inputs...> inputs_;
  typename Pane::tools tools_;
  Function function_;
  std::shared_ptr<const aligned_windows> windows_;
  std::map<window, Pane> panes_;
  /// The last pane that fired keeps its memory for the next.
  typename std::map<window, Pane>::node_type spare_;
  slice_store<std::vector<Pane*>> slices_;
  std::vector<Pane*> stragglers_panes_;
  std::vector<window> found_windows_;
  key_hints hints_;
  const Pane blank_{};
  ticks deadline_ = min_time;
  key_id cursor_ = 0;
  bool sealed_ = false;
};

}  // namespace weir::runtime
