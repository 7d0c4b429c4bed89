#include "weir/runtime/core/slab.hpp"
#include "weir/runtime/core/sliding_vector.hpp"
#include "weir/runtime/relational/batched_changes.hpp"
#include "weir/runtime/state/timer_queue.hpp"

namespace weir::runtime::relational {
namespace {

/// How far a partition has been computed.
struct progress {
  /// The times and the aggregates' inputs of a bounded frame.
  sliding_vector<std::pair<ticks, packed_row>> frame;
  accumulator totals;
  std::int64_t rows = 0;
  std::int64_t peer_groups = 0;
  WEIR_FIELDS(progress, frame, totals, rows, peer_groups)
};

/// Moves a frame along a partition.
class frame_walker {
 public:
  explicit frame_walker(running_totals how) : how_(std::move(how)) {}

 protected:
  /// Sorts rows of one time, and calls `emit(row, results)` for each.
  template <class Emit>
  void walk(std::vector<packed_row>& rows, ticks time, progress& so_far, Emit emit) {
    const row_order& order = how_.sorted.order;
    if (!std::is_sorted(rows.begin(), rows.end(), std::cref(order)))
      std::stable_sort(rows.begin(), rows.end(), std::cref(order));
    for (auto first = rows.begin(); first != rows.end();) {
      const auto is_later = [&](const packed_row& row) { return how_.frame.by_rows || order(*first, row); };
      const auto last = std::find_if(first + 1, rows.end(), is_later);
      take_peers({first, last}, time, so_far);
      for (; first != last; ++first) emit(after_fields(*first, leading_), results_);
    }
  }

  void drop_oldest(progress& so_far) const {
    how_.totals.retract(so_far.totals, so_far.frame.front().second);
    so_far.frame.erase(0);
  }

  running_totals how_;

 private:
  /// Computes the results of rows that share their frame.
  void take_peers(std::span<const packed_row> rows, ticks time, progress& so_far) {
    const auto& [by_rows, preceding, reversed] = how_.frame;
    while (!by_rows && preceding == 0 && !so_far.frame.empty()) drop_oldest(so_far);
    for (const packed_row& row : rows) {
      std::string_view inputs = after_fields(row, how_.sorted.key_count);
      inputs.remove_suffix(after_fields(row, leading_).size());
      how_.totals.add(so_far.totals, inputs);
      if (preceding) so_far.frame.push_back({time, packed_row(inputs)});
    }
    if (by_rows && preceding && std::ssize(so_far.frame) - 1 > *preceding) drop_oldest(so_far);

    results_.clear();
    how_.totals.append_results(so_far.totals, results_);
    ++so_far.peer_groups;
    if (how_.numbers != numbering::none)
      append_field(results_, how_.numbers == numbering::rank ? so_far.rows + 1 : so_far.peer_groups);
    so_far.rows += std::ssize(rows);
  }

  std::size_t leading_ = how_.sorted.key_count + how_.totals.inputs().size();
  std::string results_;
};

/// Each row comes out once, when the watermark has reached its time. Rows wait in one queue for all keys.
class timed_over final : public stream_operator, frame_walker {
 public:
  timed_over(operator_context& context, running_totals how, ticks lifetime)
      : stream_operator(context), frame_walker(std::move(how)), lifetime_(by_time_ ? 0 : lifetime) {}

  static schema describe() {
    return {state_layouts::over, {schema_of<keyed_row>("waiting"), schema_of<progress>()}};
  }

  state_gauges gauges() const override {
    return {.entries = partitions_.size() + order_.size(),
            .next_due = order_.next_time(),
            .expires = by_time_ || lifetime_ > 0};
  }

  ticks next_tick() const override { return by_time_ ? max_time : leases_.next_time(); }

  step on_tick() override {
    if (!by_time_) expire(context().now);
    return step::done;
  }

  void snapshot(byte_writer& out) override {
    partitions_.snapshot(out);
    leases_.snapshot(out);
    out.write_size(order_.size());
    order_.for_each([&](const timer& each) { out.write(waiting_[each.owner], each.time); });
  }

  void restore(std::span<byte_reader> parts) override {
    for (byte_reader& in : parts) {
      leases_.restore(in, partitions_.restore(in, context().keys));
      for (auto left = in.read_size(); left > 0; --left) {
        auto record = in.read<keyed_row>();
        const auto time = in.read<ticks>();
        const key_hash hash = hash_key(record.key);
        if (context().keys.contains(hash)) order_.push({time, waiting_.add(std::move(record)), hash});
      }
    }
  }

 private:
  step on_rows(input& in, std::size_t end) override {
    auto& from = as_records<keyed_row>(*in.rows);
    for (; in.position < end; ++in.position) {
      const std::size_t i = in.position;
      if (from.times[i] <= context().watermark) {
        context().counts.count_late(left_out::late, from.times[i], context().watermark);
      } else {
        order_.push({from.times[i], waiting_.add(take_record(in, from.records[i])), from.hashes[i]});
      }
    }
    return step::done;
  }

