#include <algorithm>
#include <limits>

#include "weir/runtime/aggregates/aggregate_function.hpp"
#include "weir/runtime/columns/row_order.hpp"

namespace weir::runtime::aggregates {
namespace {

packed_key whole_field(packed_field value) {
  std::string field;
  value.append_to(field);
  return packed_key(field);
}

/// Maps the bits of a double to an integer that sorts alike, and back.
std::int64_t sortable(std::int64_t bits) {
  return bits < 0 ? bits ^ std::numeric_limits<std::int64_t>::max() : bits;
}

/// MIN or MAX of what fits a word. Its words are whether there is a value, and the value.
class word_extreme final : public aggregate_function {
 public:
  word_extreme(const function_setup& setup, bool largest)
      : real_(setup.value_type().is_real()), largest_(largest), words_(setup.layout) {}

  bool is_order_free() const override { return true; }
  void change(accumulator& state, packed_field value, const packed_field& /*extra*/,
              std::int64_t /*sign*/) const override {
    offer(words_(state), real_ ? sortable(std::bit_cast<std::int64_t>(value.real())) : value.integer());
  }
  void merge(accumulator& state, const accumulator& later) const override {
    if (words_(later)[0] != 0) offer(words_(state), words_(later)[1]);
  }
  void append_result(const accumulator& state, std::string& fields) const override {
    const std::int64_t* const words = words_(state);
    if (words[0] == 0) return append_nulls(fields);
    real_ ? append_field(fields, std::bit_cast<double>(sortable(words[1]))) : append_field(fields, words[1]);
  }

 private:
  void offer(std::int64_t* words, std::int64_t value) const {
    words[1] = words[0] == 0 ? value : largest_ ? std::max(words[1], value) : std::min(words[1], value);
    words[0] = 1;
  }

  bool real_;
  bool largest_;
  word_slot<2> words_;
};

/// MIN or MAX that keeps every value, since any may be the next.
class retractable_extreme final : public aggregate_function {
 public:
  retractable_extreme(const function_setup& setup, bool largest)
      : kind_(setup.value_type().stored_as()), largest_(largest), counts_(setup.layout) {}

  bool is_order_free() const override { return true; }
  void change(accumulator& state, packed_field value, const packed_field& /*extra*/,
              std::int64_t sign) const override {
    add(counts_(state),
        kind_ == storage::real ? sortable(std::bit_cast<std::int64_t>(value.real())) : value.value(kind_),
        sign);
  }
  void merge(accumulator& state, const accumulator& later) const override {
    for (const auto& entry : counts_(later)) add(counts_(state), entry.first, entry.second);
  }
  void append_result(const accumulator& state, std::string& fields) const override {
    const sorted_counts& counts = counts_(state);
    if (counts.empty()) return append_nulls(fields);
    const sql_value& value = largest_ ? counts.rbegin()->first : counts.begin()->first;
    if (kind_ != storage::real) return append_value(fields, value);
    append_field(fields, std::bit_cast<double>(sortable(std::get<std::int64_t>(value))));
  }

 private:
  static void add(sorted_counts& counts, sql_value value, std::int64_t change) {
    const auto entry = counts.try_emplace(std::move(value)).first;
    // A value that was never added, as after its state expired, must not become the result.
    if ((entry->second += change) <= 0) counts.erase(entry);
  }

  storage kind_;
  bool largest_;
  collection_slot<sorted_counts> counts_;
};

/// An aggregate over a list of values in the order of their arrival.
class list_aggregate : public aggregate_function {
 public:
  explicit list_aggregate(const function_setup& setup) : values(setup.layout) {}

  bool is_order_free() const override { return false; }

  void change(accumulator& state, packed_field value, const packed_field& /*extra*/,
              std::int64_t sign) const override {
    value_list& list = values(state);
    if (sign > 0) return add(list, value);
    const auto found = std::find(list.begin(), list.end(), whole_field(value));
    if (found != list.end()) list.erase(found);
  }

  void merge(accumulator& state, const accumulator& later) const override {
    for (const packed_key& field : values(later)) add(values(state), field_at(field, 0));
  }

 protected:
  virtual void add(value_list& list, packed_field value) const { list.push_back(whole_field(value)); }

