#pragma once

#include "weir/api/sql/connectors/table_options.hpp"
#include "weir/runtime/kafka/kafka_sink.hpp"
#include "weir/runtime/kafka/kafka_source.hpp"

namespace weir::sql {

/// The items of an option's value, which has semicolons between them.
std::vector<std::string> split_list(const std::string& text);

/// Whether 'scan.bounded.mode' ends the scan.
bool has_bounded_scan(table_options& options);

// Flink's options for reaching, reading and writing topics. An upsert table is always read from its start.
runtime::kafka_source_options read_source_options(table_options& options, const settings& configured,
                                                  bool upserts);
runtime::kafka_sink_options read_sink_options(table_options& options,
                                              const runtime::kafka_source_options& source);

}  // namespace weir::sql
