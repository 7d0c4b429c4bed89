#include "weir/api/job/job_group.hpp"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstdio>

#include <fmt/core.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "weir/api/job/console.hpp"
#include "weir/runtime/core/thread.hpp"
#include "weir/runtime/files/stdout_sink.hpp"
#include "weir/runtime/time/timeout.hpp"

namespace weir::detail {
namespace {

plan_format parse_plan_format(const std::string& name) {
  if (name != "text" && name != "graphviz")
    throw pipeline_error("a plan is printed as text or graphviz, not as '" + runtime::printable(name) + "'");
  return name == "text" ? plan_format::text : plan_format::graphviz;
}

void set_default_listeners(options& chosen, const std::string& prefix) {
  if (!chosen.on_notice)
    chosen.on_notice = [prefix](const std::string& notice) {
      print_message(prefix + runtime::printable(notice));
    };
  if (!chosen.on_stop_blocked) {
    chosen.on_stop_blocked = [prefix](const std::string& message) {
      print_message(prefix + "error: " + message);
      ::_exit(1);
    };
  }
}

}  // namespace

/// A job, with a thread that prints its summary as soon as it ends, even while a shell reads a statement.
class job_group::member {
 public:
  member(const job& planned, job_handle handle, job_settings settings, const runtime::descriptor& end_event)
      : settings_(std::move(settings)),
        shows_progress_(!settings_.quiet && planned.options.join.empty() && progress_line::is_available()),
        progress_(std::ranges::any_of(
            planned.graph().nodes,
            [](const runtime::node& each) { return each.outputs.empty() && each.single; })),
        handle_(std::move(handle)),
        waiter_(runtime::start_thread("the job's summary", [this, &end_event] {
          status_ = wait_and_report();
          ::eventfd_write(end_event.get(), 1);
        })) {}
  member(const member&) = delete;
  member& operator=(const member&) = delete;
  ~member() {
    if (status_ == job_status::running) request_end(job_status::cancelled);
  }

  const job_settings& get_settings() const { return settings_; }
  job_status get_status() const { return status_; }

  /// Nothing else cancels a job.
  bool was_cancelled_by_closed_pipe(job_status status) const {
    return status == job_status::cancelled && !is_end_requested_;
  }

  void request_end(job_status how) {
    is_end_requested_ = true;
    handle_.request_end(how);
  }

  void wait_for_end() {
    if (waiter_.joinable()) waiter_.join();
  }

  void handle_signal() {
    request_end(std::exchange(has_signal_, true) ? job_status::cancelled : job_status::stopped);
  }

  /// Returns whether it should be called again.
  bool draw_progress() {
    if (shows_progress_) progress_.draw(handle_);
    return shows_progress_;
  }

 private:
  job_status wait_and_report() const {
    runtime::block_write_signals();
    try {
      const summary result = handle_.wait();
      if (!was_cancelled_by_closed_pipe(result.status) &&
          (!settings_.quiet || result.status == job_status::already_finished))
        print_message(settings_.message_prefix + result.text());
      return result.status;
    } catch (...) {
      print_message(settings_.message_prefix + "error: " + runtime::current_exception_text());
      return job_status::failed;
    }
  }

