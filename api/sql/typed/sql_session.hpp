#pragma once

#include <functional>

#include "weir/api/job/job.hpp"
#include "weir/api/sql/sql_error.hpp"
#include "weir/api/sql/typed/record_bridge.hpp"
#include "weir/runtime/expressions/function_catalog.hpp"

namespace weir {
namespace sql {
class catalog;

/// A `std::string_view` parameter reads a STRING.
template <class T>
using held_as =
    std::conditional_t<std::is_same_v<std::decay_t<T>, std::string_view>, std::string, std::decay_t<T>>;

template <class Function, class Result, class... Parameters>
runtime::user_function describe_function(Function function,
                                         const std::function<Result(Parameters...)>* /*signature*/) {
  const auto call = [function](std::span<const runtime::sql_value> values) mutable {
    return [&]<std::size_t... I>(std::index_sequence<I...>) -> runtime::sql_value {
      if (((!runtime::is_optional<held_as<Parameters>> && runtime::is_null(values[I])) || ...)) return {};
      return sql_field<held_as<Result>>::to_value(
          function(sql_field<held_as<Parameters>>::from_value(values[I])...));
    }(std::index_sequence_for<Parameters...>{});
  };
  return {{sql_field<held_as<Parameters>>::type()...}, sql_field<held_as<Result>>::type(), call};
}

}  // namespace sql

/// Whether a function gives the same result whenever it gets the same arguments.
enum class determinism : std::uint8_t { deterministic, varying };

/// Flink SQL within a job. Statements add operators to the job, which runs them along with its typed
/// streams. A wrong statement throws sql_error.
class sql_session {
 public:
  explicit sql_session(const job& owner);
  sql_session(sql_session&& other) noexcept;
  sql_session& operator=(sql_session&& other) noexcept;
  ~sql_session();

  /// Runs CREATE, DROP and SET, and adds each INSERT to the job. Returns the text of any EXPLAIN.
  std::string execute(std::string_view script);

  /// Makes a stream a table, with a column for each field.
  template <class T, bool Timed>
  void create_table(const std::string& name, const stream<T, Timed>& rows) {
    add_table(name, rows.handle(), sql::bridge_for<T>(), {});
  }

  /// The same with the stream's event time as the time attribute `rowtime`, a TIMESTAMP_LTZ(3). It takes the
  /// place of the field of that name, or else is a last column.
  template <class T, bool Timed>
  void create_table(const std::string& name, const stream<T, Timed>& rows, const std::string& rowtime) {
    static_assert(Timed, "a time attribute needs a stream with event time: call event_time first");
    add_table(name, rows.handle(), sql::bridge_for<T>(), rowtime);
  }

  /// A scalar function. Its result is NULL for a NULL argument, unless that parameter is a std::optional.
  /// Each instance of an operator calls its own copy.
  template <class Function>
  void create_function(const std::string& name, Function function,
                       determinism is = determinism::deterministic) {
    using signature = decltype(std::function(function));
    add_function(name, sql::describe_function(std::move(function), static_cast<signature*>(nullptr)), is);
  }

  /// The rows of an insert-only query. Each field of `T` takes the column of its name.
  template <class T>
  stream<T> query(std::string_view text) {
    return stream<T>(add_query(text, sql::bridge_for<T>(), result_kind::rows));
  }

  /// The same for a query that selects one time attribute, which becomes the stream's event time.
  template <class T>
  timed_stream<T> timed_query(std::string_view text) {
    return timed_stream<T>(add_query(text, sql::bridge_for<T>(), result_kind::timed_rows));
  }

  /// The changes of any query.
  template <class T>
  stream<change<T>> changelog(std::string_view text) {
    return stream<change<T>>(add_query(text, sql::bridge_for<T, change<T>>(), result_kind::changes));
  }

 private:
  enum class result_kind : std::uint8_t { rows, timed_rows, changes };

  void add_table(const std::string& name, const stream_handle& rows, const sql::record_bridge& bridge,
                 const std::string& rowtime);
  void add_function(const std::string& name, runtime::user_function function, determinism is);
  stream_handle add_query(std::string_view text, const sql::record_bridge& bridge, result_kind kind);

  stream_handle job_;
  std::shared_ptr<detail::job_annotations> annotations_;
  std::unique_ptr<sql::catalog> known_;
};

}  // namespace weir
