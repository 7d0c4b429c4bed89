#include "weir/actors/cluster/mesh.hpp"

namespace weir::actors {

void mesh::set_roster(std::vector<protocol::node_info> workers) {
  roster_ = std::move(workers);
  failed_dials_.clear();
  dial_missing();
}

void mesh::dial_missing() {
  for (const protocol::node_info& other : roster_) {
    // Of two workers, always the same one dials.
    if (other.token >= self_ || peers_.contains(other.token) || !dialling_.insert(other.token).second)
      continue;
    network_.dial(other.address, [this, other](const link& made, const runtime::tls_front::outcome& details) {
      if (!made) return on_dial_failed(other, details.failure);
      dialling_.erase(other.token);
      peers_[other.token] = {made};
      made.send(protocol::greeting{self_, other.token, false});
    });
  }
}

void mesh::on_dial_failed(const protocol::node_info& other, const std::string& why) {
  constexpr int tries_before_notice = 3;
  if (++failed_dials_[other.token] == tries_before_notice)
    notify_("cannot reach node " + other.address.text() + " (" + why +
            "); one of us stands by until that changes");
  network_.after(std::chrono::milliseconds(100), [this, token = other.token] {
    dialling_.erase(token);
    dial_missing();
  });
}

void mesh::on_greeting(const link& from, const protocol::greeting& said) {
  // The address may have passed to another process.
  if (said.to != self_) return;
  if (!said.is_answer) from.send(protocol::greeting{self_, said.from, true});
  peers_[said.from] = {from, true};
  failed_dials_.erase(said.from);
  changed_();
}

void mesh::on_lost(const link& lost) {
  if (std::erase_if(peers_, [&](const auto& entry) { return entry.second.way == lost; }) == 0) return;
  changed_();
  dial_missing();
}

std::set<protocol::node_token> mesh::linked() const {
  std::set<protocol::node_token> tokens;
  for (const auto& [token, other] : peers_) {
    if (other.greeted) tokens.insert(token);
  }
  return tokens;
}

link mesh::link_to(protocol::node_token other) const {
  const auto found = peers_.find(other);
  return found == peers_.end() ? link() : found->second.way;
}

}  // namespace weir::actors
