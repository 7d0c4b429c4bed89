#include <random>

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>

#include <weir/weir.hpp>

#include "support/catch.hpp"
#include "weir/actors/cluster/middleman.hpp"
#include "weir/runtime/columns/column_batch.hpp"
#include "weir/runtime/graph/placement.hpp"
#include "weir/runtime/io/address.hpp"
#include "weir/runtime/wire/envelope_codec.hpp"
#include "weir/runtime/wire/job_outline.hpp"
#include "weir/runtime/wire/pieces.hpp"
#include "weir/runtime/wire/team.hpp"

namespace weir::runtime {
namespace {

using namespace std::chrono_literals;

/// All that a batch holds, by the encoding of snapshots rather than that of the wire.
std::string contents_of(const batch& rows) {
  byte_writer out;
  out.write_array(rows.times);
  out.write_array(rows.hashes);
  for (const mark& each : rows.marks) out.write(each.position, each.time);
  for (const auto& times : rows.trail) out.write(*times);
  rows.write_rows(out, 0, rows.size());
  return out.take();
}

envelope round_trip(const envelope& sent, const batch_pool& pool) {
  byte_writer out;
  write_envelope(out, sent);
  byte_reader in(out.view());
  return read_envelope(in, pool);
}

TEST_CASE("a batch of records crosses the wire with its times, hashes and watermarks") {
  using record = std::pair<double, std::string>;
  const batch_pool pool(record_batch<record>::type());
  const auto [first, last] = GENERATE(table<ticks, ticks>({{min_time, min_time},
                                                           {-5, 4'294'967'290},
                                                           {-5, 4'294'967'291},
                                                           {min_time, max_time},
                                                           {max_time, max_time - 1}}));
  const batch_ptr rows = pool.acquire();
  rows->add_mark(min_time + 1);
  as_records<record>(*rows).push(record{std::numeric_limits<double>::signaling_NaN(), ""}, first);
  as_records<record>(*rows).push(record{-std::numeric_limits<double>::infinity(), std::string(300, '\0')},
                                 last);
  rows->hashes.append(2, [](std::size_t i) { return ~static_cast<key_hash>(i); });
  rows->add_mark(max_time);
  rows->trail.push_back(std::make_shared<const std::vector<ticks>>(std::vector<ticks>{3, 9}));

  const envelope arrived = round_trip({.rows = rows, .ends_turn = true, .sequence = 7}, pool);
  CHECK(contents_of(*arrived.rows) == contents_of(*rows));
  CHECK(arrived.ends_turn);
  CHECK(arrived.sequence == 7);
  CHECK(round_trip({.rows = pool.acquire()}, pool).rows->blank());
  const envelope barrier = round_trip({.what = envelope::kind::barrier, .checkpoint = end_of_job}, pool);
  CHECK((barrier.what == envelope::kind::barrier && barrier.checkpoint == end_of_job && !barrier.rows));
}

TEST_CASE("a malformed batch is refused") {
  const batch_pool pool(record_batch<int>::type());
  const batch_ptr rows = pool.acquire();
  as_records<int>(*rows).push(1, 0);
  std::size_t missing_bytes = 0;
  SECTION("a watermark beyond the rows") { rows->marks.push_back({2, 0}); }
  SECTION("too many hashes") { rows->hashes.resize(2); }
  SECTION("too few records") { missing_bytes = sizeof(int); }
  byte_writer out;
  write_envelope(out, {.rows = rows});
  byte_reader in(out.view().substr(0, out.size() - missing_bytes));
  CHECK_THROWS_AS(read_envelope(in, pool), error);
}

TEST_CASE("a batch of SQL columns crosses the wire with its NULLs and row kinds") {
  const batch_pool pool(column_batch::type(
      {{type_kind::bigint}, sql_type::varchar(), {type_kind::float64}, sql_type::decimal(38)}));
  const batch_ptr rows = pool.acquire();
  column_batch& table = as_columns(*rows);
  for (std::int64_t row = 0; row < 5; ++row) {
    if (row == 2) {
      for (column& each : table.columns) each.push_null();
    } else {
      table.columns[0].push(row);
      table.columns[1].push(std::string_view("abcde", row));
      table.columns[2].push(row == 0 ? std::numeric_limits<double>::quiet_NaN() : 0.5);
      table.columns[3].push(int128{row} << 100U);
    }
    table.times.push_back(row);
  }
  table.set_kind(1, row_kind::update_before);
  CHECK(contents_of(*round_trip({.rows = rows}, pool).rows) == contents_of(*rows));
}

TEST_CASE("messages of any length are joined again from interleaved pieces") {
  std::mt19937 random(1);
  std::multiset<std::string> sent;
  std::vector<std::deque<std::string>> senders;
  for (const std::size_t size :
       {std::size_t{0}, max_piece_bytes, max_piece_bytes + 1, 3 * max_piece_bytes, 3 * max_piece_bytes + 9}) {
    std::string message(size, 'x');
    for (std::size_t i = 0; i < size; i += 1000) message[i] = static_cast<char>(random());
    sent.insert(message);
    cut_into_pieces(message, [&pieces = senders.emplace_back()](std::string piece) {
      CHECK(piece.size() <= max_piece_bytes + piece_trailer_bytes);
      pieces.push_back(std::move(piece));
    });
  }
  piece_joiner joiner;
  std::multiset<std::string> joined;
  while (!senders.empty()) {
    const auto sender = senders.begin() + static_cast<std::ptrdiff_t>(random() % senders.size());
    if (auto message = joiner.add(sender->front())) joined.insert(*message);
    sender->pop_front();
    if (sender->empty()) senders.erase(sender);
  }
  CHECK((joined == sent));
}

TEST_CASE("addresses are read as people write them") {
  for (const char* text : {"10.0.0.1:7000", "[::1]:0", "node-1.example:65535"})
    CHECK(address::parse(text).text() == text);
  for (const char* text :
       {"", "7000", ":7000", "host", "host:", "host:65536", "host:-1", "host:70 ", "::1:7000", "[]:1"})
    CHECK_THROWS_AS(address::parse(text), pipeline_error);
}

TEST_CASE("a team is the most threads that are all connected") {
  using indices = std::vector<std::size_t>;
  CHECK(choose_team({}).empty());
  CHECK(choose_team({{1, 1, {2}}, {2, 1, {1}}}) == indices{0, 1});
  CHECK(choose_team({{1, 1, {2}}, {2, 1, {}}}) == indices{0});
  CHECK(choose_team({{1, 1, {}}, {2, 4, {}}}) == indices{1});
  CHECK(choose_team({{1, 1, {}}, {2, 1, {3}}, {3, 1, {2}}}) == indices{1, 2});
}

struct keep {
  using output = std::uint64_t;
  using state = bool;
  static void on_record(std::uint64_t number, state& /*unused*/, auto& context) { context.emit(number); }
};

job sample_job(std::uint32_t splits) {
  job built;
  const auto same = [](std::uint64_t number) { return number; };
  built.read(generate(100, same).splits(splits))
      .map(same)
      .key_by(same)
      .process(keep{})
      .write(callback([](std::uint64_t) {}));
  built.read(generate(100, same)).map(same).write(callback([](std::uint64_t) {}));
  return built;
}

TEST_CASE("tasks are spread by the nodes' threads and stay with those that feed them") {
  const plan planned(sample_job(3).graph(), 6);
  const placement placed = place_tasks(planned, {1, 3, 2});
  std::vector<std::vector<process_id>> by_stage;
  for (const stage& each : planned.stages()) {
    const auto first = placed.of_task.begin() + each.first_task;
    by_stage.emplace_back(first, first + each.instances);
  }
  CHECK(by_stage == decltype(by_stage){{0, 1, 2}, {0, 1, 2}, {0, 1, 1, 1, 2, 2}, {0}, {1}, {1}, {0}});
  CHECK(placed.remarks.empty());
}

TEST_CASE("another version is refused before anything else is compared") {
  const job_outline leader = job_outline::of(sample_job(1).graph(), "");
  job_outline worker = leader;
  CHECK(!worker.difference_from(leader));
  worker.operators.pop_back();
  CHECK_THAT(*worker.difference_from(leader),
             ContainsSubstring("nothing where the leader has 'callback #2'"));
  worker.version = "0.0.1";
  CHECK_THAT(*worker.difference_from(leader), ContainsSubstring("it runs Weir 0.0.1"));
}

TEST_CASE("a node offers no service that spawns actors") {
  caf::actor_system_config settings;
  actors::middleman::configure(settings, 1s);
  caf::actor_system system(settings);
  actors::middleman::open(system);
  CHECK(system.registry().get(caf::atom("SpawnServ")) == nullptr);
  CHECK(system.registry().get(caf::atom("ConfigServ")) == nullptr);
  CHECK(settings.actor_factories.empty());
}

}  // namespace
}  // namespace weir::runtime
