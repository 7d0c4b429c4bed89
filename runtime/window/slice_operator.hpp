#pragma once

#include "weir/runtime/window/slice_combiner.hpp"
#include "weir/runtime/window/slice_queue.hpp"
#include "weir/runtime/window/window_function.hpp"

namespace weir::runtime {

/// Aligned windows with an aggregate that merges exactly. A record updates one accumulator, in its slice's
/// table; windows are put together from the slices when they fire.
template <class Input, class Aggregate, class Function>
class slice_operator final : public stream_operator {
  using record_type = typename Input::record_type;
  using key_type = typename Input::key_type;
  using accumulator = accumulator_of<Aggregate>;
  using table = key_table<key_type, accumulator>;
  using queue = slice_queue<accumulator>;

 public:
  /// With `combined`, its rows come from a slice_combiner.
  slice_operator(operator_context& context, Input source, Aggregate aggregate, Function function,
                 std::shared_ptr<const aligned_windows> windows, bool combined)
      : stream_operator(context),
        input_(std::move(source)),
        aggregate_(std::move(aggregate)),
        function_(std::move(function)),
        windows_(std::move(windows)),
        combined_(combined),
        slices_(windows_->grain()) {
    skips_watermarks_ = true;
  }

  static schema describe() {
    return {state_layouts::slices, {key_schema<key_type>(), schema_of<accumulator>("accumulator")}};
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
    state_gauges found{.entries = running_.size(), .expires = true, .window_step = windows_->grain()};
    if (!running_.empty()) found.add_windows(current_.end, current_.end);
    slices_.measure(found);
    return found;
  }

  void snapshot(byte_writer& out) override {
    out.write_size(slices_.size());
    slices_.for_each([&](const auto& each) {
      out.write(each.bounds);
      each.data.snapshot(out);
    });
    out.write(current_);
    running_.snapshot(out);
  }

  void restore(std::span<byte_reader> parts) override {
    for (byte_reader& in : parts) {
      for (auto left = in.read_size(); left > 0; --left)
        slices_.open(in.read<slice>()).data.restore(in, context().keys);
      const auto stored_current = in.read<window>();
      const std::size_t keys_before = running_.size();
      running_.restore(in, context().keys);
      if (running_.size() > keys_before) current_ = stored_current;
    }
  }

 private:
  ticks next_deadline() const override { return deadline_; }

  step on_rows(input& in, std::size_t end) override {
    using row = partial<key_type, accumulator>;
    if (combined_) {
      const auto key_of = [](const row& each) -> const key_type& { return each.key; };
      consume<row>(in, end, key_of,
                   [&](accumulator& total, const row& each, ticks) { aggregate_.merge(total, each.value); });
    } else {
      const auto key_of = [&](const record_type& each) -> decltype(auto) { return input_.key(each); };
      consume<record_type>(in, end, key_of, [&](accumulator& total, const record_type& each, ticks time) {
        accumulate(aggregate_, total, each, time);
      });
    }
    in.position = end;
    return step::done;
  }

  template <class Row>
  void consume(const input& in, std::size_t end, const auto& key_of, const auto& fold) {
    const Row* const rows = as_records<Row>(*in.rows).records.data();
    const ticks* const times = in.rows->times.data();
    const std::span<const key_hash> hashes = in.rows->hashes;
    const auto table_of = [this, times](std::size_t i) -> const table& { return slices_.guess(times[i]); };
    for (std::size_t i = in.position; i < end; ++i) {
      const key_id hint = hints_.at(i, hashes, table_of);
      decltype(auto) key = key_of(rows[i]);
      blaming(context(), key, times[i], [&] {
        auto* part = slices_.cached(times[i]);
        if (part == nullptr && (part = open_slice(times[i])) == nullptr) [[unlikely]] {
          return take_straggler<Row>(in, i, key, fold);
        }
        const key_id id =
            part->data.intern(key, hashes[i], hint, [&] { return create_accumulator(aggregate_); });
        fold(part->data[id].value, rows[i], times[i]);
      });
    }
  }

  [[gnu::noinline]] typename slice_store<table>::entry* open_slice(ticks time) {
    if (auto* found = slices_.find(time)) return found;
    const slice bounds = windows_->slice_of(time);
    return bounds.in_gap() || bounds.first_end - 1 <= context().watermark ? nullptr : &slices_.open(bounds);
  }

