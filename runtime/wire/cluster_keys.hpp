#pragma once

#include <filesystem>
#include <memory>

struct ssl_ctx_st;

namespace weir::runtime {

/// The one key and self-signed certificate that all nodes of a cluster hold. Each node shows them, and trusts
/// nothing else. They are read once, so the file may change while a job runs.
class cluster_keys {
 public:
  /// Makes the keys if the folder has none; of several processes that do so at once, all get the same. An
  /// empty `folder` means weir/cluster in the user's config folder. Throws pipeline_error.
  explicit cluster_keys(const std::filesystem::path& folder);

  const std::filesystem::path& file() const { return file_; }
  /// Whether this call made them.
  bool is_new() const { return is_new_; }

  /// For both ends of TLS 1.3 connections that require the other's certificate.
  ssl_ctx_st* context() const { return context_.get(); }

 private:
  std::filesystem::path file_;
  bool is_new_ = false;
  std::shared_ptr<ssl_ctx_st> context_;
};

}  // namespace weir::runtime
