#pragma once

// The names that checkpoints store, most of them since format version 1. Operator ids are hashed from them,
// and sinks keep those ids outside the job, in markers and staged files. So a stored name never changes. The
// identifiers and the display names may.
namespace weir::runtime {

struct operator_type_name {
  const char* stored_name;
  /// For plans, metrics and messages.
  const char* display_name = stored_name;
};

/// Each operator that can have state.
namespace operator_types {

// Sources
inline constexpr operator_type_name generator{"generator"};
inline constexpr operator_type_name push_source{"push"};
inline constexpr operator_type_name resumable_source{"resumable source"};
inline constexpr operator_type_name file_source{"read files"};
inline constexpr operator_type_name kafka_source{"kafka"};
inline constexpr operator_type_name tcp_source{"tcp"};

// Sinks
inline constexpr operator_type_name callback_sink{"callback"};
inline constexpr operator_type_name staged_sink{"staged sink"};
inline constexpr operator_type_name actor_sink{"to_actor"};
inline constexpr operator_type_name file_sink{"write files"};
inline constexpr operator_type_name stdout_sink{"print"};
inline constexpr operator_type_name kafka_sink{"kafka sink"};
inline constexpr operator_type_name postgres_sink{"postgres sink"};
inline constexpr operator_type_name tcp_sink{"tcp sink"};
inline constexpr operator_type_name terminal_table{"table"};

// Typed operators
inline constexpr operator_type_name event_time{"event_time"};
inline constexpr operator_type_name process{"process"};
inline constexpr operator_type_name keyed_process{"keyed_process"};
inline constexpr operator_type_name keyed_co_process{"keyed_co_process"};
inline constexpr operator_type_name keyed_broadcast{"keyed_broadcast"};
inline constexpr operator_type_name reduce{"reduce"};
inline constexpr operator_type_name window{"window"};
inline constexpr operator_type_name window_join{"window_join"};
inline constexpr operator_type_name interval_join{"interval_join"};
inline constexpr operator_type_name as_of_join{"as_of_join"};
inline constexpr operator_type_name async{"async"};

// SQL. The first three are followed by their table's name
inline constexpr operator_type_name table_source{"read"};
inline constexpr operator_type_name datagen_source{"generate"};
inline constexpr operator_type_name table_sink{"write"};
inline constexpr operator_type_name sql_values{"values"};
inline constexpr operator_type_name sql_watermark{"watermark"};
inline constexpr operator_type_name sql_window_aggregate{"window aggregate"};
inline constexpr operator_type_name sql_session_rows{"session"};
inline constexpr operator_type_name sql_group_aggregate{"group aggregate"};
inline constexpr operator_type_name sql_regular_join{"join"};
inline constexpr operator_type_name sql_lookup_join{"lookup join"};
inline constexpr operator_type_name sql_window_join{"window join"};
inline constexpr operator_type_name sql_interval_join{"interval join"};
inline constexpr operator_type_name sql_temporal_join{"temporal join"};
inline constexpr operator_type_name sql_rank{"rank"};
inline constexpr operator_type_name sql_window_rank{"window rank"};
inline constexpr operator_type_name sql_over{"over"};
inline constexpr operator_type_name sql_updating_over{"updating over"};
inline constexpr operator_type_name sql_nondeterministic_materialize{"remember"};
inline constexpr operator_type_name sql_upsert{"upsert"};
inline constexpr operator_type_name sql_upsert_normalize{"normalize"};
inline constexpr operator_type_name sql_changelog_normalize{"changelog normalize"};
inline constexpr operator_type_name sql_retraction_check{"retraction check"};
inline constexpr operator_type_name sql_final_rows{"final rows"};

}  // namespace operator_types

/// The type at the root of an operator's schema, which tells how its snapshot is laid out.
namespace state_layouts {

inline constexpr const char* operator_state = "operator state";
inline constexpr const char* keyed_state = "keyed state";
inline constexpr const char* general_windows = "windows";
inline constexpr const char* slices = "slices";
inline constexpr const char* sessions = "sessions";
inline constexpr const char* aggregating_panes = "panes";
inline constexpr const char* buffering_panes = "listing panes";
inline constexpr const char* interval_join = "interval join";
inline constexpr const char* as_of_join = "as-of join";
inline constexpr const char* over = "over";
inline constexpr const char* append_only_join = "rows by key";
inline constexpr const char* async_calls = "calls in flight";
inline constexpr const char* source_position = "source";
inline constexpr const char* buffered_records = "held output";
inline constexpr const char* buffered_text = "held text";
inline constexpr const char* staged_transactions = "staged output";
inline constexpr const char* staged_chunks = "staged chunks";
inline constexpr const char* terminal_table = "rows on screen";

}  // namespace state_layouts
}  // namespace weir::runtime
