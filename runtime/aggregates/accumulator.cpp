#include "weir/runtime/aggregates/aggregate_state.hpp"
#include "weir/runtime/codec/codec.hpp"

namespace weir {
namespace runtime {

accumulator::overflow* accumulator::copy(const overflow& from) { return new overflow(from); }

void accumulator::overflow_deleter::operator()(overflow* gone) const { delete gone; }

std::int64_t aggregates::count_value(value_counts& counts, std::string_view bytes, std::int64_t change) {
  const auto found = counts.find(bytes);
  if (found == counts.end()) {
    if (change != 0) counts.emplace(packed_key(bytes), occurrences{change, std::ssize(counts)});
    return 0;
  }
  const std::int64_t before = std::exchange(found->second.count, found->second.count + change);
  if (found->second.count == 0) counts.erase(found);
  return before;
}

}  // namespace runtime

void codec<runtime::accumulator>::write(byte_writer& out, const runtime::accumulator& state) {
  out.write(state.words, state.rest != nullptr);
  if (state.rest) out.write(state.rest->words, state.rest->collections);
}

void codec<runtime::accumulator>::read(byte_reader& in, runtime::accumulator& state) {
  in.read(state.words);
  state.rest.reset(in.read<bool>() ? new runtime::accumulator::overflow() : nullptr);
  if (state.rest) in.read(state.rest->words, state.rest->collections);
}

}  // namespace weir
