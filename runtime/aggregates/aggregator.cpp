#include "weir/runtime/aggregates/aggregator.hpp"

#include <algorithm>
#include <deque>

#include "weir/runtime/aggregates/aggregate_function.hpp"

namespace weir::runtime {
namespace {

bool same(const expression_ptr& a, const expression_ptr& b) {
  return a && b ? same_expression(*a, *b) : a == b;
}

expression_ptr value_of(const aggregate_call& call) {
  return call.arguments.empty() ? nullptr : call.arguments[0];
}

/// Whether it is the row count, which every accumulator has anyway.
bool counts_rows(const aggregate_call& call) {
  const expression_ptr value = value_of(call);
  return call.name == "COUNT" && !call.filter && !call.distinct && (!value || !is_null(value->value));
}

bool needs_distinct(const aggregate_call& call) {
  return call.distinct && call.name != "MIN" && call.name != "MAX";
}

/// The DISTINCT aggregates of one integer that is never retracted look it up once, in a table that they
/// share.
struct shared_distinct {
  aggregates::collection_slot<aggregates::value_marks> seen;
  /// By their bits.
  std::vector<const aggregates::aggregate_function*> functions{};

  void merge(accumulator& state, const accumulator& later) const {
    for (const auto& [number, marks] : seen(later)) {
      std::uint64_t& own = seen(state)[number];
      std::array<char, field_room<std::int64_t>> field{};
      const packed_field value = field_at({field.data(), write_field(field.data(), number)}, 0);
      for (std::uint64_t fresh = marks & ~own; fresh != 0; fresh &= fresh - 1)
        functions[std::countr_zero(fresh)]->change(state, value, {}, 1);
      own |= marks;
    }
  }
};

}  // namespace

bool aggregate_call::operator==(const aggregate_call& other) const {
  return name == other.name && distinct == other.distinct && same(filter, other.filter) &&
         std::equal(arguments.begin(), arguments.end(), other.arguments.begin(), other.arguments.end(), same);
}

std::string aggregate_call::text() const {
  std::string list;
  for (const expression_ptr& argument : arguments)
    list += (list.empty() ? "" : ", ") + expression_text(*argument);
  return name + (distinct ? "(DISTINCT " : "(") + (list.empty() ? "*" : list) + ")" +
         (filter ? " FILTER (WHERE " + expression_text(*filter) + ")" : "");
}

struct aggregator::plan {
  /// A function, and which fields it takes from the row. Functions of one value follow each other and share
  /// it.
  struct step {
    const aggregates::aggregate_function* function;
    bool reads_value;
    bool reads_extra;
    bool reads_filter;
    bool skips_nulls;
    std::optional<aggregates::word_slot<3>> integer_total;
    const shared_distinct* distinct = nullptr;
    std::uint64_t distinct_bit = 0;
  };

  aggregates::state_layout layout;
  /// One for each call; null for the row count.
  std::vector<aggregates::function_ptr> functions;
  std::vector<std::function<std::string()>> positions;
  std::vector<step> steps;
  std::vector<expression_ptr> inputs;
  std::deque<shared_distinct> distincts;
  bool has_distinct = false;

  /// `shared` is the table that the earlier calls on this value have made, if any.
  aggregates::function_ptr add_call(const aggregate_call& call, bool retractable, bool first_of_value,
                                    shared_distinct*& shared) {
    has_distinct |= needs_distinct(call);
    const aggregates::function_setup setup{call, retractable, layout};
    aggregates::function_ptr function = aggregates::find_aggregate(call.name)->make(setup);
    const bool shares = needs_distinct(call) && !retractable && function->is_order_free() &&
                        !function->takes_nulls() && setup.value_type().stored_as() == storage::integer &&
                        (shared == nullptr || shared->functions.size() < 64);
    if (needs_distinct(call) && !shares) function = aggregates::make_distinct(setup, std::move(function));
    add_step(call, *function, first_of_value);
    if (!shares) return function;
    if (shared == nullptr)
      shared = &distincts.emplace_back(
          shared_distinct{aggregates::collection_slot<aggregates::value_marks>(layout)});
    steps.back().distinct = shared;
    steps.back().distinct_bit = std::uint64_t{1} << shared->functions.size();
    shared->functions.push_back(function.get());
    return function;
  }

  void add_step(const aggregate_call& call, const aggregates::aggregate_function& function,
                bool first_of_value) {
    const bool has_value = !call.arguments.empty();
    const step next{&function,
                    has_value && first_of_value,
                    call.arguments.size() > 2,
                    call.filter != nullptr,
                    has_value && !function.takes_nulls(),
                    function.integer_total()};
    if (next.reads_value) inputs.push_back(call.arguments[0]);
    if (next.reads_extra) inputs.push_back(call.arguments[2]);
    if (next.reads_filter) inputs.push_back(call.filter);
    steps.push_back(next);
  }

