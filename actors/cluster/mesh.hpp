#pragma once

#include "weir/actors/cluster/links.hpp"

namespace weir::actors {

/// Keeps a worker connected to every other one in the leader's roster, whether or not they have tasks. So the
/// leader knows which of them can work together before it asks them to.
class mesh {
 public:
  /// `changed` is called when `linked` has.
  mesh(links& network, protocol::node_token self, std::function<void()> changed,
       std::function<void(const std::string&)> notify)
      : network_(network), self_(self), changed_(std::move(changed)), notify_(std::move(notify)) {}

  void set_roster(std::vector<protocol::node_info> workers);
  void on_greeting(const link& from, const protocol::greeting& said);
  void on_lost(const link& lost);

  std::set<protocol::node_token> linked() const;
  /// Null if there is none.
  link link_to(protocol::node_token other) const;

 private:
  struct peer {
    link way;
    /// Only an answer shows that the other end uses this connection too.
    bool greeted = false;
  };

  void dial_missing();
  void on_dial_failed(const protocol::node_info& other, const std::string& why);

  links& network_;
  protocol::node_token self_;
  std::function<void()> changed_;
  std::function<void(const std::string&)> notify_;
  std::vector<protocol::node_info> roster_;
  std::map<protocol::node_token, peer> peers_;
  std::set<protocol::node_token> dialling_;
  std::map<protocol::node_token, int> failed_dials_;
};

}  // namespace weir::actors
