#include <map>
#include <random>

#include <weir/postgres.hpp>

#include "net/fixtures.hpp"

namespace weir::test {
namespace {

struct everything {
  std::string label;
  std::optional<double> unit_price;
  bool paid = false;
  timestamp at;
  std::vector<int> sizes;
  reading detail;
};
WEIR_RECORD(everything, label, unit_price, paid, at, sizes, detail)

struct postgres_fixture {
  postgres_fixture() {
    server.query(
        "SET client_min_messages = error; DROP TABLE IF EXISTS readings;"
        "CREATE TABLE readings (sensor varchar(5) PRIMARY KEY, value int CHECK (value < 100))");
    built.options.checkpoint_interval = 10ms;
    built.options.on_notice = notices.listener();
  }

  texts rows() const { return sorted(server.query("TABLE readings")); }

  void write(const std::vector<reading>& records, const postgres_sink<>& sink) const {
    job writing(built.options);
    writing.read(from(records)).write(sink);
    writing.run();
  }

  postgres_server& server = postgres_server::shared();
  postgres_sink<> table = to_postgres(server.uri(), "readings");
  text_log notices;
  job built;
};

TEST_CASE_METHOD(postgres_fixture, "fields reach columns of their name and type, and text stays text") {
  server.query(R"(CREATE SCHEMA "o'dd"; CREATE TABLE "o'dd"."Sales; --" (id serial, "Unit Price" numeric,)"
               " label text, paid boolean, at timestamptz, sizes int[], detail jsonb)");
  const std::string hostile = "'); DROP TABLE readings; -- \\N \"\t$1 é";
  built
      .read(from<everything>({{hostile, 1.5, true, timestamp(1'782'378'900s + 250ms), {1, 2}, {"s", 3}}, {}}))
      .write(to_postgres(server.uri(), R"("o'dd"."Sales; --")"));
  built.run();
  CHECK(server.query(R"(TABLE "o'dd"."Sales; --")") ==
        texts{"1|1.5|" + hostile + R"(|t|2026-06-25 09:15:00.25+00|{1,2}|{"value": 3, "sensor": "s"})",
              R"(2|||f|1970-01-01 00:00:00+00|{}|{"value": 0, "sensor": ""})"});
  CHECK(rows().empty());
}

TEST_CASE_METHOD(postgres_fixture, "upserts and deletions leave the last change to each key") {
  built.options.batch_size = GENERATE(3, 4096);
  built.options.supervise = GENERATE(false, true);
  std::mt19937 dice(3);
  std::vector<reading> changes;
  std::map<std::string, int> latest;
  for (int i = 0; i < 2000; ++i) {
    const reading& change =
        changes.emplace_back(reading{std::to_string(dice() % 50), static_cast<int>(dice() % 5) - 1});
    latest[change.sensor] = change.value;
  }
  built.read(from(changes)).write(table.upsert().delete_if([](const reading& each) {
    return each.value < 0;
  }));
  built.run();
  texts expected;
  for (const auto& [sensor, value] : latest) {
    if (value >= 0) expected.push_back(sensor + '|' + std::to_string(value));
  }
  CHECK(rows() == sorted(expected));
}

TEST_CASE_METHOD(postgres_fixture, "a deletion needs only its key, and its row need not exist") {
  server.query(
      "CREATE DOMAIN positive AS int NOT NULL CHECK (VALUE > 0); ALTER TABLE readings ALTER value TYPE "
      "positive;"
      "ALTER TABLE readings ADD UNIQUE (value); INSERT INTO readings VALUES ('b', 1), ('c', 2)");
  built.read(from<reading>({{"b", 0}, {"never", 0}, {"a", 1}}))
      .write(table.upsert().delete_if([](const reading& each) { return each.value == 0; }));
  built.run();
  CHECK(rows() == texts{"a|1", "c|2"});
}

TEST_CASE_METHOD(postgres_fixture, "a rejected row stops the job, and can be set aside on resuming") {
  const scratch_folder folder;
  built.options.checkpoint_dir = folder / "checkpoints";
  built.options.restarts.budget = 0;
  const std::vector<reading> records{
      {"a", 1}, {"b", 100}, {"too long", 2}, {"a", 3}, {std::string(1, '\0'), 4}, {"\xff", 5}, {"c", 6}};
  CHECK_THROWS_WITH(write(records, table), ContainsSubstring("violates check constraint") &&
                                               ContainsSubstring(R"({"sensor":"b","value":100})"));
  CHECK(rows().empty());
  text_log rejected;
  built.read(from(records)).write(table.on_rejected([&](const rejected_record& bad) {
    rejected.add(bad.cause);
  }));
  CHECK(built.run().left_out(left_out::failed) == 5);
  CHECK(rows() == texts{"a|1", "c|6"});
  CHECK(rejected.all().size() == 5);
  CHECK(rejected.mentions("duplicate key"));
}

TEST_CASE_METHOD(postgres_fixture, "an outage holds the job back without a restart") {
  built.options.supervise = GENERATE(false, true);
  built.options.restarts.budget = 0;
  const push_handle<reading> input;
  built.read(input).write(table);
  const job_handle running = built.start();
  input.push({"a", 1});
  eventually([&] { return rows().size() == 1; });
  server.stop_abruptly();
  input.push({"b", 2});
  input.close();
  eventually([&] { return notices.mentions("trying again"); });
  server.start();
  CHECK(running.wait().status == job_status::finished);
  CHECK(rows() == texts{"a|1", "b|2"});
}

TEST_CASE_METHOD(postgres_fixture, "mistakes are refused with their cause and no password") {
  const auto check_refusal = [&](const postgres_sink<>& sink, const std::string& cause) {
    CHECK_THROWS_WITH(write({}, sink), ContainsSubstring(cause) && !ContainsSubstring("swordfish"));
  };
  check_refusal(to_postgres("postgresql://tester:swordfish@" + server.address() + "/postgres", "readings"),
                "password authentication failed");
  check_refusal(to_postgres("postgres:/tester:swordfish@x y=", "readings"), "neither a URI");
  check_refusal(to_postgres(server.uri(), "missing"), "no table 'missing'");
  check_refusal(table.upsert({"colour"}), "no field 'colour'");
  server.query("ALTER TABLE readings DROP CONSTRAINT readings_pkey");
  check_refusal(table.upsert(), "primary key");
  server.query("ALTER TABLE readings DROP value");
  check_refusal(table, "no column for the field 'value'");
}

TEST_CASE_METHOD(postgres_fixture, "a user who may only insert can write at least once") {
  server.query(
      "CREATE SCHEMA locked; CREATE TABLE locked.readings (LIKE readings); CREATE USER clerk PASSWORD 'pw';"
      "GRANT USAGE ON SCHEMA locked TO clerk; GRANT INSERT ON locked.readings TO clerk");
  const auto locked =
      to_postgres("postgresql://clerk:pw@" + server.address() + "/postgres", "locked.readings");
  CHECK_THROWS_WITH(write({{"a", 1}}, locked), ContainsSubstring("needs the table locked.weir_commits"));
  write({{"a", 1}}, locked.at_least_once());
  CHECK(server.query("TABLE locked.readings") == texts{"a|1"});
}

}  // namespace
}  // namespace weir::test
