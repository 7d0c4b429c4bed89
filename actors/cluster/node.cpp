#include "weir/actors/cluster/node.hpp"

#include "weir/runtime/core/random.hpp"
#include "weir/runtime/wire/envelope_codec.hpp"

namespace weir::actors {
namespace {

/// Never 0.
protocol::node_token new_token() { return runtime::random_bits() | 1U; }

bool is_for_tasks(const protocol::message& body) {
  return std::holds_alternative<protocol::envelope_head>(body) ||
         std::holds_alternative<protocol::credit>(body) ||
         std::holds_alternative<protocol::watermarks>(body) ||
         std::holds_alternative<protocol::restarted>(body);
}

}  // namespace

/// Runs on the tasks' threads: a producer encodes its own batches and sends them straight to the other node.
class node::edges final : public remote_edges {
 public:
  edges(const runtime::attempt& tasks, const std::vector<link>& peers, std::shared_ptr<traffic> sent)
      : attempt_(tasks.number()), sent_(std::move(sent)) {
    for (runtime::task_id id = 0; id < tasks.size(); ++id) to_task_.push_back(peers[tasks.process_of(id)]);
  }

  void send(runtime::peer consumer, const runtime::envelope& sent) const override {
    thread_local byte_writer out;
    out.clear();
    protocol::write(out, {attempt_, protocol::envelope_head{consumer.task, consumer.index}});
    runtime::write_envelope(out, sent);
    sent_->records.fetch_add(sent.rows ? sent.rows->size() : 0, std::memory_order_relaxed);
    sent_->bytes.fetch_add(out.size(), std::memory_order_relaxed);
    std::string frame;
    frame.reserve(out.size() + runtime::piece_trailer_bytes);
    frame = out.view();
    to_task_[consumer.task].send_bytes(std::move(frame));
  }

  void acknowledge(runtime::peer producer, std::uint64_t sequence) const override {
    to_task_[producer.task].send(protocol::credit{producer.task, producer.index, sequence}, attempt_);
  }

 private:
  std::uint64_t attempt_;
  std::shared_ptr<traffic> sent_;
  std::vector<link> to_task_;
};

node::node(const job_spec& spec) : node(spec, runtime::cluster_keys(spec.cluster->keys_folder)) {}

node::node(const job_spec& spec, const runtime::cluster_keys& keys)
    : cluster_(spec.cluster),
      notify_(spec.notify),
      outline_(runtime::job_outline::of(cluster_->built, cluster_->identity)),
      keys_file_(keys.file()),
      links_(keys, cluster_->listen) {
  self_ = {new_token(), links_.bound(), cluster_->threads};
  if (keys.is_new())
    notify("made the cluster's keys; copy the folder '" + keys_file_.parent_path().native() +
           "' to any further machine");
}

void node::notify(const std::string& notice) const {
  if (notify_) notify_(notice);
}

caf::message_handler node::attach(actor_base& owner, crew::listener& heard_by,
                                  std::function<timestamp()> clock) {
  return links_.attach(owner, *this)
      .or_else(crew::attach(owner, heard_by, std::move(clock)))
      .or_else([this](watermarks_moved) { share_watermarks(); });
}

std::shared_ptr<runtime::attempt> node::lay_out(std::uint64_t number,
                                                const std::vector<protocol::node_info>& team,
                                                const runtime::run_settings& settings,
                                                const runtime::split_lists& splits,
                                                std::shared_ptr<const runtime::checkpoint> from) {
  newest_attempt_ = number;
  std::vector<std::uint32_t> threads;
  std::vector<std::string> addresses;
  std::uint32_t total = 0;
  for (const protocol::node_info& each : team) {
    if (each.token == self_.token) here_ = static_cast<runtime::process_id>(threads.size());
    total += threads.emplace_back(each.threads);
    addresses.push_back(each.address.text());
  }
  const auto planned = std::make_shared<const runtime::plan>(cluster_->built, total, splits);
  runtime::placement placed = runtime::place_tasks(*planned, threads);
  for (const std::string& remark : placed.remarks) {
    if (here_ == 0 && remarks_made_.insert(remark).second) notify(remark);
  }
  return std::make_shared<runtime::attempt>(
      planned, settings, std::move(from), hooks(),
      runtime::attempt_share{number, std::move(placed.of_task), here_, self_.threads, std::move(addresses)});
}

void node::run(std::shared_ptr<runtime::attempt> tasks, std::vector<link> peers) {
  peers_ = std::move(peers);
  auto remote = std::make_shared<const edges>(*tasks, peers_, sent_);
  spawn_all(std::move(tasks), std::move(remote));
  for (std::string& frame : std::exchange(early_frames_, {})) on_frame({}, std::move(frame));
  early_frames_.clear();
}

void node::restart(const std::vector<runtime::task_id>& failed) {
  crew::restart(failed);
  tell_peers(protocol::restarted{failed});
}

void node::dismiss() {
  crew::dismiss();
  peers_.clear();
}

void node::on_down(const caf::actor_addr& source) {
  if (!links_.on_down(source)) crew::on_down(source);
}

void node::on_frame(const link& from, std::string frame) {
  byte_reader in(frame);
  protocol::frame said = protocol::read(in);
  const std::size_t head_size = frame.size() - in.rest().size();
  if (!is_for_tasks(said.body)) {
    frame = std::string();
    on_message(from, said);
  } else if (said.attempt > newest_attempt_) {
    early_frames_.push_back(std::move(frame));
  } else if (said.attempt == newest_attempt_ && running() != nullptr) {
    pass_on(said.body, std::move(frame), head_size);
  }
}

void node::pass_on(protocol::message& traffic_for_tasks, std::string frame, std::size_t head_size) {
  if (const auto* head = std::get_if<protocol::envelope_head>(&traffic_for_tasks)) {
    tell(head->task, encoded_delivery{head->channel, std::move(frame), head_size});
  } else if (const auto* returned = std::get_if<protocol::credit>(&traffic_for_tasks)) {
    tell(returned->task, credit{returned->lane, returned->sequence});
  } else if (const auto* reached = std::get_if<protocol::watermarks>(&traffic_for_tasks)) {
    running()->take_watermarks(reached->from, reached->least);
  } else {
    const restarted_elsewhere news{std::get<protocol::restarted>(traffic_for_tasks).tasks};
    for (runtime::task_id id = 0; id < running()->size(); ++id) tell(id, news);
  }
}

void node::share_watermarks() {
  // They move with every batch, and a message to each peer costs about as much as a batch does.
  constexpr duration least_pause = std::chrono::milliseconds(1);
  const auto now = std::chrono::steady_clock::now();
  if (running() == nullptr) return;
  if (now < watermarks_shared_at_ + least_pause)
    return owner().delayed_send(&owner(), watermarks_shared_at_ + least_pause - now, watermarks_moved{});
  watermarks_shared_at_ = now;
  tell_peers(protocol::watermarks{here_, running()->own_watermarks()});
}

void node::tell_peers(const protocol::message& news) {
  for (const link& peer : peers_) {
    if (peer) peer.send(news, newest_attempt_);
  }
}

}  // namespace weir::actors
