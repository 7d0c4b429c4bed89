#include "weir/api/command/live_table.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "weir/runtime/codec/codec.hpp"
#include "weir/runtime/columns/column_batch.hpp"
#include "weir/runtime/columns/row_order.hpp"
#include "weir/runtime/columns/table_format.hpp"

namespace weir::command {
namespace {

using namespace runtime;  // NOLINT(google-build-using-namespace)

/// By all columns, so that a group keeps its place while its aggregates change.
struct by_columns {
  row_order order;

  bool operator()(const std::string& a, const std::string& b) const {
    const std::weak_ordering sorted = order.compare(a, b);
    return std::is_eq(sorted) ? a < b : std::is_lt(sorted);
  }
};

by_columns order_of(const std::vector<sql_type>& types) {
  std::vector<sort_key> keys;
  for (std::size_t i = 0; i < types.size(); ++i) {
    if (!types[i].is_nested()) keys.push_back({i, types[i]});
  }
  return {row_order(std::move(keys))};
}

class live_table final : public stream_operator {
 public:
  live_table(operator_context& context, const std::vector<sql_type>& types, output_format format)
      : stream_operator(context), format_(std::move(format)), shown_(types), copies_(order_of(types)) {}

  step take(input& in) override {
    const column_batch& rows = as_columns(*in.rows);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      std::string fields;
      for (const column& each : rows.columns) append_field(fields, each, row);
      const auto entry = copies_.try_emplace(std::move(fields)).first;
      if ((entry->second += is_retraction(rows.kind(row)) ? -1 : 1) <= 0) copies_.erase(entry);
    }
    if (rows.size() > 0) redraw_at_ = std::min(redraw_at_, context().now + pause);
    return step::done;
  }

  ticks next_tick() const override { return redraw_at_; }

  step on_tick() override {
    constexpr std::size_t other_lines = 5;
    winsize screen{.ws_row = 24, .ws_col = 0, .ws_xpixel = 0, .ws_ypixel = 0};
    ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &screen);
    // A line that wrapped could not be counted, so long ones are cut off until the end.
    draw("\x1b[?7l" + render(std::max<std::size_t>(screen.ws_row, other_lines + 1) - other_lines) +
         "\x1b[?7h");
    return step::done;
  }

  step finish() override {
    draw(render(~std::size_t{0}));
    return step::done;
  }

  void snapshot(byte_writer& out) override { out.write(copies_); }
  void restore(std::span<byte_reader> parts) override { parts.front().read(copies_); }

 private:
  /// In milliseconds.
  static constexpr ticks pause = 100;

  std::string render(std::size_t most_rows) {
    shown_.clear();
    auto entry = copies_.begin();
    for (; entry != copies_.end() && shown_.size() < most_rows; ++entry) {
      for (std::int64_t i = 0; i < entry->second && shown_.size() < most_rows; ++i) {
        shown_.push_packed(min_time, row_kind::insert, entry->first);
      }
    }
    std::string text;
    const std::unique_ptr<encoder> table = format_.make();
    table->begin(text);
    table->encode(shown_, 0, shown_.size(), text);
    return entry == copies_.end() ? text : text + fmt::format("... of {} different rows\n", copies_.size());
  }

  void draw(const std::string& text) {
    fmt::print("\r{}\x1b[J{}", lines_drawn_ > 0 ? fmt::format("\x1b[{}A", lines_drawn_) : "", text);
    std::fflush(stdout);
    lines_drawn_ = std::count(text.begin(), text.end(), '\n');
    redraw_at_ = max_time;
  }

  output_format format_;
  column_batch shown_;
  std::map<std::string, std::int64_t, by_columns> copies_;
  ticks redraw_at_ = max_time;
  std::ptrdiff_t lines_drawn_ = 0;
};

}  // namespace

node live_table_node(table_layout layout, const session_zone& zone) {
  node sink{.kind = runtime::operator_types::terminal_table, .single = true, .replayable = false};
  sink.state = {{}, [] { return schema{runtime::state_layouts::terminal_table}; }};
  sink.make = [types = layout.types, format = result_output(result_form::table, layout, zone, false)](
                  operator_context& context) { return std::make_unique<live_table>(context, types, format); };
  return sink;
}

}  // namespace weir::command
