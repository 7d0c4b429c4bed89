#pragma once

#include "weir/api/streams/connected_streams.hpp"
#include "weir/runtime/join/as_of_join.hpp"
#include "weir/runtime/join/interval_join.hpp"

namespace weir {
namespace detail {

/// With no output type, named or declared, a join's function returns its result; otherwise it takes a
/// context.
template <join_kind Kind, class Out, class Function, class Left, class Right>
struct pairing_for {
  using output = output_t<Out, Function>;
  using type = runtime::pairing<Kind, Function, false>;
};

template <join_kind Kind, class Function, class Left, class Right>
  requires(!runtime::is_declared<runtime::output_of<Function>>)
struct pairing_for<Kind, void, Function, Left, Right> {
  using left = runtime::join_argument<runtime::keeps_right(Kind), Left>;
  using right = runtime::join_argument<runtime::keeps_left(Kind), Right>;
  static_assert(std::is_invocable_v<Function&, const left&, const right&>,
                "a join's function takes (left, right), with std::optional for a side that may be missing; "
                "to take a context as well, name the output type");
  using output = owned_result_t<Function, left, right>;
  using type = runtime::pairing<Kind, Function, true>;
};

/// What the joins of two keyed streams share. Each setting returns a changed copy.
template <class Derived, join_kind Kind, class Left, class Right>
class keyed_join {
  static_assert(keyed<Right>, "both streams of this join need key_by");
  static_assert(Left::timed && Right::timed, "both streams of this join need event time");
  using left_type = typename Left::record_type;
  using right_type = typename Right::record_type;

 public:
  keyed_join(const Left& first, const Right& second)
      : streams_{first.handle(), second.handle()}, inputs_(first.input(), second.input()) {}

  Derived left_late_output(const side_output<left_type>& tag) const {
    return with([&](Derived& join) { std::get<0>(join.inputs_).late_output = tag.name; });
  }
  Derived right_late_output(const side_output<right_type>& tag) const {
    return with([&](Derived& join) { std::get<1>(join.inputs_).late_output = tag.name; });
  }

 protected:
  Derived with(const auto& change) const {
    Derived changed = static_cast<const Derived&>(*this);
    change(changed);
    return changed;
  }

  template <template <class...> class Operator, class Out, class Function>
  auto add(runtime::node_kind kind, Function function, auto setting, const char* mistake) const {
    using pairs = pairing_for<Kind, Out, Function, left_type, right_type>;
    using out = typename pairs::output;
    using operator_type =
        Operator<out, typename pairs::type, typename Left::input_type, typename Right::input_type>;
    runtime::node added = node_for<out>(std::move(kind));
    feed_by_key(added, streams_, inputs_);
    added.make = operator_factory<operator_type>(inputs_, typename pairs::type{std::move(function)}, setting);
    added.state = {"", &operator_type::describe};
    added.mistake = mistake;
    added.waits_for_watermarks = true;
    return timed_stream<out>(streams_.front().add(std::move(added)));
  }

 private:
  std::vector<stream_handle> streams_;
  std::tuple<typename Left::input_type, typename Right::input_type> inputs_;
};

}  // namespace detail

/// Pairs records of the same key whose right timestamp minus the left lies within the bounds.
template <join_kind Kind, class Left, class Right>
class interval_joined : public detail::keyed_join<interval_joined<Kind, Left, Right>, Kind, Left, Right> {
 public:
  interval_joined(const Left& left, const Right& right, duration lower, duration upper)
      : interval_joined::keyed_join(left, right), lower_(lower), upper_(upper) {}

  interval_joined lower_exclusive() const {
    return this->with([](interval_joined& join) { join.skip_lower_ = true; });
  }
  interval_joined upper_exclusive() const {
    return this->with([](interval_joined& join) { join.skip_upper_ = true; });
  }

  /// Emits what `function(left, right)` returns or, with an output type as in `process<Out>`, calls
  /// `function(left, right, context)`. A pair has the later of its two timestamps.
  template <class Out = void, class Function>
  auto process(Function function) const {
    const runtime::time_bounds bounds{runtime::saturating_add(lower_.count(), skip_lower_ ? 1 : 0),
                                      runtime::saturating_subtract(upper_.count(), skip_upper_ ? 1 : 0)};
    return this->template add<runtime::interval_join, Out>(
        runtime::operator_types::interval_join, std::move(function), bounds,
        lower_ > upper_ ? "its lower bound is above its upper bound" : "");
  }

 private:
  duration lower_;
  duration upper_;
  bool skip_lower_ = false;
  bool skip_upper_ = false;
};

template <join_kind Kind, class Left, class Right>
class interval_join_start {
 public:
  interval_join_start(Left left, Right right) : left_(std::move(left)), right_(std::move(right)) {}

  /// Both bounds are inclusive, and either may be negative.
  interval_joined<Kind, Left, Right> between(duration lower, duration upper) const {
    return {left_, right_, lower, upper};
  }

 private:
  Left left_;
  Right right_;
};

/// Pairs each left record, once the watermark has passed it, with its key's latest right record at or
/// before its time.
template <join_kind Kind, class Left, class Right>
class as_of_joined : public detail::keyed_join<as_of_joined<Kind, Left, Right>, Kind, Left, Right> {
  static_assert(!runtime::keeps_right(Kind), "an as-of join is inner or left");

 public:
  as_of_joined(const Left& left, const Right& right) : as_of_joined::keyed_join(left, right) {}

  /// A right record serves for this long. Without a tolerance, each key keeps its last one for good.
  as_of_joined tolerance(duration limit) const {
    return this->with([&](as_of_joined& join) { join.tolerance_ = limit; });
  }

  /// As for an interval join. A pair has the left record's timestamp.
  template <class Out = void, class Function>
  auto process(Function function) const {
    return this->template add<runtime::as_of_join, Out>(
        runtime::operator_types::as_of_join, std::move(function), tolerance_.count(),
        tolerance_.count() < 0 ? "its tolerance cannot be negative" : "");
  }

 private:
  duration tolerance_ = duration::max();
};

}  // namespace weir
