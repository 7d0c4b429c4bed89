#pragma once

#include "weir/api/command/runner.hpp"

namespace weir::command {

/// Changes process-wide state for the shell, so it must precede the first job.
void prepare_shell();

/// Reads statements from the terminal until its end, with history in ~/.weir_history. Then it stops the
/// background jobs.
int run_shell(runner& session);

}  // namespace weir::command
