#include "weir/runtime/relational/pair_maker.hpp"
#include "weir/runtime/relational/process_node.hpp"
#include "weir/runtime/relational/row_bag.hpp"

namespace weir::runtime::relational {
namespace {

class regular_join {
 public:
  using state = std::array<row_bag, 2>;

  explicit regular_join(const joining& how) : pairs_(how), is_updating_(how.is_updating) {}

  void use_deferred_errors(deferred_errors& errors) { errors_ = &errors; }

  void on_left(const keyed_row& record, state& sides, row_context& call) { apply(0, record, sides, call); }
  void on_right(const keyed_row& record, state& sides, row_context& call) { apply(1, record, sides, call); }

 protected:
  void apply(std::size_t side, const keyed_row& record, state& sides, row_context& call) {
    const bool adds = !is_retraction(record.kind);
    if (!adds && !sides[side].remove(record.row)) return;
    // Elsewhere one update may add one kind of result and remove another.
    const row_kind kind = pairs_.kind() == join_kind::inner ? record.kind
                          : adds                            ? row_kind::insert
                                                            : row_kind::remove;
    row_bag& others = sides[1 - side];
    pairs_.now = to_ticks(call.processing_time());
    std::uint64_t matches = 0;
    const auto defer_error = [&](std::size_t index, const std::string& message) {
      if (!is_updating_) throw value_error(message);
      errors_->count(message, static_cast<std::int64_t>(others[index].copies) * (adds ? 1 : -1));
    };
    for (const std::uint32_t i : pairs_.matches(
             side, record.row, others.size(), [&](std::size_t at) { return others[at].row.view(); },
             defer_error)) {
      row_bag::value_type& other = others[i];
      const bool flips = adds ? other.matches++ == 0 : --other.matches == 0;
      for (std::uint64_t copy = 0; copy < other.copies; ++copy) {
        if (flips) pairs_.emit_alone(row_kind::remove, 1 - side, other.row, !adds, call);
        if (yields_pairs(pairs_.kind())) call.emit(pair_maker::pair(kind, side, record.row, other.row));
        if (flips) pairs_.emit_alone(row_kind::insert, 1 - side, other.row, adds, call);
      }
      matches += other.copies;
    }
    pairs_.emit_alone(kind, side, record.row, matches > 0, call);
    if (adds) sides[side].insert(sides[side].end(), {record.row, 1, matches});
  }

 private:
  pair_maker pairs_;
  bool is_updating_;
  deferred_errors* errors_ = nullptr;
};

/// A join whose sides have different lifetimes. A side of a key expires when it has had no row for that long.
class expiring_join : public regular_join {
 public:
  struct state {
    regular_join::state sides;
    std::array<ticks, 2> expiry_times{};
    WEIR_FIELDS(state, sides, expiry_times)
  };

  expiring_join(const joining& how, std::array<ticks, 2> lifetimes)
      : regular_join(how), lifetimes_(lifetimes) {}

  void on_left(const keyed_row& record, state& own, row_context& call) {
    renew_and_apply(0, record, own, call);
  }
  void on_right(const keyed_row& record, state& own, row_context& call) {
    renew_and_apply(1, record, own, call);
  }

  /// A key has one timer for each side that can expire, which moves on if the side has been renewed.
  static void on_timer(timestamp /*due*/, state& own, row_context& call) {
    clear_expired_sides(own, call);
    for (const ticks time : own.expiry_times) {
      if (time != 0) call.set_processing_timer(to_timestamp(time));
    }
  }

 private:
  static void clear_expired_sides(state& own, const row_context& call) {
    for (const std::size_t side : {0UZ, 1UZ}) {
      if (own.expiry_times[side] == 0 || own.expiry_times[side] > to_ticks(call.processing_time())) continue;
      own.sides[side].clear();
      own.expiry_times[side] = 0;
    }
  }

  void renew_and_apply(std::size_t side, const keyed_row& record, state& own, row_context& call) {
    clear_expired_sides(own, call);
    if (lifetimes_[side] > 0) {
      const ticks expiry_time = saturating_add(to_ticks(call.processing_time()), lifetimes_[side]);
      if (std::exchange(own.expiry_times[side], expiry_time) == 0)
        call.set_processing_timer(to_timestamp(expiry_time));
    }
    apply(side, record, own.sides, call);
  }

  std::array<ticks, 2> lifetimes_;
};

/// The operator has a watermark only once the right input has ended. Left rows wait for that, and no longer.
class lookup_join {
 public:
  struct state {
    std::vector<keyed_row> waiting;
    std::vector<packed_row> rights;
    WEIR_FIELDS(state, waiting, rights)
  };

  explicit lookup_join(const joining& how) : pairs_(how), is_updating_(how.is_updating) {}

  void use_deferred_errors(deferred_errors& errors) { errors_ = is_updating_ ? &errors : nullptr; }

  void on_left(const keyed_row& record, state& own, row_context& call) {
    if (to_ticks(call.watermark()) > min_time) return look_up(record, own, call);
    own.waiting.push_back(record);
    call.set_timer(to_timestamp(min_time + 1));
  }

  static void on_right(const keyed_row& record, state& own, row_context& /*call*/) {
    own.rights.push_back(record.row);
  }

  void on_timer(timestamp /*due*/, state& own, row_context& call) {
    for (const keyed_row& record : std::exchange(own.waiting, {})) look_up(record, own, call);
  }

 private:
  void look_up(const keyed_row& record, const state& own, row_context& call) {
    call.throw_if_cancelled();
    pairs_.now = to_ticks(call.processing_time());
    pairs_.emit_looked_up(record, own.rights, call, errors_);
  }

  pair_maker pairs_;
  bool is_updating_;
  deferred_errors* errors_ = nullptr;
};

}  // namespace

node regular_join_node(const joining& how, std::array<ticks, 2> lifetimes) {
  if (lifetimes[0] != lifetimes[1])
    return process_node(operator_types::sql_regular_join, two_inputs{}, expiring_join(how, lifetimes), 0);
  return process_node(operator_types::sql_regular_join, two_inputs{}, regular_join(how), lifetimes[0]);
}

node lookup_join_node(const joining& how) {
  return process_node(operator_types::sql_lookup_join, two_inputs{}, lookup_join(how), 0);
}

}  // namespace weir::runtime::relational
