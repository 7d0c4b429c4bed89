#include <map>

#include <weir/sql.hpp>

#include "net/fixtures.hpp"

namespace weir::test {
namespace {

struct sql_fixture {
  sql_fixture() {
    cluster.create_topic("in", 2);
    cluster.create_topic("out", 1);
  }

  /// The options that every table on this topic has.
  std::string on(const std::string& connector, const std::string& topic) const {
    return " WITH ('connector' = '" + connector + "', 'topic' = '" + topic +
           "', 'properties.bootstrap.servers' = '" + cluster.brokers() +
           "', 'scan.bounded.mode' = 'latest-offset', ";
  }

  static summary run(const std::string& script) {
    job built;
    sql_session(built).execute(script);
    return built.run();
  }

  mock_kafka cluster;
};

TEST_CASE_METHOD(sql_fixture, "a Kafka table has keys and metadata, and a watermark for each partition") {
  kcat_produce(cluster, "in", "a:1,2026-06-25 09:00:01\nb:2,2026-06-25 09:00:21\n",
               {"-K:", "-p0", "-H", "via=x"});
  kcat_produce(cluster, "in", "a:4,2026-06-25 09:00:02\nbad:no\n", {"-K:", "-p1"});
  const summary ended =
      run("CREATE TABLE clicks (part BIGINT METADATA FROM 'partition' VIRTUAL, who STRING, n INT, ts "
          "TIMESTAMP(3),"
          " headers MAP<STRING, BYTES> METADATA, WATERMARK FOR ts AS ts)" +
          on("kafka", "in") +
          "'key.format' = 'raw', 'key.fields' = 'who', 'value.format' = 'csv', 'value.fields-include' = "
          "'EXCEPT_KEY',"
          " 'value.csv.ignore-parse-errors' = 'true');"
          "CREATE TABLE sums (k_who STRING, n INT, parts BIGINT, via INT, ts TIMESTAMP(3) METADATA FROM "
          "'timestamp',"
          " `offset` BIGINT METADATA VIRTUAL)" +
          on("kafka", "out") +
          "'key.format' = 'json', 'key.fields' = 'k_who', 'key.fields-prefix' = 'k_', 'format' = 'csv',"
          " 'sink.delivery-guarantee' = 'exactly-once');"
          "SET 'table.local-time-zone' = 'UTC';"
          "INSERT INTO sums SELECT who, SUM(n), SUM(part), SUM(CARDINALITY(headers)), window_end"
          " FROM TABLE(TUMBLE(TABLE clicks, DESCRIPTOR(ts), INTERVAL '10' SECOND)) GROUP BY who, "
          "window_start, window_end");
  CHECK(sorted(kcat_consume(cluster, "out", "%k %s %T")) ==
        texts{R"({"who":"a"} a,5,1,1 1782378010000)", R"({"who":"b"} b,2,0,1 1782378030000)"});
  CHECK(ended.left_out(left_out::malformed) == 1);
}

TEST_CASE_METHOD(sql_fixture, "upserts and tombstones are read as a changelog, and written from one") {
  kcat_produce(cluster, "in", "ann:oslo\nbob:oslo\ncy:rome\nann:bern\ncy:\nnobody:\n", {"-K:", "-Z", "-p0"});
  const std::string raw_parts =
      "'key.format' = 'raw', 'value.fields-include' = 'EXCEPT_KEY', 'value.format' = ";
  const std::string tables =
      "CREATE TABLE homes (who STRING PRIMARY KEY NOT ENFORCED, city STRING, seen AS PROCTIME())" +
      on("upsert-kafka", "in") + raw_parts +
      "'raw'); CREATE TABLE sizes (city STRING PRIMARY KEY NOT ENFORCED, n BIGINT)" +
      on("upsert-kafka", "out") + raw_parts + "'json');";
  kcat_produce(cluster, "out", "rome:{\"n\":9}\nrome:\n", {"-K:", "-Z"});
  run(tables + "INSERT INTO sizes SELECT city, COUNT(*) FROM homes GROUP BY city");
  std::map<std::string, std::string> last;
  for (const std::string& message : kcat_consume(cluster, "out", "%k%s"))
    last[message.substr(0, 4)] = message.substr(4);
  CHECK(last ==
        std::map<std::string, std::string>{{"bern", R"({"n":1})"}, {"oslo", R"({"n":1})"}, {"rome", "NULL"}});
}

TEST_CASE_METHOD(sql_fixture, "Debezium events, with their tombstones, keep a PostgreSQL table up to date") {
  const bool with_schema = GENERATE(false, true);
  const auto event = [&](const std::string& before, const std::string& after, const std::string& op) {
    const std::string change = R"({"before":)" + before + R"(,"after":)" + after + R"(,"op":")" + op + "\"}";
    cluster.produce("in", 0, with_schema ? R"({"schema":{},"payload":)" + change + "}" : change, "k");
  };
  event("null", R"({"id":1,"photo":"AP8="})", "r");
  event("null", R"({"id":2})", "c");
  event("null", R"({"id":3})", "c");
  event(R"({"id":2})", R"({"id":2,"photo":"QQ=="})", "u");
  event(R"({"id":3})", "null", "d");
  cluster.produce("in", 0, std::nullopt, "k");
  cluster.flush();
  const postgres_server& server = postgres_server::shared();
  server.query(
      "SET client_min_messages = error; DROP TABLE IF EXISTS people;"
      "CREATE TABLE people (id int PRIMARY KEY, photo bytea CHECK (photo <> 'A'), origin text)");
  const scratch_folder folder;
  run("CREATE TABLE events (id INT, photo BYTES, topic STRING METADATA)" + on("kafka", "in") +
      "'format' = 'debezium-json', 'debezium-json.schema-include' = '" + (with_schema ? "true" : "false") +
      "'); CREATE TABLE people (id INT PRIMARY KEY NOT ENFORCED, photo BYTES, origin STRING) WITH "
      "('connector' = 'jdbc',"
      " 'url' = 'jdbc:postgresql://" +
      server.address() +
      "/postgres?currentSchema=public&ssl=false&connectTimeout=9', 'table-name' = 'people',"
      " 'username' = 'tester', 'password' = 'hunter2', 'sink.dead-letter-file' = '" +
      folder / "rejected" +
      "');"
      "CREATE TABLE copies (id INT)" +
      on("kafka", "out") +
      "'format' = 'debezium-json');"
      "INSERT INTO people SELECT * FROM events; INSERT INTO copies SELECT id FROM events WHERE id = 3");
  CHECK(sorted(server.query("TABLE people")) == texts{"1|\\x00ff|in", "2||in"});
  CHECK_THAT(read_text(folder / "rejected"), ContainsSubstring("violates check constraint"));
  CHECK(kcat_consume(cluster, "out") == texts{R"({"before":null,"after":{"id":3},"op":"c"})",
                                              R"({"before":{"id":3},"after":null,"op":"d"})"});
}

TEST_CASE("socket tables are read and written, and a LIMIT ends the stream") {
  tcp_listener in;
  tcp_listener out;
  const auto at = [](const tcp_listener& server) {
    return " WITH ('connector' = 'socket', 'hostname' = '127.0.0.1', 'port' = '" +
           std::to_string(server.port()) + "',";
  };
  job built({.threads = 1});
  sql_session(built).execute("CREATE TABLE typed (line STRING)" + at(in) + "'format' = 'raw');" +
                             "CREATE TABLE shown (line STRING)" + at(out) + "'format' = 'json');" +
                             "INSERT INTO shown SELECT UPPER(line) FROM typed LIMIT 1");
  const job_handle running = built.start();
  in.accept();
  in.send("a,b\nc\n");
  out.accept();
  running.wait();
  CHECK(out.receive(100) == "{\"line\":\"A,B\"}\n");
}

TEST_CASE_METHOD(sql_fixture, "wrong tables are refused with their cause and no secret") {
  const auto check_refusal = [&](const std::string& columns, const std::string& options,
                                 const std::string& cause) {
    CHECK_THROWS_WITH(
        run("CREATE TABLE t (" + columns + ")" + on("kafka", "in") +
            R"('properties.sasl.jaas.config' = 'Plain required username="me" password="hunter2";', )" +
            options + ", 'properties.ssl.key.password'='hunter2'); INSERT INTO t SELECT * FROM t"),
        ContainsSubstring(cause) && !ContainsSubstring("hunter2"));
  };
  check_refusal("a INT", "'formt' = 'csv'", "did you mean 'format'?");
  check_refusal("a INT", "'format' 'csv'", "expected");
  check_refusal("a INT", "'format' = 'raw'", "one column, of text or bytes");
  check_refusal("a INT", "'format' = 'csv', 'properties.colour' = 'red'", "property 'colour'");
  check_refusal("a INT", "'format' = 'csv', 'scan.startup.mode' = 'timestamp'",
                "scan.startup.timestamp-millis");
  check_refusal("a INT PRIMARY KEY NOT ENFORCED", "'format' = 'csv'", "use 'upsert-kafka'");
  check_refusal("a INT, b INT METADATA", "'format' = 'csv'", "no metadata 'b'");
  check_refusal("a INT, `offset` BIGINT METADATA", "'format' = 'csv'", "declare it VIRTUAL");
}

}  // namespace
}  // namespace weir::test
