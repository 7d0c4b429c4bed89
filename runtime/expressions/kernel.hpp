#pragma once

#include <functional>
#include <optional>
#include <span>
#include <utility>

#include "weir/runtime/columns/calendar.hpp"
#include "weir/runtime/columns/fields.hpp"
#include "weir/runtime/expressions/evaluator.hpp"

namespace weir::runtime {
namespace functions {

/// The values of one argument. A literal has one value, and a mask of 0 that leads every row to it.
struct operand {
  const column* values = nullptr;
  std::size_t mask = ~std::size_t{0};

  std::size_t at(std::size_t row) const { return row & mask; }
  bool is_null(std::size_t row) const { return values->is_null(at(row)); }
};

/// The rows of a batch that are being computed: the first `count`, or else those that are `listed`.
struct row_set {
  std::size_t count = 0;
  const std::uint32_t* listed = nullptr;

  std::uint32_t operator[](std::size_t i) const {
    return listed == nullptr ? static_cast<std::uint32_t>(i) : listed[i];
  }
};

struct kernel_input {
  /// Each has `rows.count` values.
  std::span<const operand> arguments;
  row_set rows;
  std::span<const mark> marks{};
  evaluation_context context{};
};

/// Fills an empty column with one result for each row. Each evaluator calls its own copy.
using kernel = std::function<void(const kernel_input&, column&)>;

/// No function builds a longer value.
inline constexpr std::size_t max_text_bytes = std::size_t{16} << 20U;
void check_text_size(std::size_t bytes);

/// A parameter that takes binary as well as text.
struct byte_view : std::string_view {};

/// One row's arguments, for a function that takes any number or type of them.
class row_arguments {
 public:
  explicit row_arguments(std::span<const operand> arguments) : arguments_(arguments) {}

  std::size_t row = 0;

  std::size_t size() const { return arguments_.size(); }
  bool is_null(std::size_t i) const { return arguments_[i].is_null(row); }
  std::string_view text(std::size_t i) const { return arguments_[i].values->text(arguments_[i].at(row)); }
  std::int64_t integer(std::size_t i) const { return arguments_[i].values->integers[arguments_[i].at(row)]; }
  sql_value value(std::size_t i) const { return arguments_[i].values->value(arguments_[i].at(row)); }
  void append_to(std::string& fields, std::size_t i) const {
    append_field(fields, *arguments_[i].values, arguments_[i].at(row));
  }
  void push_to(column& out, std::size_t i) const {
    out.push_from(*arguments_[i].values, arguments_[i].at(row));
  }
  /// Valid until the next call.
  packed_field field(std::size_t i) const;

 private:
  std::span<const operand> arguments_;
  mutable std::string scratch_;
};

inline constexpr std::size_t all_arguments = ~std::size_t{0};

/// Calls `push_result` for each row, but gives NULL where one of the first `required` arguments is NULL.
kernel by_row(std::size_t required, std::function<void(const row_arguments&, column&)> push_result);

namespace detail {

template <class T, class Column>
auto& values_of(Column& values) {
  if constexpr (std::is_same_v<T, double>) {
    return values.reals;
  } else if constexpr (std::is_same_v<T, int128>) {
    return values.wides;
  } else {
    return values.integers;
  }
}

template <class T>
using stored = std::conditional_t<std::is_same_v<T, double> || std::is_same_v<T, int128>, T, std::int64_t>;

template <class T>
concept fixed_width = std::is_arithmetic_v<T> || std::is_same_v<T, int128>;

/// Reads an argument as a parameter of type T.
template <class T>
struct reader {
  operand from;
  const bool* nulls = from.values->nulls.data();
  const stored<T>* numbers = values_of<T>(*from.values).data();

  bool stops(std::size_t row) const { return nulls[from.at(row)]; }
  T operator[](std::size_t row) const {
    const std::size_t i = from.at(row);
    if constexpr (fixed_width<T>) {
      return static_cast<T>(numbers[i]);
    } else if constexpr (std::is_same_v<T, date_time>) {
      return from.values->stored_as() == storage::wide ? calendar::from_nanos(from.values->wides[i])
                                                       : split_time(numbers[i], 1000);
    } else {
      return T{from.values->text(i)};
    }
  }
};

template <class T>
struct reader<std::optional<T>> {
  operand from;

