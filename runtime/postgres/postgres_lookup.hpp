#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "weir/runtime/postgres/connection_options.hpp"
#include "weir/runtime/postgres/field_type.hpp"
#include "weir/runtime/remote/remote_link.hpp"

namespace weir::runtime {

class postgres_session;

struct postgres_lookup_options {
  postgres_connection_options connection;
  /// As SQL names it, perhaps with its schema.
  std::string table;
  /// The fields that must equal a key's, and those to fetch.
  std::vector<std::string> key{};
  std::vector<std::string> fields{};
  postgres_field_types key_types{};
  postgres_field_types field_types{};
};

/// Finds the rows of many keys with one statement. It connects when first asked, and waits out an outage.
class postgres_lookup {
 public:
  struct found_rows {
    /// A line for each row, with a JSON object of its fields. Bytes are in Base64.
    std::string lines;
    /// For each row, the position of its key.
    std::vector<std::size_t> keys;
  };

  postgres_lookup(postgres_lookup_options options, std::function<void(const std::string&)> notify);
  postgres_lookup(const postgres_lookup&) = delete;
  postgres_lookup& operator=(const postgres_lookup&) = delete;
  ~postgres_lookup();

  /// Blocks. Each line of `keys` is a JSON object of the key's fields.
  found_rows find(std::string_view keys);

  /// From any thread: makes `find` throw link_stopped.
  void stop() { link_.stop(); }

 private:
  void connect();
  /// `first_index` is that of the first of `keys` among all the keys of `find`.
  void append_rows(std::span<const std::string_view> keys, std::size_t first_index, found_rows& to);

  postgres_lookup_options options_;
  remote_link link_;
  std::unique_ptr<postgres_session> session_;
  std::string statement_;
};

}  // namespace weir::runtime
