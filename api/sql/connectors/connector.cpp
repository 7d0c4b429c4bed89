#include "weir/api/sql/connectors/connector.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "weir/api/sql/connectors/table_options.hpp"
#include "weir/api/sql/syntax/suggestion.hpp"
#include "weir/runtime/relational/column_operator.hpp"

namespace weir::sql {
namespace {

using connector_maker = std::shared_ptr<const connector> (*)(const table&, table_options&, const settings&);

const std::map<std::string, connector_maker>& makers() {
  static const std::map<std::string, connector_maker> all{
      {"blackhole", blackhole_connector},   {"datagen", datagen_connector},
      {"filesystem", filesystem_connector}, {"jdbc", jdbc_connector},
      {"kafka", kafka_connector},           {"print", print_connector},
      {"socket", socket_connector},         {"upsert-kafka", kafka_connector}};
  return all;
}

/// Any table may have these, since the planner makes the watermarks.
std::optional<std::chrono::milliseconds> read_watermark_options(table_options& options,
                                                                const settings& configured) {
  options.ignore_tuning_options(configured, {"scan.watermark.emit.strategy", "scan.watermark.alignment.*"});
  const ast::name* timeout = options.find("scan.watermark.idle-timeout");
  return timeout != nullptr ? std::optional(duration_of(*timeout)) : std::nullopt;
}

}  // namespace

std::chrono::milliseconds get_idle_timeout(const table& source, const settings& configured) {
  table_options options(source);
  return read_watermark_options(options, configured).value_or(configured.idle_timeout);
}

stream_handle read_request::add_source(runtime::node_kind kind, std::shared_ptr<runtime::source> reads,
                                       runtime::batch_type type) const {
  return job.add({.kind = std::move(kind),
                  .outputs = {{"", std::move(type)}},
                  .reads = std::move(reads),
                  .tick = runtime::relational::sql_tick,
                  .is_bounded = is_bounded});
}

stream_handle connector::read(const read_request& /*request*/) const {
  throw pipeline_error("this table cannot be read");
}

runtime::relational::lookup_connector connector::look_up(const lookup_request& /*request*/) const {
  throw pipeline_error("this table cannot be looked up");
}

void connector::write(const stream_handle& /*rows*/) const {
  throw pipeline_error("this table cannot be written");
}

const ast::name* table_options::find(const std::string& key) {
  asked_.insert(key);
  for (const ast::option& given : table_.options) {
    if (given.key.text == key) return &given.value;
  }
  return nullptr;
}

std::string table_options::text(const std::string& key) {
  const ast::name* value = find(key);
  return value != nullptr ? value->text : "";
}

std::map<std::string, const ast::name*> table_options::below(const std::string& prefix) {
  std::map<std::string, const ast::name*> found;
  for (const ast::option& given : table_.options) {
    if (given.key.text.starts_with(prefix))
      found[given.key.text.substr(prefix.size())] = find(given.key.text);
  }
  return found;
}

const ast::name* table_options::require(const std::string& key) {
  const ast::name* value = find(key);
  if (value == nullptr && missing_.empty()) missing_ = key;
  return value;
}

void table_options::check_known() const {
  for (const ast::option& given : table_.options) {
    const std::string& key = given.key.text;
    if (asked_.contains(key)) continue;
    const std::string hint = suggestion(key, {asked_.begin(), asked_.end()});
    fail(given.key.at,
         "unknown or unsupported option '" + key + "'" +
             (hint.empty() ? fmt::format("; this table takes {}", fmt::join(asked_, ", ")) : hint));
  }
}

void table_options::check_complete() const {
  if (!missing_.empty())
    fail(table_.title.at, "table '" + table_.title.text + "' lacks the option '" + missing_ + "'");
}

void check_options(const table& defined, const settings& configured) {
  table_options options(defined);
  const auto maker = makers().find(options.text("connector"));
  if (maker == makers().end()) return;
  maker->second(defined, options, configured);
  read_watermark_options(options, configured);
  options.check_known();
}

std::shared_ptr<const connector> connect(const table& used, const settings& configured) {
  table_options options(used);
  if (used.provided) {
    options.check_known();
    return used.provided;
  }
  const ast::name* name = options.require("connector");
  options.check_complete();
  const auto maker = makers().find(name->text);
  if (maker == makers().end()) {
    std::vector<std::string> names;
    for (const auto& each : makers()) names.push_back(each.first);
    const std::string hint = suggestion(name->text, names);
    fail(name->at, "the connector '" + name->text + "' is not supported" +
                       (hint.empty() ? fmt::format("; Weir has {}", fmt::join(names, ", ")) : hint));
  }
  auto made = maker->second(used, options, configured);
  read_watermark_options(options, configured);
  options.check_known();
  options.check_complete();
  for (const table_column& each : used.columns) {
    if (each.metadata && !made->can.has_metadata) refuse(each.title.at, "METADATA with this connector");
  }
  return made;
}

}  // namespace weir::sql
