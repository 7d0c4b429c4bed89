#include <thread>

#include <weir/kafka.hpp>

#include "net/fixtures.hpp"

namespace weir::test {
namespace {

constexpr std::int16_t produce_request = 0;
constexpr std::int16_t fetch_request = 1;

std::string value_of(const kafka_message& message) { return std::string(message.value.value_or("(none)")); }

struct kafka_fixture {
  kafka_fixture() {
    cluster.create_topic("in", 2);
    cluster.create_topic("out", 3);
    built.options.threads = 2;
    built.options.checkpoint_interval = 10ms;
    built.options.on_notice = notices.listener();
  }

  void produce(int partition, const texts& values, const std::string& topic = "in") const {
    for (const std::string& value : values) cluster.produce(topic, partition, value);
    cluster.flush();
  }

  kafka_source<std::string> values() const { return messages(in, value_of); }

  /// Runs a job of its own to the topic's present end.
  template <class T>
  texts read_all(const kafka_source<T>& source) {
    text_log log;
    job reading(built.options);
    reading.read(source.until(kafka_position::latest())).write(log.sink());
    last = reading.run();
    return sorted(log.all());
  }

  mock_kafka cluster{2};
  kafka_topic in{cluster.brokers(), "in"};
  kafka_topic out{cluster.brokers(), "out"};
  text_log notices;
  text_log seen;
  job built;
  summary last;
};

TEST_CASE_METHOD(kafka_fixture, "messages from kcat arrive with their key, headers and time") {
  const auto before = floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
  kcat_produce(cluster, "in", "k1:{\"value\":1,\"sensor\":\"a\"}\nk2:\n",
               {"-K:", "-Z", "-p1", "-H", "trace=7"});
  const auto annotated =
      json_messages<reading>(in).with_metadata([&](reading& record, const kafka_message& from) {
        record.sensor +=
            ' ' + std::string(from.key.value_or("")) + ' ' + std::string(from.header("trace").value_or(""));
        record.value += 10 * from.partition + (from.time() >= before ? 100 : 0);
      });
  CHECK(read_all(annotated) == texts{R"({"sensor":"a k1 7","value":111})"});
  CHECK(read_all(values()) == texts{"(none)", R"({"value":1,"sensor":"a"})"});
}

TEST_CASE_METHOD(kafka_fixture, "a message is one record whatever its line breaks, and a bad one is named") {
  produce(0, {"{\n  \"sensor\": \"a\",\r\n  \"value\": 1\n}\n", R"({"sensor":"b",)", R"("value":2})", "",
              R"({"sensor":"c","value":3})"});
  CHECK_THROWS_WITH(read_all(json_messages<reading>(in)),
                    ContainsSubstring("topic 'in', partition 0, offset 1"));
  const auto log_bad = [&](const bad_record& bad) {
    seen.add(bad.input + '@' + std::to_string(bad.offset) + bad.text);
  };
  CHECK(read_all(json_messages<reading>(in).on_bad_record(log_bad)) ==
        texts{R"({"sensor":"a","value":1})", R"({"sensor":"c","value":3})"});
  CHECK(seen.all() == texts{R"(in/0@1{"sensor":"b",)", R"(in/0@2"value":2})", "in/0@3"});
  CHECK(last.left_out(left_out::malformed) == 3);
}

TEST_CASE_METHOD(kafka_fixture, "a quote that one CSV message leaves open does not reach into the next") {
  produce(0, {"\"a", "b\",1", "\"two\nlines\",2"});
  CHECK(read_all(csv_messages<reading>(in).on_bad_record([](const bad_record& /*bad*/) {})) ==
        texts{R"({"sensor":"b\"","value":1})", R"({"sensor":"two\nlines","value":2})"});
}

TEST_CASE_METHOD(kafka_fixture, "a source starts and ends where it is told") {
  produce(0, {"a", "b", "c"});
  produce(1, {"x"});
  CHECK(read_all(values().from(kafka_position::latest())).empty());
  CHECK(read_all(values().from(kafka_position::at_offsets({{0, 2}}))) == texts{"c", "x"});
  built.read(values().until(kafka_position::at_offsets({{0, 1}, {1, 0}}))).write(seen.sink());
  built.run();
  CHECK(seen.all() == texts{"a"});
}

TEST_CASE_METHOD(kafka_fixture, "the offsets of a checkpoint go to the group, and only those") {
  const auto source = values().group("readers").from(kafka_position::committed());
  produce(0, {"a", "b"});
  CHECK(read_all(source) == texts{"a", "b"});
  built.options.supervise = true;
  CHECK(read_all(source) == texts{"a", "b"});
  produce(0, {"c"});
  produce(1, {"x"});
  CHECK(read_all(source) == texts{"c", "x"});
}

TEST_CASE_METHOD(kafka_fixture, "partitions that appear are read from their start, also across a resume") {
  const scratch_folder folder;
  built.options.checkpoint_dir = folder / "checkpoints";
  produce(0, {"old"});
  in.name = "in.*";
  built.read(values().as_pattern().from(kafka_position::latest()).discover_every(20ms)).write(seen.sink());
  const job_handle first = built.start();
  cluster.create_topic("in-2", 3);
  produce(2, {"found while running"}, "in-2");
  produce(0, {"unmatched"}, "out");
  seen.await(1);
  first.stop();
  cluster.create_topic("in-3", 1);
  produce(0, {"found on resuming"}, "in-3");
  built.options.threads = 3;
  const job_handle second = built.start();
  seen.await(2);
  second.drain();
  CHECK(seen.all() == texts{"found while running", "found on resuming"});
}

TEST_CASE_METHOD(kafka_fixture, "offsets that the log no longer holds are an error that names the gap") {
  const scratch_folder folder;
  built.options.checkpoint_dir = folder / "checkpoints";
  built.read(values()).write(seen.sink());
  produce(0, {"a", "b"});
  const job_handle first = built.start();
  seen.await(2);
  first.stop();
  // The mock keeps 5 MiB of each partition.
  for (int i = 0; i < 8; ++i) produce(0, {std::string(900'000, 'x')});
  CHECK_THROWS_WITH(built.run(),
                    ContainsSubstring("partition 0: offsets 2 to 4 were deleted before they were read"));
  job beyond;
  beyond.read(values().from(kafka_position::at_offsets({{1, 5}}))).write(seen.sink());
  CHECK_THROWS_WITH(beyond.run(), ContainsSubstring("offset 5 is to be read next, but the log ends at 0"));
}

TEST_CASE_METHOD(kafka_fixture, "a log that moves on before its first fetch is no gap") {
  produce(0, {"a"});
  rd_kafka_mock_push_request_errors(cluster.get(), fetch_request, 1, RD_KAFKA_RESP_ERR_OFFSET_OUT_OF_RANGE);
  CHECK(read_all(values()) == texts{"a"});
}

TEST_CASE_METHOD(kafka_fixture, "an outage is waited out, and does not hold up a cancel") {
  built.read(values().group("readers")).write(to_messages(out));
  built.options.supervise = true;
  const job_handle running = built.start();
  produce(0, {"before"});
  eventually([&] { return running.current().records_out == 1; });
  cluster.set_up(false);
  eventually([&] { return notices.mentions("trying again"); });
  cluster.set_up(true);
  produce(0, {"after"});
  eventually([&] { return kcat_consume(cluster, "out").size() == 2; });
  cluster.set_up(false);
  CHECK(running.cancel().rollbacks == 0);
}

TEST_CASE_METHOD(kafka_fixture, "mistakes are refused with their cause and no secret") {
  rd_kafka_mock_topic_set_error(cluster.get(), "in", RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART);
  CHECK_THROWS_WITH(read_all(values()), ContainsSubstring("has no topic 'in'"));
  // Unlike a broker, the mock lists the partitions of a topic that it denies, which crashes librdkafka 2.8.
  cluster.create_topic("denied", 0);
  rd_kafka_mock_topic_set_error(cluster.get(), "denied", RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED);
  CHECK_THROWS_WITH(read_all(messages({cluster.brokers(), "denied"}, value_of)),
                    ContainsSubstring("authorization failed"));
  CHECK_THROWS_WITH(read_all(values().from(kafka_position::committed())), ContainsSubstring("needs a group"));
  in.properties = {{"sasl.password", "hunter2"}, {"security.protocol", "hunter2"}};
  CHECK_THROWS_WITH(read_all(values()),
                    ContainsSubstring("security.protocol") && !ContainsSubstring("hunter2"));
}

TEST_CASE_METHOD(kafka_fixture, "keys go to the partitions that Java's murmur2 chooses") {
  texts keys;
  std::string lines;
  for (int i = 0; i < 30; ++i) lines += keys.emplace_back("key " + std::to_string(i)) + ":\n";
  built.read(from(keys)).write(to_messages(out).key(std::identity()));
  built.run();
  cluster.create_topic("reference", 3);
  kcat_produce(cluster, "reference", lines, {"-K:", "-X", "partitioner=murmur2"});
  CHECK(sorted(kcat_consume(cluster, "out", "%k %p")) == sorted(kcat_consume(cluster, "reference", "%k %p")));
}

TEST_CASE_METHOD(kafka_fixture, "records become messages with tombstones, times and headers") {
  auto sink = to_csv_messages(out)
                  .key([](const reading& record) { return record.sensor.size(); })
                  .delete_if([](const reading& record) { return record.value < 0; })
                  .with_metadata([](const reading& record, kafka_metadata& to) {
                    to = {kafka_time(1000s + 1ms * record.value), {{"unit", "K"}}};
                  });
  if (GENERATE(false, true)) sink = sink.exactly_once();
  built.options.supervise = GENERATE(false, true);
  built.read(from<reading>({{"a,b", 1}, {"a\nb", 2}, {"abc", -1}})).write(sink);
  built.run();
  CHECK(kcat_consume(cluster, "out", "%k|%s|%T|%h") ==
        texts{"3|\"a,b\",1|1000001|unit=K", "3|\"a", "b\",2|1000002|unit=K", "3|NULL|999999|unit=K"});
}

TEST_CASE_METHOD(kafka_fixture, "an empty optional is an absent value or key") {
  cluster.create_topic("single", 1);
  built.read(from<std::optional<std::string>>({"a", std::nullopt, ""}))
      .write(to_messages({cluster.brokers(), "single"}).key(std::identity()));
  built.run();
  CHECK(kcat_consume(cluster, "single", "%K %S") == texts{"1 1", "-1 -1", "0 0"});
}

TEST_CASE_METHOD(kafka_fixture, "a message that Kafka refuses for good can be set aside") {
  out.properties["linger.ms"] = "10000";
  const auto sink = to_messages(out).key([](const std::string& /*record*/) { return 1; });
  const auto set_aside =
      sink.on_rejected([&](const rejected_record& bad) { seen.add(bad.text.substr(0, 3)); });
  const texts too_large{"a", std::string(2'000'000, 'x'), "b"};
  SECTION("or else it ends the job") {
    built.read(from(too_large)).write(sink);
    CHECK_THROWS_WITH(built.run(), ContainsSubstring("rejects a record") && ContainsSubstring("too large"));
  }
  SECTION("when the client refuses it") {
    built.read(from(too_large)).write(GENERATE(false, true) ? set_aside.exactly_once() : set_aside);
    CHECK(built.run().left_out(left_out::failed) == 1);
    CHECK(seen.all() == texts{"xxx"});
    CHECK(kcat_consume(cluster, "out") == texts{"a", "b"});
  }
  SECTION("when the broker refuses its batch") {
    rd_kafka_mock_push_request_errors(cluster.get(), produce_request, 2, RD_KAFKA_RESP_ERR_INVALID_RECORD,
                                      RD_KAFKA_RESP_ERR_INVALID_RECORD);
    built.read(from<std::string>({"a", "b", "c"}))
        .write(GENERATE(false, true) ? set_aside.exactly_once() : set_aside);
    CHECK(built.run().left_out(left_out::failed) == 1);
    CHECK(seen.all() == texts{"a"});
    CHECK(kcat_consume(cluster, "out") == texts{"b", "c"});
  }
}

}  // namespace
}  // namespace weir::test
