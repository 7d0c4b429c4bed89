#include <weir/tcp.hpp>

#include "net/fixtures.hpp"

namespace weir::test {
namespace {

struct tcp_fixture {
  tcp_fixture() {
    built.options.checkpoint_interval = 10ms;
    built.options.on_notice = notices.listener();
  }

  std::optional<tcp_listener> server{std::in_place};
  tcp_address address = tcp("127.0.0.1", server->port());
  text_log notices;
  text_log seen;
  job built;
};

TEST_CASE_METHOD(tcp_fixture, "lines arrive as they are typed, and half a line waits") {
  server.reset();
  built.read(lines(address)).write(seen.sink());
  const job_handle running = built.start();
  eventually([&] { return notices.mentions("Connection refused; trying again"); });
  server.emplace(address.port).accept();
  server->send("a\r\nb");
  CHECK(seen.await(1) == texts{"a"});
  server->send("c\n");
  CHECK(seen.await(2) == texts{"a", "bc"});
  CHECK(running.drain().status == job_status::drained);
}

TEST_CASE_METHOD(tcp_fixture,
                 "each connection is read like a file, and a record that it cuts off is counted") {
  built.read(csv<reading>(address)).write(seen.sink());
  const job_handle running = built.start();
  server->accept();
  server->send("value;sensor\n1;a\n2;cut");
  server->accept();
  server->send("b,3\n");
  CHECK(seen.await(2) == texts{R"({"sensor":"a","value":1})", R"({"sensor":"b","value":3})"});
  CHECK(running.drain().left_out(left_out::malformed) == 1);
  CHECK(notices.mentions("line 3: the connection ended within this record"));
}

TEST_CASE_METHOD(tcp_fixture, "a stream can end with its connection, and names a bad line") {
  auto source = csv<reading>(address).until_closed().max_record_bytes(100);
  const bool skips = GENERATE(false, true);
  if (skips)
    source = source.on_bad_record([&](const bad_record& bad) { notices.add(std::to_string(bad.line)); });
  built.read(source).write(seen.sink());
  const job_handle running = built.start();
  server->accept();
  server->send("a,1\nb,x\n" + std::string(500, 'y') + "\nc,3");
  server->hang_up();
  if (skips) {
    CHECK(running.wait().records_out == 2);
    CHECK(notices.all() == texts{"2", "3"});
  } else {
    CHECK_THROWS_WITH(running.wait(), ContainsSubstring(address.text() + ", line 2"));
  }
}

TEST_CASE_METHOD(tcp_fixture, "a rollback neither loses nor repeats what came from the socket") {
  built.options.supervise = true;
  built.options.replay_log_bytes = 0;
  built.options.batch_size = 500;
  std::atomic<int> calls = 0;
  std::vector<int> numbers;
  built.read(lines<int>(address).until_closed())
      .map([&](int number) { return ++calls % 9000 == 0 && calls < 30'000 ? throw error("hiccup") : number; })
      .write(to_vector(numbers));
  const job_handle running = built.start();
  std::vector<int> sent;
  std::string text;
  for (int i = 0; i < 30'000; ++i) text += std::to_string(sent.emplace_back(i)) + '\n';
  server->accept();
  server->send(text);
  server->hang_up();
  CHECK(running.wait().rollbacks == 3);
  CHECK(numbers == sent);
}

TEST_CASE_METHOD(tcp_fixture, "a stop hands over what was received, and a resume connects again") {
  const scratch_folder folder;
  built.options.checkpoint_dir = folder / "checkpoints";
  built.read(lines(address)).write(seen.sink());
  for (const std::string line : {"first", "second"}) {
    const job_handle running = built.start();
    server->accept();
    server->send(line + '\n');
    eventually([&] { return seen.mentions(line); });
    CHECK(running.stop().status == job_status::stopped);
  }
  CHECK(seen.all() == texts{"first", "second"});
}

TEST_CASE_METHOD(tcp_fixture, "the sink connects again, and starts each connection with the header") {
  const push_handle<reading> input;
  built.read(input).write(to_csv(address));
  const job_handle running = built.start();
  server->accept();
  input.push({"a", 1});
  CHECK(server->receive(17) == "sensor,value\na,1\n");
  server->hang_up();
  input.push({"b", 2});
  input.close();
  server->accept();
  running.wait();
  CHECK(server->receive(100) == "sensor,value\nb,2\n");
}

}  // namespace
}  // namespace weir::test