  job_settings settings_;
  bool shows_progress_;
  progress_line progress_;
  bool has_signal_ = false;
  std::atomic<bool> is_end_requested_ = false;
  std::atomic<job_status> status_ = job_status::running;
  job_handle handle_;
  std::jthread waiter_;
};

job_group::job_group() = default;
job_group::~job_group() = default;

void job_group::set_mode(mode new_mode) {
  mode_ = new_mode;
  if (mode_ == mode::shell) install_handlers();
}

void job_group::install_handlers() {
  if (handlers_) return;
  if (!event_) event_ = runtime::descriptor(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
  if (!event_) runtime::throw_io_error("create", "eventfd");
  handlers_.emplace(event_);
  handled_signal_count_ = 0;
}

void job_group::start(job planned, job_settings settings) {
  try {
    if (!planned.options.print_plan.empty())
      return fmt::print("{}", planned.plan(parse_plan_format(planned.options.print_plan)));
    install_handlers();
    set_default_listeners(planned.options, settings.message_prefix);
    members_.emplace_back(planned, launch_job(planned), settings, event_);
  } catch (const std::exception& failure) {
    print_message(settings.message_prefix + "error: " + failure.what());
    record_failure();
  }
}

/// Planning may wait for a server, and cannot be interrupted. So a second thread enforces the stop timeout;
/// it has the members to itself until it is joined.
job_handle job_group::launch_job(const job& planned) {
  const std::jthread watchdog =
      runtime::start_thread("the stop timeout", [&](const std::stop_token& launched) {
        std::mutex mutex;
        std::unique_lock lock(mutex);
        std::condition_variable_any condition;
        const auto wait_for_launch = [&](duration timeout) {
          return condition.wait_for(lock, launched, runtime::clamp_timeout(timeout),
                                    [&] { return launched.stop_requested(); });
        };
        // A shell outlives SIGINT.
        while (mode_ == mode::shell ? !signal_handlers::has_received_sigterm()
                                    : signal_handlers::get_count() == 0) {
          if (wait_for_launch(std::chrono::milliseconds(50))) return;
        }
        for (member& each : members_) each.request_end(job_status::stopped);
        if (wait_for_launch(planned.options.stop_timeout)) return;
        for (member& each : members_) each.wait_for_end();
        planned.options.on_stop_blocked(
            fmt::format("the stop made no progress for {:g}s (--stop-timeout) while the job was starting; it "
                        "has read no input",
                        std::chrono::duration<double>(planned.options.stop_timeout).count()));
      });
  return planned.start();
}

void job_group::report_error(const std::string& message) {
  print_message("error: " + message);
  record_failure();
}

void job_group::record_failure() {
  outcome_.failed = outcome_.interrupted = true;
  if (mode_ == mode::shell) return;
  // Jobs that never finish would hide the failure from whatever watches the exit status.
  for (member& each : members_) each.request_end(job_status::stopped);
}

void job_group::wait_for(std::size_t id) {
  awaited_id_ = id;
  wait_until([&] { return find_job(id) == nullptr; });
  awaited_id_.reset();
}

void job_group::wait_for_all() {
  wait_until([&] { return members_.empty(); });
}

bool job_group::wait_for_input(int descriptor) {
  std::array<pollfd, 2> requests{{{descriptor, POLLIN, 0}, {event_.get(), POLLIN, 0}}};
  for (process_events(); handled_signal_count_ == 0; process_events()) {
    if (::poll(requests.data(), requests.size(), -1) > 0 && requests[0].revents != 0) return true;
  }
  return false;
}

void job_group::stop(std::size_t id) {
  if (member* found = find_job(id)) found->request_end(job_status::stopped);
  wait_for(id);
}

void job_group::stop_all() {
  for (member& each : members_) each.request_end(job_status::stopped);
  wait_for_all();
}

void job_group::wait_until(const std::function<bool()>& is_done) {
  constexpr int progress_interval_ms = 100;
  for (process_events(); !is_done(); process_events()) {
    const bool shows_progress = members_.size() == 1 && members_.front().draw_progress();
    pollfd request{.fd = event_.get(), .events = POLLIN, .revents = 0};
    ::poll(&request, 1, shows_progress ? progress_interval_ms : -1);
  }
}

void job_group::process_events() {
  if (!handlers_) return;
  eventfd_t event_count = 0;
  ::eventfd_read(event_.get(), &event_count);
  forward_signals();
  remove_ended_jobs();
  if (!members_.empty() || mode_ == mode::shell) return;
  handlers_.reset();
  // A signal may have come just before the handlers were removed.
  forward_signals();
}

void job_group::forward_signals() {
  for (; handled_signal_count_ < signal_handlers::get_count(); ++handled_signal_count_) {
    outcome_.interrupted = true;
    outcome_.signal = signal_handlers::get_last_signal();
    is_terminated_ |= signal_handlers::has_received_sigterm();
    const bool affects_all = mode_ == mode::script || is_terminated_;
    for (member& each : members_) {
      if (affects_all || each.get_settings().id == awaited_id_) each.handle_signal();
    }
  }
}

void job_group::remove_ended_jobs() {
  for (auto each = members_.begin(); each != members_.end();) {
    const job_status status = each->get_status();
    if (status == job_status::running) {
      ++each;
      continue;
    }
    const job_settings settings = each->get_settings();
    const bool is_pipe_closed = each->was_cancelled_by_closed_pipe(status);
    each = members_.erase(each);
    try {
      if (settings.on_end) settings.on_end();
    } catch (const std::exception& failure) {
      report_error(failure.what());
    }
    if (is_pipe_closed) {
      is_stdout_closed_ = true;
    } else if (mode_ == mode::shell && !is_terminated_ && settings.id != awaited_id_) {
      // A background job has no bearing on the statement that runs now.
    } else if (status == job_status::failed) {
      record_failure();
    } else if (status != job_status::finished && status != job_status::already_finished) {
      outcome_.interrupted = true;
      (status == job_status::stopped ? outcome_.stopped_at_checkpoint : outcome_.incomplete) = true;
    }
  }
}

job_group::member* job_group::find_job(std::size_t id) {
  const auto found =
      std::ranges::find(members_, id, [](const member& each) { return each.get_settings().id; });
  return found != members_.end() ? &*found : nullptr;
}

std::vector<std::size_t> job_group::list_running_ids() const {
  std::vector<std::size_t> ids;
  for (const member& each : members_) ids.push_back(each.get_settings().id);
  return ids;
}

int job_group::get_exit_status(bool has_skipped_jobs) const {
  if (outcome_.failed) return 1;
  if (!outcome_.incomplete && (!has_skipped_jobs || outcome_.stopped_at_checkpoint)) return 0;
  // A worker of a cluster has no signal if its leader was drained.
  return outcome_.signal != 0 ? 128 + outcome_.signal : 1;
}

void job_group::reset_outcome() {
  process_events();
  if (is_terminated_) return;
  signal_handlers::subtract_from_count(std::exchange(handled_signal_count_, 0));
  outcome_ = {};
}

}  // namespace weir::detail
