#include "weir/runtime/files/stdout_sink.hpp"

#include <algorithm>
#include <atomic>
#include <climits>
#include <cstdio>
#include <fstream>
#include <mutex>
#include <ranges>
#include <set>

#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>
#include <xxhash.h>

#include "weir/runtime/checkpoint/uncommitted.hpp"
#include "weir/runtime/codec/codec.hpp"
#include "weir/runtime/files/file_sink.hpp"
#include "weir/runtime/io/descriptor.hpp"
#include "weir/runtime/io/io_queue.hpp"

namespace weir::runtime {
namespace {

bool is_regular_file(int number) {
  struct stat status{};
  return ::fstat(number, &status) == 0 && S_ISREG(status.st_mode);
}

/// Where a sink notes how much it has printed, so that the next run does not print a checkpoint's text again.
std::string note_path(const environment& job) {
  if (job.checkpoint_dir.empty()) return {};
  return fmt::format("{}/printed-{:016x}", job.checkpoint_dir, XXH3_64bits(job.id.data(), job.id.size()));
}

/// Keeps line breaks and tabs, which delimit values.
std::string escape_control_characters(std::string_view text) {
  std::string escaped;
  for (std::size_t end = 0; (end = text.find_first_of("\n\t")) != std::string_view::npos;
       text.remove_prefix(end + 1))
    escaped.append(printable(text.substr(0, end))) += text[end];
  return escaped + printable(text);
}

/// The outputs of one job that still have a reader.
class open_outputs {
 public:
  void add_descriptor(int number) { descriptors_.insert(number); }
  void add_other_sink() { has_other_sink_ = true; }

  /// Returns whether the descriptor was open. Throws output_closed if no output remains.
  bool remove_descriptor(int number) {
    const std::scoped_lock lock(mutex_);
    const bool was_open = descriptors_.erase(number) > 0;
    if (descriptors_.empty() && !has_other_sink_) throw output_closed();
    return was_open;
  }

 private:
  std::mutex mutex_;
  std::set<int> descriptors_;
  bool has_other_sink_ = false;
};

/// Outlives the instances of a sink.
struct stdout_sink_state {
  /// The queue's thread changes it while that has work.
  std::atomic<std::uint64_t> printed = 0;
  bool is_immediate = false;
  std::shared_ptr<open_outputs> outputs = std::make_shared<open_outputs>();
};

/// In a job that may roll back, text waits here and in the checkpoint until that is durable. Offsets count
/// the bytes of the job's whole output, since a rollback may come in the middle of a write.
class stdout_sink final : public stream_operator {
 public:
  stdout_sink(operator_context& context, const output_format& format, const stdout_options& options,
              std::shared_ptr<stdout_sink_state> state)
      : stream_operator(context),
        encoder_(format.make()),
        number_(options.descriptor),
        never_blocks_(is_regular_file(number_)),
        is_terminal_(::isatty(number_) == 1),
        holds_(context.job.checkpointed && !options.immediate && !state->is_immediate),
        note_(holds_ ? note_path(context.job) : ""),
        state_(std::move(state)),
        notify_(context.job.notify),
        queue_(context.job.wake) {}

  ~stdout_sink() override { stop_.raise(); }

  void restore(std::span<byte_reader> parts) override {
    parts.front().read(held_from_, held_);
    std::uint64_t noted = 0;
    std::ifstream(note_) >> noted;
    release(std::clamp(std::max(state_->printed.load(), noted), held_from_, held_end()));
    seals_.note(0, held_end());
    begun_ = held_end() > 0;
  }

  void open() override {
    // What the program printed before the job comes first.
    if (number_ == STDOUT_FILENO) static_cast<void>(std::fflush(stdout));
    if (!holds_ && context().job.checkpointed) begun_ |= state_->printed > 0;
    if (holds_) state_->printed = held_from_;
    queue_.post([this] { write_note(); });
  }

  step take(input& in) override {
    if (queue_.await_room() == step::waiting) return step::waiting;
    if (in.rows->size() == 0) return step::done;
    constexpr std::size_t full_bytes = std::size_t{8} << 20U;
    const std::size_t before = held_.size();
    begin();
    encoder_->encode(*in.rows, 0, in.rows->size(), held_);
    escape_for_terminal(before);
    if (!holds_) {
      print_up_to(held_end());
    } else if (before / full_bytes != held_.size() / full_bytes) {
      context().job.request_checkpoint();
    }
    return step::done;
  }

  step on_tick() override {
    queue_.check();
    return step::done;
  }

  step finish() override {
    const std::size_t before = held_.size();
    begin();
    escape_for_terminal(before);
    if (!holds_) print_up_to(held_end());
    return queue_.await_idle();
  }

  step prepare_snapshot(checkpoint_id id) override {
    if (holds_) seals_.note(id, held_end());
    return holds_ ? step::done : queue_.await_idle();
  }

  void snapshot(byte_writer& out) override { out.write(held_from_, held_); }

  step commit(checkpoint_id id) override {
    if (const auto covered = seals_.commit(id)) print_up_to(*covered);
    return queue_.await_idle();
  }

