#pragma once

#include "weir/api/streams/owned.hpp"
#include "weir/api/windows/assigners.hpp"
#include "weir/api/windows/evictors.hpp"
#include "weir/api/windows/triggers.hpp"
#include "weir/runtime/window/general_operator.hpp"
#include "weir/runtime/window/pane_operator.hpp"
#include "weir/runtime/window/session_operator.hpp"
#include "weir/runtime/window/slice_operator.hpp"

namespace weir::detail {

/// All that has been said about a window, and the choice of the operator that runs it.
template <class... Inputs>
struct window_builder {
  using element = runtime::element_of<typename Inputs::record_type...>;
  using key_type = typename std::tuple_element_t<0, std::tuple<Inputs...>>::key_type;

  std::vector<stream_handle> streams;
  std::tuple<Inputs...> inputs;
  runtime::general_window_settings<element> settings{};
  runtime::eviction<element> evicts{};
  std::string text{};
  std::string mistake{};

  void check(const auto& part) {
    if constexpr (requires { part.mistake(); }) {
      if (mistake.empty()) mistake = part.mistake();
    }
  }

  /// For a function of an accumulator.
  template <window_shape Shape, bool Evicts, class Aggregate, class Function>
  stream_handle fold(const Aggregate& aggregate, const Function& function) const {
    runtime::node added = start_node<Function>();
    if constexpr (Evicts) {
      runtime::refolded_contents<element, Aggregate> contents{{evicts}, aggregate};
      use_general(added, contents, function);
    } else {
      if (settings.rule.merges && !runtime::mergeable<Aggregate>)
        added.mistake = "windows that merge need an aggregate with merge";
      const runtime::folded_contents<Aggregate> contents{aggregate};
      if (!try_aligned_fold<Shape>(added, aggregate, function) &&
          !try_session<Shape>(added, contents, function)) {
        use_general(added, contents, function);
      }
    }
    return finish(std::move(added));
  }

  /// For a function of the records themselves.
  template <window_shape Shape, class Function>
  stream_handle list(const Function& function) const {
    runtime::node added = start_node<Function>();
    const runtime::listed_contents<typename Inputs::record_type...> contents{evicts};
    using pane = runtime::listing_pane<key_type, typename Inputs::record_type...>;
    if (!try_panes<Shape, pane>(added, {}, function) && !try_session<Shape>(added, contents, function)) {
      use_general(added, contents, function);
    }
    return finish(std::move(added));
  }

 private:
  /// The faster operators have no timers or state to offer, and fire each window once.
  bool fires_once() const {
    return !settings.trigger.make && !evicts.before && !evicts.after && settings.lateness == 0 &&
           mistake.empty();
  }

  template <class Function>
  runtime::node start_node() const {
    require_owned<typename Function::output>();
    runtime::node added = node_for<typename Function::output>(
        sizeof...(Inputs) == 1 ? runtime::operator_types::window : runtime::operator_types::window_join);
    feed_by_key(added, streams, inputs);
    added.waits_for_watermarks = settings.rule.domain == time_domain::event && !settings.rule.is_global();
    added.shows_watermarks = Function::shows_watermarks;
    return added;
  }

  stream_handle finish(runtime::node added) const {
    if (!mistake.empty()) added.mistake = mistake;
    return streams.front().add(std::move(added));
  }

  template <window_shape Shape, class Aggregate, class Function>
  bool try_aligned_fold(runtime::node& added, const Aggregate& aggregate, const Function& function) const {
    if constexpr (Shape == window_shape::aligned && runtime::stateless_window_function<Function> &&
                  !runtime::never_exact<Aggregate>) {
      if (fires_once() && runtime::merges_exactly(aggregate)) {
        use_slices(added, aggregate, function);
        return true;
      }
    }
    if constexpr (runtime::always_exact<Aggregate>) {
      return false;
    } else {
      return try_panes<Shape, runtime::folding_pane<key_type, Aggregate>>(added, aggregate, function);
    }
  }

  template <class Aggregate, class Function>
  void use_slices(runtime::node& added, const Aggregate& aggregate, const Function& function) const {
    using input = std::tuple_element_t<0, std::tuple<Inputs...>>;
    using operator_type = runtime::slice_operator<input, Aggregate, Function>;
    const input& source = std::get<0>(inputs);
    // A side output needs the records themselves.
    const bool combined = source.late_output.empty() && source.unassigned_output.empty();
    added.make =
        operator_factory<operator_type>(source, aggregate, function, settings.rule.aligned, combined);
    added.state = {text, &operator_type::describe};
    if (!combined) return;
    for (runtime::edge& link : added.inputs)
      runtime::combine_slices(link, source, aggregate, settings.rule.aligned);
  }

  template <window_shape Shape, class Pane, class Function>
  bool try_panes(runtime::node& added, const typename Pane::tools& tools, const Function& function) const {
    if constexpr (Shape == window_shape::aligned && runtime::stateless_window_function<Function>) {
      if (fires_once()) {
        added.make = operator_factory<runtime::pane_operator<Pane, Function, Inputs...>>(
            inputs, tools, function, settings.rule.aligned);
        added.state = {text, &Pane::describe};
        return true;
      }
    }
    return false;
  }

