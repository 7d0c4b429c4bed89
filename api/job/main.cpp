#include "weir/api/job/job.hpp"
#include "weir/api/job/job_group.hpp"
#include "weir/runtime/files/stdout_sink.hpp"

namespace weir {

int job::main(int argc, char** argv) {
  command_line flags;
  flags.parse(argc, argv);
  return main(flags);
}

int job::main(const command_line& parsed) {
  const bool is_explicitly_supervised = options.supervise || parsed.has_supervise_flag();
  parsed.apply_to(options);
  if (!is_explicitly_supervised && options.checkpoint_dir.empty() && options.from_savepoint.empty())
    runtime::make_stdout_sinks_immediate(graph());
  detail::job_group jobs;
  jobs.start(*this, {.quiet = parsed.quiet()});
  jobs.wait_for_all();
  return jobs.get_exit_status();
}

}  // namespace weir
