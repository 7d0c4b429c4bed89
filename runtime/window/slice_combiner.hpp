#pragma once

#include <algorithm>

#include "weir/runtime/graph/graph.hpp"
#include "weir/runtime/operator/inputs.hpp"
#include "weir/runtime/state/key_hints.hpp"
#include "weir/runtime/window/aggregate.hpp"
#include "weir/runtime/window/slice_store.hpp"

namespace weir::runtime {

/// Some records of one key and slice, folded.
template <class Key, class Accumulator>
struct partial {
  [[no_unique_address]] Key key{};
  Accumulator value{};
  /// So that they can be counted if they turn out late.
  std::uint32_t records = 1;
  WEIR_FIELDS(partial, key, value, records)
};

/// Folds records by key and slice before the shuffle, so a hot key costs its shard one row per slice. Each
/// slice leaves before the watermark that closes its first window, and a record behind that leaves alone and
/// in its place, so lateness is judged as it would be without this. Where keys rarely repeat it steps aside.
template <class Input, class Aggregate>
class slice_combiner final : public combiner {
  using record_type = typename Input::record_type;
  using key_type = typename Input::key_type;
  using accumulator = accumulator_of<Aggregate>;

 public:
  using row = partial<key_type, accumulator>;

  slice_combiner(Input source, Aggregate aggregate, std::shared_ptr<const aligned_windows> windows,
                 std::size_t batch_limit)
      : input_(std::move(source)),
        aggregate_(std::move(aggregate)),
        windows_(std::move(windows)),
        batch_limit_(batch_limit),
        slices_(windows_->grain()) {}

  void add(const batch& rows, const emit& out) override {
    const auto& from = as_records<record_type>(rows);
    std::span<const mark> marks = rows.marks;
    for (std::size_t first = 0;;) {
      const auto closing = std::ranges::lower_bound(marks, deadline_, {}, &mark::time);
      const std::size_t last = closing == marks.end() ? rows.size() : closing->position;
      append_marks(*open_, {marks.begin(), closing}, take_rows(from, first, last));
      if (closing == marks.end()) break;
      watermark_ = closing->time;
      deadline_ = windows_->deadline_after(watermark_);
      // Rows that go on alone must not overtake those that are held.
      while (!slices_.empty() && (rows_to_skip_ > 0 || slices_.oldest().bounds.first_end - 1 <= watermark_))
        release_oldest(out);
      open_->add_mark(watermark_);
      marks = {closing + 1, marks.end()};
      first = last;
    }
    if (held_ > max_held || rows_to_skip_ > 0) return release(out);
    send(out);
  }

  void release(const emit& out) override {
    while (!slices_.empty()) release_oldest(out);
    send(out);
  }

  state_gauges gauges() const override {
    state_gauges found{.expires = true, .window_step = windows_->grain()};
    slices_.measure(found);
    return found;
  }

 private:
  struct folded {
    accumulator value;
    std::uint32_t records = 0;
  };
  using table = key_table<key_type, folded>;

  /// About what stays in a core's own cache.
  static constexpr std::size_t max_held = 65536;
  /// Keeps the counts of records within their type.
  static constexpr std::size_t max_folded = std::size_t{1} << 30U;

  /// Returns the rows that went on alone.
  selection take_rows(const record_batch<record_type>& from, std::size_t first, std::size_t last) {
    selection alone = all_rows(last).subspan(first);
    if (rows_to_skip_ > 0) {
      rows_to_skip_ -= std::min(rows_to_skip_, last - first);
    } else {
      fold(from, first, last);
      alone = {passed_.data(), passed_.size()};
    }
    auto& to = as_records<row>(*open_);
    to.records.append(alone.size(), [&](std::size_t i) {
      row single{key_type(input_.key(from.records[alone[i]])), create_accumulator(aggregate_)};
      accumulate(aggregate_, single.value, from.records[alone[i]], from.times[alone[i]]);
      return single;
    });
    const row* const added = to.records.end() - alone.size();
    to.times.append(alone.size(), [&](std::size_t i) { return from.times[alone[i]]; });
    to.hashes.append(alone.size(), [&](std::size_t i) { return hash_key(added[i].key); });
    return alone;
  }

