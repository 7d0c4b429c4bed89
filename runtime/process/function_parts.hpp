#pragma once

#include <tuple>
#include <vector>

#include "weir/runtime/codec/codec.hpp"
#include "weir/runtime/operator/stream_operator.hpp"

namespace weir {

/// What `open` may learn about its copy of a function.
struct instance_info {
  std::string name;
  std::uint32_t shard = 0;
  std::uint32_t shard_count = 1;
};

/// The parts of a user's function that it may leave out.
namespace runtime {

struct no_state {};

#define WEIR_OPTIONAL_MEMBER_TYPE(member)                                              \
  template <class Function>                                                            \
  struct member##_member : std::type_identity<no_state> {};                            \
  template <class Function>                                                            \
    requires requires { typename Function::member; }                                   \
  struct member##_member<Function> : std::type_identity<typename Function::member> {}; \
  template <class Function>                                                            \
  using member##_of = typename member##_member<Function>::type;

WEIR_OPTIONAL_MEMBER_TYPE(output)
WEIR_OPTIONAL_MEMBER_TYPE(state)
WEIR_OPTIONAL_MEMBER_TYPE(broadcast_state)
WEIR_OPTIONAL_MEMBER_TYPE(window_state)
WEIR_OPTIONAL_MEMBER_TYPE(key_state)
#undef WEIR_OPTIONAL_MEMBER_TYPE

template <class State>
inline constexpr bool is_declared = !std::is_same_v<std::remove_const_t<State>, no_state>;

/// Calls `use` with those of `states` that the function has declared.
void with_declared(const auto& use, auto&... states) {
  const auto if_declared = []<class State>(State& state) {
    if constexpr (is_declared<State>) {
      return std::tie(state);
    } else {
      return std::tuple<>();
    }
  };
  std::apply(use, std::tuple_cat(if_declared(states)...));
}

void open_function(auto& function, const operator_context& context) {
  if constexpr (requires { function.open(instance_info()); }) {
    function.open(instance_info{context.job.name, context.job.instance, context.job.instances});
  } else if constexpr (requires { function.open(); }) {
    function.open();
  }
}

void close_function(auto& function) {
  if constexpr (requires { function.close(); }) function.close();
}

/// `on_record` with one input, or `on_left` and `on_right` with two.
template <std::size_t Side, std::size_t Sides>
void call_for_side(auto& function, auto&... arguments) {
  if constexpr (Sides == 1) {
    function.on_record(arguments...);
  } else if constexpr (Side == 0) {
    function.on_left(arguments...);
  } else {
    function.on_right(arguments...);
  }
}

/// Whether `Function` has a member with the name of the one in `Decoy`. Deriving from both tells, even if
/// that is a template.
template <class Function, class Decoy>
constexpr bool shares_a_name() {
  if constexpr (std::is_class_v<Function> && !std::is_final_v<Function>) {
    struct both : Function, Decoy {};
    return !Decoy::template is_alone<both>;
  } else {
    return false;
  }
}

struct on_end_decoy {
  void on_end();
  template <class Both>
  static constexpr bool is_alone = requires { &Both::on_end; };
};

}  // namespace runtime
}  // namespace weir
