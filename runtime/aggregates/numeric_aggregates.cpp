#include <algorithm>
#include <limits>

#include "weir/runtime/aggregates/aggregate_function.hpp"
#include "weir/runtime/aggregates/exact_sum.hpp"
#include "weir/runtime/columns/decimal.hpp"

namespace weir::runtime::aggregates {
namespace {

void append_exact(std::string& fields, std::optional<int128> digits, const aggregate_call& call) {
  if (!digits || !fits_type(*digits, call.type)) {
    const std::string value =
        digits ? " = " + format_value(*digits, sql_type::decimal(max_decimal_precision, call.type.scale))
               : "";
    throw value_error("numeric overflow: " + call.text() + value + " does not fit " + call.type.text() +
                      "; cast its argument to a wider type");
  }
  append_field(fields, *digits);
}

void append_real(std::string& fields, double number, const aggregate_call& call) {
  if (call.type.is(type_kind::decimal))
    return append_exact(fields, real_to_decimal(number, call.type.scale), call);
  append_field(fields, call.type.is(type_kind::float32) ? double{static_cast<float>(number)} : number);
}

class count final : public aggregate_function {
 public:
  explicit count(const function_setup& setup) : count_(setup.layout) {}

  bool is_order_free() const override { return true; }
  void change(accumulator& state, packed_field /*value*/, const packed_field& /*extra*/,
              std::int64_t sign) const override {
    *count_(state) += sign;
  }
  void merge(accumulator& state, const accumulator& later) const override {
    *count_(state) += *count_(later);
  }
  void append_result(const accumulator& state, std::string& fields) const override {
    append_field(fields, *count_(state));
  }

 private:
  word_slot<1> count_;
};

/// Its words are the count and a 128-bit sum. Decimals, which can outgrow that on the way, have one for
/// carries.
template <bool Decimal>
class exact_sum final : public aggregate_function {
 public:
  exact_sum(const function_setup& setup, bool mean)
      : call_(setup.call), scale_(setup.value_type().scale), mean_(mean), words_(setup.layout) {}

  bool is_order_free() const override { return true; }

  std::optional<word_slot<3>> integer_total() const override {
    if constexpr (!Decimal) return words_;
    return std::nullopt;
  }

  void change(accumulator& state, packed_field value, const packed_field& /*extra*/,
              std::int64_t sign) const override {
    const int128 term = Decimal ? value.wide() : value.integer();
    add(words_(state), sign, sign < 0 ? -term : term);
  }

  void merge(accumulator& state, const accumulator& later) const override {
    const std::int64_t* const more = words_(later);
    add(words_(state), more[0], total_of(more));
    if constexpr (Decimal) words_(state)[3] += more[3];
  }

  void append_result(const accumulator& state, std::string& fields) const override {
    const std::int64_t* const words = words_(state);
    if (words[0] == 0) return append_nulls(fields);
    std::optional<int128> result = total_of(words);
    if constexpr (Decimal) {
      if (mean_) result = divide_decimals({*result, scale_}, {words[0], 0}, call_.type.scale);
      if (words[3] != 0) result.reset();
    } else if (mean_) {
      *result /= words[0];
    }
    append_exact(fields, result, call_);
  }

 private:
  static void add(std::int64_t* words, std::int64_t rows, int128 term) {
    if (add_to_total(words, rows, term) && Decimal) words[3] += term < 0 ? -1 : 1;
  }

  aggregate_call call_;
  int scale_;
  bool mean_;
  word_slot<Decimal ? 4 : 3> words_;
};

/// Adds in the order of arrival, as Flink does. Its words are the count and the sum.
class running_sum final : public aggregate_function {
 public:
  running_sum(const function_setup& setup, bool mean)
      : call_(setup.call), mean_(mean), words_(setup.layout) {}

