#include <list>

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include "watched.hpp"

namespace monitor_test {
namespace {

std::string port_of(const weir::job_handle& running) {
  const std::string url = running.monitor_url();
  return std::to_string(std::stoi(url.substr(url.rfind(':') + 1)));
}

/// A connection to a job's own monitor.
class visitor {
 public:
  visitor(const weir::job_handle& running, std::string_view says) {
    const sockaddr_in address{AF_INET,
                              htons(static_cast<std::uint16_t>(std::stoi(port_of(running)))),
                              {htonl(INADDR_LOOPBACK)},
                              {}};
    const timeval patience{60, 0};
    ::setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    REQUIRE(::connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0);
    ::send(socket_, says.data(), says.size(), MSG_NOSIGNAL);
  }
  visitor(const visitor&) = delete;
  visitor& operator=(const visitor&) = delete;
  ~visitor() { ::close(socket_); }

  /// Until the server hangs up.
  std::string hear() const {
    std::string heard;
    std::array<char, 4096> block{};
    for (ssize_t size = 0; (size = ::read(socket_, block.data(), block.size())) > 0;)
      heard.append(block.data(), size);
    return heard;
  }

 private:
  int socket_ = ::socket(AF_INET, SOCK_STREAM, 0);
};

struct served_job {
  served_job() { count_in_windows(job.read(input).event_time(&reading::at, weir::ascending())); }

  static std::string ask(const weir::job_handle& running, const std::string& line,
                         const std::string& host = "localhost") {
    return visitor(running, line + " HTTP/1.1\r\nHost: " + host + "\r\n\r\n").hear();
  }

  weir::push_handle<reading> input;
  weir::job job{{.threads = 1, .monitor = "0"}};
};

TEST_CASE_METHOD(served_job, "the monitor is off by default, and on loopback if it is given only a port") {
  CHECK(weir::options().monitor.empty());
  const weir::job_handle running = job.start();
  CHECK(running.monitor_url().starts_with("http://127.0.0.1:"));

  job.options.monitor = port_of(running);
  CHECK_THROWS_WITH(job.start(),
                    ContainsSubstring("the monitor cannot listen on 127.0.0.1:" + port_of(running)));
  for (const char* mistake : {"localhost", "70000", "127.0.0.1:http", ":"}) {
    job.options.monitor = mistake;
    CHECK_THROWS_WITH(job.start(), ContainsSubstring("is not an address"));
  }
}

TEST_CASE_METHOD(served_job, "the monitor serves its four paths, read-only, and only under its own names") {
  const weir::job_handle running = job.start();
  CHECK_THAT(ask(running, "GET /"),
             ContainsSubstring("default-src 'self'") && ContainsSubstring("<title>Weir"));
  CHECK_THAT(ask(running, "GET /status?x=1"), ContainsSubstring(R"({"status":"running")"));
  CHECK_THAT(ask(running, "GET /metrics"), ContainsSubstring("\nweir_running 1\n"));
  CHECK(ask(running, "GET /healthz").ends_with("\r\n\r\nrunning\n"));
  CHECK(ask(running, "HEAD /status").ends_with("\r\n\r\n"));
  CHECK(ask(running, "GET /../page.js").starts_with("HTTP/1.1 404"));
  CHECK(ask(running, "POST /status").starts_with("HTTP/1.1 405"));
  for (const char* own : {"127.0.0.1:80", "[::1]:80", "LOCALHOST"})
    CHECK(ask(running, "GET /healthz", own).starts_with("HTTP/1.1 200"));
  for (const char* foreign : {"example.org", "localhost.example.org:80", "127.0.0.1.example.org", "", "["})
    CHECK(ask(running, "GET /status", foreign).starts_with("HTTP/1.1 403"));
}

TEST_CASE_METHOD(served_job, "/healthz fails with the job") {
  const weir::job_handle running = job.start();
  input.push({1, weir::timestamp::max()});
  REQUIRE_THROWS(running.wait());
  CHECK(ask(running, "GET /healthz").starts_with("HTTP/1.1 503"));
  CHECK_THAT(ask(running, "GET /status"), ContainsSubstring("too near the ends of time"));
}

TEST_CASE_METHOD(served_job, "slow and junk clients disturb neither the job nor other clients") {
  std::list<visitor> lingering;
  const weir::job_handle running = job.start();
  for (int i = 0; i < 100; ++i)
    lingering.emplace_back(running, i % 2 == 0 ? "" : "GET /status HTTP/1.1\r\nHo");
  CHECK(lingering.front().hear().empty());
  for (const std::string& junk :
       {std::string("\x16\x03\x01\xff\r\n\r\n"), "GET /" + std::string(20'000, 'a'),
        std::string("GET / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 5\r\n\r\nhello"),
        std::string("GET * HTTP/1.1\r\nHost: localhost\r\n\r\n")}) {
    CHECK_FALSE(visitor(running, junk).hear().starts_with("HTTP/1.1 200"));
  }
  CHECK(ask(running, "GET /metrics").starts_with("HTTP/1.1 200"));

  for (std::int64_t i = 0; i < 100; ++i) input.push({1, at_second(i)});
  input.close();
  CHECK(running.wait().records_out == 10);
}

}  // namespace
}  // namespace monitor_test
