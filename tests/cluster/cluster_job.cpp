// Small jobs for the checks in this folder to run on several processes.
#include <bit>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <thread>

#include <weir/weir.hpp>

namespace {

using namespace std::chrono_literals;

struct event {
  std::int64_t key = 0;
  std::int64_t value = 0;
  weir::timestamp at;
};
WEIR_RECORD(event, key, value, at)

struct result {
  std::int64_t key = 0;
  /// The end of a window in milliseconds, or -1 for a running count.
  std::int64_t window = 0;
  std::int64_t value = 0;
};
WEIR_RECORD(result, key, window, value)

/// Six splits of 500 events a second each, which hurry to their end once the file `gate` exists.
struct paced_reader {
  using record_type = event;
  using position = std::int64_t;

  std::int64_t events = 0;
  std::string gate;
  std::int64_t split = 0;

  static std::vector<std::string> splits() { return {"0", "1", "2", "3", "4", "5"}; }
  void open(const std::string& id, position /*at*/) { split = std::stoi(id); }

  bool read(position& at, weir::collector<event>& out) const {
    const bool hurries = std::filesystem::exists(gate);
    if (!hurries) std::this_thread::sleep_for(20ms);
    for (const position end = std::min(events, at + (hurries ? 1000 : 10)); at < end; ++at)
      out.emit(event{(at * 7 + split * 13) % 50, (at * at + split) % 1000, weir::timestamp(at * 2ms)});
    return at < events;
  }
};

/// Throws on as many of this process's records as the variable FAILURES says.
void fail_on_request() {
  static std::atomic<int> left = [] {
    const char* wanted = std::getenv("FAILURES");  // NOLINT(concurrency-mt-unsafe): nothing sets variables.
    return wanted == nullptr ? 0 : std::stoi(wanted);
  }();
  if (left > 0 && left-- > 0) throw std::runtime_error("a planned failure");
}

struct running_count {
  using output = result;
  using state = std::int64_t;

  static void on_record(const event& each, state& count, auto& context) {
    if (++count % 10 != 0) return;
    if (count >= 30) fail_on_request();
    context.emit(result{each.key, -1, count});
  }
};

void add_windows(weir::job& job, const paced_reader& input, const std::string& output,
                 weir::duration roll_interval) {
  const auto keyed =
      job.read(weir::resumable(input)).event_time(&event::at, weir::disorder(0ms)).key_by(&event::key);
  const auto files =
      roll_interval > 0s ? weir::to_csv(output).roll_interval(roll_interval) : weir::to_csv(output);
  keyed.window(weir::tumbling(100ms))
      .aggregate(weir::sum(&event::value),
                 [](std::int64_t key, weir::time_window window, std::int64_t sum) {
                   return result{key, window.end.time_since_epoch() / 1ms, sum};
                 })
      .write(files);
  keyed.process(running_count{}).write(files);
}

struct awkward {
  std::uint64_t id = 0;
  double number = 0;
  std::string text;
};
WEIR_RECORD(awkward, id, number, text)

awkward awkward_record(std::uint64_t id) {
  using limits = std::numeric_limits<double>;
  constexpr std::array numbers{limits::quiet_NaN(), limits::infinity(), -limits::infinity(),
                               limits::denorm_min(), -0.0};
  awkward made{id, numbers.at(id % numbers.size()), std::string(id % 10 == 0 ? 10'000'000 : id, '\0')};
  for (std::size_t i = 0; i < made.text.size(); i += 997) made.text[i] = static_cast<char>(i + id);
  return made;
}

/// Has no WEIR_RECORD.
struct opaque {
  std::uint64_t id = 0;
};

template <class T>
struct pass_on {
  using output = T;
  using state = bool;
  static void on_record(const T& each, state& /*unused*/, auto& context) { context.emit(each); }
};

void add_values(weir::job& job) {
  job.read(weir::generate(60, awkward_record))
      .key_by(&awkward::id)
      .process(pass_on<awkward>{})
      .write(weir::callback([](const awkward& got) {
        const awkward sent = awkward_record(got.id);
        const bool intact =
            std::bit_cast<std::uint64_t>(got.number) == std::bit_cast<std::uint64_t>(sent.number) &&
            got.text == sent.text;
        std::cout << got.id << (intact ? " intact\n" : " changed\n");
      }));
}

void add_opaque(weir::job& job) {
  job.read(weir::generate(60, [](std::uint64_t id) { return opaque{id}; }).splits(3))
      .key_by(&opaque::id)
      .process(pass_on<opaque>{})
      .write(weir::callback([](const opaque& got) { std::cout << got.id << '\n'; }));
}

void add_echo(const weir::stream<std::string>& lines) {
  lines.key_by([](const std::string& line) { return line; })
      .process(pass_on<std::string>{})
      .write(weir::to_lines());
}

}  // namespace

int main(int argc, char** argv) {
  std::string name;
  std::string path;
  paced_reader paced{1000, "gate"};
  weir::duration roll_interval{};
  weir::command_line flags("Runs one of the jobs that test clusters");
  flags.add("JOB", name, "windows, values, opaque, pushed or lines")
      .add("[PATH]", path, "The output of windows, or the input of lines")
      .add("--events", paced.events, "In each split of windows")
      .add("--roll-interval", roll_interval, "Keeps its files open across checkpoints")
      .parse(argc, argv);

  weir::job job;
  std::jthread pusher;
  if (name == "windows") add_windows(job, paced, path, roll_interval);
  if (name == "values") add_values(job);
  if (name == "opaque") add_opaque(job);
  if (name == "lines") add_echo(job.read(weir::lines(path)));
  if (name == "pushed") {
    const weir::push_handle<std::string> pushed(4);
    add_echo(job.read(pushed));
    pusher = std::jthread([pushed] {
      for (int i = 0; i < 60; ++i) pushed.push(std::to_string(i));
      pushed.close();
    });
  }
  return job.main(flags);
}
