#pragma once

#include <vector>

#include "weir/api/streams/nodes.hpp"
#include "weir/runtime/source/generator_source.hpp"
#include "weir/runtime/source/push_source.hpp"

/// A source is anything with a `record_type` and `runtime::node source_node() const`.
namespace weir {

template <class Function>
class generator {
 public:
  using record_type = detail::result_t<Function, std::uint64_t>;

  generator(std::uint64_t count, Function make) : count_(count), make_(std::move(make)) {}

  /// Lets up to this many cores generate at once. Each split has its own order and watermark.
  generator splits(std::uint32_t count) const {
    generator changed = *this;
    changed.splits_ = count;
    return changed;
  }

  runtime::node source_node() const {
    runtime::fill_rows fill = [make = make_](runtime::batch& rows, std::uint64_t first,
                                             std::size_t count) mutable {
      runtime::as_records<record_type>(rows).records.append(
          count, [&make, first](std::size_t i) { return make(first + i); });
    };
    runtime::node added = detail::node_for<record_type>(runtime::operator_types::generator);
    added.reads =
        runtime::make_generator_source(added.outputs.front().type, std::move(fill), count_, splits_);
    return added;
  }

 private:
  std::uint64_t count_;
  Function make_;
  std::uint32_t splits_ = 1;
};

/// The records `make(0)` to `make(count - 1)`. After a restart, the same index must give the same record.
template <class Function>
generator<Function> generate(std::uint64_t count, Function make) {
  return {count, std::move(make)};
}

/// The elements of a range, in order. They are copied at once, so the range need not outlive the job.
template <class Range>
auto from(Range&& range) {
  using record = std::remove_cvref_t<decltype(*std::begin(range))>;
  auto records = std::make_shared<std::vector<record>>();
  if constexpr (std::is_same_v<Range, std::vector<record>>) {
    *records = std::forward<Range>(range);
  } else {
    for (auto&& each : range) records->push_back(each);
  }
  return generate(records->size(), [records](std::uint64_t i) -> record { return (*records)[i]; });
}

template <class T>
auto from(std::initializer_list<T> records) {
  return from(std::vector<T>(records));
}

/// Feeds a job from your own threads. Copies share one queue, and all calls are thread-safe. The pushing
/// calls return false, without taking the record, once the handle is closed or the job has ended.
template <class T>
class push_handle {
 public:
  using record_type = T;

  /// `capacity` is how many records may wait before pushing blocks.
  explicit push_handle(std::size_t capacity = 65536)
      : queue_(std::make_shared<runtime::push_source>(runtime::record_batch<T>::type(), capacity)) {}

  /// Waits for room.
  bool push(const T& record) const { return add(std::nullopt, record); }
  bool push(T&& record) const { return add(std::nullopt, std::move(record)); }

  /// Also false if there is no room now, or none within `patience`.
  [[nodiscard]] bool try_push(const T& record) const { return add(duration(0), record); }
  [[nodiscard]] bool try_push_for(const T& record, duration patience) const { return add(patience, record); }

  /// Promises that no record at or before `time` will follow. Waits for room.
  bool watermark(timestamp time) const {
    return queue_->push(std::nullopt, [&](runtime::batch& rows) { rows.add_mark(runtime::to_ticks(time)); });
  }

  /// Ends the stream after the records so far.
  void close() const { queue_->close(); }
  bool is_open() const { return queue_->is_open(); }

  const std::shared_ptr<runtime::push_source>& queue() const { return queue_; }

  runtime::node source_node() const {
    runtime::node added = detail::node_for<T>(runtime::operator_types::push_source);
    added.reads = queue_;
    return added;
  }

 private:
  template <class Record>
  bool add(std::optional<duration> patience, Record&& record) const {
    return queue_->push(patience, [&](runtime::batch& rows) {
      runtime::as_records<T>(rows).push(std::forward<Record>(record), runtime::min_time);
    });
  }

  std::shared_ptr<runtime::push_source> queue_;
};

}  // namespace weir
