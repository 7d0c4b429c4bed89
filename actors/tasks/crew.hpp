#pragma once

#include <optional>
#include <vector>

#include <caf/message_handler.hpp>

#include "weir/actors/actor_base.hpp"
#include "weir/actors/engine/job_spec.hpp"
#include "weir/actors/engine/job_state.hpp"
#include "weir/actors/tasks/switchboard.hpp"

namespace weir::actors {

/// The actors of a job's tasks, one attempt at a time. It lives in the actor that monitors them, and decides
/// nothing. This class has those of its own process; a cluster's leader extends it to those of all.
class crew {
 public:
  class listener {
   public:
    virtual void snapshot_taken(runtime::task_id from, runtime::checkpoint_id id,
                                runtime::state_part part) = 0;
    virtual void committed(runtime::task_id from, runtime::checkpoint_id id) = 0;
    virtual void checkpoint_asked_for() = 0;
    virtual void input_unneeded(runtime::task_id by) = 0;
    /// Without `task`, the attempt could not even be set up.
    virtual void failed(std::optional<runtime::task_id> task, const std::exception_ptr& thrown) = 0;
    /// The attempt cannot go on, through no fault of the job.
    virtual void node_lost(const std::string& /*how*/) {}
    /// `gone`, `prepare` or `conclude` may now have another answer.
    virtual void crew_changed() = 0;

   protected:
    ~listener() = default;
  };

  crew() = default;
  crew(const crew&) = delete;
  crew& operator=(const crew&) = delete;
  virtual ~crew();

  const std::shared_ptr<switchboard>& board() const { return board_; }

  /// Moves into `owner`, whose behaviour must include the result. Only `prepare` may come before this.
  virtual caf::message_handler attach(actor_base& owner, listener& heard_by,
                                      std::function<timestamp()> clock);

  /// Sets up the next attempt; null while nodes are missing. Throws if `from` does not fit.
  virtual std::shared_ptr<runtime::attempt> prepare(const job_spec& spec,
                                                    std::shared_ptr<const runtime::checkpoint> from);
  virtual void start(std::shared_ptr<runtime::attempt> tasks) { spawn_all(std::move(tasks), nullptr); }

  virtual void order(runtime::task_id task, runtime::command what) { tell(task, what); }

  /// Whether a failed task can restart alone.
  virtual bool prepare_restart(runtime::task_id task) { return (*tasks_)[task].restart(); }
  virtual void restart(const std::vector<runtime::task_id>& failed);

  /// Ends the attempt, if there is one.
  virtual void dismiss();
  virtual bool gone() const;
  /// Once it is gone: lets go of the attempt's state.
  virtual void release() {}

  /// Whether a new attempt would have more threads.
  virtual bool could_grow() const { return false; }

  /// The job is over. False until the other nodes know it.
  virtual bool conclude(job_status /*how*/, const std::exception_ptr& /*failure*/) { return true; }

 protected:
  virtual void on_down(const caf::actor_addr& source);

  runtime::attempt_hooks hooks() const;
  void spawn_all(std::shared_ptr<runtime::attempt> tasks, std::shared_ptr<const remote_edges> remote);

  /// Does nothing if the task has no actor here.
  template <class Message>
  void tell(runtime::task_id task, Message message) {
    if (task < members_.size()) owner_->send(members_[task].actor, std::move(message));
  }

  actor_base& owner() const { return *owner_; }
  listener& heard_by() const { return *heard_by_; }
  /// Null once it is dismissed.
  runtime::attempt* running() const { return tasks_.get(); }

 private:
  struct member {
    /// Null once it is down, or if it runs elsewhere.
    caf::actor actor;
    std::exception_ptr thrown{};
  };

  void spawn(runtime::task_id task);
  void publish_wiring();

  std::shared_ptr<switchboard> board_ = std::make_shared<switchboard>();
  actor_base* owner_ = nullptr;
  listener* heard_by_ = nullptr;
  std::function<timestamp()> clock_;
  std::shared_ptr<runtime::attempt> tasks_;
  std::shared_ptr<const remote_edges> remote_;
  std::vector<member> members_;
};

}  // namespace weir::actors
