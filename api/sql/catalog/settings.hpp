#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "weir/api/sql/catalog/tuning_options.hpp"
#include "weir/api/sql/syntax/ast.hpp"
#include "weir/runtime/columns/session_zone.hpp"

namespace weir::sql {

enum class upsert_materialize_mode : std::uint8_t { none, automatic, force };

/// What SET changes.
struct settings {
  runtime::session_zone zone;
  /// Watermarks wait for the end of the input, and only final rows come out.
  bool batch = false;
  /// How long an updating operator keeps a key that no row has touched. Zero: for ever.
  std::chrono::milliseconds state_ttl{0};
  /// Zero: a quiet split always holds the watermark back.
  std::chrono::milliseconds idle_timeout{0};
  std::chrono::milliseconds watermark_horizon = std::chrono::days(7);
  /// Whether a group that changes several times within a batch shows only its last value.
  bool consolidates = true;
  /// Whether a row with NULL in a NOT NULL column is dropped rather than an error.
  bool drops_nulls = false;
  /// Whether a changelog source may deliver an event more than once.
  bool cdc_events_duplicate = false;
  upsert_materialize_mode upsert_materialize = upsert_materialize_mode::automatic;
  /// The rows for which one instance of a lookup in a database awaits an answer, and how long each may wait.
  std::size_t lookup_capacity = 4096;
  std::chrono::milliseconds lookup_timeout = std::chrono::minutes(3);
  /// Zero: as the job's options say.
  std::uint32_t threads = 0;
  std::string checkpoint_dir;
  std::chrono::milliseconds checkpoint_interval{0};
  std::string savepoint_path;
  bool ignores_unclaimed_state = false;
  /// Whether the next statement waits for an INSERT even if its input is unbounded.
  bool dml_sync = false;

  /// As they were written.
  std::map<std::string, ast::option> written;
  /// Shared by all copies, so that one notice covers the statements that are planned on any of them.
  std::shared_ptr<ignored_options> ignored = std::make_shared<ignored_options>();

  /// Throws sql_error for an unknown key or a bad value.
  void set(const ast::option& given);
  /// Without a key, all of them.
  void reset(const std::optional<ast::name>& key);
};

/// Whether the setting stands for a field of `weir::options`, which only the command sets from it.
bool is_job_option(const std::string& key);

// Readers of options' values, in Flink's notation. They throw sql_error.
bool boolean_of(const ast::name& value);
std::int64_t integer_of(const ast::name& value, std::int64_t least);
/// Such as "500 ms", "10s" or "1 h". A bare number is in milliseconds.
std::chrono::milliseconds duration_of(const ast::name& value);
/// Such as "128MB".
std::int64_t bytes_of(const ast::name& value);
/// Which of the words it is, in any case.
std::size_t choice_of(const ast::name& value, const std::vector<std::string>& words);

}  // namespace weir::sql
