#pragma once

#include <memory>
#include <string>
#include <vector>

#include "weir/runtime/graph/graph.hpp"

namespace weir {

/// A stream without its types: where in which graph its records come from. Connectors and SQL build on this.
class stream_handle {
 public:
  stream_handle(std::shared_ptr<runtime::graph> graph, std::vector<runtime::outlet> outlets)
      : graph_(std::move(graph)), outlets_(std::move(outlets)) {}

  /// Makes this stream an input of `consumer`. `shape` gives all of the edge but its origin.
  void feed(runtime::node& consumer, const runtime::edge& shape = {}) const;

  /// Adds a node to the graph, and returns its main output.
  stream_handle add(runtime::node added) const;

  /// The same for a node that reads just this stream.
  stream_handle then(runtime::node consumer) const;

  stream_handle merged_with(const stream_handle& other) const;
  stream_handle side(const std::string& name, runtime::batch_type type) const;

  /// The node that makes this stream. Throws for a union, which has several.
  runtime::node& producer() const;
  void set_parallelism(std::uint32_t instances) const;

  void require_same_job(const stream_handle& other) const;
  duration tick() const { return graph_->tick_of(outlets_.front().node); }

 private:
  std::shared_ptr<runtime::graph> graph_;
  std::vector<runtime::outlet> outlets_;
};

/// A sink in the pipeline, for naming it.
class sink_handle {
 public:
  explicit sink_handle(stream_handle sink) : sink_(std::move(sink)) {}

  const sink_handle& name(std::string chosen) const {
    sink_.producer().name = std::move(chosen);
    return *this;
  }

  const sink_handle& parallelism(std::uint32_t instances) const {
    sink_.set_parallelism(instances);
    return *this;
  }

 private:
  stream_handle sink_;
};

}  // namespace weir
