// Writes the events of the Nexmark auction site as CSV. docs/nexmark.md has their proportions and skew.

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <random>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <fmt/chrono.h>
#include <fmt/os.h>

namespace {

using number = std::int64_t;

/// Each round of events is a person, then auctions, then bids.
constexpr number round_size = 50;
constexpr number auctions_per_round = 3;
constexpr number first_id = 1000;
constexpr number open_auctions = 100;
constexpr number active_people = 1000;
/// An event may name a person or an auction that is this far from existing.
constexpr number id_lead = 10;
/// The hot person and the hot auction change after this many new ones.
constexpr number hot_period = 100;
constexpr number side_rows = 10'000;
/// 2026-06-25 07:59:00, so that even a short run crosses an hour.
constexpr number start_millis = 1'782'374'340'000;

constexpr std::array states{"AZ", "CA", "ID", "OR", "WA", "WY"};
constexpr std::array cities{"Tucson", "San Diego", "Sacramento", "Nampa",   "Eugene",
                            "Salem",  "Tacoma",    "Spokane",    "Laramie", "Casper"};
constexpr std::array given_names{"Ada",  "Boris", "Chen",  "Dana", "Emeka", "Farah",
                                 "Gita", "Hugo",  "Irene", "Jon",  "Kaisa"};
constexpr std::array family_names{"Alvarez", "Brandt", "Costa",  "Dubois", "Eze",
                                  "Fischer", "Gupta",  "Hansen", "Ito"};
constexpr std::array hot_channels{"Google", "Facebook", "Baidu", "Apple"};
constexpr number cold_channels = 10'000;

/// The standard's distributions differ between libraries, and its engines do not.
class dice {
 public:
  explicit dice(number seed) : engine_(seed) {
    for (char& each : filler_) each = letter();
  }

  number below(number limit) { return static_cast<number>(engine_() % limit); }
  bool one_in(number count) { return below(count) == 0; }
  const char* pick(std::span<const char* const> words) { return words[below(std::ssize(words))]; }

  /// From 100 to 100 million, evenly by the logarithm.
  number price() { return std::llround(std::pow(10, 2 + 6 * std::ldexp(engine_() >> 11U, -53))); }

  /// At least three characters and fewer than `limit`, with a `gap` here and there inside.
  std::string words(number limit, char gap = ' ') {
    std::string text(3 + below(limit - 3), gap);
    for (char& each : text) {
      if (&each == &text.front() || &each == &text.back() || !one_in(13)) each = letter();
    }
    return text;
  }

  /// Brings a record of `used` bytes to `wanted`, give or take a fifth of the difference.
  std::string_view padding(std::size_t used, std::size_t wanted) {
    const auto mean = static_cast<number>(wanted - used);
    const number spread = (mean + 2) / 5;
    const number size = mean - spread + below(2 * spread);
    return std::string_view(filler_).substr(below(std::ssize(filler_) - size), size);
  }

 private:
  char letter() { return static_cast<char>('a' + below(26)); }

  std::mt19937_64 engine_;
  std::string filler_ = std::string(std::size_t{1} << 20U, ' ');
};

/// A folder of files. As in a partitioned log, the rows of one key are in one file, in order.
class table_files {
 public:
  table_files(const std::filesystem::path& folder, number count) {
    if (!std::filesystem::create_directories(folder))
      throw std::runtime_error(folder.string() + " exists already");
    for (number i = 0; i < count; ++i)
      files_.push_back(fmt::output_file((folder / fmt::format("part-{}.csv", i)).string()));
  }

  fmt::ostream& of(number key) { return files_[((key * 0x9e3779b97f4a7c15U) >> 32U) % files_.size()]; }

 private:
  std::vector<fmt::ostream> files_;
};

std::string time_text(number millis) {
  return fmt::format("{:%Y-%m-%d %H:%M:%S}.{:03}", fmt::gmtime(millis / 1000), millis % 1000);
}

struct settings {
  std::filesystem::path folder;
  number events = 1'000'000;
  number rate = 10'000;
  number files = 2;
  number seed = 1;
};

class auction_site {
 public:
  explicit auction_site(const settings& given)
      : rate_(given.rate),
        dice_(given.seed),
        people_(given.folder / "person", given.files),
        auctions_(given.folder / "auction", given.files),
        bids_(given.folder / "bid", given.files) {
    for (const char* name : hot_channels) channels_.push_back(fmt::format("{},{}", name, url()));
    for (number i = 0; i < cold_channels; ++i) {
      channels_.push_back(fmt::format("channel-{},{}", i, url()));
      if (!dice_.one_in(10)) channels_.back() += fmt::format("&channel_id={}", dice_.below(1U << 31U));
    }
  }