  bool is_order_free() const override { return false; }
  void change(accumulator& state, packed_field value, const packed_field& /*extra*/,
              std::int64_t /*sign*/) const override {
    add(words_(state), 1, value.real());
  }
  void merge(accumulator& state, const accumulator& later) const override {
    add(words_(state), words_(later)[0], std::bit_cast<double>(words_(later)[1]));
  }
  void append_result(const accumulator& state, std::string& fields) const override {
    const std::int64_t* const words = words_(state);
    if (words[0] == 0) return append_nulls(fields);
    append_real(fields, std::bit_cast<double>(words[1]) / (mean_ ? static_cast<double>(words[0]) : 1), call_);
  }

 private:
  static void add(std::int64_t* words, std::int64_t rows, double term) {
    words[0] += rows;
    words[1] = std::bit_cast<std::int64_t>(std::bit_cast<double>(words[1]) + term);
  }

  aggregate_call call_;
  bool mean_;
  word_slot<2> words_;
};

/// The sum of doubles, and of their squares, with no rounding: nothing cancels, and retraction is exact.
class moments final : public aggregate_function {
 public:
  enum class statistic : std::uint8_t { sum, mean, population_variance, sample_variance };

  moments(const function_setup& setup, statistic wanted, bool root = false)
      : call_(setup.call),
        wanted_(wanted),
        root_(root),
        counts_(setup.layout),
        sum_(setup.layout),
        squares_(setup.layout) {}

  bool is_order_free() const override { return false; }

  void change(accumulator& state, packed_field value, const packed_field& /*extra*/,
              std::int64_t sign) const override {
    // A DECIMAL counts in units of its last digit, of which a double holds up to 15 digits exactly.
    const double term = is_decimal() ? static_cast<double>(value.wide()) : value.real();
    const double signed_term = sign < 0 ? -term : term;
    std::int64_t* const counts = counts_(state);
    counts[rows] += sign;
    if (!std::isfinite(is_variance() ? term * term : term)) {
      // NaN counts as both infinities, whose sum it is.
      if (!(term < 0)) counts[above] += sign;
      if (!(term > 0)) counts[below] += sign;
      return;
    }
    add_exactly(sum_(state), signed_term);
    if (is_variance()) add_product_exactly(squares_(state), term, signed_term);
  }

  void merge(accumulator& state, const accumulator& later) const override {
    for (const std::size_t i : {rows, above, below}) counts_(state)[i] += counts_(later)[i];
    for (const double partial : sum_(later)) add_exactly(sum_(state), partial);
    for (const double partial : squares_(later)) add_exactly(squares_(state), partial);
  }

  void append_result(const accumulator& state, std::string& fields) const override {
    const std::int64_t* const counts = counts_(state);
    const auto n = static_cast<double>(counts[rows]);
    if (n < (wanted_ == statistic::sample_variance ? 2 : 1)) return append_nulls(fields);
    constexpr double infinity = std::numeric_limits<double>::infinity();
    const double unbounded = (counts[above] > 0 ? infinity : 0) - (counts[below] > 0 ? infinity : 0);
    if (!is_variance()) {
      return append_real(fields, unbounded + rounded_sum(sum_(state)) / (wanted_ == statistic::mean ? n : 1),
                         call_);
    }
    partial_sums spread;
    for (const double partial : squares_(state)) add_product_exactly(spread, partial, n);
    for (const double a : sum_(state)) {
      for (const double b : sum_(state)) add_product_exactly(spread, a, -b);
    }
    const double divisor = n * (wanted_ == statistic::sample_variance ? n - 1 : n);
    const int scale = call_.arguments[0]->type.scale;
    if (is_decimal() && !root_ && rounded_sum(spread) < 1e37) {
      int128 digits = 0;
      for (const double partial : spread) digits += static_cast<int128>(partial);
      return append_exact(
          fields, divide_decimals({digits, 2 * scale}, {static_cast<int128>(divisor), 0}, call_.type.scale),
          call_);
    }
    const double variance = unbounded == 0 ? std::max(rounded_sum(spread), 0.0) / divisor : std::nan("");
    append_real(fields, root_ ? std::sqrt(variance) / std::pow(10, scale) : variance / std::pow(100, scale),
                call_);
  }

