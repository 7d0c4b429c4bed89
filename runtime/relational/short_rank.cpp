#include <algorithm>

#include "weir/runtime/relational/batched_changes.hpp"

namespace weir::runtime::relational {
namespace {

/// Top-N of insert-only rows. A partition's new rows stay in their batch until it ends, and are then merged
/// with its old ones, so a row that another displaces within the batch is neither copied nor shown.
class short_rank {
  static constexpr std::uint32_t none = ~std::uint32_t{0};

 public:
  struct state {
    std::vector<packed_row> rows;
    /// Among `arrivals_`. It is `none` between batches, and so in every snapshot.
    std::uint32_t last_arrival = none;
    WEIR_FIELDS(state, rows, last_arrival)
  };

  explicit short_rank(ranking how)
      : how_(std::move(how)),
        first_(static_cast<std::size_t>(how_.kept.first - 1)),
        end_(static_cast<std::size_t>(how_.kept.last)) {}

  void apply(const keyed_row& record, state& own) {
    if (merged_arrivals_ == arrivals_.size()) {
      arrivals_.clear();
      merged_arrivals_ = 0;
    }
    const auto position = static_cast<std::uint32_t>(arrivals_.size());
    arrivals_.push_back({&record.row, std::exchange(own.last_arrival, position)});
  }

  bool emit(const packed_key& /*key*/, state& own, change_writer& to) {
    choose_newcomers(own);
    if (how_.emits_unchanged) emit_again(own.rows, to);
    if (newcomers_.empty()) return true;
    merge(own.rows);
    how_.kept.numbered ? emit_by_place(own.rows, to) : emit_by_row(own.rows, to);
    own.rows.resize(merged_.size());
    for (std::size_t place = merged_.size(); place-- > 0;) {
      const auto [row, old_place] = merged_[place];
      if (old_place == none) {
        own.rows[place] = *row;
      } else {
        own.rows[place] = std::move(own.rows[old_place]);
      }
    }
    return true;
  }

 private:
  struct arrival {
    const packed_row* row;
    /// The one before it in its partition.
    std::uint32_t earlier;
  };
  struct ranked {
    const packed_row* row;
    std::uint32_t old_place;
  };

  bool displaces(const packed_row& later, const packed_row& earlier) const {
    const std::weak_ordering order = how_.sorted.order.compare(later, earlier);
    return std::is_lt(order) || (std::is_eq(order) && how_.kept.later_wins);
  }

  /// The best new rows that could enter, in order.
  void choose_newcomers(state& own) {
    const auto precedes = [&](std::uint32_t a, std::uint32_t b) {
      return a > b ? displaces(*arrivals_[a].row, *arrivals_[b].row)
                   : !displaces(*arrivals_[b].row, *arrivals_[a].row);
    };
    newcomers_.clear();
    for (std::uint32_t at = std::exchange(own.last_arrival, none); at != none; at = arrivals_[at].earlier) {
      ++merged_arrivals_;
      if (own.rows.size() == end_ && !displaces(*arrivals_[at].row, own.rows.back())) continue;
      if (newcomers_.size() == end_) {
        if (!precedes(at, newcomers_.back())) continue;
        newcomers_.pop_back();
      }
      newcomers_.insert(std::upper_bound(newcomers_.begin(), newcomers_.end(), at, precedes), at);
    }
  }

  void merge(const std::vector<packed_row>& old) {
    merged_.clear();
    auto next = newcomers_.begin();
    for (std::uint32_t place = 0; merged_.size() < std::min(end_, old.size() + newcomers_.size());) {
      if (next != newcomers_.end() && (place == old.size() || displaces(*arrivals_[*next].row, old[place]))) {
        merged_.push_back({arrivals_[*next++].row, none});
      } else {
        merged_.push_back({&old[place], place});
        ++place;
      }
    }
  }

  void emit_again(const std::vector<packed_row>& rows, change_writer& to) const {
    for (std::size_t index = first_; index < rows.size(); ++index) {
      std::string number;
      if (how_.kept.numbered) append_field(number, static_cast<std::int64_t>(index + 1));
      for (const row_kind kind : {row_kind::update_before, row_kind::update_after})
        to.emit(kind, after_fields(rows[index], how_.sorted.key_count), number);
    }
  }

  void emit_by_place(const std::vector<packed_row>& old, change_writer& to) const {
    for (std::size_t place = first_; place < merged_.size(); ++place) {
      if (merged_[place].old_place == place) continue;
      std::array<char, field_room<std::int64_t>> number{};
      replace(place < old.size() ? &old[place] : nullptr, *merged_[place].row,
              {number.data(), write_field(number.data(), static_cast<std::int64_t>(place + 1))}, to);
    }
  }

  /// Old rows only move down, so those that leave are the last ones.
  void emit_by_row(const std::vector<packed_row>& old, change_writer& to) const {
    const auto is_old = [](const ranked& each) { return each.old_place != none; };
    std::size_t leaving = std::max<std::size_t>(std::ranges::count_if(merged_, is_old), first_);
    for (std::size_t place = first_; place < merged_.size(); ++place) {
      if (is_old(merged_[place]) && merged_[place].old_place >= first_) continue;
      replace(leaving < old.size() ? &old[leaving++] : nullptr, *merged_[place].row, {}, to);
    }
  }

  void replace(const packed_row* before, const packed_row& after, std::string_view number,
               change_writer& to) const {
    if (before != nullptr && *before == after) return;
    if (before != nullptr)
      to.emit(row_kind::update_before, after_fields(*before, how_.sorted.key_count), number);
    to.emit(before != nullptr ? row_kind::update_after : row_kind::insert,
            after_fields(after, how_.sorted.key_count), number);
  }

  ranking how_;
  std::size_t first_;
  std::size_t end_;
  std::vector<arrival> arrivals_;
  std::size_t merged_arrivals_ = 0;
  std::vector<std::uint32_t> newcomers_;
  std::vector<ranked> merged_;
};

}  // namespace

node short_rank_node(const ranking& how, emission when, ticks lifetime, const types& result) {
  // Its new rows do not outlive their batch.
  if (when == emission::at_the_end) when = emission::once_per_batch;
  return batched_changes<short_rank>::make(operator_types::sql_rank, short_rank(how), when, lifetime, result);
}

}  // namespace weir::runtime::relational
