#pragma once

#include <set>

#include "weir/api/sql/connectors/connector.hpp"
#include "weir/runtime/columns/table_format.hpp"

namespace weir::sql {

/// A table's WITH clause. It notes each key that a connector asks for, so any other is an unknown option.
class table_options {
 public:
  explicit table_options(const table& of) : table_(of) {}

  const table& get_table() const { return table_; }

  /// Null if the option is not given.
  const ast::name* find(const std::string& key);

  /// `read` is one of the readers in settings.hpp, and `rest` are its further arguments.
  template <class T, class Read, class... Rest>
  T get(const std::string& key, T otherwise, Read read, Rest... rest) {
    const ast::name* value = find(key);
    return value != nullptr ? static_cast<T>(read(*value, rest...)) : otherwise;
  }
  std::string text(const std::string& key);

  /// The options whose keys start with `prefix`, by the rest of their keys.
  std::map<std::string, const ast::name*> below(const std::string& prefix);

  /// Accepts options that only tune Flink and cannot change a result. Those that the table has are listed in
  /// the session's one notice. A pattern is a key, or a prefix followed by `*`.
  void ignore_tuning_options(const settings& configured, std::initializer_list<std::string_view> patterns) {
    for (const ast::option& given : table_.options) {
      for (const std::string_view pattern : patterns) {
        if (!matches_key_pattern(given.key.text, pattern)) continue;
        asked_.insert(given.key.text);
        configured.ignored->add_key(given.key.text);
      }
    }
  }

  /// The first that is missing makes `check_complete` fail.
  const ast::name* require(const std::string& key);

  void check_known() const;
  void check_complete() const;

 private:
  const table& table_;
  std::set<std::string> asked_;
  std::string missing_;
};

// Each reads all its options. The connector may be used only if none is missing.
std::shared_ptr<const connector> filesystem_connector(const table& of, table_options& options,
                                                      const settings& configured);
std::shared_ptr<const connector> datagen_connector(const table& of, table_options& options,
                                                   const settings& configured);
std::shared_ptr<const connector> kafka_connector(const table& of, table_options& options,
                                                 const settings& configured);
std::shared_ptr<const connector> socket_connector(const table& of, table_options& options,
                                                  const settings& configured);
std::shared_ptr<const connector> jdbc_connector(const table& of, table_options& options,
                                                const settings& configured);
std::shared_ptr<const connector> print_connector(const table& of, table_options& options,
                                                 const settings& configured);
std::shared_ptr<const connector> blackhole_connector(const table& of, table_options& options,
                                                     const settings& configured);

}  // namespace weir::sql
