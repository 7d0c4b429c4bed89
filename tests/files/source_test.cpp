#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fixtures.hpp"
#include "weir/runtime/files/compression.hpp"
#include "weir/runtime/files/partitioner.hpp"

namespace weir::test {
namespace {

void send(const descriptor& pipe, std::string_view text) {
  REQUIRE(::write(pipe.get(), text.data(), text.size()) == static_cast<ssize_t>(text.size()));
}

TEST_CASE("a large file keeps its order, also across restores") {
  const std::string name = GENERATE("a.csv", "a.jsonl", "a.csv.gz", "a.csv.zst");
  const bool is_json = name == "a.jsonl";
  const sales written = awkward_sales(30'000, 1);
  const std::string text = encode(is_json ? sales_to_json() : sales_to_csv(), batch_of(written));
  const scratch_folder folder;
  folder.write(name, compress(text.substr(0, 999), compression_of(name)) +
                         compress(text.substr(999), compression_of(name)));

  sales seen;
  std::string position;
  for (const std::size_t wanted : {1, 20'000, 30'000}) {
    source_driver driver(is_json ? sales_json() : sales_csv(), {folder / name});
    driver.open(0, position);
    const sales more = driver.read(wanted);
    seen.insert(seen.end(), more.begin(), more.end());
    position = driver.position();
    if (seen.size() == written.size()) CHECK(driver.files->progress() == 1.0);
  }
  CHECK((seen == written));
}

TEST_CASE("a file may grow between runs, but not be replaced or shortened") {
  const scratch_folder folder;
  source_driver driver(sales_csv(), {folder.write("a.csv", "amount,shop\n1,a\n2,b\n")});
  driver.read();
  const std::string position = driver.position();

  folder.append("a.csv", "3,c\nx,d\n");
  driver.open(0, position);
  CHECK(driver.read(1) == sales{{"c", 3, {}}});
  const std::string before_fault = driver.position();
  CHECK_THROWS_WITH(driver.read(), ContainsSubstring("line 5"));
  driver.open(0, before_fault);
  CHECK_THROWS_WITH(driver.read(), ContainsSubstring("line 5"));

  folder.write("a.csv", GENERATE("amount,shop\n1,a\n", "amount,shop\n7,a\n2,b\n3,c\n"));
  CHECK_THROWS_AS(driver.open(0, position), checkpoint_error);
}

TEST_CASE("a damaged or misnamed compressed file is an error") {
  const std::string name = GENERATE("a.gz", "a.zst");
  const std::string packed = compress("shop,amount\na,1\n", compression_of(name));
  const scratch_folder folder;
  const auto read = [&](const std::string& path) { source_driver(sales_csv(), {path}).read(); };
  CHECK_THROWS_WITH(read(folder.write(name, packed.substr(0, packed.size() - 1))),
                    ContainsSubstring("cut short"));
  CHECK_THROWS_WITH(read(folder.write(name, "shop,amount\n")), ContainsSubstring("not valid"));
  CHECK_THROWS_WITH(read(folder.write("a.csv", packed)), ContainsSubstring("is compressed"));
}

TEST_CASE("another encoding is converted when it is named") {
  using namespace std::string_view_literals;
  CHECK(parse(sales_csv(), "Zo\xeb,1,\n", {"", "windows-1252"}) == sales{{"Zoë", 1, {}}});
  CHECK(parse(sales_csv(),
              "\xff\xfe\xeb\0,\0"
              "1\0,\0\n\0"sv,
              {"", "UTF-16"}) == sales{{"ë", 1, {}}});
  CHECK_THROWS_AS(parse(sales_csv(), "", {"", "no such"}), pipeline_error);
}

TEST_CASE("a pipe gives each record as it arrives, and never half of one") {
  const scratch_folder folder;
  REQUIRE(::mkfifo((folder / "pipe").c_str(), 0600) == 0);
  descriptor pipe = descriptor::open(folder / "pipe", O_RDWR);
  source_driver driver(sales_csv(), {folder / "pipe"});
  CHECK_FALSE(driver.files->can_rewind());
  send(pipe, "shop,amount\na,1\n\"b\n");
  CHECK(driver.read(1) == sales{{"a", 1, {}}});
  send(pipe, "c\",2\n");
  CHECK(driver.read(1) == sales{{"b\nc", 2, {}}});
  CHECK_FALSE(driver.reader->poll());
  CHECK_FALSE(driver.reader->finished());

  SECTION("it ends with its writer") {
    send(pipe, "d,3");
    pipe = descriptor();
    CHECK(driver.read() == sales{{"d", 3, {}}});
  }
  SECTION("it can be drained while silent") {
    CHECK(driver.reader->drain());
    CHECK(driver.read().empty());
  }
  SECTION("it can be dropped while silent") { driver.reader.reset(); }
}

TEST_CASE("a followed file is read through growth and rotation") {
  const scratch_folder folder;
  source_driver driver(sales_csv(), {.path = folder.write("log", "shop,amount\na,1\nb,2"), .follow = true});
  CHECK(driver.read(1) == sales{{"a", 1, {}}});
  while (!driver.reader->poll() && !driver.reader->caught_up()) driver.wait();
  folder.append("log", "2\n");
  CHECK(driver.read(1) == sales{{"b", 22, {}}});

  std::filesystem::rename(folder / "log", folder / "log.1");
  folder.append("log.1", "c,3\n");
  folder.write("log", "amount,shop\n4,dddddddddd\n");
  CHECK(driver.read(2) == sales{{"c", 3, {}}, {"dddddddddd", 4, {}}});

  folder.write("log", "e,5,\n");
  CHECK(driver.read(1) == sales{{"e", 5, {}}});
  const std::string position = driver.position();
  driver.reader.reset();
  folder.append("log", "f,6,\n");
  driver.open(0, position);
  CHECK(driver.read(1) == sales{{"f", 6, {}}});
}

TEST_CASE("a followed file that was rotated since the checkpoint is finished under its new name") {
  const scratch_folder folder;
  source_driver driver(sales_csv(), {.path = folder.write("log", "a,1,\n"), .follow = true});
  CHECK(driver.read(1) == sales{{"a", 1, {}}});
  const std::string position = driver.position();
  driver.reader.reset();
  folder.append("log", "b,2,\n");
  std::filesystem::rename(folder / "log", folder / "log.1");
  folder.write("log", "c,3,\n");
  SECTION("once") {
    driver.open(0, position);
    CHECK(driver.read(2) == sales{{"b", 2, {}}, {"c", 3, {}}});
  }
  SECTION("twice") {
    std::filesystem::rename(folder / "log.1", folder / "log.2");
    std::filesystem::last_write_time(folder / "log.2", std::filesystem::file_time_type::clock::now() - 1h);
    folder.write("log.1", "x,9,\n");
    driver.open(0, position);
    CHECK(driver.read(3) == sales{{"b", 2, {}}, {"x", 9, {}}, {"c", 3, {}}});
  }
}

TEST_CASE("a watched folder gives its first files together, once none is being written") {
  const scratch_folder folder;
  const auto long_ago = std::filesystem::file_time_type::clock::now() - 2h;
  std::filesystem::last_write_time(folder.write("old.csv", "a,1,\n"), long_ago);
  const bool all_rest = GENERATE(true, false);
  if (!all_rest) folder.write("fresh.csv", "b,2");
  source_driver driver(sales_csv(),
                       {.path = folder / "*.csv", .watch_interval = all_rest ? duration(1h) : 50ms});
  CHECK(driver.splits.empty());
  const auto watcher = driver.files->watch(driver.job);
  CHECK_FALSE(watcher->caught_up());
  driver.wait();
  CHECK(watcher->poll().size() == (all_rest ? 1U : 2U));
  CHECK(watcher->caught_up());
}

TEST_CASE("a watched glob reports a file once it has content") {
  const scratch_folder folder;
  source_driver driver(sales_csv(), {.path = folder / "*.csv", .watch_interval = 1ms});
  CHECK(driver.splits.empty());
  const auto watcher = driver.files->watch(driver.job);
  driver.wait();
  folder.write("empty.csv", "");
  folder.write("a.csv", "a,1,\n");
  driver.wait();
  driver.splits = watcher->poll();
  CHECK(driver.splits == std::vector<std::string>{"a.csv"});
  CHECK(driver.read() == sales{{"a", 1, {}}});
  CHECK_FALSE(driver.reader->caught_up());
}

TEST_CASE("folders and globs give a split per file") {
  const scratch_folder folder;
  for (const char* name : {"in/b.csv", "in/k=x%2Fy/a.csv", "in/c.txt", "in/.hidden", "in/_SUCCESS"})
    folder.write(name, "1,\n");
  using ids = std::vector<std::string>;
  CHECK(source_driver(sales_csv(), {folder / "in/"}).splits == ids{"b.csv", "c.txt", "k=x%2Fy/a.csv"});
  CHECK(source_driver(sales_csv(), {folder / "in/*.csv"}).splits == ids{"b.csv"});
  CHECK_THROWS_WITH(source_driver(sales_csv(), {folder / "in/*.json"}), ContainsSubstring("no file matches"));
  CHECK_THROWS_WITH(source_driver(sales_csv(), {folder / "absent"}), ContainsSubstring("No such file"));
  CHECK(partition_value("in/k=x%2Fy/a.csv", "k") == "x/y");

  source_driver with_path(csv_input(read_records<sale, nesting::flat>({.path_field = "shop"})),
                          {folder / "in/b.csv"});
  CHECK(with_path.read() == sales{{folder / "in/b.csv", 1, {}}});
}

TEST_CASE("each of many files gives two records first, and none starves while others are held back") {
  constexpr int count = 100;
  const scratch_folder folder;
  for (int i = 0; i < count; ++i) {
    folder.write("in/" + std::to_string(i) + ".gz",
                 compress("shop,amount\na,1\nb,2\nc,3\n", compression::gzip));
  }
  source_driver driver(sales_csv(), {folder / "in"});
  std::vector<std::unique_ptr<split_reader>> held_back;
  for (int i = 0; i < count; ++i) {
    driver.open(i);
    REQUIRE(driver.read(1) == sales{{"a", 1, {}}, {"b", 2, {}}});
    REQUIRE(driver.read(1) == sales{{"c", 3, {}}});
    held_back.push_back(std::move(driver.reader));
  }
}

}  // namespace
}  // namespace weir::test