  bool lacks_overflow(const accumulator& state) const { return layout.overflows() && !state.rest; }

  [[gnu::noinline]] void make_overflow(accumulator& state) const {
    state.rest.reset(new accumulator::overflow{std::vector<std::int64_t>(layout.overflow_words),
                                               std::vector<aggregates::collection>(layout.collections)});
  }

  [[gnu::noinline]] static std::uint64_t& marks_of(const shared_distinct& shared, accumulator& state,
                                                   packed_field value) {
    return shared.seen(state)[value.integer()];
  }

  [[gnu::always_inline]] void change(accumulator& state, std::string_view row, std::int64_t sign) const {
    if (lacks_overflow(state)) make_overflow(state);
    state.words[0] += sign;
    field_reader in(row);
    packed_field value;
    packed_field extra;
    std::uint64_t* marks = nullptr;
    for (const step& next : steps) {
      if (next.reads_value) {
        value = in.next();
        marks = nullptr;
      }
      if (next.reads_extra) [[unlikely]]
        extra = in.next();
      if (next.reads_filter && in.next().integer() == 0) continue;
      if (next.skips_nulls && value.is_null()) continue;
      if (next.distinct != nullptr) {
        if (marks == nullptr) marks = &marks_of(*next.distinct, state, value);
        if ((std::exchange(*marks, *marks | next.distinct_bit) & next.distinct_bit) != 0) continue;
      }
      if (next.integer_total) {
        aggregates::add_to_total((*next.integer_total)(state), sign, int128{value.integer()} * sign);
      } else {
        next.function->change(state, value, extra, sign);
      }
    }
  }
};

aggregator::aggregator(std::vector<aggregate_call> calls, bool retractable) {
  auto made = std::make_shared<plan>();
  made->functions.resize(calls.size());
  for (const aggregate_call& call : calls) made->positions.push_back(call.format_position);
  for (std::size_t first = 0; first < calls.size(); ++first) {
    if (made->functions[first] || counts_rows(calls[first])) continue;
    shared_distinct* shared = nullptr;
    for (std::size_t i = first; i < calls.size(); ++i) {
      if (counts_rows(calls[i]) || !same(value_of(calls[i]), value_of(calls[first]))) continue;
      made->functions[i] = made->add_call(calls[i], retractable, i == first, shared);
    }
  }
  plan_ = std::move(made);
}

const std::vector<expression_ptr>& aggregator::inputs() const { return plan_->inputs; }

bool aggregator::is_order_free() const {
  return std::all_of(plan_->steps.begin(), plan_->steps.end(),
                     [](const plan::step& next) { return next.function->is_order_free(); });
}

bool aggregator::has_distinct() const { return plan_->has_distinct; }

void aggregator::add(accumulator& state, std::string_view row) const { plan_->change(state, row, 1); }

void aggregator::retract(accumulator& state, std::string_view row) const { plan_->change(state, row, -1); }

void aggregator::merge(accumulator& state, const accumulator& later) const {
  if (plan_->lacks_overflow(later)) return;
  if (plan_->lacks_overflow(state)) plan_->make_overflow(state);
  state.words[0] += later.words[0];
  for (const plan::step& next : plan_->steps) {
    if (next.distinct == nullptr) next.function->merge(state, later);
  }
  for (const shared_distinct& each : plan_->distincts) each.merge(state, later);
}

void aggregator::prefetch(const accumulator& state, int depth) {
  if (!state.rest) return;
  if (depth == 0) return prefetch_line(state.rest.get());
  const accumulator::overflow& rest = *state.rest;
  constexpr std::size_t words_in_line = 8;
  for (std::size_t i = 0; depth == 1 && i < rest.words.size(); i += words_in_line)
    prefetch_line(&rest.words[i]);
  for (const aggregates::collection& each : rest.collections) {
    if (depth == 1) {
      prefetch_line(&each);
      prefetch_line(&each + 1);
    } else if (const auto* list = std::get_if<aggregates::value_list>(&each)) {
      prefetch_line(list->data());
    }
  }
}

void aggregator::append_results(const accumulator& state, std::string& fields) const {
  if (plan_->lacks_overflow(state)) {
    accumulator empty;
    plan_->make_overflow(empty);
    return append_results(empty, fields);
  }
  for (const aggregates::function_ptr& function : plan_->functions) {
    try {
      function ? function->append_result(state, fields) : append_field(fields, row_count(state));
    } catch (const value_error& failure) {
      const auto& format_position = plan_->positions[&function - plan_->functions.data()];
      if (!format_position) throw;
      throw value_error(format_position() + ": " + failure.what());
    }
  }
}

}  // namespace weir::runtime
