#include "window_parts.hpp"

namespace conformance {
namespace {

rows add_interval_join(const operation& op, const rows& left, const rows& right) {
  auto join = left.key_by(&row::key)
                  .interval_join(right.key_by(&row::key))
                  .between(op.length("lower"), op.length("upper"));
  if (op.flag("lower_exclusive")) join = join.lower_exclusive();
  if (op.flag("upper_exclusive")) join = join.upper_exclusive();
  if (op.flag("late_output"))
    join = join.left_late_output(tag("late_left")).right_late_output(tag("late_right"));
  return join.process<row>([](const row& l, const row& r, auto& context) {
    context.emit(
        pair_of(l, r).with("left_ts", context.left_timestamp()).with("right_ts", context.right_timestamp()));
  });
}

rows with_windows(const operation& op, const auto& start, const auto& function) {
  return with_assigner(op, [&](const auto& assigner) {
    const auto windows =
        with_trigger_and_lateness(op, start.where(&row::key).equal_to(&row::key).window(assigner));
    return (op.text("evictor.type").empty() ? windows : with_evictor(op, windows))
        .template apply<row>(function);
  });
}

}  // namespace

rows add_join(const operation& op, const rows& left, const rows& right) {
  if (op.text("op") == "interval_join") return add_interval_join(op, left, right);
  if (op.text("op") == "co_group") {
    return with_windows(
        op, left.co_group(right), [](std::span<const row> lefts, std::span<const row> rights, auto& context) {
          const row total{context.key(), sum_of(values_of(lefts)) + sum_of(values_of(rights))};
          context.emit(total.with("lefts", values_of(lefts)).with("rights", values_of(rights)));
        });
  }
  return with_windows(op, left.join(right),
                      [flat = op.text("op") == "flat_join"](const row& l, const row& r, auto& context) {
                        for (std::int64_t copies = flat ? (l.value + r.value) % 3 : 1; copies > 0; --copies)
                          context.emit(pair_of(l, r));
                      });
}

}  // namespace conformance
