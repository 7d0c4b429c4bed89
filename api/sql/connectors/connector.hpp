#pragma once

#include "weir/api/sql/catalog/catalog.hpp"
#include "weir/api/streams/handle.hpp"
#include "weir/runtime/relational/remote_lookup.hpp"

namespace weir::sql {

/// What the planner asks of a table that it reads.
struct read_request {
  stream_handle job;
  /// Positions among the stored columns, ascending.
  std::vector<std::size_t> columns{};
  /// Over `columns`. A partition that fails one need not be read.
  std::vector<expression_ptr> partition_filters{};
  /// Of `columns`. A field of a ROW that has the type NULL here need not be read.
  std::vector<sql_type> types{};
  /// Over `columns`: the event time, if a WATERMARK follows. A record for which it is NULL is a bad record.
  expression_ptr event_time{};
  bool is_bounded = false;

  stream_handle add_source(runtime::node_kind kind, std::shared_ptr<runtime::source> reads,
                           runtime::batch_type type) const;
};

/// What the planner asks of a table that answers by key. Positions are among the stored columns.
struct lookup_request {
  std::vector<std::size_t> columns;
  /// Each is among `columns`.
  std::vector<std::size_t> key{};
  /// Those of the values that it will be asked for, which may be wider than their columns.
  std::vector<sql_type> key_types{};
};

/// Where a table's rows come from or go to.
class connector {
 public:
  struct abilities {
    bool reads = false;
    bool writes = false;
    /// Whether the rows that it reads may be retractions, and whether it can write those.
    bool emits_changes = false;
    bool accepts_changes = false;
    /// Each row that it reads replaces the one with its primary key, or else deletes that and has only the
    /// key.
    bool emits_upserts = false;
    bool has_metadata = false;
    /// Instead of being read, it gives the rows that have a key.
    bool looks_up = false;
    /// Reading it may never reach an end, as with a Kafka topic or a watched directory.
    bool is_unbounded = false;
    /// It writes the row that an update replaces, even if the table has a primary key.
    bool writes_before_images = false;
  };

  explicit connector(abilities able) : can(able) {}
  connector(const connector&) = delete;
  connector& operator=(const connector&) = delete;
  virtual ~connector() = default;

  const abilities can;

  /// Gives column batches of the requested columns, in ticks of a millisecond.
  virtual stream_handle read(const read_request& request) const;
  virtual runtime::relational::lookup_connector look_up(const lookup_request& request) const;
  /// Takes column batches of all the stored columns.
  virtual void write(const stream_handle& rows) const;
};

/// Throws sql_error for an option that the table's connector does not know. A table may still lack options,
/// or name a connector that Weir lacks, until it is used.
void check_options(const table& defined, const settings& configured);

/// The table's own, or else the session's. Zero: none.
std::chrono::milliseconds get_idle_timeout(const table& source, const settings& configured);

/// Throws sql_error if an option is missing or wrong.
std::shared_ptr<const connector> connect(const table& used, const settings& configured);

}  // namespace weir::sql
