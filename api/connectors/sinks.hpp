#pragma once

#include <vector>

#include "weir/api/streams/nodes.hpp"
#include "weir/runtime/sink/callback_sink.hpp"

namespace weir {

template <class Function>
class callback_sink {
 public:
  explicit callback_sink(Function function) : function_(std::move(function)) {}

  /// In a supervised job, delivers at once rather than after the checkpoint; a rollback then repeats records.
  callback_sink immediate() const {
    callback_sink changed = *this;
    changed.immediate_ = true;
    return changed;
  }

  template <class T>
  runtime::node sink_node() const {
    static_assert(
        std::is_invocable_v<Function&, const T&> || std::is_invocable_v<Function&, const T&, timestamp>,
        "a callback takes a const reference to the record, and optionally its timestamp");
    using operator_type = runtime::callback_sink<T, Function>;
    runtime::node added{.kind = runtime::operator_types::callback_sink, .single = true};
    added.make = detail::operator_factory<operator_type>(std::make_shared<Function>(function_),
                                                         std::make_shared<std::uint64_t>(0), immediate_);
    if (!immediate_) added.state = {"", &operator_type::describe};
    return added;
  }

 private:
  Function function_;
  bool immediate_ = false;
};

/// Calls `function(record)` or `function(record, timestamp)`, from one thread at a time.
template <class Function>
callback_sink<Function> callback(Function function) {
  return callback_sink<Function>(std::move(function));
}

/// Appends to `records`, which may be read once the job has ended.
template <class T>
auto to_vector(std::vector<T>& records) {
  return callback([&records](const T& record) { records.push_back(record); });
}

}  // namespace weir
