#include <weir/sql.hpp>

#include "net/fixtures.hpp"

namespace weir::test {
namespace {

struct lookup_line {
  std::optional<std::string> line;
};
WEIR_RECORD(lookup_line, line)

struct lookup_fixture {
  lookup_fixture() {
    server.query(
        "SET client_min_messages = error; DROP TABLE IF EXISTS items;"
        "CREATE TABLE items (id int, \"Shop's\" varchar(5), unit_price numeric(6, 2), photo bytea,"
        " since timestamptz, tags text[]);"
        "INSERT INTO items VALUES (1, 'a''b\"', 1.5, '\\x4142', '2026-06-25 11:00+02', '{x,y}'),"
        " (2, 'north', 2, NULL, NULL, NULL), (2, 'south', 30, NULL, NULL, NULL), (NULL, 'north', 4, NULL, "
        "NULL, "
        "NULL)");
  }

  std::string items(const std::string& more_columns = "") const {
    return "CREATE TABLE items (id INT, `Shop's` STRING, unitPrice DECIMAL(6, 2), photo BYTES,"
           " since TIMESTAMP_LTZ(0), tags ARRAY<STRING>, place AS COALESCE(`Shop's`, 'none')" +
           more_columns + ") WITH ('connector' = 'jdbc', 'url' = 'jdbc:postgresql://" + server.address() +
           "/postgres', 'table-name' = 'items', 'username' = 'tester', 'password' = 'hunter2');";
  }

  /// Selects from the orders `o`, which `join` joins with the items `i`.
  texts run(const std::string& columns, const std::string& join, const std::string& condition,
            const std::string& more_columns = "") const {
    job built({.threads = 2});
    sql_session sql(built);
    sql.execute(items(more_columns) +
                "CREATE VIEW o AS SELECT *, PROCTIME() AS seen FROM (VALUES (1, 'a''b\"'), (2, 'north'),"
                " (2, 'northern'), (5000000000, 'x'), (NULL, 'north')) AS t (item, shop)");
    text_log rows;
    sql.query<lookup_line>("SELECT CONCAT_WS(' ', " + columns + ") AS line FROM o " + join +
                           " items FOR SYSTEM_TIME AS OF o.seen AS i ON " + condition)
        .write(callback([&](const lookup_line& row) { rows.add(*row.line); }));
    built.run();
    return rows.all();
  }

  postgres_server& server = postgres_server::shared();
};

TEST_CASE_METHOD(lookup_fixture, "a lookup join finds a PostgreSQL table's rows by any columns") {
  CHECK(sorted(run("shop, i.place", "JOIN", "i.id = o.item")) ==
        texts{"a'b\" a'b\"", "north north", "north south", "northern north", "northern south"});
  CHECK(run("CAST(unitPrice AS STRING), DECODE(photo, 'UTF-8'), CAST(since AS STRING), tags[2]", "JOIN",
            "i.id = o.item AND i.`Shop's` = o.shop") == texts{"1.50 AB 2026-06-25 09:00:00 y", "2.00"});
}

TEST_CASE_METHOD(lookup_fixture, "a left lookup join keeps its order, and pads the rows that match nothing") {
  CHECK(run("shop, i.place", "LEFT JOIN",
            "i.id = o.item AND unitPrice > 1.5 AND i.place <> o.shop AND unitPrice < 9") ==
        texts{"a'b\"", "north", "northern north", "x", "north"});
}

TEST_CASE_METHOD(lookup_fixture, "a lookup that cannot work says why") {
  CHECK_THROWS_WITH(run("shop", "JOIN", "i.id > o.item"),
                    ContainsSubstring("needs an = between a stored column"));
  CHECK_THROWS_WITH(run("colour", "JOIN", "i.id = o.item", ", colour STRING"),
                    ContainsSubstring("has no column for the field 'colour'"));
  CHECK_THROWS_WITH(run("CAST(shops AS STRING)", "JOIN", "i.id = o.item", ", shops AS 1 / (id - 1)"),
                    ContainsSubstring("division by zero"));
  CHECK_THROWS_WITH(run("CAST(unit_price AS STRING)", "JOIN", "i.id = o.item", ", unit_price INT"),
                    ContainsSubstring("field 'unit_price': '1.50' is not an integer"));
  job built;
  sql_session sql(built);
  sql.execute(items());
  CHECK_THROWS_WITH(sql.execute("EXPLAIN SELECT * FROM items"), ContainsSubstring("gives rows only by key"));
  CHECK_THROWS_WITH(
      sql.execute("EXPLAIN SELECT * FROM (SELECT COUNT(*) AS n, PROCTIME() AS seen FROM (VALUES 1, 2)) o"
                  " JOIN items FOR SYSTEM_TIME AS OF o.seen AS i ON i.id = o.n"),
      ContainsSubstring("for updating rows"));
}

TEST_CASE_METHOD(lookup_fixture, "a lookup join sees the table change, and waits for a server that is down") {
  tcp_listener orders;
  text_log notices;
  job built({.threads = 1});
  built.options.on_notice = notices.listener();
  sql_session sql(built);
  sql.execute(items() +
              "CREATE TABLE o (item INT, seen AS PROCTIME()) WITH ('connector' = 'socket', 'format' = 'csv',"
              " 'hostname' = '127.0.0.1', 'port' = '" +
              std::to_string(orders.port()) + "')");
  text_log rows;
  sql.query<lookup_line>("SELECT place AS line FROM o JOIN items FOR SYSTEM_TIME AS OF o.seen ON id = item")
      .write(callback([&](const lookup_line& row) { rows.add(*row.line); }));
  const auto running = built.start();
  orders.accept();
  orders.send("1\n");
  rows.await(1);
  server.query("UPDATE items SET \"Shop's\" = 'west' WHERE id = 1");
  server.stop_abruptly();
  orders.send("1\n");
  eventually([&] { return notices.mentions("trying again"); });
  server.start();
  CHECK(rows.await(2) == texts{"a'b\"", "west"});
}

TEST_CASE_METHOD(lookup_fixture, "rows that await their lookup are in the checkpoint") {
  const scratch_folder folder;
  text_log notices;
  job built({.threads = 1, .checkpoint_dir = folder / "checkpoints"});
  built.options.on_notice = notices.listener();
  sql_session sql(built);
  sql.execute(
      items() +
      "CREATE TABLE o (item INT, seen AS PROCTIME()) WITH ('connector' = 'filesystem', 'format' = 'csv',"
      " 'follow' = 'true', 'path' = '" +
      folder.write("orders.csv", "2\n3\n") + "')");
  text_log rows;
  sql.query<lookup_line>("SELECT place AS line FROM o JOIN items FOR SYSTEM_TIME AS OF o.seen ON id = item")
      .write(callback([&](const lookup_line& row) { rows.add(*row.line); }));
  server.stop_abruptly();
  const job_handle first = built.start();
  eventually([&] { return notices.mentions("trying again"); });
  first.stop();
  server.start();
  CHECK(rows.all().empty());

  built.options.threads = 3;
  folder.append("orders.csv", "1\n");
  const job_handle second = built.start();
  rows.await(3);
  second.drain();
  CHECK(sorted(rows.all()) == texts{"a'b\"", "north", "south"});
}

}  // namespace
}  // namespace weir::test
