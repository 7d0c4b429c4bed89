#pragma once

#include <map>

#include "pipelines.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"

/// What the tests on real threads and directories share.
namespace weir::test {

using steps = std::function<flow(const flow&)>;

flow window_sums(const flow& input);

/// A job of `between` from a push handle to a vector. It keeps its notices.
struct pushed_job {
  pushed_job(options chosen, const steps& between, probe at_sink = no_probe);

  /// Pushes the events with these ids.
  void push(std::uint64_t first, std::uint64_t last) const;
  summary stop_after(std::uint64_t first, std::uint64_t last) const;
  summary finish_with(std::uint64_t first, std::uint64_t last) const;

  job built;
  push_handle<event> input;
  events results;
  std::string notices;
};

/// The sorted results of the first `count` events when nothing goes wrong.
events undisturbed(const steps& between, std::uint64_t count);

events together(events first, const events& second);

/// Throws "injected" at the event with this id, so many times in all.
probe failing_at(std::int64_t id, int times = 1);

/// Fails the test if that takes very long.
void wait_until(const std::function<bool()>& holds);

/// Every file and folder below `folder`, with its bytes.
std::map<std::string, std::string> contents_of(const std::string& folder);

}  // namespace weir::test