  template <window_shape Shape, class Contents, class Function>
  bool try_session(runtime::node& added, const Contents& contents, const Function& function) const {
    if constexpr (Shape == window_shape::session && runtime::stateless_window_function<Function>) {
      if (fires_once()) {
        using operator_type = runtime::session_operator<Contents, Function, Inputs...>;
        added.make = operator_factory<operator_type>(inputs, contents, function, settings.rule);
        added.state = {text, &operator_type::describe};
        return true;
      }
    }
    return false;
  }

  template <class Contents, class Function>
  void use_general(runtime::node& added, const Contents& contents, const Function& function) const {
    using operator_type = runtime::general_operator<Contents, Function, Inputs...>;
    using rule = runtime::trigger_rule<element>;
    auto complete = settings;
    if (!complete.trigger.make) {
      complete.trigger = settings.rule.is_global()                    ? rule::of(never_trigger{})
                         : settings.rule.domain == time_domain::event ? rule::of(event_time_trigger{})
                                                                      : rule::of(processing_time_trigger{});
    }
    if (settings.rule.merges && !complete.trigger.can_merge)
      added.mistake = "windows that merge need a trigger with on_merge";
    if (settings.rule.merges && runtime::is_declared<typename Function::window_state>) {
      added.mistake = "windows that merge have no per-window state";
    }
    added.make = operator_factory<operator_type>(inputs, contents, function, complete);
    added.state = {text + " kept for " + duration_text(duration(settings.lateness)),
                   [trigger = complete.trigger] { return operator_type::describe(trigger); }};
    added.shows_watermarks = true;
  }
};

template <bool Timed, class Assigner, class... Inputs>
window_builder<Inputs...> start_window(const Assigner& assigner, std::vector<stream_handle> streams,
                                       std::tuple<Inputs...> inputs) {
  static_assert(
      Timed || !needs_event_time<Assigner>,
      "an event-time window needs event time: call event_time first, or use weir::processing_time(...)");
  window_builder<Inputs...> builder{std::move(streams), std::move(inputs)};
  try {
    if constexpr (requires { apply_assigner(assigner, builder.settings.rule, duration()); }) {
      builder.text = apply_assigner(assigner, builder.settings.rule, builder.streams.front().tick());
    } else {
      static_assert(runtime::never<Assigner>,
                    "window takes an assigner, such as weir::tumbling(10s), or a class with "
                    "assign(record, timestamp) const");
    }
  } catch (const std::invalid_argument& wrong) {
    builder.mistake = wrong.what();
  }
  return builder;
}

/// The settings that windows on one stream and on two share. Each returns a changed copy.
template <class Derived, class... Inputs>
class window_options {
 public:
  using element = typename window_builder<Inputs...>::element;

  explicit window_options(window_builder<Inputs...> builder) : builder_(std::move(builder)) {}

  /// Decides when a window fires, in place of the default of once at its end.
  template <class Trigger>
  Derived trigger(Trigger chosen) const {
    auto changed = builder_;
    changed.check(chosen);
    changed.settings.trigger = runtime::trigger_rule<element>::of(std::move(chosen));
    return Derived(std::move(changed));
  }

  /// Keeps a window this long after its end; each record in that time fires it again.
  Derived allowed_lateness(duration lateness) const {
    auto changed = builder_;
    if (lateness.count() < 0) changed.mistake = "the allowed lateness cannot be negative";
    changed.settings.lateness = lateness.count();
    return Derived(std::move(changed));
  }

  /// At the end of the input, fires the count and global windows that hold records in no result yet.
  Derived flush_at_end() const {
    auto changed = builder_;
    changed.settings.flush_at_end = true;
    return Derived(std::move(changed));
  }

 protected:
  template <class Evictor>
  window_builder<Inputs...> with_evictor(Evictor evictor, evict when) const {
    auto changed = builder_;
    changed.check(evictor);
    (when == evict::before ? changed.evicts.before : changed.evicts.after) = std::move(evictor);
    return changed;
  }

  template <std::size_t Side>
  Derived with_late_output(const std::string& name) const {
    auto changed = builder_;
    std::get<Side>(changed.inputs).late_output = name;
    return Derived(std::move(changed));
  }

  window_builder<Inputs...> builder_;
};

/// Gives a user's `function(contents..., context)` the shape of a window function.
template <class Key, class Out, class Function>
struct process_window : runtime::window_function<Out> {
  using window_state = runtime::window_state_of<Function>;
  using key_state = runtime::key_state_of<Function>;
  static constexpr bool shows_watermarks = true;
  static constexpr bool has_on_clear = requires(
      Function user, window_context<Key, Out, window_state, key_state>& context) { user.on_clear(context); };

  Function function;

  void open(const runtime::operator_context& context) { runtime::open_function(function, context); }
  void close() { runtime::close_function(function); }
  void on_clear(auto& context) { function.on_clear(context); }
  void operator()(auto&... arguments) { function(arguments...); }
};

}  // namespace weir::detail
