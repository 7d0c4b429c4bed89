#pragma once

#include "weir/api/sql/connectors/connector.hpp"
#include "weir/api/sql/plan/changelog_analysis.hpp"
#include "weir/api/sql/plan/remote_table.hpp"
#include "weir/runtime/relational/changelog_operators.hpp"
#include "weir/runtime/relational/keyed_steps.hpp"
#include "weir/runtime/relational/packing.hpp"

namespace weir::sql {

namespace relational = runtime::relational;

/// Turns one node of the plan into operators. Its inputs and its result are streams of column batches.
struct lowering {
  const plan::node& node;
  const catalog& known;
  read_request reading;
  const std::map<const plan::node*, plan::changelog_properties>& changelogs;
  /// For a scan: its table's watermark, over the scan's columns, if the plan uses it.
  std::optional<plan::watermark> table_watermark{};
  /// The node is a LIMIT that ends the job.
  bool ends_job = false;
  /// Some operator after it goes by event time.
  bool time_is_read = false;
  std::vector<stream_handle> inputs{};
  /// The operator being made reads the node's result, and not its inputs.
  bool reads_result = false;

  stream_handle run() const;

 private:
  // planner.cpp
  stream_handle lower(const plan::values& values) const;
  stream_handle lower(const plan::project& project) const;
  stream_handle lower(const plan::union_all& operation) const;
  stream_handle lower(const plan::filter& filter) const;
  stream_handle lower(const plan::unnest& unnest) const;

  // keyed_stages.cpp
  stream_handle lower(const plan::assign_windows& windows) const;
  stream_handle lower(const plan::aggregate& aggregate) const;
  stream_handle lower(const plan::join& join) const;
  stream_handle lower(const plan::rank& rank) const;
  stream_handle lower(const plan::over& over) const;

  // table_stages.cpp
  stream_handle lower(const plan::scan& scan) const;
  stream_handle lower(const plan::watermark& watermark) const;
  stream_handle lower(const plan::remember& remember) const;
  stream_handle lower(const plan::sink& sink) const;
  stream_handle read_table(const plan::node& scan, const std::vector<sql_type>& needed_types,
                           const std::optional<plan::watermark>& watermark) const;
  void check_retractions(const stream_handle& rows) const;
  stream_handle read_normalized(const plan::column_indices& key) const;
  stream_handle add_watermarks(const stream_handle& rows, const relational::types& shape,
                               const plan::watermark& watermark, const table& source) const;
  stream_handle normalize(const stream_handle& rows, relational::normalize_spec spec,
                          relational::packing packed) const;
  stream_handle make_upserts(const plan::remember& upsert) const;
  stream_handle check_not_null(const stream_handle& rows, const table& target, bool has_upserts) const;

  // remote_join.cpp
  stream_handle remote_join(const plan::join& join, const plan::scan_view& right) const;

  /// Records what stored state depends on: a changed query must not resume from it.
  void describe_state(runtime::node& stage, const std::vector<relational::packing>& packings) const;
  /// Packs each stream, feeds the operator with them by key, and unpacks its results.
  stream_handle keyed(runtime::node stage, const std::vector<stream_handle>& streams,
                      std::vector<relational::packing> packings,
                      relational::time_map map_watermark = {}) const;
  /// Whether a later operator needs each version of a row at its own time, so that none may be left out.
  bool shows_every_version() const;
  /// The input, with the clock as its time if that is what `time` stands for.
  stream_handle timed_input(std::size_t side, const expression_ptr& time) const;
  /// For rows that have their windows, given the column of their end.
  relational::time_map time_by_window(relational::packing& packing, const plan::node& rows,
                                      const expression_ptr& end) const;
  relational::window_clock clock_of(const plan::window_spec& window) const;
  runtime::ticks lifetime(std::size_t side = 0) const {
    return plan::get_state_ttl(node, side, known.configured);
  }
  const plan::changelog_properties& get_changelog() const { return changelogs.at(&node); }

  const plan::node& input(std::size_t side = 0) const { return *node.inputs[side]; }
};

}  // namespace weir::sql
