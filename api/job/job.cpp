#include "weir/api/job/job.hpp"

#include "weir/api/job/launch.hpp"
#include "weir/api/job/running_job.hpp"
#include "weir/runtime/files/stdout_sink.hpp"
#include "weir/runtime/graph/plan_text.hpp"

namespace weir {

job_handle job::start() const {
  actors::job_spec spec = detail::prepare_launch(*graph_, options);
  for (const auto& get_notice : annotations_->notice_providers) {
    if (const std::string notice = get_notice(); !notice.empty() && spec.notify) spec.notify(notice);
  }
  runtime::link_stdout_sinks(*graph_);
  std::vector<std::shared_ptr<runtime::source>> sources;
  for (const runtime::node& each : graph_->nodes) {
    if (each.reads) sources.push_back(each.reads);
  }
  if (!spec.resume_from || !spec.resume_from->finished) {
    // A source knows only how far its own process has read.
    if (spec.cluster) sources.clear();
    return {std::make_unique<detail::running_job>(std::move(spec), options), std::move(sources),
            annotations_->is_batch && options.checkpoint_dir.empty()};
  }
  for (const auto& source : sources) source->close();
  return {nullptr, {}};
}

std::string job::plan(plan_format format) const {
  const runtime::plan planned(*graph_, detail::threads_for(options));
  return format == plan_format::text ? plan_as_text(planned) : plan_as_graphviz(planned);
}

}  // namespace weir
