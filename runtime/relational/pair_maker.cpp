#include "weir/runtime/relational/pair_maker.hpp"

namespace weir::runtime::relational {
namespace {

types both_sides(const joining& how) {
  types all = how.left;
  all.insert(all.end(), how.right.begin(), how.right.end());
  return all;
}

}  // namespace

pair_maker::pair_maker(joining how) : how_(std::move(how)), pairs_(both_sides(how_)) {
  if (how_.condition) condition_.emplace(how_.condition);
  append_nulls(nulls_[0], how_.left.size());
  append_nulls(nulls_[1], how_.right.size());
  append_field(booleans_[0], std::int64_t{0});
  append_field(booleans_[1], std::int64_t{1});
}

void pair_maker::emit_alone(row_kind kind, std::size_t side, std::string_view row, bool matched,
                            collector<change>& to) const {
  if (yields_pairs(how_.kind)) {
    const bool kept = side == 0 ? keeps_unmatched_left(how_.kind) : keeps_unmatched_right(how_.kind);
    if (kept && !matched) to.emit(pair(kind, side, row, nulls_[1 - side]));
  } else if (side == 0 && how_.kind == join_kind::mark) {
    to.emit(change(kind, row, booleans_[matched ? 1 : 0]));
  } else if (side == 0 && matched == (how_.kind == join_kind::semi)) {
    to.emit(change(kind, row));
  }
}

void pair_maker::emit_looked_up(const keyed_row& left, std::span<const packed_row> rights,
                                collector<change>& to, deferred_errors* errors) {
  const auto defer_error = [&](std::size_t /*index*/, const std::string& message) {
    if (errors == nullptr) throw value_error(message);
    errors->count(message, is_retraction(left.kind) ? -1 : 1);
  };
  const selection found =
      matches(0, left.row, rights.size(), [&](std::size_t i) { return rights[i].view(); }, defer_error);
  for (const std::uint32_t i : found) to.emit(change(left.kind, left.row, rights[i]));
  emit_alone(left.kind, 0, left.row, !found.empty(), to);
}

}  // namespace weir::runtime::relational
