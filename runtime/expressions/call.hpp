#pragma once

#include <optional>
#include <span>

#include "weir/runtime/expressions/function_catalog.hpp"
#include "weir/runtime/expressions/kernel.hpp"

namespace weir::runtime::functions {

inline const sql_type boolean_type{type_kind::boolean};
inline const sql_type int_type{type_kind::integer};
inline const sql_type bigint_type{type_kind::bigint};
inline const sql_type double_type{type_kind::float64};
inline const sql_type date_type{type_kind::date};
inline const sql_type string_type{type_kind::varchar, unlimited_length};
inline const sql_type bytes_type{type_kind::varbinary, unlimited_length};

/// Completes a call from its name, type, arguments, code and own determinism, and computes it if it can.
expression_ptr finish_call(expression made);

/// A call that is being bound. A function checks and casts its arguments, then says what it returns.
class call {
 public:
  call(const function_catalog& functions, std::string name, std::string_view syntax,
       std::vector<expression_ptr> given);

  const function_catalog& catalog;
  std::vector<expression_ptr> arguments;
  bool deterministic = true;
  /// False for a call that another function must still recognise when its arguments are literals.
  bool folds = true;

  const std::string& name() const { return name_; }
  std::size_t size() const { return arguments.size(); }
  const sql_type& type(std::size_t i) const { return arguments[i]->type; }

  /// Refuses the types of the arguments.
  [[noreturn]] void fail() const;
  void expect(bool fits) const {
    if (!fits) fail();
  }

  void cast(std::size_t i, const sql_type& to) { arguments[i] = catalog.cast(arguments[i], to); }
  /// Gives a bare NULL a type.
  void type_null(std::size_t i, const sql_type& to) {
    if (type(i).is(type_kind::null)) cast(i, to);
  }
  /// Casts every `step`th argument from `first` to the type that they have in common.
  sql_type unify(std::size_t first = 0, std::size_t step = 1);
  /// Supplies the argument at `i` if the call ends before it.
  call& with_default(std::size_t i, expression_ptr value);

  /// Nothing for an argument that is not a text literal.
  std::optional<std::string_view> literal_text(std::size_t i) const;
  std::optional<std::int64_t> literal_integer(std::size_t i) const;
  /// Which of the words an argument is, in any letter case.
  std::size_t keyword(std::size_t i, std::initializer_list<std::string_view> words) const;

  /// Checks that an argument suits a parameter of the C++ type T, and casts it to T's storage.
  template <class T>
  void take(std::size_t i);
  template <class T>
  void take_all(std::size_t first = 0) {
    for (std::size_t i = first; i < size(); ++i) take<T>(i);
  }

  expression_ptr returns(sql_type result, kernel run);
  expression_ptr returns(sql_type result, implementation::method how);

  /// Lifts a function whose C++ parameters say what it takes.
  template <class Function>
  expression_ptr applies(sql_type result, Function function) {
    take_each(decltype(detail::signature_of(function)){});
    return returns(std::move(result), lift(std::move(function)));
  }
  /// The same where its C++ result says what it gives: std::int32_t is INT, and text STRING.
  template <class Function>
  expression_ptr applies(Function function) {
    return applies(result_type(decltype(detail::signature_of(function)){}), std::move(function));
  }

 private:
  template <class Result, class... Parameter>
  void take_each(detail::signature<Result, Parameter...> /*shape*/) {
    [[maybe_unused]] std::size_t i = 0;
    (take<detail::plain<Parameter>>(i++), ...);
  }

  template <class Result, class... Parameter>
  static const sql_type& result_type(detail::signature<Result, Parameter...> /*shape*/) {
    using result = detail::plain<Result>;
    if constexpr (std::is_same_v<result, bool>) return boolean_type;
    if constexpr (std::is_same_v<result, std::int32_t>) return int_type;
    if constexpr (std::is_same_v<result, std::int64_t>) return bigint_type;
    return std::is_same_v<result, double> ? double_type : string_type;
  }

  std::string name_;
  std::string_view syntax_;
  std::vector<expression_ptr> given_;
};

template <>
void call::take<bool>(std::size_t i);
template <>
void call::take<std::int64_t>(std::size_t i);
template <>
void call::take<double>(std::size_t i);
template <>
void call::take<std::string_view>(std::size_t i);
template <>
void call::take<byte_view>(std::size_t i);
/// Casts a DATE, a TIME or an instant to the TIMESTAMP that the session's clock shows.
template <>
void call::take<date_time>(std::size_t i);

/// Binds a plain function of single values.
template <auto Function>
expression_ptr plain(call& bound) {
  return bound.applies(Function);
}

/// What `Compiled` makes of a text that seldom changes from row to row, such as a pattern.
template <class Compiled>
class cached {
 public:
  cached() = default;
  /// Refuses at once a literal that does not compile.
  cached(const call& bound, std::size_t argument) {
    if (const auto text = bound.literal_text(argument)) static_cast<void>(Compiled(*text));
  }

  const Compiled& operator()(std::string_view text) {
    if (!compiled_ || text != text_) {
      compiled_ = std::make_shared<const Compiled>(text);
      text_ = text;
    }
    return *compiled_;
  }

 private:
  std::string text_;
  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace weir::runtime::functions
