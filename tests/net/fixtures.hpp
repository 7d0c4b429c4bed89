#pragma once

#include <functional>
#include <mutex>

#include <weir/weir.hpp>

#include "net/peers.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"

namespace weir::test {

using namespace std::chrono_literals;
using texts = std::vector<std::string>;

/// Fails the test unless the condition comes true within a generous time.
void eventually(const std::function<bool()>& reached);

texts split_lines(const std::string& text);
texts sorted(texts items);

/// What a running job has handed over so far. Any thread may add.
class text_log {
 public:
  void add(std::string text);
  texts all() const;
  /// Waits until there are that many, and returns all.
  texts await(std::size_t count) const;
  bool mentions(const std::string& part) const;

  /// A sink that logs records as text, and a listener for notices.
  auto sink() {
    return callback([this](const auto& record) {
      std::string text;
      runtime::append_text(text, record);
      add(std::move(text));
    });
  }
  std::function<void(const std::string&)> listener() {
    return [this](const std::string& notice) { add(notice); };
  }

 private:
  mutable std::mutex mutex_;
  texts items_;
};

/// A program that the test has started. It is killed with this object.
class child_process {
 public:
  /// Its standard output and error are appended to `log`.
  child_process(const texts& command, const std::string& log);
  child_process(const child_process&) = delete;
  child_process& operator=(const child_process&) = delete;
  ~child_process();

  /// Both give the status as waitpid does.
  int wait();
  int end_with(int signal);

 private:
  int id_ = 0;
};

/// Runs a program, requires success, and returns what it printed.
std::string run_program(const texts& command);

/// Runs kcat as the outside client. Messages are lines, and `flags` say how keys are given.
void kcat_produce(const mock_kafka& cluster, const std::string& topic, const std::string& lines,
                  const texts& flags = {});
texts kcat_consume(const mock_kafka& cluster, const std::string& topic, const std::string& format = "%s");

/// A PostgreSQL server of its own on loopback.
class postgres_server {
 public:
  /// The one that the tests share.
  static postgres_server& shared();

  postgres_server();
  postgres_server(const postgres_server&) = delete;
  postgres_server& operator=(const postgres_server&) = delete;
  ~postgres_server();

  void start();
  /// As by a crash: the next start recovers.
  void stop_abruptly();

  std::string address() const { return "127.0.0.1:" + std::to_string(port_); }
  std::string uri() const { return "postgresql://tester:hunter2@" + address() + "/postgres"; }
  /// Through psql. Each row has its values between bars.
  texts query(const std::string& statement) const;

 private:
  texts command(const std::string& program, const texts& arguments) const;

  scratch_folder folder_;
  std::uint16_t port_ = tcp_listener().port();
  std::optional<child_process> process_;
};

struct reading {
  std::string sensor;
  int value = 0;
};
WEIR_RECORD(reading, sensor, value)

}  // namespace weir::test
