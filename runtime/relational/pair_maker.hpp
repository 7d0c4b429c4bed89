#pragma once

#include "weir/runtime/relational/keyed_node.hpp"

namespace weir::runtime::relational {

/// What all joins do with two rows of the same key: test them, and make results. Side 0 is the left.
class pair_maker {
 public:
  explicit pair_maker(joining how);
  pair_maker(const pair_maker& other) : pair_maker(other.how_) {}
  pair_maker& operator=(const pair_maker&) = delete;
  ~pair_maker() = default;

  join_kind kind() const { return how_.kind; }

  /// Which of the other side's rows, `others(0)` to `others(count - 1)`, match a row of `side`. Valid until
  /// the next call.
  template <class Others>
  selection matches(std::size_t side, std::string_view row, std::size_t count, Others others) {
    if (!condition_ || count == 0) return all_rows(count);
    pairs_.clear();
    for (std::size_t i = 0; i < count; ++i) {
      const std::string_view other = others(i);
      pairs_.push_packed(min_time, row_kind::insert, side == 0 ? row : other, side == 0 ? other : row);
    }
    return condition_->select(pairs_, {now});
  }

  /// The same for a changelog. A pair on which the condition fails does not match, and goes to
  /// `on_error(index, message)`.
  template <class Others>
  selection matches(std::size_t side, std::string_view row, std::size_t count, Others others,
                    const auto& on_error) {
    try {
      return matches(side, row, count, others);
    } catch (const value_error&) {
      valid_matches_.clear();
    }
    for (std::uint32_t i = 0; i < count; ++i) {
      try {
        if (!matches(side, row, 1, [&](std::size_t) { return others(i); }).empty())
          valid_matches_.push_back(i);
      } catch (const value_error& failure) {
        on_error(i, failure.what());
      }
    }
    return valid_matches_;
  }

  bool accepts(const keyed_row& left, const keyed_row& right) {
    return !condition_ || !matches(0, left.row, 1, [&](std::size_t) { return right.row.view(); }).empty();
  }

  static change pair(row_kind kind, std::size_t side, std::string_view row, std::string_view other) {
    return side == 0 ? change(kind, row, other) : change(kind, other, row);
  }

  /// Emits what a row gives by itself, if anything: with NULLs for the other side, or as a semi, anti or
  /// mark join has it.
  void emit_alone(row_kind kind, std::size_t side, std::string_view row, bool matched,
                  collector<change>& to) const;

  /// Emits all that a left row gives, for a join that keeps no left rows.
  /// Errors go to `errors`, unless that is null.
  void emit_looked_up(const keyed_row& left, std::span<const packed_row> rights, collector<change>& to,
                      deferred_errors* errors = nullptr);

  /// For a condition that reads the clock.
  ticks now = 0;

 private:
  joining how_;
  std::optional<evaluator> condition_;
  column_batch pairs_;
  std::vector<std::uint32_t> valid_matches_;
  std::array<std::string, 2> nulls_;
  std::array<std::string, 2> booleans_;
};

}  // namespace weir::runtime::relational