  collection_slot<value_list> values;
};

/// One of the values. Unless rows may be retracted, no other is kept.
class chosen_value final : public list_aggregate {
 public:
  enum class choice : std::uint8_t { first, last, smallest, largest };

  chosen_value(const function_setup& setup, choice wanted)
      : list_aggregate(setup), type_(setup.value_type()), wanted_(wanted), keeps_all_(setup.retractable) {}

  bool is_order_free() const override { return wanted_ >= choice::smallest; }

  void append_result(const accumulator& state, std::string& fields) const override {
    const value_list& list = values(state);
    if (list.empty()) return append_nulls(fields);
    fields += (wanted_ == choice::last ? list.back() : list.front()).view();
  }

 private:
  void add(value_list& list, packed_field value) const override {
    if (list.empty() || keeps_all_) return list_aggregate::add(list, value);
    if (wanted_ == choice::first) return;
    if (wanted_ == choice::last ||
        std::is_gt(compare_fields(value, field_at(list[0], 0), type_)) == (wanted_ == choice::largest)) {
      list[0] = whole_field(value);
    }
  }

  sql_type type_;
  choice wanted_;
  bool keeps_all_;
};

class single_value final : public list_aggregate {
 public:
  using list_aggregate::list_aggregate;

  bool takes_nulls() const override { return true; }
  void append_result(const accumulator& state, std::string& fields) const override {
    const value_list& list = values(state);
    if (list.size() > 1)
      throw value_error("a subquery that stands for a single value gave more than one row");
    list.empty() ? append_nulls(fields) : field_at(list[0], 0).append_to(fields);
  }
};

class lag final : public list_aggregate {
 public:
  explicit lag(const function_setup& setup)
      : list_aggregate(setup), offset_(std::get<std::int64_t>(setup.setting())), fallback_(setup.layout) {}

  bool takes_nulls() const override { return true; }

  void change(accumulator& state, packed_field value, const packed_field& extra,
              std::int64_t sign) const override {
    // It looks back from the current row, whatever has left the frame.
    if (sign < 0) return;
    add(values(state), value);
    fallback_(state).assign(1, whole_field(extra));
  }

  void merge(accumulator& state, const accumulator& later) const override {
    list_aggregate::merge(state, later);
    if (!fallback_(later).empty()) fallback_(state) = fallback_(later);
  }

  void append_result(const accumulator& state, std::string& fields) const override {
    const value_list& list = values(state).size() > offset_ ? values(state) : fallback_(state);
    list.empty() ? append_nulls(fields) : field_at(list[0], 0).append_to(fields);
  }

 private:
  void add(value_list& list, packed_field value) const override {
    if (list.size() > offset_) list.erase(list.begin());
    list_aggregate::add(list, value);
  }

  std::size_t offset_;
  collection_slot<value_list> fallback_;
};

class array_of_values final : public list_aggregate {
 public:
  using list_aggregate::list_aggregate;

  bool takes_nulls() const override { return true; }
  void append_result(const accumulator& state, std::string& fields) const override {
    std::string elements;
    for (const packed_key& field : values(state)) elements += field.view();
    elements.empty() ? append_nulls(fields) : append_field(fields, elements);
  }
};

class joined_text final : public list_aggregate {
 public:
  joined_text(const function_setup& setup, std::string_view brackets)
      : list_aggregate(setup),
        separator_(brackets.empty() ? std::get<std::string>(setup.setting()) : ","),
        brackets_(brackets) {}

  void append_result(const accumulator& state, std::string& fields) const override {
    std::vector<std::string_view> items;
    for (const packed_key& field : values(state)) items.push_back(field_at(field, 0).text());
    if (items.empty() && brackets_.empty()) return append_nulls(fields);
    if (brackets_ == "{}") std::sort(items.begin(), items.end());
    std::string text(brackets_.substr(0, 1));
    std::string_view between;
    for (const std::string_view item : items) text.append(std::exchange(between, separator_)).append(item);
    append_field(fields, text.append(brackets_.substr(brackets_.size() / 2)));
  }

 private:
  std::string separator_;
  std::string_view brackets_;
};

class multiset final : public aggregate_function {
 public:
  explicit multiset(const function_setup& setup) : type_(setup.value_type()), counts_(setup.layout) {}

