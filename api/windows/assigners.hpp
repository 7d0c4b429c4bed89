#pragma once

#include <functional>
#include <string>

#include "weir/runtime/window/window_rule.hpp"

namespace weir {

/// Windows whose bounds are the same for all keys.
struct aligned_assigner {
  /// For people, and to tell whether stored state still fits.
  std::string text;
  /// Throws std::invalid_argument if the sizes make no sense.
  std::function<std::shared_ptr<const runtime::aligned_windows>(duration tick)> make;
};

/// Back to back, starting `offset` after multiples of `size` since 1970.
aligned_assigner tumbling(duration size, duration offset = {});

/// One of length `size` starts every `slide`.
aligned_assigner sliding(duration size, duration slide, duration offset = {});

/// Tumbling windows of `size` that also give their running total after every `step`.
aligned_assigner cumulating(duration size, duration step, duration offset = {});

/// From midnight to midnight in a zone such as "America/New_York", so 23 or 25 hours when the clocks change.
aligned_assigner calendar_days(std::string zone);

template <class Gap>
struct session_assigner {
  Gap gap;
};

/// A key's window stays open until it has had no record for `gap`.
inline session_assigner<duration> session(duration gap) { return {gap}; }

/// The same with a gap that `gap_of(record)` chooses.
template <class GapOf>
  requires(!std::is_convertible_v<GapOf, duration> && !std::is_arithmetic_v<GapOf>)
session_assigner<GapOf> session(GapOf gap_of) {
  return {std::move(gap_of)};
}

struct global_assigner {
  std::string text;
};

/// One endless window per key. It fires only by a trigger, or with `flush_at_end`.
inline global_assigner global(std::string text = "a global window") { return {std::move(text)}; }

template <class Assigner>
struct processing_time_assigner {
  Assigner assigner;
};

/// The same windows by the wall clock, as in `processing_time(tumbling(5s))`.
template <class Assigner>
processing_time_assigner<Assigner> processing_time(Assigner assigner) {
  return {std::move(assigner)};
}

namespace detail {

/// Which faster operator an assigner may allow.
enum class window_shape : std::uint8_t { aligned, session, other };

template <class Assigner>
inline constexpr window_shape shape_of = window_shape::other;
template <>
inline constexpr window_shape shape_of<aligned_assigner> = window_shape::aligned;
template <class Gap>
inline constexpr window_shape shape_of<session_assigner<Gap>> = window_shape::session;

template <class Assigner>
inline constexpr bool needs_event_time = !std::is_same_v<Assigner, global_assigner>;
template <class Assigner>
inline constexpr bool needs_event_time<processing_time_assigner<Assigner>> = false;

/// Such as "90s" or "1500ms". Checkpoints hold this text, so it may not change.
std::string duration_text(duration length);

// Each of these fills in `rule` and returns its text, or throws std::invalid_argument.

template <class Element>
std::string apply_assigner(const aligned_assigner& assigner, runtime::window_rule<Element>& rule,
                           duration tick) {
  rule.aligned = assigner.make(tick);
  return assigner.text;
}

template <class Element, class Gap>
std::string apply_assigner(const session_assigner<Gap>& assigner, runtime::window_rule<Element>& rule,
                           duration /*tick*/) {
  rule.merges = true;
  if constexpr (std::is_same_v<Gap, duration>) {
    if (assigner.gap.count() <= 0) throw std::invalid_argument("a session's gap must be above zero");
    rule.fixed_gap = assigner.gap.count();
    return "sessions with a gap of " + duration_text(assigner.gap);
  } else {
    rule.gap_of = [gap_of = assigner.gap](const Element& element) {
      return duration(std::invoke(gap_of, element)).count();
    };
    return "sessions with a dynamic gap";
  }
}

template <class Element>
std::string apply_assigner(const global_assigner& assigner, runtime::window_rule<Element>& /*rule*/,
                           duration /*tick*/) {
  return assigner.text;
}

/// The user's own: `assign(record, time)` returns a range of time_window, and `merges` may be true.
template <class Element, class Assigner>
  requires requires(const Assigner assigner, const Element element) { assigner.assign(element, timestamp()); }
std::string apply_assigner(const Assigner& assigner, runtime::window_rule<Element>& rule, duration /*tick*/) {
  if constexpr (requires { assigner.merges; }) rule.merges = assigner.merges;
  rule.custom = [assigner](const Element& element, runtime::ticks time, std::vector<runtime::window>& found) {
    for (const time_window& each : assigner.assign(element, runtime::to_timestamp(time))) {
      if (each.start >= each.end) throw error("its assigner gave a window that does not end after its start");
      found.push_back({runtime::to_ticks(each.start), runtime::to_ticks(each.end)});
    }
  };
  return "custom windows";
}

template <class Element, class Assigner>
std::string apply_assigner(const processing_time_assigner<Assigner>& wrapped,
                           runtime::window_rule<Element>& rule, duration tick) {
  rule.domain = time_domain::processing;
  return apply_assigner(wrapped.assigner, rule, tick) + " in processing time";
}

}  // namespace detail
}  // namespace weir
