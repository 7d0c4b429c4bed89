#pragma once

#include <map>

#include "weir/runtime/postgres/session.hpp"

namespace weir::runtime {

/// A type as the server describes it, with every domain replaced by its base type.
struct server_type {
  /// Such as "timestamp with time zone".
  std::string name;
  /// Null unless it is an array.
  const server_type* element = nullptr;
  /// Those of a composite type.
  std::map<std::string, const server_type*> attributes{};
};

/// A table or a view as the server describes it. Its names are quoted, ready for a statement.
class server_table {
 public:
  struct column {
    std::string name;
    std::string type;
    /// The type without a length or a precision, which would cut or round a value.
    std::string unlimited_type;
    /// A COLLATE clause with a leading space, or empty for the default collation.
    std::string collate_clause;
    bool in_primary_key = false;
    /// Owned by the table.
    const server_type* base_type = nullptr;
  };

  /// `written` is as SQL names it. Throws pipeline_error if there is none.
  server_table(postgres_session& session, const std::string& written);
  server_table(const server_table&) = delete;
  server_table& operator=(const server_table&) = delete;

  /// The column of that name, or else of a similar one. Throws pipeline_error if there is none.
  const column& find_column(const std::string& field) const;

  std::string name;
  std::string schema;
  std::vector<column> columns;

 private:
  const server_type* load_type(postgres_session& session, const std::string& oid);

  /// Those of the columns, without quotes.
  std::vector<std::string> plain_names_;
  std::map<std::string, server_type> types_by_oid_;
};

}  // namespace weir::runtime
