#include <future>
#include <numeric>
#include <thread>

#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>

#include <weir/async.hpp>

#include "support/catch.hpp"

namespace asio = boost::asio;
using namespace std::chrono_literals;
using namespace weir;

namespace {

using lookup = std::function<asio::awaitable<int>(const int&)>;

asio::awaitable<void> pause_for(duration length) {
  asio::steady_timer timer(co_await asio::this_coro::executor, length);
  co_await timer.async_wait(asio::use_awaitable);
}

std::vector<int> first_numbers(std::size_t count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

asio::awaitable<int> refuse_odd(const int& n) {
  if (n % 2 == 1) throw std::runtime_error("odd");
  co_return n;
}

/// Holds an object of the event loop, as a client with a connection does.
struct client_with_timer {
  std::shared_ptr<std::vector<std::string>> events;
  std::shared_ptr<asio::steady_timer> timer{};

  void open() const { events->emplace_back("open"); }
  void close() const { events->emplace_back("close"); }

  void operator()(int n, const reply<std::vector<int>>& done, const asio::any_io_executor& executor) {
    if (!timer) timer = std::make_shared<asio::steady_timer>(executor, 1h);
    timer->async_wait([](auto /*cancelled*/) {});
    if (n < 0) asio::post(executor, [] { throw std::runtime_error("stray"); });
    if (n >= 0) done(std::vector<int>(n, n));
  }
};

}  // namespace

TEST_CASE("coroutines run side by side, up to the capacity, and keep their order") {
  int running = 0;
  int most_running = 0;
  const lookup slow = [&](const int& n) -> asio::awaitable<int> {
    most_running = std::max(most_running, ++running);
    co_await pause_for(n % 7 * 200us + 1ms);
    --running;
    co_return n;
  };
  std::vector<int> results;
  job pipeline({.threads = 2, .batch_size = 64});
  pipeline.read(from(first_numbers(500))).map_async(slow, {.capacity = 50}).write(to_vector(results));
  pipeline.run();
  CHECK(results == first_numbers(500));
  CHECK(most_running > 1);
  CHECK(most_running <= 50);
}

TEST_CASE("a call that fails for good ends the job with its message") {
  job pipeline;
  pipeline.read(from({0, 1})).map_async(lookup(refuse_odd)).name("lookup").write(callback([](int) {}));
  CHECK_THROWS_WITH(pipeline.run(), "operator 'lookup' failed: odd");
}

TEST_CASE("failed calls can go to a side output, and are counted") {
  const side_output<dead_letter<int>> failed{"failed"};
  std::vector<int> results;
  std::vector<dead_letter<int>> letters;
  job pipeline;
  const auto looked_up = pipeline.read(from({0, 1, 2})).map_async(lookup(refuse_odd), {}, failed);
  looked_up.write(to_vector(results));
  looked_up.side(failed).write(to_vector(letters));
  CHECK(pipeline.run().left_out(left_out::failed) == 1);
  CHECK(results == std::vector{0, 2});
  REQUIRE(letters.size() == 1);
  CHECK(letters[0].record == 1);
  CHECK(letters[0].error == "odd");
}

TEST_CASE("a timeout cancels the coroutine, and a substitute takes its place") {
  std::promise<void> cancelled;
  const auto hang = [&](int n) -> asio::awaitable<std::optional<int>> {
    try {
      co_await pause_for(1h);
    } catch (const boost::system::system_error&) {
      cancelled.set_value();
    }
    co_return n;
  };
  const auto substitute = [](int n, const std::exception& why) {
    return dynamic_cast<const timeout_error*>(&why) != nullptr ? std::optional(-n) : std::nullopt;
  };
  const push_handle<int> input;
  std::vector<int> results;
  job pipeline;
  pipeline.read(input).flat_map_async(hang, {.timeout = 5ms}, substitute).write(to_vector(results));
  const job_handle running = pipeline.start();
  input.push(4);
  CHECK(cancelled.get_future().wait_for(30s) == std::future_status::ready);
  running.drain();
  CHECK(results == std::vector{-4});
}

TEST_CASE("cancelling a job destroys its suspended coroutines") {
  std::promise<std::weak_ptr<int>> started;
  const lookup hang = [&](const int& n) -> asio::awaitable<int> {
    const auto local = std::make_shared<int>();
    started.set_value(local);
    co_await pause_for(1h);
    co_return n;
  };
  job pipeline;
  pipeline.read(from({1})).map_async(hang, {.timeout = 1h}).write(callback([](int) {}));
  std::weak_ptr<int> local;
  {
    const job_handle running = pipeline.start();
    local = started.get_future().get();
  }
  CHECK(local.expired());
}

TEST_CASE("a handler may answer from another thread, twice, or after the job") {
  std::vector<std::pair<std::jthread, reply<int>>> services;
  const auto call = [&, attempts = 0](int n, const reply<int>& done) mutable {
    if (++attempts == 1) throw std::runtime_error("not yet");
    services.emplace_back(std::jthread([n, done] {
                            done(n);
                            done.fail("too late");
                          }),
                          done);
  };
  std::vector<int> results;
  job pipeline;
  pipeline.read(from({1, 2, 3}))
      .map_async<int>(call, {.retry = {.attempts = 2, .delay = 1ms}})
      .write(to_vector(results));
  pipeline.run();
  services.front().second(9);
  CHECK(results == std::vector{1, 2, 3});
}

TEST_CASE("a function class is opened and closed, and may keep objects of its event loop") {
  const client_with_timer client{std::make_shared<std::vector<std::string>>()};
  std::vector<int> results;
  const auto run_on = [&](std::vector<int> input) {
    job pipeline;
    pipeline.read(from(std::move(input))).flat_map_async<int>(client).write(to_vector(results));
    pipeline.run();
  };
  run_on({2, 0, 1});
  CHECK(results == std::vector{2, 2, 1});
  CHECK(*client.events == std::vector<std::string>{"open", "close"});
  CHECK_THROWS_WITH(run_on({-1}), ContainsSubstring("stray"));
}

TEST_CASE("a supervised job gives each result once through rollbacks") {
  std::atomic<int> calls = 0;
  const lookup flaky = [&](const int& n) -> asio::awaitable<int> {
    const int count = ++calls;
    co_await pause_for(1ms);
    if (count == 150 || count == 400) throw std::runtime_error("outage");
    co_return n;
  };
  std::vector<int> results;
  job pipeline({.threads = 2, .batch_size = 8, .checkpoint_interval = 2ms, .supervise = true});
  pipeline.read(from(first_numbers(500))).map_async(flaky, {.capacity = 20}).write(to_vector(results));
  CHECK(pipeline.run().rollbacks == 2);
  CHECK(results == first_numbers(500));
}

TEST_CASE("options that make no sense are refused with the operator's name") {
  const auto options = GENERATE(
      async_options{.capacity = 0}, async_options{.timeout = 0s}, async_options{.retry = {.attempts = 0}},
      async_options{.retry = {.delay = -1s}}, async_options{.retry = {.backoff = 0.5}});
  job pipeline;
  pipeline.read(from({0})).map_async(lookup(refuse_odd), options).name("lookup").write(callback([](int) {}));
  CHECK_THROWS_AS(pipeline.run(), pipeline_error);
  CHECK_THROWS_WITH(pipeline.run(), ContainsSubstring("operator 'lookup': "));
}