 private:
  std::uint64_t held_end() const { return held_from_ + held_.size(); }

  void begin() {
    if (!std::exchange(begun_, true)) encoder_->begin(held_);
  }

  /// Data must not move the cursor or send commands to the terminal.
  void escape_for_terminal(std::size_t offset) {
    if (is_terminal_)
      held_.replace(offset, std::string::npos,
                    escape_control_characters(std::string_view(held_).substr(offset)));
  }

  std::string release(std::uint64_t end) {
    const std::size_t size = end - std::exchange(held_from_, end);
    std::string text = std::exchange(held_, held_.substr(size));
    text.resize(size);
    return text;
  }

  void print_up_to(std::uint64_t end) {
    if (end == held_from_) return;
    std::string text = release(end);
    const std::size_t size = text.capacity();
    auto print = [this, text = std::move(text)] {
      write(text);
      write_note();
    };
    queue_.post(std::move(print), size);
  }

  /// A pipe that is ready takes PIPE_BUF bytes at once and in one piece. So the wait can be interrupted,
  /// and the lines of several sinks do not mix.
  void write(std::string_view text) const {
    while (!text.empty()) {
      std::string_view part = text;
      if (!never_blocks_) {
        if (!stop_.wait(number_, POLLOUT).ready) throw output_closed();
        part = part.substr(0, PIPE_BUF);
        if (const std::size_t lines = part.rfind('\n') + 1; lines > 0) part = part.substr(0, lines);
      }
      const ssize_t written = ::write(number_, part.data(), part.size());
      if (written < 0 && errno == EPIPE) return discard(text.size());
      if (written < 0 && errno != EINTR && errno != EAGAIN) throw_io_error("write to", "standard output");
      if (written < 0) continue;
      text.remove_prefix(written);
      state_->printed += written;
    }
  }

  void discard(std::size_t byte_count) const {
    if (state_->outputs->remove_descriptor(number_)) {
      notify_(fmt::format(
          "standard {} was closed, so its rows are discarded; the job goes on for its other sinks",
          number_ == STDERR_FILENO ? "error" : "output"));
    }
    state_->printed += byte_count;
  }

  /// If the note is lost or cut short, some text is printed twice; none is lost.
  void write_note() const {
    if (!note_.empty()) std::ofstream(note_) << state_->printed.load();
  }

  std::unique_ptr<encoder> encoder_;
  int number_;
  bool never_blocks_;
  bool is_terminal_;
  bool holds_;
  std::string note_;
  std::shared_ptr<stdout_sink_state> state_;
  std::function<void(const std::string&)> notify_;
  bool begun_ = false;
  std::string held_;
  std::uint64_t held_from_ = 0;
  uncommitted<std::uint64_t> seals_;
  interrupt stop_;
  io_queue queue_;
};

/// Its type identifies the node, whose `kind` a connector may replace.
struct stdout_sink_factory {
  output_format format;
  stdout_options options;
  std::shared_ptr<stdout_sink_state> state = std::make_shared<stdout_sink_state>();

  std::unique_ptr<stream_operator> operator()(operator_context& context) const {
    return std::make_unique<stdout_sink>(context, format, options, state);
  }
};

/// The factory of each sink of the graph, or null for a sink of another kind.
auto list_sink_factories(const graph& built) {
  return built.nodes | std::views::filter([](const node& each) { return each.outputs.empty(); }) |
         std::views::transform([](const node& each) { return each.make.target<stdout_sink_factory>(); });
}

}  // namespace

node stdout_sink_node(output_format format, stdout_options options) {
  node sink{.kind = operator_types::stdout_sink, .single = true, .replayable = false};
  if (!options.immediate) sink.state = {"", [] { return schema{state_layouts::buffered_text}; }};
  sink.make = stdout_sink_factory{std::move(format), options};
  return sink;
}

bool is_stdout_sink(const node& candidate) { return candidate.make.target<stdout_sink_factory>() != nullptr; }

bool writes_only_to_stdout(const graph& built) {
  return std::ranges::all_of(list_sink_factories(built), [](const stdout_sink_factory* factory) {
    return factory != nullptr && factory->options.descriptor == STDOUT_FILENO;
  });
}

void link_stdout_sinks(const graph& built) {
  const auto outputs = std::make_shared<open_outputs>();
  for (const stdout_sink_factory* factory : list_sink_factories(built)) {
    if (factory == nullptr) {
      outputs->add_other_sink();
    } else {
      outputs->add_descriptor(factory->options.descriptor);
      factory->state->outputs = outputs;
    }
  }
}

void make_stdout_sinks_immediate(const graph& built) {
  for (const stdout_sink_factory* factory : list_sink_factories(built)) {
    if (factory != nullptr) factory->state->is_immediate = true;
  }
}

std::uint64_t get_printed_byte_count(const node& sink) {
  const auto* factory = sink.make.target<stdout_sink_factory>();
  return factory == nullptr ? 0 : factory->state->printed.load();
}

bool stdout_is_terminal() { return ::isatty(STDOUT_FILENO) == 1; }

}  // namespace weir::runtime
