#include <numeric>

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/scoped_actor.hpp>

#include <weir/caf.hpp>

#include "support/catch.hpp"

using namespace std::chrono_literals;
using namespace weir;

namespace {

struct users_system {
  caf::actor_system_config config;
  caf::actor_system system{config};
  caf::scoped_actor self{system};

  caf::error ask(const caf::actor& receiver, auto message, duration patience = 30s) {
    caf::error failure;
    self->request(receiver, patience, std::move(message))
        .receive([] {}, [&](caf::error& why) { failure = why; });
    return failure;
  }
};

/// Sends the numbers from `next` on in tens, each ten once the last is taken.
void feed(caf::event_based_actor* self, const caf::actor& inlet, int next, int end) {
  if (next == end) return self->send(inlet, caf::close_atom::value);
  records<int> ten{std::vector<int>(10)};
  std::iota(ten.items.begin(), ten.items.end(), next);
  self->request(inlet, 30s, std::move(ten)).then([=] { feed(self, inlet, next + 10, end); });
}

}  // namespace

TEST_CASE_METHOD(users_system, "records go from an actor through a job to an actor, each once and in order") {
  const bool supervised = GENERATE(false, true);
  std::vector<int> results;
  // CAF reads through a null pointer when it spawns a function with no arguments.
  const auto append_to = [](caf::event_based_actor* /*self*/, std::vector<int>* all) -> caf::behavior {
    return {[all](const records<int>& given) {
      all->insert(all->end(), given.items.begin(), given.items.end());
    }};
  };
  const caf::actor receiver = system.spawn(append_to, &results);
  std::atomic<bool> crashes = supervised;
  const push_handle<int> input(7);
  job pipeline({.threads = 2, .batch_size = 3, .supervise = supervised, .replay_log_bytes = 0});
  pipeline.read(input)
      .map([&](int n) { return n == 200 && crashes.exchange(false) ? throw error("crash") : n; })
      .write(to_actor(receiver));
  system.spawn(feed, spawn_inlet(system, input), 0, 300);
  CHECK(pipeline.run().rollbacks == (supervised ? 1 : 0));

  std::vector<int> expected(300);
  std::iota(expected.begin(), expected.end(), 0);
  CHECK(results == expected);
}

TEST_CASE_METHOD(users_system,
                 "an inlet answers only once there is room, and refuses records after the end") {
  const push_handle<int> input(3);
  const caf::actor inlet = spawn_inlet(system, input);
  CHECK(!ask(inlet, records<int>{{1}, timestamp(5s)}));
  CHECK(bool(ask(inlet, records<int>{{2, 3}}, 20ms) == caf::sec::request_timeout));

  std::vector<std::pair<int, timestamp>> results;
  job pipeline;
  pipeline.read(input)
      .event_time([](int) { return timestamp(9s); }, explicit_watermarks())
      .process<std::pair<int, timestamp>>(
          [](int n, auto& context) { context.emit({n, context.watermark()}); })
      .write(to_vector(results));
  const job_handle running = pipeline.start();
  CHECK(!ask(inlet, caf::close_atom::value));
  running.wait();
  CHECK(results == decltype(results){{1, timestamp::min()}, {2, timestamp(5s)}, {3, timestamp(5s)}});
  CHECK_THAT(system.render(ask(inlet, records<int>{{4}})), ContainsSubstring("the stream has ended"));
}

TEST_CASE_METHOD(users_system, "a receiver that does not answer holds the job back") {
  job pipeline({.batch_size = 10});
  pipeline.read(generate(1'000'000, [](std::uint64_t i) { return static_cast<int>(i); }))
      .write(to_actor(caf::actor(self)));
  const job_handle running = pipeline.start();
  caf::response_promise unanswered;
  self->receive([&](const records<int>& /*first*/) { unanswered = self->make_response_promise(); });
  CHECK_FALSE(running.wait_for(50ms));
  CHECK(running.current().records_in < 10'000);
  unanswered.deliver(caf::make_error(caf::sec::runtime_error, std::string("disk full")));
  CHECK_THROWS_WITH(running.wait(), ContainsSubstring("disk full"));
}

TEST_CASE_METHOD(users_system, "a receiver that has ended fails the job") {
  job pipeline;
  pipeline.read(from({1})).write(
      to_actor(system.spawn([](caf::event_based_actor* /*ends_at_once*/, int) {}, 0)));
  CHECK_THROWS_WITH(pipeline.run(), ContainsSubstring("did not take its records"));
  CHECK_THROWS_AS(pipeline.read(from({1})).write(to_actor({})), pipeline_error);
}

// The sanitizer preset turns the assertions on explicitly.
#ifndef __SANITIZE_ADDRESS__
TEST_CASE_METHOD(users_system, "a function without arguments can be spawned in an unoptimised build") {
  const caf::actor receiver =
      system.spawn([]() -> caf::behavior { return {[](const records<int>& /*given*/) {}}; });
  CHECK_FALSE(ask(receiver, records<int>{{1}}));
}
#endif
