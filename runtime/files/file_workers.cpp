#include "weir/runtime/files/file_workers.hpp"

namespace weir::runtime {

file_workers::file_workers(const input_format& format, const file_source_options& options,
                           const environment& job, std::size_t file_count)
    : settings{.format = format,
               .options = options,
               .limits = {.rows = format.type.full_size(job.batch_limit),
                          .record_bytes = options.max_record_bytes,
                          .stop_at_bad_record = !options.on_bad_record && !options.only_bad_records},
               .keep_open = options.in_name_order || (file_count <= few_files && !options.watch_interval),
               .identifies_files = job.checkpointed || options.watch_interval.has_value()},
      batches(format.type),

      threads(job.threads),
      reminded_(job.instances),
      pool_(threads) {
  // This creates the poller's thread here, where a failure can be reported.
  if (options.follow || options.watch_interval) poller.add_poll([] { return true; });
}

bool file_workers::admit(std::optional<std::uint64_t>& refused_at, const environment& job) {
  constexpr std::size_t max_active = 64;
  if (active < max_active || settings.options.in_name_order ||
      (unfinished_tasks_ == 0 && refused_at == progress.load())) {
    ++active;
    return true;
  }
  refused_at = progress;
  if (std::atomic<bool>& reminded = reminded_[job.instance]; !reminded.exchange(true)) {
    pool_.post(
        [&reminded, wake = job.wake] {
          reminded = false;
          wake();
        },
        std::chrono::milliseconds(1));
  }
  return false;
}

void file_workers::post(thread_pool::task work) {
  ++unfinished_tasks_;
  pool_.post([this, work = std::move(work)] {
    work();
    --unfinished_tasks_;
  });
}

std::size_t file_workers::read_ahead() const {
  constexpr std::size_t max_blocks = 48;
  return std::max<std::size_t>(std::min(2 * threads + 4, max_blocks) / std::max<std::size_t>(active, 1), 1);
}

}  // namespace weir::runtime
