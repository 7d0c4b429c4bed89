#pragma once

#include "weir/actors/cluster/cluster_spec.hpp"
#include "weir/actors/cluster/links.hpp"
#include "weir/actors/tasks/crew.hpp"

namespace weir::actors {

/// What the leader and a worker have in common: the tasks of this process, and their edges to those of
/// others.
class node : public crew, private links::listener {
 public:
  caf::message_handler attach(actor_base& owner, crew::listener& heard_by,
                              std::function<timestamp()> clock) override;
  void restart(const std::vector<runtime::task_id>& failed) override;
  void dismiss() override;

 protected:
  /// What this process has sent to others, in all attempts.
  struct traffic {
    std::atomic<std::uint64_t> records = 0;
    std::atomic<std::uint64_t> bytes = 0;
  };

  /// Loads or makes the keys and binds the address. Throws pipeline_error.
  explicit node(const job_spec& spec);

  /// Gets all that is not traffic between tasks.
  virtual void on_message(const link& from, protocol::frame& said) = 0;

  /// Every node comes to the same plan and the same placement.
  std::shared_ptr<runtime::attempt> lay_out(std::uint64_t number,
                                            const std::vector<protocol::node_info>& team,
                                            const runtime::run_settings& settings,
                                            const runtime::split_lists& splits,
                                            std::shared_ptr<const runtime::checkpoint> from);

  /// `peers` is by process, with a null link for this one.
  void run(std::shared_ptr<runtime::attempt> tasks, std::vector<link> peers);

  /// A new leader numbers its attempts afresh.
  void forget_attempts() { newest_attempt_ = 0; }

  void notify(const std::string& notice) const;
  const std::function<void(const std::string&)>& notifier() const { return notify_; }

  const cluster_spec& cluster() const { return *cluster_; }
  const runtime::job_outline& outline() const { return outline_; }
  const std::filesystem::path& keys_file() const { return keys_file_; }
  const traffic& sent() const { return *sent_; }
  links& network() { return links_; }

  protocol::node_info self_;

 private:
  class edges;

  node(const job_spec& spec, const runtime::cluster_keys& keys);

  void on_down(const caf::actor_addr& source) override;
  void on_frame(const link& from, std::string frame) override;
  void pass_on(protocol::message& traffic_for_tasks, std::string frame, std::size_t head_size);
  void share_watermarks();
  void tell_peers(const protocol::message& news);

  std::shared_ptr<const cluster_spec> cluster_;
  std::function<void(const std::string&)> notify_;
  runtime::job_outline outline_;
  std::filesystem::path keys_file_;
  links links_;
  std::shared_ptr<traffic> sent_ = std::make_shared<traffic>();
  std::set<std::string> remarks_made_;

  std::uint64_t newest_attempt_ = 0;
  runtime::process_id here_ = 0;
  std::vector<link> peers_;
  /// From peers that began an attempt before this node. Their credits bound it.
  std::vector<std::string> early_frames_;
  std::chrono::steady_clock::time_point watermarks_shared_at_;
};

}  // namespace weir::actors
