#include "weir/api/sql/typed/conversion_nodes.hpp"

#include "weir/runtime/relational/column_operator.hpp"

namespace weir::sql {
namespace {

using namespace runtime;  // NOLINT(google-build-using-namespace)

constexpr ticks nanoseconds_per_tick = relational::sql_tick.count();

/// Passes on the end of the input and, if `timed`, the other watermarks.
template <class Convert>
void convert_marks(std::span<const mark> marks, bool timed, batch& to, Convert convert) {
  for (const mark& each : marks) {
    if (each.time != max_time && !timed) continue;
    const ticks time = each.time == max_time ? max_time : convert(each.time);
    if (to.marks.empty() || time > to.marks.back().time) to.marks.push_back({each.position, time});
  }
}

class records_to_columns final : public stream_operator {
 public:
  records_to_columns(operator_context& context, record_bridge bridge, std::vector<std::size_t> wanted,
                     std::optional<std::size_t> rowtime)
      : stream_operator(context), bridge_(std::move(bridge)), wanted_(std::move(wanted)), rowtime_(rowtime) {}

  step take(input& in) override {
    column_batch& to = as_columns(out().main());
    const batch& from = *in.rows;
    to.times.append(from.size(), [&](std::size_t i) {
      return rowtime_ ? floor_div(from.times[i], nanoseconds_per_tick) : min_time;
    });
    for (std::size_t i = 0; i < wanted_.size(); ++i) {
      if (wanted_[i] != rowtime_) {
        bridge_.to_column(from, wanted_[i], to.columns[i]);
        continue;
      }
      to.columns[i].integers.append(to.size(), [&](std::size_t row) { return to.times[row]; });
      to.columns[i].nulls.resize(to.size());
    }
    // A millisecond is over only when its last nanosecond is.
    convert_marks(in.marks, rowtime_.has_value(), to,
                  [](ticks time) { return floor_div(time + 1, nanoseconds_per_tick) - 1; });
    return step::done;
  }

 private:
  record_bridge bridge_;
  std::vector<std::size_t> wanted_;
  std::optional<std::size_t> rowtime_;
};

class columns_to_records final : public stream_operator {
 public:
  columns_to_records(operator_context& context, record_bridge bridge, bool timed)
      : stream_operator(context), bridge_(std::move(bridge)), timed_(timed) {}

  step take(input& in) override {
    const column_batch& from = as_columns(*in.rows);
    batch& to = out().main();
    bridge_.to_records(from, to);
    if (timed_) relational::require_times(from.columns.back());
    to.times.append(from.size(), [&](std::size_t i) {
      if (!timed_) return min_time;
      const ticks time = saturating_multiply(from.columns.back().integers[i], nanoseconds_per_tick);
      if (time == min_time || time == max_time) throw_out_of_range();
      return time;
    });
    convert_marks(in.marks, timed_, to, [](ticks time) {
      return saturating_subtract(saturating_multiply(time + 1, nanoseconds_per_tick), 1);
    });
    return step::done;
  }

 private:
  record_bridge bridge_;
  bool timed_;
};

}  // namespace

void throw_null_field(std::string_view name) {
  throw value_error("'" + std::string(name) + "' is NULL; make the field a std::optional, or use COALESCE");
}

void throw_out_of_range() {
  throw value_error("a value does not fit the type on the other side of SQL and C++");
}

node records_to_columns_node(const record_bridge& bridge, std::vector<std::size_t> wanted,
                             std::vector<sql_type> types, std::optional<std::size_t> rowtime) {
  node made = relational::make_node<records_to_columns>("to table", column_batch::type(std::move(types)),
                                                        bridge, std::move(wanted), rowtime);
  made.tick = relational::sql_tick;
  return made;
}

node columns_to_records_node(const record_bridge& bridge, bool timed) {
  node made = relational::make_node<columns_to_records>("to stream", bridge.batches, bridge, timed);
  made.tick = duration(1);
  return made;
}

}  // namespace weir::sql
