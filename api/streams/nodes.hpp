#pragma once

#include "weir/api/streams/handle.hpp"
#include "weir/runtime/operator/inputs.hpp"
#include "weir/runtime/process/function_parts.hpp"

/// What the builders share in making graph nodes.
namespace weir::detail {

/// Makes each instance from copies of the arguments.
template <class Operator, class... Arguments>
auto operator_factory(Arguments... arguments) {
  return [arguments...](runtime::operator_context& context) -> std::unique_ptr<runtime::stream_operator> {
    return std::make_unique<Operator>(context, arguments...);
  };
}

template <class Out>
runtime::node node_for(runtime::node_kind kind) {
  return {.kind = std::move(kind), .outputs = {{"", runtime::record_batch<Out>::type()}}};
}

/// Feeds `consumer` with one stream per input, each routed by its key.
template <class... Inputs>
void feed_by_key(runtime::node& consumer, const std::vector<stream_handle>& streams,
                 const std::tuple<Inputs...>& inputs) {
  using key_type = typename std::tuple_element_t<0, std::tuple<Inputs...>>::key_type;
  static_assert((std::is_same_v<key_type, typename Inputs::key_type> && ...),
                "both streams must have the same key type");
  std::uint32_t side = 0;
  const auto feed = [&]<class Input>(const Input& input) {
    streams.front().require_same_job(streams[side]);
    const auto key_at = [input](const runtime::batch& rows, std::size_t row) {
      decltype(auto) key = input.key(runtime::as_records<typename Input::record_type>(rows).records[row]);
      runtime::shown_key shown{runtime::hash_key(key)};
      runtime::append_text(shown.text, key);
      return shown;
    };
    streams[side].feed(
        consumer,
        {.from = {}, .side = side, .route = runtime::routing::by_key, .hash_keys = input, .key_at = key_at});
    ++side;
  };
  std::apply([&](const auto&... input) { (feed(input), ...); }, inputs);
  consumer.single = std::is_same_v<key_type, runtime::no_key>;
}

/// `Out` if it is given, otherwise the function's `output`.
template <class Out, class Function>
struct chosen_output {
  using type = std::conditional_t<std::is_void_v<Out>, runtime::output_of<Function>, Out>;
  static_assert(runtime::is_declared<type>,
                "name the output type, as in process<Out>(...), or declare `using output = ...;`");
};

template <class Out, class Function>
using output_t = typename chosen_output<Out, Function>::type;

/// A string view or C string that a function returns would dangle in a batch, so it is kept as a string.
template <class Result>
using owned_t = std::conditional_t<std::is_same_v<std::decay_t<Result>, std::string_view> ||
                                       std::is_same_v<std::decay_t<Result>, const char*>,
                                   std::string, std::decay_t<Result>>;

template <class Function, class... Arguments>
using result_t = owned_t<std::invoke_result_t<Function&, const Arguments&...>>;

}  // namespace weir::detail
