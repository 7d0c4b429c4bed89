#include <weir/sql.hpp>

#include "net/fixtures.hpp"

namespace weir::test {
namespace {

struct kafka_format_fixture {
  kafka_format_fixture() {
    cluster.create_topic("in", 1);
    cluster.create_topic("out", 1);
  }

  void produce_values(const std::vector<std::optional<std::string>>& values) {
    for (const auto& value : values) cluster.produce("in", 0, value, "k");
    cluster.flush();
  }

  std::string make_with_clause(const std::string& topic, const std::string& options) const {
    return " WITH ('connector' = 'kafka', 'topic' = '" + topic + "', 'properties.bootstrap.servers' = '" +
           cluster.brokers() + "', 'scan.bounded.mode' = 'latest-offset', " + options + ");";
  }

  /// Copies `text_expression` of each row of the table on the topic "in" to the topic "out".
  summary copy_rows(const std::string& columns, const std::string& options,
                    const std::string& text_expression, const std::string& output_format) {
    job built({.on_notice = notices.listener()});
    sql_session(built).execute("CREATE TABLE source (" + columns + ")" + make_with_clause("in", options) +
                               "CREATE TABLE target (s STRING)" +
                               make_with_clause("out", "'format' = '" + output_format + "'") +
                               "INSERT INTO target SELECT " + text_expression + " FROM source");
    return built.run();
  }

  mock_kafka cluster;
  text_log notices;
};

TEST_CASE_METHOD(kafka_format_fixture, "each row of a Debezium message has that message's metadata") {
  produce_values(
      {R"({"op":"m"})", R"({"schema":{},"payload":{"op":"c","after":{"d":1},"source":{"table":"t"}}})",
       R"({"op":"u","before":{"d":1},"after":{"d":2},"source":{"collection":"c"}})", std::nullopt});
  copy_rows(
      "d DATE, `offset` BIGINT METADATA VIRTUAL, origin STRING METADATA FROM 'value.source.table' VIRTUAL",
      "'value.format' = 'debezium-json'",
      "CONCAT_WS(' ', CAST(d AS STRING), CAST(`offset` AS STRING), origin)", "debezium-json");
  CHECK(kcat_consume(cluster, "out") == texts{R"({"before":null,"after":{"s":"1970-01-02 1 t"},"op":"c"})",
                                              R"({"before":{"s":"1970-01-02 2 c"},"after":null,"op":"d"})",
                                              R"({"before":null,"after":{"s":"1970-01-03 2 c"},"op":"c"})"});
}

TEST_CASE_METHOD(kafka_format_fixture, "a truncate event in Kafka fails the job at its offset") {
  produce_values({"no JSON", R"({"op":"t"})"});
  CHECK_THROWS_WITH(
      copy_rows("s STRING",
                "'value.format' = 'debezium-json', 'value.debezium-json.ignore-parse-errors' = 'true'", "s",
                "debezium-json"),
      ContainsSubstring("topic 'in', partition 0, offset 1") &&
          ContainsSubstring("'value.debezium-json.skip-truncate-events'"));
}

TEST_CASE_METHOD(kafka_format_fixture, "a JSON message may hold any number of rows, and raw line breaks") {
  produce_values({"[]", R"({"s":"a"}{"s":"b"})", "{\n\"s\":\"c\nd\"\n}"});
  copy_rows("s STRING, `offset` BIGINT METADATA VIRTUAL", "'format' = 'json'",
            "s || CAST(`offset` AS STRING)", "json");
  CHECK(kcat_consume(cluster, "out") == texts{R"({"s":"a1"})", R"({"s":"b1"})", R"({"s":"c\nd2"})"});
}

TEST_CASE_METHOD(kafka_format_fixture, "a message with a NULL event time is a bad record") {
  produce_values(
      {R"({"s":"a","millis":1,"n":"x"})", R"({"s":"b","Millis":2,"n":"x"})", R"({"s":"c","millis":3})"});
  const std::string columns =
      "`offset` BIGINT METADATA VIRTUAL, s STRING, millis BIGINT, n INT,"
      " ts AS TO_TIMESTAMP_LTZ(millis, 3), WATERMARK FOR ts AS ts";
  const std::string text =
      "CONCAT_WS(' ', s, CAST(n AS STRING), CAST(`offset` AS STRING), DATE_FORMAT(ts, 'SSS'))";
  const summary ended =
      copy_rows(columns, "'format' = 'json', 'json.ignore-parse-errors' = 'true'", text, "raw");
  CHECK(kcat_consume(cluster, "out") == texts{"a 0 001", "c 2 003"});
  CHECK(ended.left_out(left_out::malformed) == 1);
  CHECK(ended.left_out(left_out::invalid_value) == 1);
  CHECK(notices.mentions("its member 'Millis'"));
  CHECK_THROWS_WITH(copy_rows(columns, "'format' = 'json'", "CAST(ts AS STRING)", "raw"),
                    ContainsSubstring("offset 1: the event time"));
}

}  // namespace
}  // namespace weir::test
