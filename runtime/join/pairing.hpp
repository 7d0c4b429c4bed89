#pragma once

#include <optional>

#include "weir/runtime/operator/collector.hpp"
#include "weir/runtime/process/function_parts.hpp"

namespace weir {

/// Which records without a partner are kept. The other side then comes as a `std::optional`.
enum class join_kind : std::uint8_t { inner, left, right, full };

/// What the function of an interval or as-of join sees.
template <class Key, class Out>
class join_context : public process_context<Out> {
 public:
  join_context(runtime::operator_context& context, runtime::ticks time, const Key& key,
               runtime::ticks left_time, runtime::ticks right_time)
      : process_context<Out>(context, time), key_(key), left_time_(left_time), right_time_(right_time) {}

  const Key& key() const { return key_; }
  /// `timestamp::min()` for a side that is missing.
  timestamp left_timestamp() const { return runtime::to_timestamp(left_time_); }
  timestamp right_timestamp() const { return runtime::to_timestamp(right_time_); }

 private:
  const Key& key_;
  runtime::ticks left_time_;
  runtime::ticks right_time_;
};

namespace runtime {

constexpr bool keeps_left(join_kind kind) { return kind == join_kind::left || kind == join_kind::full; }
constexpr bool keeps_right(join_kind kind) { return kind == join_kind::right || kind == join_kind::full; }

template <bool MayBeMissing, class Record>
using join_argument = std::conditional_t<MayBeMissing, std::optional<Record>, Record>;

/// Hands a pair to the user's function, which either returns the result or takes a context to emit to.
template <join_kind Kind, class Function, bool Returns>
struct pairing {
  static constexpr join_kind kind = Kind;

  Function function;

  template <class Left, class Right, class Context>
  void operator()(const Left* left, const Right* right, Context& context) {
    if constexpr (Returns) {
      context.emit(typename Context::output(
          function(argument<keeps_right(Kind)>(left), argument<keeps_left(Kind)>(right))));
    } else {
      function(argument<keeps_right(Kind)>(left), argument<keeps_left(Kind)>(right), context);
    }
  }

 private:
  template <bool MayBeMissing, class Record>
  static decltype(auto) argument(const Record* record) {
    if constexpr (MayBeMissing) {
      return record != nullptr ? std::optional<Record>(*record) : std::optional<Record>();
    } else {
      return *record;
    }
  }
};

}  // namespace runtime
}  // namespace weir
