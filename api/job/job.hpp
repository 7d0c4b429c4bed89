#pragma once

#include "weir/api/job/command_line.hpp"
#include "weir/api/job/job_handle.hpp"
#include "weir/api/streams/stream.hpp"

namespace weir {

enum class plan_format : std::uint8_t { text, graphviz };

namespace detail {

/// What SQL adds to a job besides its nodes.
struct job_annotations {
  /// Its results are valid only for the whole input, so a stop must not drain it.
  bool is_batch = false;
  /// Called at the start, for `options::on_notice`. An empty string is no notice.
  std::vector<std::function<std::string()>> notice_providers;
};

}  // namespace detail

/// A pipeline: `read` starts its streams, and `run`, `start` or `main` runs it.
class job {
 public:
  job() = default;
  explicit job(weir::options chosen) : options(std::move(chosen)) {}

  weir::options options;

  template <class Source>
  stream<typename Source::record_type> read(const Source& source) {
    return stream<typename Source::record_type>(root().add(source.source_node()));
  }

  template <std::convertible_to<std::string_view> Path>
  void read(const Path& /*path*/) {
    static_assert(runtime::never<Path>, "read takes a source, such as weir::csv<T>(path)");
  }

  /// Runs to the end of the input. It prints nothing, handles no signal and opens no port unasked. Throws
  /// pipeline_error or checkpoint_error before any input is read, or job_error later.
  summary run() const { return start().wait(); }

  /// The same without waiting.
  job_handle start() const;

  /// The operators that would run in one process, with their instances and edges. Throws pipeline_error.
  std::string plan(plan_format format = plan_format::text) const;

  /// Runs as a program: it takes the standard flags, shows progress, stops cleanly on Ctrl-C and SIGTERM,
  /// prints the summary or the error to stderr, and returns the exit status.
  int main(int argc, char** argv);

  /// The same for a program that has read its command line, with flags of its own, to build the pipeline.
  int main(const command_line& parsed);

  /// For adding nodes that the typed API does not make.
  stream_handle root() const { return {graph_, {}}; }
  const runtime::graph& graph() const { return *graph_; }
  const std::shared_ptr<detail::job_annotations>& get_annotations() const { return annotations_; }

 private:
  std::shared_ptr<runtime::graph> graph_ = std::make_shared<runtime::graph>();
  std::shared_ptr<detail::job_annotations> annotations_ = std::make_shared<detail::job_annotations>();
};

}  // namespace weir
