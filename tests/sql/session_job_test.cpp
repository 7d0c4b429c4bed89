#include <array>
#include <atomic>

#include <unistd.h>

#include "support/catch.hpp"
#include "weir/runtime/io/descriptor.hpp"
#include "weir/sql.hpp"

namespace {

struct numbered_row {
  std::int64_t n = 0;
};
WEIR_RECORD(numbered_row, n)

std::string define_numbers(std::int64_t row_count) {
  return "CREATE TABLE numbers (n BIGINT) WITH ('connector' = 'datagen', 'rows-per-second' = '100000000', "
         "'number-of-rows' = '" +
         std::to_string(row_count) + "')";
}

/// While it lives, standard output is a pipe with no reader.
class closed_stdout {
 public:
  closed_stdout() {
    std::array<int, 2> ends{};
    REQUIRE(::pipe(ends.data()) == 0);
    std::fflush(stdout);
    ::dup2(ends[1], STDOUT_FILENO);
    for (const int end : ends) ::close(end);
  }
  closed_stdout(const closed_stdout&) = delete;
  closed_stdout& operator=(const closed_stdout&) = delete;
  ~closed_stdout() { ::dup2(original_.get(), STDOUT_FILENO); }

 private:
  weir::runtime::descriptor original_{::dup(STDOUT_FILENO)};
};

TEST_CASE("a session's ignored options reach on_notice when the job starts") {
  std::vector<std::string> notices;
  weir::job job({.on_notice = [&](const std::string& notice) { notices.push_back(notice); }});
  weir::sql_session sql(job);
  sql.execute("SET 'pipeline.name' = 'x'; SET 'parallelism.default' = '3'");
  sql.execute("CREATE TABLE t (n INT) WITH ('connector' = 'blackhole', 'sink.parallelism' = '2')");
  sql.execute("INSERT INTO t VALUES (1)");
  CHECK_THROWS_AS(sql.execute("SET 'execution.savepoint.path' = 'x'"), weir::sql_error);
  job.run();
  CHECK(notices == std::vector<std::string>{
                       "these options only tune Flink and are ignored: 'pipeline.name', 'sink.parallelism'",
                       "a sql_session does not apply 'parallelism.default'; set job.options instead"});
}

TEST_CASE("a stop without a checkpoint directory cancels a job in batch mode") {
  weir::job job;
  weir::sql_session sql(job);
  sql.execute("SET 'execution.runtime-mode' = 'batch';" + define_numbers(std::int64_t{1} << 60U));
  std::atomic<int> result_count = 0;
  sql.query<numbered_row>("SELECT COUNT(*) AS n FROM numbers").write(weir::callback([&](const numbered_row&) {
    ++result_count;
  }));
  CHECK(job.start().stop().status == weir::job_status::cancelled);
  CHECK(result_count == 0);
}

TEST_CASE("a closed standard output ends a job only if it has no other sink") {
  const bool has_other_sink = GENERATE(false, true);
  constexpr std::int64_t row_count = 200'000;
  weir::job job;
  weir::sql_session sql(job);
  sql.execute(define_numbers(row_count));
  const auto rows = sql.query<numbered_row>("SELECT n FROM numbers");
  rows.write(weir::print());
  std::int64_t received_count = 0;
  if (has_other_sink) rows.write(weir::callback([&](const numbered_row&) { ++received_count; }));
  const weir::summary result = [&] {
    const closed_stdout closed;
    return job.run();
  }();
  CHECK(result.status == (has_other_sink ? weir::job_status::finished : weir::job_status::cancelled));
  CHECK(received_count == (has_other_sink ? row_count : 0));
}

}  // namespace
