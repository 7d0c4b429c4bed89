#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "weir/runtime/wire/cluster_keys.hpp"

struct ssl_st;

namespace weir::runtime {

/// One end of a TLS connection on a non-blocking socket. No call waits.
class secure_socket {
 public:
  enum class role : std::uint8_t { client, server };
  enum class handshake_state : std::uint8_t { done, wants_input, wants_room, failed, foreign_keys };

  /// Takes over the descriptor.
  secure_socket(const cluster_keys& keys, int descriptor, role side);
  secure_socket(const secure_socket&) = delete;
  secure_socket& operator=(const secure_socket&) = delete;
  ~secure_socket();

  int descriptor() const { return descriptor_; }

  /// Call until it is done; nothing else may be used before that.
  handshake_state shake_hands();

  /// These return the bytes that they moved: 0 if the socket is not ready, none if the connection is over.
  std::optional<std::size_t> read(std::span<char> into);
  /// After a 0, the same bytes must be offered again.
  std::optional<std::size_t> write(std::span<const char> bytes);

  /// Sends what `write` has gathered. False if the socket is not ready for all of it.
  std::optional<bool> flush();

 private:
  std::optional<std::size_t> outcome_of(int result, std::size_t moved, int harmless) const;

  int descriptor_;
  ssl_st* session_;
};

}  // namespace weir::runtime
