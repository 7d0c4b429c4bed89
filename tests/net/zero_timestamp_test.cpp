#include "weir/runtime/kafka/zero_timestamp.hpp"

#include <array>

#include "support/catch.hpp"

namespace weir::runtime {
namespace {

TEST_CASE("only the field that the accessor reads is set to timestamp 0") {
  using fields = std::array<std::int64_t, 4>;
  constexpr std::int64_t placeholder = zero_timestamp_placeholder;
  const fields original{7, placeholder, placeholder, placeholder};
  fields message = original;
  const auto clear_timestamp = [&](std::size_t max_offset,
                                   const std::function<std::int64_t()>& get_timestamp) {
    return clear_timestamp_field(reinterpret_cast<std::byte*>(message.data()), max_offset, get_timestamp);
  };

  CHECK_FALSE(clear_timestamp(sizeof(message), [] { return placeholder; }));
  CHECK(message == original);
  CHECK_FALSE(clear_timestamp(2 * sizeof(std::int64_t), [&] { return message[2]; }));
  CHECK(message == original);
  CHECK(clear_timestamp(sizeof(message), [&] { return message[2]; }));
  CHECK(message == fields{7, placeholder, 0, placeholder});
}

}  // namespace
}  // namespace weir::runtime
