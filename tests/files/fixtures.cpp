#include "fixtures.hpp"

#include <cstdlib>
#include <fstream>
#include <random>
#include <sstream>

namespace weir::test {

std::ostream& operator<<(std::ostream& out, const sale& shown) {
  std::string text;
  append_text(text, shown);
  return out << text;
}

sales awkward_sales(std::size_t count, unsigned seed) {
  const std::vector<std::string> parts{"a", "shop", ",",  "\"", "\n", "\r\n", " ",
                                       "é", "\\",   "NA", "{",  "\t", "12"};
  std::mt19937 random(seed);
  sales made(count);
  for (sale& each : made) {
    for (auto left = random() % 6; left > 0; --left) each.shop += parts[random() % parts.size()];
    each.amount = static_cast<int>(random()) >> (random() % 32);
    if (random() % 3 != 0) each.unit_price = std::uniform_real_distribution(-1e3, 1e3)(random);
  }
  return made;
}

input_format sales_csv(csv_options options) {
  return csv_input(read_records<sale, nesting::flat>(), std::move(options));
}
input_format sales_json() { return json_input(read_records<sale, nesting::flat>()); }
output_format sales_to_csv() {
  return csv_output(write_records<sale, nesting::flat>(), {.header = csv_header::present});
}
output_format sales_to_json() { return json_output(write_records<sale, nesting::flat>()); }

std::string encode(const output_format& format, const batch_ptr& rows) {
  std::string text;
  const auto encodes = format.make();
  encodes->begin(text);
  encodes->encode(*rows, 0, rows->size(), text);
  return text;
}

waker::waker() {
  job.threads = 3;
  job.batch_limit = 1000;
  job.checkpointed = true;
  job.wake = [this] {
    const std::scoped_lock lock(mutex_);
    woken_ = true;
    changed_.notify_all();
  };
}

void waker::wait() {
  std::unique_lock lock(mutex_);
  if (!changed_.wait_for(lock, 60s, [this] { return woken_; })) FAIL("no wake came");
  woken_ = false;
}

source_driver::source_driver(input_format format, file_source_options options)
    : files(file_source_node(std::move(format), std::move(options)).reads), splits(files->splits()) {}

void source_driver::open(std::size_t split, const std::string& position) {
  byte_reader saved(position);
  reader = files->open(splits.at(split), {job, counts, position.empty() ? nullptr : &saved});
}

batch_ptr source_driver::next() {
  while (true) {
    batch_ptr rows = reader->poll();
    if (rows || reader->finished()) return rows;
    wait();
  }
}

std::string source_driver::position() const {
  byte_writer out;
  reader->snapshot(out, 1);
  return out.take();
}

}  // namespace weir::test
