#include "events.hpp"

namespace test {

scenario::scenario(dice& roll) : roll_(roll) {
  job_.options.threads = roll.between(1, 5);
  job_.options.batch_size = std::array{1, 2, 7, 4096}.at(roll.between(0, 3));
  job_.options.supervise = roll.between(0, 2) == 0;
}

weir::timed_stream<event> scenario::read(const std::vector<event>& events, std::int64_t disorder) {
  const auto source = job_.options.supervise
                          ? job_.read(pushed_.emplace_back(weir::push_handle<event>(), events).first)
                          : job_.read(weir::from(events));
  return source.event_time(&event::time, weir::disorder(weir::duration(disorder)));
}

void scenario::collect(const weir::timed_stream<result>& stream, results& into) {
  stream.write(weir::to_vector(into));
}

weir::summary scenario::run() {
  if (!job_.options.supervise)
    return roll_.between(0, 1) == 0 ? job_.run() : weir::test_harness(job_).finish();
  weir::test_harness harness(job_);
  for (auto& input : pushed_) std::reverse(input.second.begin(), input.second.end());
  while (
      std::any_of(pushed_.begin(), pushed_.end(), [](const auto& input) { return !input.second.empty(); })) {
    auto& [handle, rest] = pushed_.at(roll_.between(0, static_cast<int>(pushed_.size()) - 1));
    for (int burst = roll_.between(1, 25); burst > 0 && !rest.empty(); --burst, rest.pop_back())
      handle.push(rest.back());
    harness.settle();
    if (roll_.between(0, 1) == 0) harness.restore(roll_.between(1, 5));
  }
  return harness.finish();
}

}  // namespace test
