#include "weir/runtime/wire/cluster_keys.hpp"

#include <cstdlib>

#include <fcntl.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <pwd.h>
#include <unistd.h>

#include "weir/runtime/core/error.hpp"

namespace weir::runtime {
namespace {

namespace fs = std::filesystem;

template <class T>
std::unique_ptr<T, void (*)(T*)> own(T* object, void (*release)(T*)) {
  return {object, release};
}

// NOLINTBEGIN(concurrency-mt-unsafe): Weir never changes the environment.
fs::path default_folder() {
  const char* config = std::getenv("XDG_CONFIG_HOME");
  if (config != nullptr && *config == '/') return fs::path(config) / "weir/cluster";
  const char* home = std::getenv("HOME");
  if (home == nullptr || *home == '\0') {
    const passwd* user = ::getpwuid(::geteuid());
    if (user == nullptr)
      throw pipeline_error("there is no home folder for the cluster's keys; name one with --cluster-keys");
    home = user->pw_dir;
  }
  return fs::path(home) / ".config/weir/cluster";
}
// NOLINTEND(concurrency-mt-unsafe)

[[noreturn]] void cannot(const std::string& action, const fs::path& file, int code) {
  throw pipeline_error("cannot " + action + " the cluster's keys '" + file.native() +
                       "': " + std::generic_category().message(code));
}

bool write_new_keys(int descriptor) {
  const auto key = own(EVP_PKEY_Q_keygen(nullptr, nullptr, "ED25519"), &EVP_PKEY_free);
  const auto certificate = own(X509_new(), &X509_free);
  const auto out = own(BIO_new_fd(descriptor, BIO_NOCLOSE), &BIO_free_all);
  if (!key || !certificate || !out) return false;
  X509* const made = certificate.get();
  X509_NAME* const name = X509_get_subject_name(made);
  // Valid at all times: an expiry or a wrong clock would only stop a running cluster.
  return X509_set_version(made, X509_VERSION_3) == 1 &&
         ASN1_INTEGER_set(X509_get_serialNumber(made), 1) == 1 &&
         ASN1_TIME_set_string_X509(X509_getm_notBefore(made), "19700101000000Z") == 1 &&
         ASN1_TIME_set_string_X509(X509_getm_notAfter(made), "99991231235959Z") == 1 &&
         X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC,
                                    reinterpret_cast<const unsigned char*>("Weir cluster"), -1, -1, 0) == 1 &&
         X509_set_issuer_name(made, name) == 1 && X509_set_pubkey(made, key.get()) == 1 &&
         X509_sign(made, key.get(), nullptr) > 0 && PEM_write_bio_X509(out.get(), made) == 1 &&
         PEM_write_bio_PrivateKey(out.get(), key.get(), nullptr, nullptr, 0, nullptr, nullptr) == 1 &&
         ::fsync(descriptor) == 0;
}

/// False if another process was first. The file appears whole or not at all.
bool create(const fs::path& file) {
  std::error_code fault;
  if (fs::create_directories(file.parent_path(), fault))
    fs::permissions(file.parent_path(), fs::perms::owner_all, fault);
  if (fault) cannot("create", file, fault.value());
  std::string draft = file.parent_path() / ".draft-XXXXXX";
  const int descriptor = ::mkostemp(draft.data(), O_CLOEXEC);
  if (descriptor < 0) cannot("create", file, errno);
  const bool linked = write_new_keys(descriptor) && ::link(draft.c_str(), file.c_str()) == 0;
  const int code = errno;
  ::close(descriptor);
  ::unlink(draft.c_str());
  if (!linked && code != EEXIST) cannot("create", file, code);
  return linked;
}

bool load(SSL_CTX* context, const fs::path& file) {
  // Or else OpenSSL would ask for a password on the terminal.
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return -1; });
  return SSL_CTX_use_certificate_file(context, file.c_str(), SSL_FILETYPE_PEM) == 1 &&
         SSL_CTX_use_PrivateKey_file(context, file.c_str(), SSL_FILETYPE_PEM) == 1 &&
         SSL_CTX_check_private_key(context) == 1 &&
         X509_STORE_add_cert(SSL_CTX_get_cert_store(context), SSL_CTX_get0_certificate(context)) == 1;
}

}  // namespace

cluster_keys::cluster_keys(const fs::path& folder)
    : file_((folder.empty() ? default_folder() : folder) / "cluster.pem"),
      context_(SSL_CTX_new(TLS_method()), &SSL_CTX_free) {
  if (::access(file_.c_str(), R_OK) != 0) {
    if (errno != ENOENT) cannot("read", file_, errno);
    is_new_ = create(file_);
  }
  if ((fs::status(file_).permissions() & (fs::perms::group_all | fs::perms::others_all)) != fs::perms::none) {
    throw pipeline_error("the cluster's keys '" + file_.native() +
                         "' are open to other users; run chmod 600 on that file");
  }
  SSL_CTX* const tls = context_.get();
  if (tls == nullptr || !load(tls, file_)) {
    ERR_clear_error();
    throw pipeline_error("'" + file_.native() +
                         "' does not hold a cluster's certificate and key; copy it again from the leader");
  }
  SSL_CTX_set_min_proto_version(tls, TLS1_3_VERSION);
  SSL_CTX_set_ciphersuites(tls, "TLS_AES_128_GCM_SHA256");
  SSL_CTX_set_verify(tls, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  SSL_CTX_set_num_tickets(tls, 0);
}

}  // namespace weir::runtime
