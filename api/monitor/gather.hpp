#pragma once

#include "weir/api/monitor/metrics.hpp"

namespace weir::monitor {

/// Puts the tasks' figures together by operator. It leaves out rates, history and diagnoses.
job_metrics gather(const actors::job_report& report, const actors::job_details& details, timestamp now);

}  // namespace weir::monitor
