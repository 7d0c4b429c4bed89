#include "weir/runtime/wire/secure_socket.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <unistd.h>

namespace weir::runtime {
namespace {

/// TLS records hold 16 KB; a system call for each would cost more than their encryption.
constexpr long gathered_bytes = 256 << 10;

}  // namespace

secure_socket::secure_socket(const cluster_keys& keys, int descriptor, role side)
    : descriptor_(descriptor), session_(SSL_new(keys.context())) {
  if (session_ == nullptr) {
    ::close(descriptor);
    throw std::bad_alloc();
  }
  SSL_set_fd(session_, descriptor);
  SSL_set_mode(session_, SSL_MODE_ENABLE_PARTIAL_WRITE);
  side == role::client ? SSL_set_connect_state(session_) : SSL_set_accept_state(session_);
}

secure_socket::~secure_socket() {
  SSL_free(session_);
  ::close(descriptor_);
}

secure_socket::handshake_state secure_socket::shake_hands() {
  ERR_clear_error();
  switch (SSL_get_error(session_, SSL_do_handshake(session_))) {
    case SSL_ERROR_NONE:
      break;
    case SSL_ERROR_WANT_READ:
      return handshake_state::wants_input;
    case SSL_ERROR_WANT_WRITE:
      return handshake_state::wants_room;
    default:
      return SSL_get_verify_result(session_) == X509_V_OK ? handshake_state::failed
                                                          : handshake_state::foreign_keys;
  }
  // Only a peer that has proved itself gets buffers.
  BIO* const buffered = BIO_push(BIO_new(BIO_f_buffer()), BIO_new_socket(descriptor_, BIO_NOCLOSE));
  BIO_set_buffer_size(buffered, gathered_bytes);
  SSL_set_bio(session_, buffered, buffered);
  return handshake_state::done;
}

std::optional<std::size_t> secure_socket::read(std::span<char> into) {
  ERR_clear_error();
  std::size_t moved = 0;
  const int result = SSL_read_ex(session_, into.data(), into.size(), &moved);
  return outcome_of(result, moved, SSL_ERROR_WANT_READ);
}

std::optional<std::size_t> secure_socket::write(std::span<const char> bytes) {
  ERR_clear_error();
  std::size_t moved = 0;
  const int result = SSL_write_ex(session_, bytes.data(), bytes.size(), &moved);
  return outcome_of(result, moved, SSL_ERROR_WANT_WRITE);
}

std::optional<bool> secure_socket::flush() {
  BIO* const out = SSL_get_wbio(session_);
  if (BIO_flush(out) == 1) return true;
  return BIO_should_retry(out) ? std::optional(false) : std::nullopt;
}

std::optional<std::size_t> secure_socket::outcome_of(int result, std::size_t moved, int harmless) const {
  if (result == 1) return moved;
  return SSL_get_error(session_, result) == harmless ? std::optional<std::size_t>(0) : std::nullopt;
}

}  // namespace weir::runtime