 private:
  /// Which word counts all the rows, and which the infinities.
  static constexpr std::size_t rows = 0;
  static constexpr std::size_t above = 1;
  static constexpr std::size_t below = 2;

  bool is_decimal() const { return call_.type.is(type_kind::decimal); }
  bool is_variance() const { return wanted_ >= statistic::population_variance; }

  aggregate_call call_;
  statistic wanted_;
  bool root_;
  word_slot<3> counts_;
  collection_slot<partial_sums> sum_;
  collection_slot<partial_sums> squares_;
};

class percentile final : public aggregate_function {
 public:
  explicit percentile(const function_setup& setup)
      : weighted_(setup.call.arguments.size() > 2),
        as_array_(setup.call.type.is_nested()),
        counts_(setup.layout) {
    if (!as_array_) {
      fractions_.push_back(std::get<double>(setup.setting()));
      return;
    }
    for (const packed_field field : split_fields(std::get<std::string>(setup.setting())))
      fractions_.push_back(field.real());
  }

  bool is_order_free() const override { return true; }

  void change(accumulator& state, packed_field value, const packed_field& extra,
              std::int64_t sign) const override {
    count_value(counts_(state), value.text(),
                sign * (weighted_ ? std::max<std::int64_t>(extra.integer(), 0) : 1));
  }

  void merge(accumulator& state, const accumulator& later) const override {
    for (const auto& entry : counts_(later)) count_value(counts_(state), entry.first, entry.second.count);
  }

  void append_result(const accumulator& state, std::string& fields) const override {
    // Each value, and then how many are not above it.
    std::vector<std::pair<double, double>> ranks;
    for (const auto& entry : counts_(state))
      ranks.emplace_back(packed_field(entry.first).real(), entry.second.count);
    if (ranks.empty()) return append_nulls(fields);
    std::sort(ranks.begin(), ranks.end(),
              [](const auto& a, const auto& b) { return std::is_lt(std::strong_order(a.first, b.first)); });
    for (std::size_t i = 1; i < ranks.size(); ++i) ranks[i].second += ranks[i - 1].second;
    const auto value_at = [&ranks](double rank) {
      return std::partition_point(ranks.begin(), ranks.end() - 1,
                                  [rank](const auto& entry) { return entry.second <= rank; })
          ->first;
    };
    std::string results;
    for (const double fraction : fractions_) {
      const double rank = fraction * (ranks.back().second - 1);
      const double low = value_at(std::floor(rank));
      const double high = value_at(std::ceil(rank));
      append_field(results,
                   low == high ? low : (std::ceil(rank) - rank) * low + (rank - std::floor(rank)) * high);
    }
    as_array_ ? append_field(fields, results) : static_cast<void>(fields += results);
  }

 private:
  bool weighted_;
  bool as_array_;
  std::vector<double> fractions_;
  collection_slot<value_counts> counts_;
};

}  // namespace

function_ptr make_count(const function_setup& setup) { return std::make_unique<count>(setup); }

function_ptr make_sum(const function_setup& setup, bool mean) {
  if (setup.value_type().is_integer()) return std::make_unique<exact_sum<false>>(setup, mean);
  if (setup.value_type().is_exact()) return std::make_unique<exact_sum<true>>(setup, mean);
  if (!setup.retractable) return std::make_unique<running_sum>(setup, mean);
  return std::make_unique<moments>(setup, mean ? moments::statistic::mean : moments::statistic::sum);
}

function_ptr make_variance(const function_setup& setup, bool of_sample, bool root) {
  using statistic = moments::statistic;
  return std::make_unique<moments>(
      setup, of_sample ? statistic::sample_variance : statistic::population_variance, root);
}

function_ptr make_percentile(const function_setup& setup) { return std::make_unique<percentile>(setup); }

}  // namespace weir::runtime::aggregates