  void add_event(number index) {
    const number millis = start_millis + index * 1000 / rate_;
    if (std::exchange(millis_, millis) != millis) now_ = time_text(millis);
    const number place = index % round_size;
    place == 0 ? add_person() : place <= auctions_per_round ? add_auction() : add_bid();
  }

 private:
  // A call's arguments are evaluated in no fixed order, so each throw of the dice is a statement.

  std::string url() {
    std::string text = "https://www.example.com/";
    for (int depth = 0; depth < 3; ++depth) text += dice_.words(5, '_') + '/';
    return text + "item.htm?query=1";
  }

  number some_person(number hot_offset) {
    if (!dice_.one_in(4)) return first_id + (people_count_ - 1) / hot_period * hot_period + hot_offset;
    const number active = std::min(people_count_, active_people);
    return first_id + people_count_ - active + dice_.below(active + id_lead);
  }

  number some_auction() {
    if (!dice_.one_in(2)) return first_id + (auction_count_ - 1) / hot_period * hot_period;
    const number open = std::min(auction_count_, open_auctions + 1);
    return first_id + auction_count_ - open + dice_.below(open + id_lead);
  }

  void add_person() {
    const number id = first_id + people_count_++;
    std::string fields = dice_.pick(given_names);
    fields += fmt::format(" {},", dice_.pick(family_names));
    fields += dice_.words(7, '.') + '@';
    fields += dice_.words(5, '-') + ".example";
    for (const char before : {',', ' ', ' ', ' '})
      fields += fmt::format("{}{:04}", before, dice_.below(10'000));
    fields += fmt::format(",{}", dice_.pick(cities));
    fields += fmt::format(",{}", dice_.pick(states));
    people_.of(id).print("{},{},{},{}\n", id, fields, now_, dice_.padding(8 + fields.size(), 200));
  }

  void add_auction() {
    const number id = first_id + auction_count_++;
    std::string texts = dice_.words(20) + ',';
    texts += dice_.words(100);
    const number initial_bid = dice_.price();
    const number reserve = initial_bid + dice_.price();
    const number mean_millis = open_auctions * round_size / auctions_per_round * 1000 / rate_;
    const number expires = millis_ + 1 + dice_.below(std::max<number>(2 * mean_millis, 1));
    const number seller = some_person(0);
    const number category = 10 + dice_.below(5);
    auctions_.of(id).print("{},{},{},{},{},{},{},{},{}\n", id, texts, initial_bid, reserve, now_,
                           time_text(expires), seller, category, dice_.padding(48 + texts.size(), 500));
  }

  void add_bid() {
    const number auction = some_auction();
    const number bidder = some_person(1);
    const number price = dice_.price();
    const number hot = std::ssize(hot_channels);
    const number channel = dice_.one_in(2) ? dice_.below(hot) : hot + dice_.below(cold_channels);
    bids_.of(auction).print("{},{},{},{},{},{}\n", auction, bidder, price, channels_[channel], now_,
                            dice_.padding(32, 100));
  }

  number rate_;
  dice dice_;
  table_files people_;
  table_files auctions_;
  table_files bids_;
  /// Each is a name and its URL, as two cells.
  std::vector<std::string> channels_;
  number people_count_ = 0;
  number auction_count_ = 0;
  number millis_ = 0;
  std::string now_;
};

settings read_settings(std::span<char*> arguments) {
  const char* const usage =
      "usage: nexmark-generate FOLDER [--events N] [--rate PER_SECOND] [--files N] [--seed N], with N above "
      "0";
  if (arguments.size() % 2 == 0 || arguments[0][0] == '-') throw std::invalid_argument(usage);
  settings given{arguments[0]};
  for (std::size_t i = 1; i < arguments.size(); i += 2) {
    const std::string_view flag = arguments[i];
    const std::string_view text = arguments[i + 1];
    number* const value = flag == "--events"  ? &given.events
                          : flag == "--rate"  ? &given.rate
                          : flag == "--files" ? &given.files
                          : flag == "--seed"  ? &given.seed
                                              : nullptr;
    number read = 0;
    if (value == nullptr || std::from_chars(text.begin(), text.end(), read).ptr != text.end() || read < 1)
      throw std::invalid_argument(usage);
    *value = read;
  }
  return given;
}

}  // namespace

int main(int argc, char** argv) try {
  const settings given = read_settings({argv + 1, argv + argc});
  auction_site site(given);
  for (number index = 0; index < given.events; ++index) site.add_event(index);
  fmt::ostream side = fmt::output_file((given.folder / "side_input.csv").string());
  for (number key = 0; key < side_rows; ++key) side.print("{0},{0}\n", key);
} catch (const std::exception& problem) {
  fmt::print(stderr, "{}\n", problem.what());
  return 1;
}