  /// A row that is in no window, or whose first window has fired.
  template <class Row>
  [[gnu::noinline]] void take_straggler(const input& in, std::size_t position, const auto& key,
                                        const auto& fold) {
    const Row& row = as_records<Row>(*in.rows).records[position];
    const ticks time = in.rows->times[position];
    const ticks watermark = watermark_at(in, position);
    const slice bounds = windows_->slice_of(time);
    const bool in_open_window = !bounds.in_gap() && bounds.last_end - 1 > watermark;
    if (in_open_window) {
      accumulator value = create_accumulator(aggregate_);
      fold(value, row, time);
      current_ = windows_->next_after(watermark + 1);
      enqueue(key, in.rows->hashes[position], no_id, bounds.last_end, std::move(value));
    }
    const left_out cause = in_open_window      ? left_out::partly_late
                           : time <= watermark ? left_out::late
                                               : left_out::between_windows;
    if constexpr (!std::is_same_v<Row, record_type>) {
      context().counts.count_late(cause, time, watermark, row.records);
    } else if (in_open_window) {
      context().counts.count_late(cause, time, watermark);
    } else {
      input_.leave_out(context(), cause, row, time, watermark);
    }
  }

  void enqueue(const auto& key, key_hash hash, key_id hint, ticks expiry, accumulator&& value) {
    const key_id id = running_.intern(
        key, hash, hint, [&] { return queue{.items = {}, .newer = create_accumulator(aggregate_)}; });
    running_[id].value.add(aggregate_, expiry, std::move(value));
  }

  step on_watermark() override {
    if (context().watermark < deadline_ && !firing_) return step::done;
    if (!(windows_->overlap() ? fire_shared() : fire_slices())) return step::suspended;
    deadline_ = windows_->deadline_after(context().watermark);
    return step::done;
  }

  /// Each slice is a window.
  bool fire_slices() {
    while (!slices_.empty() && slices_.oldest().bounds.first_end - 1 <= context().watermark) {
      const auto& oldest = slices_.oldest();
      const window bounds{oldest.bounds.start, oldest.bounds.end};
      for (; cursor_ < oldest.data.id_limit(); ++cursor_) {
        if (out().full()) return false;
        fire_window(function_, context(), oldest.data[cursor_].key, bounds, oldest.data[cursor_].value);
      }
      cursor_ = 0;
      slices_.close_oldest();
    }
    return true;
  }

  bool fire_shared() {
    while (firing_ || begin_next_window()) {
      firing_ = true;
      for (; cursor_ < running_.id_limit(); ++cursor_) {
        if (out().full()) return false;
        if (cursor_ + prefetch_distance < running_.id_limit()) {
          const queue& ahead = running_[cursor_ + prefetch_distance].value;
          prefetch_line(ahead.items.data() + ahead.head);
        }
        auto& [key, slices] = running_[cursor_];
        fire_window(function_, context(), key, current_, slices.total(aggregate_));
        slices.expire(aggregate_, current_.end);
        any_emptied_ |= slices.empty();
      }
      if (std::exchange(any_emptied_, false))
        running_.remove_if([](const queue& slices) { return slices.empty(); });
      current_ = windows_->next_after(current_.end);
      cursor_ = 0;
      firing_ = false;
    }
    return true;
  }

  /// If the next window that holds anything is due, adds its newest slices to the running table.
  bool begin_next_window() {
    if (running_.empty()) {
      if (slices_.empty()) return false;
      current_ = windows_->next_after(slices_.oldest().bounds.first_end - 1);
    }
    if (current_.last() > context().watermark) return false;
    for (; !slices_.empty() && slices_.oldest().bounds.first_end <= current_.end; slices_.close_oldest()) {
      auto& oldest = slices_.oldest();
      const std::span<const key_hash> hashes = oldest.data.index().hashes();
      const auto prefetch_queue = [this](key_id id) {
        if (id < running_.id_limit())
          prefetch_line(running_[id].value.items.data() + running_[id].value.items.size());
      };
      for (key_id id = 0; id < hashes.size(); ++id) {
        enqueue(oldest.data[id].key, hashes[id], hints_.at(id, hashes, always(running_), prefetch_queue),
                oldest.bounds.last_end, std::move(oldest.data[id].value));
      }
    }
    return true;
  }

  Input input_;
  Aggregate aggregate_;
  Function function_;
  std::shared_ptr<const aligned_windows> windows_;
  bool combined_;
  /// The slices whose first window has not fired.
  slice_store<table> slices_;
  /// The older slices of overlapping windows, by key, and the window that fires from them next.
  key_table<key_type, queue> running_;
  window current_;
  key_hints hints_;
  ticks deadline_ = min_time;
  key_id cursor_ = 0;
  bool firing_ = false;
  bool any_emptied_ = false;
};

}  // namespace weir::runtime
