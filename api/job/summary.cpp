#include "weir/api/job/summary.hpp"

#include <fmt/core.h>

#include "weir/api/monitor/wording.hpp"

namespace weir {
namespace {

using monitor::grouped;
using monitor::rounded;

const char* headline(job_status status) {
  switch (status) {
    case job_status::finished:
      return "finished in";
    case job_status::drained:
      return "drained, with the open windows fired early, after";
    case job_status::stopped:
      return "stopped at a checkpoint after";
    case job_status::cancelled:
      return "cancelled after";
    case job_status::failed:
      return "failed after";
    default:
      return "running for";
  }
}

std::string lines_for(const std::vector<node_summary>& nodes) {
  std::string lines;
  for (const node_summary& each : nodes) {
    lines += fmt::format("\n  node {} ({} thread{}): handled {} records, sent {} in {} bytes", each.address,
                         each.threads, each.threads == 1 ? "" : "s", grouped(each.records),
                         grouped(each.records_sent), grouped(each.bytes_sent));
  }
  return lines;
}

}  // namespace

summary summary::of(const actors::job_report& report) {
  return {.status = report.status,
          .records_in = report.counts.records_in,
          .records_out = report.counts.records_out,
          .left_out_by_cause = report.counts.left_out_by_cause,
          .largest_lateness = duration(report.counts.largest_lateness),
          .checkpoints = report.checkpoints,
          .actor_restarts = report.actor_restarts,
          .rollbacks = report.rollbacks,
          .elapsed = report.elapsed,
          .nodes = report.nodes,
          .is_worker = report.is_worker};
}

std::string summary::text() const {
  if (status == job_status::already_finished) {
    return "this job has already finished; to run it again, give it a new checkpoint directory";
  }
  if (is_worker) return fmt::format("{} {}{}", headline(status), rounded(elapsed), lines_for(nodes));
  std::string lines = fmt::format("{} {}: {} records in, {} out", headline(status), rounded(elapsed),
                                  grouped(records_in), grouped(records_out));
  for (std::size_t cause = 0; cause < left_out_names.size(); ++cause) {
    if (left_out_by_cause[cause] > 0)
      lines += fmt::format("\n  left out: {} {}", grouped(left_out_by_cause[cause]), left_out_names[cause]);
  }
  if (checkpoints + actor_restarts + rollbacks > 0) {
    lines += fmt::format("\n  checkpoints: {}, actors restarted alone: {}, rollbacks: {}", checkpoints,
                         actor_restarts, rollbacks);
  }
  lines += lines_for(nodes);
  for (const diagnosis& each : diagnoses)
    lines += fmt::format("\n  {}\n    {}\n    {}", each.title, each.details, each.remedy);
  return lines;
}

}  // namespace weir
