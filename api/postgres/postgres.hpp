#pragma once

#include "weir/runtime/formats/record_rows.hpp"
#include "weir/runtime/postgres/postgres_sink.hpp"

namespace weir {

/// `Deletes` is a function of the record, or null.
template <class Deletes = std::nullptr_t>
class postgres_sink {
 public:
  explicit postgres_sink(runtime::postgres_sink_options options, Deletes deletes = {})
      : options_(std::move(options)), deletes_(std::move(deletes)) {}

  /// A record takes the place of the row with the same primary key, or with the same values in these fields.
  postgres_sink upsert(std::vector<std::string> key = {}) const {
    postgres_sink changed = *this;
    changed.options_.upserts = true;
    changed.options_.key = std::move(key);
    return changed;
  }

  /// With `upsert`: a record for which this is true deletes the row with its key.
  template <class Function>
  postgres_sink<Function> delete_if(Function deletes) const {
    return postgres_sink<Function>(options_, std::move(deletes));
  }

  /// Writes at once and keeps no marker in the database, so a failure can repeat rows.
  postgres_sink at_least_once() const {
    postgres_sink changed = *this;
    changed.options_.guarantee = delivery::at_least_once;
    return changed;
  }

  /// A row that the server refuses for good is counted and passed to `report`, instead of ending the job.
  postgres_sink on_rejected(std::function<void(const rejected_record&)> report) const {
    postgres_sink changed = *this;
    changed.options_.on_rejected = std::move(report);
    return changed;
  }

  template <class T>
  runtime::node sink_node() const {
    runtime::postgres_sink_options chosen = options_;
    if constexpr (!std::is_null_pointer_v<Deletes>) {
      chosen.deletes = [deletes = deletes_](const runtime::batch& rows, std::size_t row) -> bool {
        return std::invoke(deletes, runtime::as_records<T>(rows).records[row]);
      };
    }
    return runtime::postgres_sink_node(runtime::write_records<T, runtime::nesting::nested>(),
                                       std::move(chosen));
  }

 private:
  runtime::postgres_sink_options options_;
  Deletes deletes_;
};

/// Appends each record to a table, field by field. `connection` is a URI or keywords, as for psql.
inline postgres_sink<> to_postgres(std::string connection, std::string table) {
  return postgres_sink<>({{std::move(connection)}, std::move(table)});
}

}  // namespace weir
