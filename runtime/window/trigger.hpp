#pragma once

#include <memory>

#include "weir/runtime/operator/stream_operator.hpp"
#include "weir/runtime/window/window_book.hpp"

namespace weir {

/// Firing calls the window function; purging empties the window but keeps it and its timers.
enum class trigger_result : std::uint8_t { wait = 0, fire = 1, purge = 2, fire_and_purge = 3 };

/// What a trigger sees of one key's window. Its timers belong to that window.
class trigger_context {
 public:
  trigger_context(const runtime::operator_context& context, runtime::window_book& book, runtime::window_id id)
      : context_(context), book_(book), id_(id) {}

  time_window window() const { return book_[id_].bounds.shown(); }
  /// The last instant in the window; `timestamp::max()` for the global one.
  timestamp window_last() const { return runtime::to_timestamp(book_[id_].bounds.last()); }
  /// Which clock ends the window.
  time_domain window_domain() const { return book_.domain(); }
  timestamp watermark() const { return runtime::to_timestamp(context_.watermark); }
  timestamp processing_time() const { return runtime::to_timestamp(context_.now); }

  void set_timer(timestamp time, time_domain domain = time_domain::event) {
    book_.set_timer(domain, id_, runtime::to_ticks(time));
  }
  void cancel_timer(timestamp time, time_domain domain = time_domain::event) {
    book_.cancel_timer(domain, id_, runtime::to_ticks(time));
  }

 private:
  const runtime::operator_context& context_;
  runtime::window_book& book_;
  runtime::window_id id_;
};

namespace runtime {

/// A trigger with its state for each window, its type erased.
template <class Element>
class trigger_runner {
 public:
  trigger_runner() = default;
  trigger_runner(const trigger_runner&) = delete;
  trigger_runner& operator=(const trigger_runner&) = delete;
  virtual ~trigger_runner() = default;

  virtual void begin(window_id id) = 0;
  virtual trigger_result on_record(window_id id, const Element& element, ticks time,
                                   trigger_context& context) = 0;
  virtual trigger_result on_timer(window_id id, ticks time, time_domain domain, trigger_context& context) = 0;
  virtual void on_merge(window_id into, std::span<const window_id> merged, trigger_context& context) = 0;
  virtual void on_clear(window_id id, trigger_context& context) = 0;
  virtual void write(window_id id, byte_writer& out) const = 0;
  /// With `no_id`, it reads past the state.
  virtual void read(window_id id, byte_reader& in) = 0;
};

template <class Trigger>
concept merging_trigger = requires(Trigger trigger, typename Trigger::state state, trigger_context& context) {
  trigger.on_merge(state, std::span<const typename Trigger::state>(), context);
};

template <class Element, class Trigger>
class typed_trigger final : public trigger_runner<Element> {
  using state = typename Trigger::state;

 public:
  explicit typed_trigger(Trigger trigger) : trigger_(std::move(trigger)) {}

  void begin(window_id id) override {
    if (id >= states_.size()) states_.resize(id + 1);
  }

  trigger_result on_record(window_id id, const Element& element, ticks time,
                           trigger_context& context) override {
    return trigger_.on_record(element, to_timestamp(time), states_[id], context);
  }

  trigger_result on_timer(window_id id, ticks time, time_domain domain, trigger_context& context) override {
    if constexpr (requires { trigger_.on_timer(timestamp(), domain, states_[id], context); }) {
      return trigger_.on_timer(to_timestamp(time), domain, states_[id], context);
    } else {
      return trigger_result::wait;
    }
  }

  void on_merge(window_id into, std::span<const window_id> merged, trigger_context& context) override {
    if constexpr (merging_trigger<Trigger>) {
      merging_.clear();
      for (const window_id id : merged) merging_.push_back(states_[id]);
      trigger_.on_merge(states_[into], std::span<const state>(merging_.data(), merging_.size()), context);
    }
  }

  void on_clear(window_id id, trigger_context& context) override {
    if constexpr (requires { trigger_.on_clear(states_[id], context); })
      trigger_.on_clear(states_[id], context);
    states_[id] = state();
  }

  void write(window_id id, byte_writer& out) const override { out.write(states_[id]); }

  void read(window_id id, byte_reader& in) override {
    auto stored = in.read<state>();
    if (id == no_id) return;
    begin(id);
    states_[id] = std::move(stored);
  }

 private:
  Trigger trigger_;
  buffer<state> states_;
  buffer<state> merging_;
};

/// A trigger as the pipeline holds it.
template <class Element>
struct trigger_rule {
  std::function<std::unique_ptr<trigger_runner<Element>>()> make;
  schema (*describe)() = nullptr;
  bool can_merge = false;

  template <class Trigger>
  static trigger_rule of(Trigger trigger) {
    return {[trigger]() -> std::unique_ptr<trigger_runner<Element>> {
              return std::make_unique<typed_trigger<Element, Trigger>>(trigger);
            },
            &codec<typename Trigger::state>::describe, merging_trigger<Trigger>};
  }
};

}  // namespace runtime
}  // namespace weir
