#pragma once

#include "weir/runtime/async/async_options.hpp"
#include "weir/runtime/relational/keyed_steps.hpp"

namespace weir::runtime::relational {

/// One instance's connection to a table that gives rows by key.
class lookup_client {
 public:
  lookup_client() = default;
  lookup_client(const lookup_client&) = delete;
  lookup_client& operator=(const lookup_client&) = delete;
  virtual ~lookup_client() = default;

  /// Blocks. Fills the empty batch `rows`, and returns for each the position of its key. NULL equals nothing.
  virtual std::vector<std::size_t> find(const column_batch& keys, column_batch& rows) = 0;

  /// From another thread: makes `find` throw soon, now and later.
  virtual void stop() = 0;
};

using lookup_connector = std::function<std::unique_ptr<lookup_client>(const environment&)>;

struct remote_lookup {
  lookup_connector connect;
  types keys;
  types fetched;
  /// Over the fetched rows: which of them count, if not all, and the right side's columns.
  expression_ptr filter;
  expressions columns;
  async_options calls;
};

/// A join that asks the table about each left row, without waiting for the answer. From keyed_row to
/// change, in order and with no shuffle.
node remote_lookup_node(const joining& how, const remote_lookup& table);

}  // namespace weir::runtime::relational
