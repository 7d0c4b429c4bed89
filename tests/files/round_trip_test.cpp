#include <random>

#include "fixtures.hpp"
#include "weir/runtime/formats/raw.hpp"

namespace weir::test {
namespace {

struct nullable_row {
  std::optional<std::string> name;
  std::optional<int> count;
  std::optional<std::vector<std::string>> tags;

  bool operator==(const nullable_row&) const = default;
};
WEIR_RECORD(nullable_row, name, count, tags)

struct text_row {
  std::string name;
  std::string note;

  bool operator==(const text_row&) const = default;
};
WEIR_RECORD(text_row, name, note)

class value_generator {
 public:
  explicit value_generator(unsigned seed) : random_(seed) {}

  template <class T>
  T choose(std::initializer_list<T> choices) {
    return choices.begin()[random_() % choices.size()];
  }

  template <class T>
  T generate() {
    T value{};
    if constexpr (std::same_as<T, std::string>) {
      for (int i = choose({0, 1, 1, 2, 3}); i > 0; --i)
        value +=
            choose({",", ";", "\t", "\"", "'", "\\", "#", " ", "\n", "\r", "\uFEFF", "é", "NULL", "7", "["});
    } else if constexpr (std::same_as<T, int>) {
      value = choose({0, 7, -12});
    } else if constexpr (is_optional<T>) {
      if (choose({true, false})) value = generate<typename T::value_type>();
    } else if constexpr (described<T>) {
      for_each_field<T>([&]<class Field>(std::string_view /*name*/, Field T::* member) {
        value.*member = generate<Field>();
      });
    } else {
      for (int i = choose({0, 1, 3}); i > 0; --i) value.push_back(generate<typename T::value_type>());
    }
    return value;
  }

  csv_options generate_options() {
    return {.header = choose({csv_header::present, csv_header::absent}),
            .delimiter = choose<std::optional<char>>({{}, ';', '\t', ' ', '-'}),
            .quote = choose<std::optional<char>>({'"', '"', '\'', {}}),
            .escape = choose<std::optional<char>>({{}, '\\'}),
            .null_literal = choose<std::optional<std::string>>({{}, {}, "", "NULL", "7"}),
            .comments = choose({true, false})};
  }

 private:
  std::mt19937 random_;
};

template <class T>
void check_csv_round_trips() {
  for (unsigned seed = 0; seed < 150; ++seed) {
    value_generator generator(seed);
    const csv_options options = generator.generate_options();
    std::vector<T> records(1 + seed % 6);
    for (T& record : records) record = generator.generate<T>();
    CAPTURE(seed);
    std::string text;
    try {
      text = encode(csv_output(write_records<T, nesting::flat>(), options), batch_of(records));
    } catch (const data_error&) {
      REQUIRE(!options.quote);
      continue;
    }
    CAPTURE(text);
    REQUIRE((parse<T>(record_csv_input(read_records<T, nesting::flat>(), options), text) == records));
  }
}

TEST_CASE("CSV reads back unchanged with any options, or is rejected for want of quotes") {
  check_csv_round_trips<nullable_row>();
  check_csv_round_trips<text_row>();
  check_csv_round_trips<std::optional<std::string>>();
  check_csv_round_trips<std::optional<int>>();
}

TEST_CASE("lines read back unchanged, or are rejected for a line break") {
  for (unsigned seed = 0; seed < 100; ++seed) {
    value_generator generator(seed);
    const std::vector lines{generator.generate<std::string>(), generator.generate<std::string>()};
    const auto write = [&] {
      return encode(raw_output(write_records<std::string, nesting::flat>()), batch_of(lines));
    };
    CAPTURE(seed, lines);
    if (std::ranges::any_of(lines,
                            [](const auto& line) { return line.contains('\n') || line.ends_with('\r'); })) {
      CHECK_THROWS_WITH(write(), ContainsSubstring("has a line break"));
    } else {
      CHECK(parse<std::string>(raw_input(read_records<std::string, nesting::flat>()), write()) == lines);
    }
  }
}

TEST_CASE("a spreadsheet's empty rows and a repeated header are counted as left out") {
  const scratch_folder directory;
  source_driver driver(sales_csv(),
                       {.path = directory.write("input", "shop,amount\n,\nAnn,1\n\nshop,amount\n,,,\n")});
  CHECK(driver.read() == sales{{"Ann", 1, {}}});
  CHECK(driver.counts.left_out_by_cause[std::to_underlying(left_out::malformed)] == 3);
}

}  // namespace
}  // namespace weir::test