  [[gnu::noinline]] void fold(const record_batch<record_type>& from, std::size_t first, std::size_t last) {
    passed_.clear();
    const record_type* const records = from.records.data() + first;
    const ticks* const times = from.times.data() + first;
    const std::size_t count = last - first;
    hashes_.clear();
    hashes_.append(count,
                   [records, source = input_](std::size_t i) { return hash_key(source.key(records[i])); });
    const std::span<const key_hash> hashes(hashes_.data(), count);
    const auto table_of = [this, times](std::size_t i) -> const table& { return slices_.guess(times[i]); };
    const auto create = [this] {
      ++held_;
      return folded{create_accumulator(aggregate_)};
    };
    for (std::size_t i = 0; i < count; ++i) {
      const key_id hint = hints_.at(i, hashes, table_of);
      auto* part = slices_.cached(times[i]);
      if (part == nullptr && (part = open_slice(times[i])) == nullptr) [[unlikely]] {
        passed_.push_back(static_cast<std::uint32_t>(first + i));
        continue;
      }
      folded& total = part->data[part->data.intern(input_.key(records[i]), hashes[i], hint, create)].value;
      accumulate(aggregate_, total.value, records[i], times[i]);
      ++total.records;
    }
    if ((folded_since_empty_ += count) > max_folded) held_ = max_held + 1;
  }

  [[gnu::noinline]] typename slice_store<table>::entry* open_slice(ticks time) {
    if (auto* found = slices_.find(time)) return found;
    const slice bounds = windows_->slice_of(time);
    return bounds.in_gap() || bounds.first_end - 1 <= watermark_ ? nullptr : &slices_.open(bounds);
  }

  void release_oldest(const emit& out) {
    auto& oldest = slices_.oldest();
    for (key_id id = 0; id < oldest.data.id_limit(); ++id) {
      if (open_->size() >= batch_limit_) send(out);
      auto& [key, total] = oldest.data[id];
      records_out_ += total.records;
      as_records<row>(*open_).push(row{std::move(key), std::move(total.value), total.records},
                                   oldest.bounds.start);
      open_->hashes.push_back(oldest.data.index().hash_of(id));
    }
    rows_out_ += oldest.data.size();
    held_ -= oldest.data.size();
    slices_.close_oldest();
    if (slices_.empty()) held_ = folded_since_empty_ = 0;
    judge_worth();
  }

  void judge_worth() {
    constexpr std::size_t sample = 32768;
    if (rows_out_ < sample) return;
    // A row costs about as much as folding two records; after a failure, try again at a small share of the
    // time.
    if (records_out_ < 3 * rows_out_) rows_to_skip_ = 64 * records_out_;
    rows_out_ = records_out_ = 0;
  }

  void send(const emit& out) {
    if (!open_->blank()) out(std::exchange(open_, pool_.acquire()));
  }

  Input input_;
  Aggregate aggregate_;
  std::shared_ptr<const aligned_windows> windows_;
  std::size_t batch_limit_;
  slice_store<table> slices_;
  batch_pool pool_{record_batch<row>::type()};
  batch_ptr open_ = pool_.acquire();
  buffer<key_hash> hashes_;
  key_hints hints_;
  buffer<std::uint32_t> passed_;
  ticks watermark_ = min_time;
  ticks deadline_ = min_time;
  std::size_t held_ = 0;
  std::size_t folded_since_empty_ = 0;
  std::size_t rows_out_ = 0;
  std::size_t records_out_ = 0;
  std::size_t rows_to_skip_ = 0;
};

/// Puts a combiner on an edge that leads to a slice_operator.
template <class Input, class Aggregate>
void combine_slices(edge& link, const Input& source, const Aggregate& aggregate,
                    const std::shared_ptr<const aligned_windows>& windows) {
  using combiner_type = slice_combiner<Input, Aggregate>;
  link.combined_type = record_batch<typename combiner_type::row>::type();
  link.make_combiner = [=](std::size_t limit) -> std::unique_ptr<combiner> {
    return std::make_unique<combiner_type>(source, aggregate, windows, limit);
  };
}

}  // namespace weir::runtime
