#pragma once

#include <optional>

#include "weir/runtime/operator/inputs.hpp"
#include "weir/runtime/operator/pass_through.hpp"

namespace weir {

/// A record that a function threw on.
template <class T>
struct dead_letter {
  T record;
  std::string error;
  WEIR_FIELDS(dead_letter, record, error)
};

namespace runtime {

/// The most calls of a user function between two tests for a cancel. A test per call would prevent
/// vectorization.
inline constexpr std::uint32_t cancel_check_interval = 128;

template <class In, class Out, class Function>
class map_operator final : public stream_operator {
 public:
  map_operator(operator_context& context, Function function)
      : stream_operator(context), function_(std::move(function)) {}

  step take(input& in) override {
    const In* const records = as_records<In>(*in.rows).records.data();
    auto& to = as_records<Out>(out().main());
    const std::size_t size = in.rows->size();
    to.records.reserve(size);
    try {
      for (std::size_t start = 0; start < size; start += cancel_check_interval) {
        out().throw_if_cancelled();
        to.records.append(std::min<std::size_t>(size - start, cancel_check_interval),
                          [&](std::size_t i) { return Out(std::invoke(function_, records[start + i])); });
      }
    } catch (...) {
      note_failure(context(), no_key{}, in.rows->times[to.records.size()]);
      throw;
    }
    in.owned ? to.times.swap(in.rows->times) : void(to.times = in.rows->times);
    to.marks.assign(in.marks.begin(), in.marks.end());
    return step::done;
  }

 private:
  Function function_;
};

template <class T, class Predicate>
class filter_operator final : public stream_operator {
 public:
  filter_operator(operator_context& context, Predicate keeps)
      : stream_operator(context), keeps_(std::move(keeps)) {}

  step take(input& in) override {
    const auto& from = as_records<T>(*in.rows);
    const auto size = static_cast<std::uint32_t>(from.size());
    kept_.resize_for_overwrite(size);
    std::size_t count = 0;
    for (std::uint32_t i = 0; i < size;) {
      out().throw_if_cancelled();
      // No branch on the verdict, which the processor often could not predict.
      for (const std::uint32_t end = std::min(size, i + cancel_check_interval); i < end; ++i) {
        kept_[count] = i;
        count += blaming(context(), no_key{}, from.times[i],
                         [&] { return static_cast<bool>(std::invoke(keeps_, from.records[i])); });
      }
    }
    if (count == size) {
      pass_on(in, out());
    } else {
      out().main().append(*in.rows, {kept_.data(), count}, in.owned);
      append_marks(out().main(), in.marks, {kept_.data(), count});
    }
    return step::done;
  }

 private:
  Predicate keeps_;
  buffer<std::uint32_t> kept_;
};

template <class In, class Out, class Function>
class flat_map_operator final : public stream_operator {
 public:
  /// With `dead_letters`, a record that the function throws on goes there, in place of all its results.
  flat_map_operator(operator_context& context, Function function, std::optional<std::string> dead_letters)
      : stream_operator(context), function_(std::move(function)), dead_letters_(std::move(dead_letters)) {}

 private:
  step on_rows(input& in, std::size_t end) override {
    const auto& from = as_records<In>(*in.rows);
    auto& to = as_records<Out>(out().main());
    for (; in.position < end; ++in.position) {
      if (out().full()) return step::suspended;
      const ticks time = from.times[in.position];
      const std::size_t size_before = to.size();
      try {
        collector<Out> results(to, time);
        function_(from.records[in.position], results);
      } catch (...) {
        if (!dead_letters_) {
          note_failure(context(), no_key{}, time);
          throw;
        }
        to.records.truncate(size_before);
        to.times.truncate(size_before);
        context().counts.leave_out(left_out::failed);
        emit_aside<dead_letter<In>>(out(), *dead_letters_,
                                    dead_letter<In>{from.records[in.position], current_exception_text()},
                                    time);
      }
    }
    return step::done;
  }

  Function function_;
  std::optional<std::string> dead_letters_;
};

/// Gives records their timestamps. `WatermarkOf` may find explicit watermarks in them.
template <class T, class TimeOf, class WatermarkOf>
class stamp_operator final : public stream_operator {
 public:
  stamp_operator(operator_context& context, TimeOf time_of, WatermarkOf watermark_of)
      : stream_operator(context), time_of_(std::move(time_of)), watermark_of_(std::move(watermark_of)) {}

  step take(input& in) override {
    pass_on(in, out());
    auto& rows = as_records<T>(out().main());
    ticks* time = rows.times.data();
    for (const T& record : rows.records) *time++ = time_of_(record);
    if constexpr (!std::is_null_pointer_v<WatermarkOf>) add_watermarks(rows);
    return step::done;
  }

 private:
  void add_watermarks(record_batch<T>& rows) {
    const std::vector<mark> given = std::exchange(rows.marks, {});
    auto next_given = given.begin();
    for (std::size_t i = 0; i < rows.size(); ++i) {
      while (next_given != given.end() && next_given->position <= i) rows.marks.push_back(*next_given++);
      const std::optional<timestamp> found = std::invoke(watermark_of_, std::as_const(rows.records[i]));
      if (found) rows.marks.push_back({i + 1, to_ticks(*found)});
    }
    rows.marks.insert(rows.marks.end(), next_given, given.end());
  }

  TimeOf time_of_;
  WatermarkOf watermark_of_;
};

}  // namespace runtime
}  // namespace weir