  bool stops(std::size_t /*row*/) const { return false; }
  std::optional<T> operator[](std::size_t row) const {
    return from.is_null(row) ? std::nullopt : std::optional(reader<T>{from}[row]);
  }
};

template <class T>
class writer {
 public:
  writer(column& out, std::size_t /*count*/) : out_(out) {}

  void put_null(std::size_t /*row*/) { out_.push_null(); }
  void put(std::size_t /*row*/, const T& result) {
    if constexpr (std::is_same_v<T, date_time>) {
      calendar::push_timestamp(out_, result);
    } else if constexpr (std::is_same_v<T, packed_field>) {
      result.push_to(out_);
    } else {
      out_.push(std::string_view(result));
    }
  }

 private:
  column& out_;
};

template <fixed_width T>
class writer<T> {
 public:
  writer(column& out, std::size_t count) {
    out.nulls.resize_for_overwrite(count);
    values_of<T>(out).resize_for_overwrite(count);
    nulls_ = out.nulls.data();
    values_ = values_of<T>(out).data();
  }

  void put_null(std::size_t row) {
    nulls_[row] = true;
    values_[row] = 0;
  }
  void put(std::size_t row, T result) {
    nulls_[row] = false;
    values_[row] = result;
  }

 private:
  bool* nulls_;
  stored<T>* values_;
};

template <class T>
struct unwrapped {
  using type = T;
};
template <class T>
struct unwrapped<std::optional<T>> : unwrapped<T> {};
/// T without a reference or an optional.
template <class T>
using plain = typename unwrapped<std::remove_cvref_t<T>>::type;

template <class Result, class... Parameter>
struct signature {};

template <class Result, class... Parameter>
signature<Result, Parameter...> signature_of(Result (*)(Parameter...));
template <class Result, class Owner, class... Parameter>
signature<Result, Parameter...> signature_of(Result (Owner::*)(Parameter...));
template <class Result, class Owner, class... Parameter>
signature<Result, Parameter...> signature_of(Result (Owner::*)(Parameter...) const);
template <class Function>
auto signature_of(const Function&) -> decltype(signature_of(&Function::operator()));

template <class Result, class Function, class... Reader>
void run_rows(Function& function, std::size_t count, column& out, Reader... arguments) {
  writer<plain<Result>> results(out, count);
  for (std::size_t row = 0; row < count; ++row) {
    if ((arguments.stops(row) || ...)) {
      results.put_null(row);
    } else if constexpr (is_optional<Result>) {
      // GCC keeps a const optional on the stack, where reading it back stalls.
      Result result = function(arguments[row]...);
      result ? results.put(row, *result) : results.put_null(row);
    } else {
      results.put(row, function(arguments[row]...));
    }
  }
}

template <class Function, class Result, class... Parameter, std::size_t... I>
void run(Function& function, const kernel_input& in, column& out, signature<Result, Parameter...> /*shape*/,
         std::index_sequence<I...> /*positions*/) {
  run_rows<Result>(function, in.rows.count, out, reader<std::remove_cvref_t<Parameter>>{in.arguments[I]}...);
}

template <class Result, class... Parameter>
constexpr auto positions_of(signature<Result, Parameter...> /*shape*/) {
  return std::index_sequence_for<Parameter...>{};
}

}  // namespace detail

/// The kernel that applies a function of single values to every row. Parameters and the result are in the
/// C++ type of their storage; a timestamp may be a date_time, and a result a packed_field. A NULL argument
/// gives NULL unless its parameter is a std::optional; an empty optional result is NULL.
template <class Function>
kernel lift(Function function) {
  using shape = decltype(detail::signature_of(function));
  return [function = std::move(function)](const kernel_input& in, column& out) mutable {
    detail::run(function, in, out, shape{}, detail::positions_of(shape{}));
  };
}

}  // namespace functions

/// How a call is computed.
struct implementation {
  enum class method : std::uint8_t {
    /// Compute all the arguments, then `run`.
    kernel,
    /// The one argument's values, as they are.
    relabel,
    // These compute an argument only for the rows that reach it.
    all,
    any,
    first_case,
    first_set,
  };

  method how = method::kernel;
  functions::kernel run{};
  /// Whether a call on literals becomes a literal.
  bool folds = true;
};

}  // namespace weir::runtime
