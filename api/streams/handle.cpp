#include "weir/api/streams/handle.hpp"

#include <algorithm>

#include "weir/runtime/core/error.hpp"

namespace weir {

void stream_handle::feed(runtime::node& consumer, const runtime::edge& shape) const {
  for (const runtime::outlet from : outlets_) consumer.inputs.emplace_back(shape).from = from;
}

stream_handle stream_handle::add(runtime::node added) const {
  for (const runtime::edge& link : added.inputs) {
    if (link.route != runtime::routing::broadcast &&
        graph_->tick_of(link.from.node) != graph_->tick_of(added.inputs.front().from.node)) {
      added.mistake = "its inputs count time in different units";
    }
  }
  return {graph_, {{graph_->add(std::move(added)), 0}}};
}

stream_handle stream_handle::then(runtime::node consumer) const {
  feed(consumer);
  return add(std::move(consumer));
}

stream_handle stream_handle::merged_with(const stream_handle& other) const {
  require_same_job(other);
  stream_handle merged = *this;
  merged.outlets_.insert(merged.outlets_.end(), other.outlets_.begin(), other.outlets_.end());
  return merged;
}

stream_handle stream_handle::side(const std::string& name, runtime::batch_type type) const {
  if (name.empty()) throw pipeline_error("a side output needs a name");
  std::vector<runtime::port>& ports = producer().outputs;
  const auto port =
      static_cast<std::size_t>(std::ranges::find(ports, name, &runtime::port::name) - ports.begin());
  if (port == ports.size()) {
    ports.push_back({name, std::move(type)});
  } else if (ports[port].type.row_type != type.row_type) {
    throw pipeline_error("side output '" + name + "' is read as two different types");
  }
  return {graph_, {{outlets_.front().node, port}}};
}

runtime::node& stream_handle::producer() const {
  if (outlets_.size() > 1)
    throw pipeline_error("a union is no operator: it has no name, parallelism or side outputs");
  return graph_->nodes[outlets_.front().node];
}

void stream_handle::set_parallelism(std::uint32_t instances) const {
  runtime::node& made_by = producer();
  if (instances == 0) made_by.mistake = "its parallelism must be above zero";
  if (instances > 1 && made_by.single)
    made_by.mistake = "it must see all records, so it cannot run in parallel";
  made_by.parallelism = instances;
}

void stream_handle::require_same_job(const stream_handle& other) const {
  if (graph_ != other.graph_) throw pipeline_error("streams of two different jobs cannot meet");
}

}  // namespace weir
