#pragma once

#include <functional>
#include <memory>
#include <string>

#include "weir/runtime/io/address.hpp"
#include "weir/runtime/wire/secure_socket.hpp"

namespace weir::runtime {

/// A node's door. On a thread of its own it accepts and dials connections and takes them through the mutual
/// TLS handshake, so nothing behind it ever sees a byte from a peer that lacks the cluster's keys.
class tls_front {
 public:
  struct outcome {
    /// Null if it failed.
    std::shared_ptr<secure_socket> socket{};
    /// This machine's address on the way to the peer.
    std::string local_host{};
    std::string failure{};
    /// The peer has other keys, so trying again is futile.
    bool foreign = false;
  };
  /// Called on the front's thread, and never once it is destroyed.
  using completion = std::function<void(outcome)>;

  /// Binds that address alone. Throws pipeline_error if it cannot.
  tls_front(cluster_keys keys, const address& listen);
  tls_front(const tls_front&) = delete;
  tls_front& operator=(const tls_front&) = delete;
  ~tls_front();

  /// In numbers, and with the chosen port if 0 was asked for.
  const address& bound() const;

  /// Starts to accept. `admit` hears only of the peers that passed.
  void accept(completion admit);

  void dial(const address& peer, completion done);

 private:
  class loop;
  std::unique_ptr<loop> loop_;
};

}  // namespace weir::runtime
