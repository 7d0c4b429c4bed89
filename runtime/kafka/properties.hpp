#pragma once

#include <memory>

#include <librdkafka/rdkafka.h>

#include "weir/runtime/kafka/kafka_message.hpp"
#include "weir/runtime/remote/destroyer.hpp"

namespace weir::runtime {

using kafka_configuration = std::unique_ptr<rd_kafka_conf_t, destroyer<rd_kafka_conf_destroy>>;

/// The configuration of a client that prints nothing and never resets an offset by itself. Throws
/// pipeline_error if librdkafka does not know a property or refuses its value.
kafka_configuration make_configuration(const kafka_properties& properties);

/// Throws as `make_configuration` does, and if there is no broker.
void check_kafka_properties(const kafka_properties& properties);

/// "Kafka at BROKERS".
std::string kafka_peer(const kafka_properties& properties);

/// `text` without the passwords and keys among the properties, and safe for a terminal.
std::string hide_secrets(std::string text, const kafka_properties& properties);

/// The properties for reading at offsets of our choice: librdkafka neither stores nor commits them.
kafka_properties with_manual_offsets(kafka_properties properties);

/// The value of an integer property that `check_kafka_properties` has accepted.
std::optional<std::int64_t> find_integer(const kafka_properties& properties, const std::string& name);

enum class offset_reset : std::uint8_t { unset, earliest, latest, none };

/// Reads "auto.offset.reset" in Java's or librdkafka's spelling, in any letter case.
offset_reset get_offset_reset(const kafka_properties& properties);

}  // namespace weir::runtime
