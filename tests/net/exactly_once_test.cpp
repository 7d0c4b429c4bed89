#include <map>

#include "net/fixtures.hpp"
#include "weir/runtime/remote/remote_sink.hpp"

namespace weir::test {
namespace {

using runtime::chunk;

/// A log that enforces what Kafka's transactions promise: records and marker show together or not at all, a
/// new producer aborts its predecessor's transaction, and a fenced producer can do nothing.
class enforcing_broker {
 public:
  struct producer {
    std::string writer;
    int epoch = 0;
  };

  producer init(const std::string& writer) {
    const std::scoped_lock lock(mutex_);
    writer_state& state = writers_[writer];
    state.open.clear();
    state.open_marker.reset();
    return {writer, ++state.epoch};
  }

  // Each is false if the producer is fenced.
  bool write(const producer& from, const chunk& records) {
    return act(from, [&](writer_state& state) { state.open += records; });
  }
  bool mark(const producer& from, std::uint64_t marker) {
    return act(from, [&](writer_state& state) { state.open_marker = marker; });
  }
  bool commit(const producer& from) {
    return act(from, [&](writer_state& state) {
      committed_ += std::exchange(state.open, {});
      state.marker = std::exchange(state.open_marker, {}).value_or(state.marker);
    });
  }

  std::uint64_t marker(const std::string& writer) {
    const std::scoped_lock lock(mutex_);
    return writers_[writer].marker;
  }
  std::string committed() {
    const std::scoped_lock lock(mutex_);
    return committed_;
  }
  void lose_markers() {
    const std::scoped_lock lock(mutex_);
    writers_.clear();
  }

 private:
  struct writer_state {
    int epoch = 0;
    std::uint64_t marker = 0;
    std::string open;
    std::optional<std::uint64_t> open_marker;
  };

  bool act(const producer& from, const std::function<void(writer_state&)>& change) {
    const std::scoped_lock lock(mutex_);
    writer_state& state = writers_[from.writer];
    if (state.epoch == from.epoch) change(state);
    return state.epoch == from.epoch;
  }

  std::mutex mutex_;
  std::map<std::string, writer_state> writers_;
  std::string committed_;
};

enum class fault : std::uint8_t { crash, outage };

/// A job that writes letters to the broker, with faults at chosen steps of the conversation.
struct letter_job {
  class connection final : public runtime::destination {
   public:
    explicit connection(letter_job& owner) : job_(owner) {}

    std::uint64_t claim(const std::string& writer) override {
      job_.step();
      if (job_.late_commit_wins) job_.deliver_late_commit();
      producer_ = job_.broker.init(writer);
      job_.step();
      const std::uint64_t marker = job_.broker.marker(writer);
      job_.deliver_late_commit();
      return marker;
    }

    void publish(std::span<const chunk> chunks, const runtime::publication_marker* marker,
                 const rejection_handler& /*reject*/) override {
      for (const chunk& each : chunks) require(job_.broker.write(producer_, each));
      require(job_.broker.mark(producer_, marker->after));
      // From here on the commit is on its way, and may arrive at any later time.
      job_.commit_under_way = producer_;
      job_.step();
      job_.commit_under_way.reset();
      require(job_.broker.commit(producer_));
    }

   private:
    void require(bool accepted) {
      if (!accepted) throw error("fenced");
      job_.step();
    }

    letter_job& job_;
    enforcing_broker::producer producer_;
  };

  template <class T>
  runtime::node sink_node() const {
    const auto encode = [](const runtime::batch& rows) {
      const auto& letters = runtime::as_records<char>(rows).records;
      return chunk(letters.begin(), letters.end());
    };
    return runtime::remote_sink_node(
        {.kind = "letters",
         .peer = "the broker",
         .guarantee = delivery::exactly_once,
         .make_encoder = [encode] { return encode; },
         .connect = [owner = self](
                        runtime::remote_link& /*link*/) { return std::make_unique<connection>(*owner); }});
  }

  void step() {
    const auto due = faults.find(++steps);
    if (due == faults.end()) return;
    if (due->second == fault::outage) throw runtime::outage("no answer");
    throw error("crash");
  }

  void deliver_late_commit() {
    if (const auto from = std::exchange(commit_under_way, {})) broker.commit(*from);
  }

  job_handle start(options chosen) {
    chosen.checkpoint_interval = 2ms;
    chosen.batch_size = 2;
    chosen.restarts.backoff = 1ms;
    job built(std::move(chosen));
    built.read(input = push_handle<char>()).write(*this);
    return built.start();
  }

  void write(const std::string& letters) {
    for (const char letter : letters) input.push(letter);
    eventually([&] { return broker.committed().ends_with(letters.back()); });
  }

  letter_job* self = this;
  enforcing_broker broker;
  push_handle<char> input;
  std::map<int, fault> faults;
  int steps = 0;
  std::optional<enforcing_broker::producer> commit_under_way;
  bool late_commit_wins = false;
};

TEST_CASE("no crash or outage at any step of publishing loses or repeats a record") {
  const fault kind = GENERATE(fault::crash, fault::outage);
  const bool late_commit_wins = GENERATE(false, true);
  // The second fault, if any, strikes during the recovery from the first.
  const int second_after = GENERATE(0, 2, 4);
  bool struck = true;
  for (int first = 1; struck; ++first) {
    CAPTURE(first, second_after, late_commit_wins);
    letter_job letters;
    letters.faults = {{first, kind}, {first + second_after, kind}};
    letters.late_commit_wins = late_commit_wins;
    const job_handle running = letters.start({.threads = 1, .supervise = true});
    letters.write("abc");
    for (const char letter : {'d', 'e'}) letters.input.push(letter);
    letters.input.close();
    const summary ended = running.wait();
    struck = letters.steps >= first;
    REQUIRE(letters.broker.committed() == "abcde");
    REQUIRE((ended.rollbacks > 0) == (struck && kind == fault::crash));
  }
}

TEST_CASE("without checkpoints, a commit of unknown outcome is not repeated") {
  letter_job letters;
  letters.faults = {{GENERATE(range(1, 8)), fault::outage}};
  letters.late_commit_wins = true;
  const job_handle running = letters.start({});
  letters.write("a");
  letters.write("b");
  running.drain();
  CHECK(letters.broker.committed() == "ab");
}

TEST_CASE("a checkpoint that does not fit the marker is refused") {
  const scratch_folder folder;
  letter_job letters;
  const job_handle first = letters.start({.checkpoint_dir = folder / "now"});
  letters.write("ab");
  first.stop();
  std::filesystem::copy(folder / "now", folder / "old", std::filesystem::copy_options::recursive);

  SECTION("as it is older than the output") {
    const job_handle second = letters.start({.checkpoint_dir = folder / "now"});
    letters.write("cd");
    second.stop();
    CHECK_THROWS_WITH(letters.start({.checkpoint_dir = folder / "old"}).wait(),
                      ContainsSubstring("written twice"));
    CHECK(letters.broker.committed() == "abcd");
  }
  SECTION("as the marker is gone") {
    letters.broker.lose_markers();
    CHECK_THROWS_WITH(letters.start({.checkpoint_dir = folder / "old"}).wait(),
                      ContainsSubstring("lost the marker"));
  }
}

}  // namespace
}  // namespace weir::test