  bool is_order_free() const override { return true; }
  void change(accumulator& state, packed_field value, const packed_field& /*extra*/,
              std::int64_t sign) const override {
    count_value(counts_(state), value.text(), sign);
  }
  void merge(accumulator& state, const accumulator& later) const override {
    for (const auto& entry : counts_(later)) count_value(counts_(state), entry.first, entry.second.count);
  }
  void append_result(const accumulator& state, std::string& fields) const override {
    std::vector<std::pair<packed_field, std::int64_t>> entries;
    for (const auto& entry : counts_(state))
      entries.emplace_back(packed_field(entry.first), entry.second.count);
    std::sort(entries.begin(), entries.end(), [this](const auto& a, const auto& b) {
      return std::is_lt(compare_fields(a.first, b.first, type_));
    });
    std::string packed;
    for (const auto& entry : entries) {
      entry.first.append_to(packed);
      append_field(packed, entry.second);
    }
    append_field(fields, packed);
  }

 private:
  sql_type type_;
  collection_slot<value_counts> counts_;
};

class distinct final : public aggregate_function {
 public:
  distinct(const function_setup& setup, function_ptr inner)
      : inner_(std::move(inner)), real_(setup.value_type().is_real()), seen_(setup.layout) {}

  bool is_order_free() const override { return inner_->is_order_free(); }
  bool takes_nulls() const override { return inner_->takes_nulls(); }

  void change(accumulator& state, packed_field value, const packed_field& /*extra*/,
              std::int64_t sign) const override {
    std::array<char, packed_key::inline_capacity> field{};
    const auto pass_written = [&](const char* end) { pass(state, {field.data(), end}, sign); };
    if (value.is_null()) return pass_written(field.data() + 1);
    // Adding zero turns -0.0 into 0.0.
    if (real_) return pass_written(write_field(field.data(), value.real() + 0.0));
    if (value.text().size() < field.size()) return pass_written(write_field(field.data(), value.text()));
    pass(state, whole_field(value), sign);
  }

  void merge(accumulator& state, const accumulator& later) const override {
    std::vector<const value_counts::value_type*> entries;
    for (const auto& entry : seen_(later)) entries.push_back(&entry);
    if (!is_order_free()) {
      std::sort(entries.begin(), entries.end(), [](const auto* a, const auto* b) {
        return std::tie(a->second.arrival, a->first) < std::tie(b->second.arrival, b->first);
      });
    }
    for (const auto* entry : entries) pass(state, entry->first, entry->second.count);
  }

  void append_result(const accumulator& state, std::string& fields) const override {
    inner_->append_result(state, fields);
  }

 private:
  void pass(accumulator& state, std::string_view field, std::int64_t change) const {
    const std::int64_t before = count_value(seen_(state), field, change);
    if ((before > 0) != (before + change > 0))
      inner_->change(state, field_at(field, 0), {}, before > 0 ? -1 : 1);
  }

  function_ptr inner_;
  bool real_;
  collection_slot<value_counts> seen_;
};

using choice = chosen_value::choice;

}  // namespace

function_ptr make_extreme(const function_setup& setup, bool largest) {
  if (setup.retractable) return std::make_unique<retractable_extreme>(setup, largest);
  const storage kind = setup.value_type().stored_as();
  if (kind == storage::integer || kind == storage::real)
    return std::make_unique<word_extreme>(setup, largest);
  return std::make_unique<chosen_value>(setup, largest ? choice::largest : choice::smallest);
}

function_ptr make_first_or_last(const function_setup& setup, bool last) {
  return std::make_unique<chosen_value>(setup, last ? choice::last : choice::first);
}

function_ptr make_single_value(const function_setup& setup) { return std::make_unique<single_value>(setup); }
function_ptr make_lag(const function_setup& setup) { return std::make_unique<lag>(setup); }
function_ptr make_array(const function_setup& setup) { return std::make_unique<array_of_values>(setup); }
function_ptr make_multiset(const function_setup& setup) { return std::make_unique<multiset>(setup); }

function_ptr make_list(const function_setup& setup, std::string_view brackets) {
  return std::make_unique<joined_text>(setup, brackets);
}

function_ptr make_distinct(const function_setup& setup, function_ptr inner) {
  return std::make_unique<distinct>(setup, std::move(inner));
}

}  // namespace weir::runtime::aggregates
