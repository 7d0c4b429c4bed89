#include <weir/weir.hpp>

#include "fixtures.hpp"

namespace weir::test {
namespace {

template <class Source>
auto read_all(const Source& source) {
  std::vector<typename Source::record_type> records;
  job pipeline;
  pipeline.read(source).write(to_vector(records));
  pipeline.run();
  return records;
}

TEST_CASE("a job copies records from file to file, in any format") {
  const scratch_folder folder;
  const sales written = awkward_sales(5000, 2);
  job pipeline({.threads = 3, .checkpoint_dir = GENERATE(true, false) ? folder / "checkpoints" : ""});
  const auto records =
      pipeline.read(csv<sale>(folder.write("in.csv", encode(sales_to_csv(), batch_of(written)))));
  records.write(to_json_lines(folder / "out.jsonl.zst"));
  records.write(to_csv(folder / "parts", {.delimiter = ';'})
                    .partition_by("odd", [](const sale& each) { return each.amount % 2 != 0; })
                    .compress(compression::gzip)
                    .roll_bytes(20'000));
  records.write(to_lines(folder / "amounts.txt", &sale::amount));
  pipeline.run();

  CHECK((read_all(json_lines<sale>(folder / "out.jsonl.zst")) == written));
  CHECK(std::ranges::is_permutation(read_all(csv<sale>(folder / "parts/odd=*")), written));
  const auto amounts = read_all(
      lines(folder / "amounts.txt", [](std::string_view line) { return std::stoi(std::string(line)); }));
  CHECK(std::ranges::equal(amounts, written, {}, {}, &sale::amount));
}

TEST_CASE("a bad line ends the job with its place, or is counted") {
  const scratch_folder folder;
  const auto source = csv<sale>(folder.write("in.csv", "shop,amount\na,1\nb,two\nc,3\n"));
  CHECK_THROWS_WITH(read_all(source), ContainsSubstring("in.csv, line 3, column 3: field 'amount'"));

  std::vector<std::string> reported;
  sales read;
  job pipeline;
  pipeline.read(source.on_bad_record([&](const bad_record& bad) { reported.push_back(bad.text); }))
      .write(to_vector(read));
  CHECK(pipeline.run().left_out(left_out::malformed) == 1);
  CHECK(reported == std::vector<std::string>{"b,two"});
  CHECK(read.size() == 2);

  const std::vector<bad_record> dead_letters = read_all(source.bad_records());
  REQUIRE(dead_letters.size() == 1);
  CHECK(dead_letters[0].line == 3);
}

TEST_CASE("a watched folder's job reads old and new files until it is drained") {
  const scratch_folder folder;
  folder.write("in/old.csv", "a,1,\n");
  waker arrival;
  sales read;
  job pipeline;
  pipeline.read(csv<sale>(folder / "in").watch(1ms)).write(callback([&](const sale& each) {
    read.push_back(each);
    arrival.job.wake();
  }));
  job_handle running = pipeline.start();
  arrival.wait();
  folder.write("in/new.csv", "b,2,\n");
  arrival.wait();
  running.drain();
  running.wait();
  CHECK(read == sales{{"a", 1, {}}, {"b", 2, {}}});
}

TEST_CASE("a record of text alone needs a header, since any line would pass for one") {
  using words = std::pair<std::string, std::string>;
  const scratch_folder folder;
  const std::string path = folder.write("in.csv", "left,right\na,b\n");
  CHECK_THROWS_WITH(read_all(csv<words>(path)), ContainsSubstring("no header names the columns"));
  CHECK(read_all(csv<words>(path, {.header = csv_header::absent, .skip_lines = 1})) ==
        std::vector<words>{{"a", "b"}});
}

}  // namespace
}  // namespace weir::test
