#include "weir/runtime/kafka/properties.hpp"

#include <algorithm>
#include <array>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/replace.hpp>

#include "weir/runtime/codec/value_writer.hpp"
#include "weir/runtime/core/error.hpp"

namespace weir::runtime {
namespace {

bool is_secret(std::string_view name) {
  constexpr std::array<std::string_view, 5> parts{"password", "secret", "key.pem", ".config", "passphrase"};
  return std::ranges::any_of(parts, [&](std::string_view part) { return name.contains(part); });
}

}  // namespace

kafka_configuration make_configuration(const kafka_properties& properties) {
  kafka_configuration configuration(rd_kafka_conf_new());
  rd_kafka_conf_set_log_cb(configuration.get(), [](const rd_kafka_t*, int, const char*, const char*) {});
  kafka_properties effective = properties;
  effective["auto.offset.reset"] = "error";
  for (const auto& [name, value] : effective) {
    std::array<char, 512> cause{};
    if (rd_kafka_conf_set(configuration.get(), name.c_str(), value.c_str(), cause.data(), cause.size()) !=
        RD_KAFKA_CONF_OK) {
      throw pipeline_error("Kafka property '" + printable(name) +
                           "': " + hide_secrets(cause.data(), properties));
    }
  }
  return configuration;
}

void check_kafka_properties(const kafka_properties& properties) {
  const auto brokers = properties.find("bootstrap.servers");
  if (brokers == properties.end() || brokers->second.empty())
    throw pipeline_error("Kafka needs the address of a broker, such as localhost:9092");
  make_configuration(properties);
  get_offset_reset(properties);
}

std::string kafka_peer(const kafka_properties& properties) {
  return "Kafka at " + properties.at("bootstrap.servers");
}

std::string hide_secrets(std::string text, const kafka_properties& properties) {
  for (const auto& [name, value] : properties) {
    if (is_secret(name) && !value.empty()) boost::replace_all(text, value, "***");
  }
  return printable(text);
}

kafka_properties with_manual_offsets(kafka_properties properties) {
  properties["enable.auto.commit"] = properties["auto.commit.enable"] = "false";
  properties["enable.auto.offset.store"] = properties["allow.auto.create.topics"] = "false";
  properties["enable.partition.eof"] = "true";
  return properties;
}

std::optional<std::int64_t> find_integer(const kafka_properties& properties, const std::string& name) {
  const auto given = properties.find(name);
  if (given == properties.end()) return std::nullopt;
  return std::stoll(given->second, nullptr, 0);
}

offset_reset get_offset_reset(const kafka_properties& properties) {
  const auto given = properties.find("auto.offset.reset");
  if (given == properties.end()) return offset_reset::unset;
  const std::string value = boost::to_lower_copy(given->second, std::locale::classic());
  if (value == "earliest" || value == "smallest" || value == "beginning") return offset_reset::earliest;
  if (value == "latest" || value == "largest" || value == "end") return offset_reset::latest;
  if (value == "none" || value == "error") return offset_reset::none;
  throw pipeline_error("Kafka property 'auto.offset.reset' must be earliest, latest or none, got '" +
                       printable(given->second, 80) + "'");
}

}  // namespace weir::runtime
