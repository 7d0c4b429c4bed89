#pragma once

#include <future>
#include <map>
#include <optional>

#include "weir/actors/engine/job_spec.hpp"
#include "weir/actors/engine/job_state.hpp"
#include "weir/actors/supervision/checkpoint_timer.hpp"
#include "weir/runtime/checkpoint/collector.hpp"

namespace weir::actors {

/// The answer to a request for a savepoint. If it is dropped unanswered, it says that the job has ended.
class savepoint_reply {
 public:
  savepoint_reply() = default;
  savepoint_reply(const savepoint_reply&) = delete;
  savepoint_reply& operator=(const savepoint_reply&) = delete;
  ~savepoint_reply();

  std::future<void> future() { return promise_.get_future(); }
  void answer(const std::exception_ptr& failure);

 private:
  std::promise<void> promise_;
  bool answered_ = false;
};

struct savepoint_request {
  std::string name;
  std::shared_ptr<savepoint_reply> reply;
};

/// Takes a job through its checkpoints, one at a time: barriers, snapshots, saving, commits. It also knows
/// when the job is done, as that is when the last commit is. It lives in the supervisor.
class coordinator {
 public:
  /// What it asks of the supervisor.
  struct effects {
    std::function<void(runtime::task_id, runtime::command)> order;
    /// Has `saved` called later, on the supervisor.
    runtime::checkpoint_store::completion report_saved;
    /// Has `retry` called after a pause.
    std::function<void()> retry_later;
    std::function<void(const checkpoint_record&)> progressed;
    std::function<void()> completed;
    std::function<void(job_status, std::exception_ptr)> end_job;
  };

  coordinator(const job_spec& spec, effects out);

  /// The checkpoint that a new attempt starts from; null before the first.
  const std::shared_ptr<const runtime::checkpoint>& latest() const { return latest_; }

  void begin_attempt();
  void abandon_attempt();

  /// While this holds, `latest` may still change, so no attempt may begin.
  bool saving() const { return saving_ != nullptr; }

  void request_checkpoint();
  /// The checkpoint that is wanted but cannot begin yet. None in a stop, whose sources must go on reading.
  std::optional<runtime::checkpoint_id> awaited() const {
    return collector_ && is_checkpoint_requested_ && !stopping_ ? std::optional(next_id_) : std::nullopt;
  }
  void request_savepoint(savepoint_request request);
  void request_stop();
  bool stopping() const { return stopping_; }

  void snapshot_taken(runtime::task_id from, runtime::checkpoint_id id, runtime::state_part part);
  void saved(const std::exception_ptr& failure);
  void retry();
  void committed(runtime::task_id from, runtime::checkpoint_id id);

 private:
  enum class phase : std::uint8_t { between, collecting, saving, committing, after_failure };

  void advance();
  void begin_checkpoint();
  void send_to_sources(runtime::command barrier);
  void save(std::shared_ptr<const runtime::checkpoint> taken);
  void order_commits();
  void after_commits();

  const job_spec& spec_;
  effects out_;
  checkpoint_timer timer_{spec_, out_.progressed};
  std::shared_ptr<const runtime::checkpoint> latest_;
  std::shared_ptr<const runtime::checkpoint> saving_;
  runtime::checkpoint_id next_id_;
  int failed_saves_ = 0;
  bool stopping_ = false;
  std::vector<savepoint_request> wanted_savepoints_;
  std::vector<savepoint_request> current_savepoints_;

  // Of the current attempt, if there is one.
  std::optional<runtime::checkpoint_collector> collector_;
  phase phase_ = phase::between;
  std::map<runtime::task_id, runtime::checkpoint_id> awaited_commits_;
  bool is_checkpoint_requested_ = false;
  bool covers_all_input_ = false;
  int checkpoints_since_halt_ = 0;
};

}  // namespace weir::actors