  step on_watermark() override {
    while (next_due_ < due_.size() || take_due()) {
      if (out().full()) return step::suspended;
      const key_id id = due_[next_due_].first;
      rows_.clear();
      for (; next_due_ < due_.size() && due_[next_due_].first == id; ++next_due_) {
        rows_.push_back(std::move(waiting_.release(due_[next_due_].second).row));
      }
      emit_rows(id);
    }
    if (by_time_) expire(context().watermark);
    return step::done;
  }

  /// Takes the rows of the next time that is due, by partition and then in order of arrival.
  bool take_due() {
    due_.clear();
    next_due_ = 0;
    due_time_ = order_.next_time();
    while (due_time_ <= context().watermark && order_.has_due(due_time_)) {
      const timer next = order_.pop();
      order_.look_ahead([&](const timer& later) { waiting_.prefetch(later.owner); });
      due_.emplace_back(partitions_.intern(waiting_[next.owner].key, next.serial), next.owner);
    }
    std::stable_sort(due_.begin(), due_.end(),
                     [](const auto& a, const auto& b) { return a.first < b.first; });
    return !due_.empty();
  }

  void emit_rows(key_id id) {
    progress& so_far = partitions_[id].value;
    if (by_time_) {
      const ticks reach = *how_.frame.preceding;
      while (!so_far.frame.empty() && so_far.frame[0].first < due_time_ - reach) drop_oldest(so_far);
      leases_.renew(id, saturating_add(due_time_, reach + 1));
    } else if (lifetime_ > 0) {
      leases_.renew(id, context().now + lifetime_);
    }
    change_writer to(out(), due_time_);
    if (how_.frame.reversed) return emit_backwards(so_far, to);
    walk(rows_, due_time_, so_far,
         [&](std::string_view row, std::string_view results) { to.emit(row_kind::insert, row, results); });
  }

  /// Results leave in the forward order, so that the next OVER sees ties as this one did.
  void emit_backwards(progress& so_far, change_writer& to) {
    std::vector<packed_row> made;
    std::ranges::reverse(rows_);
    walk(rows_, due_time_, so_far,
         [&](std::string_view row, std::string_view results) { made.emplace_back(row, results); });
    for (auto each = made.rbegin(); each != made.rend(); ++each) to.emit(row_kind::insert, *each);
  }

  void expire(ticks now) {
    leases_.expire(now, [this](key_id id) { partitions_.erase(id); });
  }

  /// A frame of time frees its partition by the watermark, and any other only by the clock.
  bool by_time_ = !how_.frame.by_rows && how_.frame.preceding;
  ticks lifetime_;
  key_table<packed_key, progress> partitions_;
  leases leases_;
  /// A timer's owner is the row's slot, and its serial is the hash.
  slab<keyed_row> waiting_;
  timer_queue order_;
  std::vector<std::pair<key_id, std::uint32_t>> due_;
  std::size_t next_due_ = 0;
  ticks due_time_ = min_time;
  std::vector<packed_row> rows_;
};

/// A row may come or go anywhere in the order, so a partition that has changed is computed again.
class updating_over : public frame_walker {
 public:
  struct state {
    std::vector<packed_row> rows;
    /// The results that readers have now, in the order of their bytes.
    std::vector<packed_row> shown;
    WEIR_FIELDS(state, rows, shown)
  };

  using frame_walker::frame_walker;

  static void apply(const keyed_row& record, state& own) {
    if (!is_retraction(record.kind)) return own.rows.push_back(record.row);
    if (const auto found = std::find(own.rows.begin(), own.rows.end(), record.row); found != own.rows.end())
      own.rows.erase(found);
  }

  bool emit(const packed_key& /*key*/, state& own, change_writer& to) {
    std::vector<packed_row> now;
    progress from_scratch;
    walk(own.rows, 0, from_scratch,
         [&](std::string_view row, std::string_view results) { now.emplace_back(row, results); });
    std::sort(now.begin(), now.end());
    emit_difference(own.shown, how_.emits_unchanged ? std::span<packed_row>() : now, row_kind::remove, to);
    emit_difference(now, how_.emits_unchanged ? std::span<packed_row>() : own.shown, row_kind::insert, to);
    own.shown = std::move(now);
    return !own.rows.empty();
  }

 private:
  static void emit_difference(const std::vector<packed_row>& rows, std::span<const packed_row> except,
                              row_kind kind, change_writer& to) {
    std::vector<packed_row> difference;
    std::set_difference(rows.begin(), rows.end(), except.begin(), except.end(),
                        std::back_inserter(difference));
    for (const packed_row& row : difference) to.emit(kind, row);
  }
};

}  // namespace

node over_node(const running_totals& how, ticks lifetime, const types& result) {
  return with_columns(
      keyed_node<timed_over>(operator_types::sql_over, 1, &timed_over::describe, how, lifetime), result);
}

node updating_over_node(const running_totals& how, emission when, ticks lifetime, const types& result) {
  return batched_changes<updating_over>::make(operator_types::sql_updating_over, updating_over(how), when,
                                              lifetime, result);
}

}  // namespace weir::runtime::relational
