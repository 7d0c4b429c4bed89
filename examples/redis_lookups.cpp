// Adds each purchase's price from the Redis hash "prices", with many lookups in flight at once.

#include <boost/asio/connect.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/read_until.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>

#include <weir/async.hpp>

namespace asio = boost::asio;
using asio::use_awaitable;
using asio::ip::tcp;
using namespace std::chrono_literals;

struct purchase {
  std::string product;
  weir::timestamp at;
  std::optional<std::int64_t> cents;
};
WEIR_RECORD(purchase, product, at, cents)

// An instance's calls all run on one thread, so its pool of connections needs no lock.
struct add_price {
  std::string host;
  std::string port;
  std::vector<std::shared_ptr<tcp::socket>> idle{};

  asio::awaitable<purchase> operator()(purchase bought) {
    const auto redis = co_await connection();
    const std::string& field = bought.product;
    const std::string request =
        "*3\r\n$4\r\nHGET\r\n$6\r\nprices\r\n$" + std::to_string(field.size()) + "\r\n" + field + "\r\n";
    co_await asio::async_write(*redis, asio::buffer(request), use_awaitable);

    // The answer is "$-1" for no such field, or a line with the value's length and a line with the value.
    std::string answer;
    const std::size_t head =
        co_await asio::async_read_until(*redis, asio::dynamic_buffer(answer), '\n', use_awaitable);
    if (!answer.starts_with('$')) throw std::runtime_error("Redis said " + answer.substr(0, head - 2));
    if (!answer.starts_with("$-1")) {
      answer.erase(0, head);
      co_await asio::async_read_until(*redis, asio::dynamic_buffer(answer), '\n', use_awaitable);
      bought.cents = std::stoll(answer);
    }
    // A connection whose call failed or timed out never gets here, so no later call reads its answer.
    idle.push_back(redis);
    co_return bought;
  }

  asio::awaitable<std::shared_ptr<tcp::socket>> connection() {
    if (!idle.empty()) {
      auto reused = std::move(idle.back());
      idle.pop_back();
      co_return reused;
    }
    tcp::resolver resolver(co_await asio::this_coro::executor);
    const auto addresses = co_await resolver.async_resolve(host, port, use_awaitable);
    auto opened = std::make_shared<tcp::socket>(resolver.get_executor());
    co_await asio::async_connect(*opened, addresses, use_awaitable);
    co_return opened;
  }
};

int main(int argc, char** argv) {
  add_price lookup{"127.0.0.1", "6379"};
  weir::command_line arguments("Purchases with their prices from Redis");
  arguments.add("--host", lookup.host, "Where Redis runs")
      .add("--port", lookup.port, "Its port")
      .parse(argc, argv);

  weir::job job;
  job.read(weir::csv<purchase>("data/purchases.csv"))
      .map_async(lookup, {.capacity = 64, .timeout = 5s, .retry = {.attempts = 3}})
      .name("price lookup")
      .write(weir::print());
  return job.main(arguments);
}
