#pragma once

#include <condition_variable>
#include <filesystem>
#include <mutex>

#include "support/catch.hpp"
#include "support/scratch.hpp"
#include "weir/runtime/files/file_source.hpp"
#include "weir/runtime/formats/csv.hpp"
#include "weir/runtime/formats/json.hpp"
#include "weir/runtime/formats/record_rows.hpp"

namespace weir::test {

using namespace weir::runtime;
using namespace std::chrono_literals;

struct sale {
  std::string shop;
  int amount = 0;
  std::optional<double> unit_price;

  bool operator==(const sale&) const = default;
};
WEIR_RECORD(sale, shop, amount, unit_price)
using sales = std::vector<sale>;

std::ostream& operator<<(std::ostream& out, const sale& shown);

/// Sales whose shops' names hold all that a format has to escape.
sales awkward_sales(std::size_t count, unsigned seed);

input_format sales_csv(csv_options options = {});
input_format sales_json();
output_format sales_to_csv();
output_format sales_to_json();

template <class T>
batch_ptr batch_of(const std::vector<T>& records) {
  auto rows = std::make_shared<record_batch<T>>();
  for (const T& record : records) rows->push(record, min_time);
  return rows;
}

std::string encode(const output_format& format, const batch_ptr& rows);

/// Stands in for the engine: an environment whose `wake` can be waited for.
class waker {
 public:
  waker();
  /// Fails the test if no wake comes.
  void wait();

  environment job;

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  bool woken_ = false;
};

/// Reads a file source, split by split.
class source_driver : public waker {
 public:
  source_driver(input_format format, file_source_options options);

  void open(std::size_t split = 0, const std::string& position = {});
  /// Null at the end of the split.
  batch_ptr next();
  std::string position() const;

  template <class T = sale>
  std::vector<T> read(std::size_t at_least = ~std::size_t{0}) {
    if (!reader) open();
    std::vector<T> all;
    for (batch_ptr rows; all.size() < at_least && (rows = next());) {
      all.insert(all.end(), as_records<T>(*rows).records.begin(), as_records<T>(*rows).records.end());
    }
    return all;
  }

  std::shared_ptr<source> files;
  std::vector<std::string> splits;
  counters counts;
  std::unique_ptr<split_reader> reader;
};

/// Reads `text` as the file "input".
template <class T = sale>
std::vector<T> parse(const input_format& format, std::string_view text, file_source_options options = {}) {
  const scratch_folder folder;
  options.path = folder.write("input", text);
  return source_driver(format, options).read<T>();
}

}  // namespace weir::test
