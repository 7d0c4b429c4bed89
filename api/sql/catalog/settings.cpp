#include "weir/api/sql/catalog/settings.hpp"

#include <algorithm>
#include <charconv>
#include <ranges>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "weir/api/sql/syntax/suggestion.hpp"
#include "weir/runtime/columns/sql_type.hpp"

namespace weir::sql {
namespace {

using setter = void (*)(settings&, const ast::name&);

void set_zone(settings& to, const ast::name& value) {
  try {
    to.zone = value.text == "default" ? runtime::session_zone() : runtime::session_zone(value.text);
  } catch (const runtime::value_error& problem) {
    fail(value.at, problem.what());
  }
}

void set_threads(settings& to, const ast::name& value) {
  constexpr std::int64_t max_threads = 4096;
  // Flink's notation for no override.
  if (value.text == "-1") return;
  to.threads = static_cast<std::uint32_t>(std::min(integer_of(value, 1), max_threads));
}

std::string parse_local_path(const ast::name& value) {
  std::string_view path = value.text;
  for (const std::string_view scheme : {"file://", "file:"}) {
    if (path.starts_with(scheme)) path.remove_prefix(scheme.size());
  }
  if (path.contains("://")) refuse(value.at, "a path that is not local");
  return std::string(path);
}

void set_checkpoint_dir(settings& to, const ast::name& value) { to.checkpoint_dir = parse_local_path(value); }

void set_savepoint_path(settings& to, const ast::name& value) { to.savepoint_path = parse_local_path(value); }

void set_ignores_unclaimed_state(settings& to, const ast::name& value) {
  to.ignores_unclaimed_state = boolean_of(value);
}

void set_upsert_materialize(settings& to, const ast::name& value) {
  to.upsert_materialize = static_cast<upsert_materialize_mode>(choice_of(value, {"none", "auto", "force"}));
}

const std::map<std::string, setter>& get_setters() {
  using value = const ast::name&;
  static const std::map<std::string, setter> all{
      {"table.local-time-zone", set_zone},
      {"execution.runtime-mode",
       [](settings& to, value v) { to.batch = choice_of(v, {"streaming", "batch"}) == 1; }},
      {"table.dml-sync", [](settings& to, value v) { to.dml_sync = boolean_of(v); }},
      {"table.exec.state.ttl", [](settings& to, value v) { to.state_ttl = duration_of(v); }},
      {"table.exec.source.cdc-events-duplicate",
       [](settings& to, value v) { to.cdc_events_duplicate = boolean_of(v); }},
      {"table.exec.source.idle-timeout", [](settings& to, value v) { to.idle_timeout = duration_of(v); }},
      {"table.exec.source.watermark-horizon",
       [](settings& to, value v) { to.watermark_horizon = duration_of(v); }},
      {"table.exec.async-lookup.buffer-capacity",
       [](settings& to, value v) { to.lookup_capacity = integer_of(v, 1); }},
      {"table.exec.async-lookup.timeout", [](settings& to, value v) { to.lookup_timeout = duration_of(v); }},
      {"table.exec.mini-batch.enabled", [](settings& to, value v) { to.consolidates = boolean_of(v); }},
      {"table.exec.sink.not-null-enforcer",
       [](settings& to, value v) { to.drops_nulls = choice_of(v, {"error", "drop"}) == 1; }},
      {"table.exec.sink.upsert-materialize", set_upsert_materialize}};
  return all;
}

/// Of the settings that stand for fields of `weir::options`.
const std::map<std::string, setter>& get_job_option_setters() {
  using value = const ast::name&;
  static const std::map<std::string, setter> all{
      {"parallelism.default", set_threads},
      {"table.exec.resource.default-parallelism", set_threads},
      {"execution.checkpointing.dir", set_checkpoint_dir},
      {"state.checkpoints.dir", set_checkpoint_dir},
      {"state.backend.fs.checkpointdir", set_checkpoint_dir},
      {"execution.checkpointing.interval",
       [](settings& to, value v) { to.checkpoint_interval = duration_of(v); }},
      {"execution.state-recovery.path", set_savepoint_path},
      {"execution.savepoint.path", set_savepoint_path},
      {"execution.state-recovery.ignore-unclaimed-state", set_ignores_unclaimed_state},
      {"execution.savepoint.ignore-unclaimed-state", set_ignores_unclaimed_state}};
  return all;
}

/// Null if the key has no effect.
setter find_setter(const std::string& key) {
  for (const auto* setters : {&get_setters(), &get_job_option_setters()}) {
    if (const auto found = setters->find(key); found != setters->end()) return found->second;
  }
  return nullptr;
}

/// A setting that changes Flink's results, and of whose values Weir implements one.
struct fixed_setting {
  std::string_view value;
  std::string_view reason;
};

const std::map<std::string, fixed_setting>& get_fixed_settings() {
  static const std::map<std::string, fixed_setting> all{
      {"fs.default-scheme", {"file:///", "paths are local"}},
      {"fs.overwrite-files", {"false", "existing files are never overwritten"}},
      {"table.builtin-catalog-name", {"default_catalog", "the catalog cannot be renamed"}},
      {"table.builtin-database-name", {"default_database", "the database cannot be renamed"}},
      {"table.column-expansion-strategy", {"", "SELECT * includes the virtual metadata columns"}},
      {"table.exec.emit.early-fire.enabled", {"false", "a window emits once, when the watermark passes it"}},
      {"table.exec.emit.late-fire.enabled", {"false", "a window emits once, when the watermark passes it"}},
      {"table.exec.legacy-cast-behaviour", {"DISABLED", "CAST fails on an invalid value; use TRY_CAST"}},
      {"table.exec.sink.nested-constraint-enforcer", {"IGNORE", "a sink does not check nested fields"}},
      {"table.exec.sink.type-length-enforcer",
       {"IGNORE", "a sink does not trim, pad or check the length of a value; use CAST"}},
      {"table.exec.sort.default-limit", {"-1", "ORDER BY has no implicit limit; use LIMIT"}},
      {"table.sql-dialect", {"default", "only Flink's own dialect is parsed"}}};
  return all;
}

void check_setting_exists(const ast::name& key) {
  if (find_setter(key.text) != nullptr || get_fixed_settings().contains(key.text) ||
      is_tuning_setting(key.text))
    return;
  std::vector<std::string> keys = list_tuning_settings();
  std::erase_if(keys, [](const std::string& pattern) { return pattern.ends_with('*'); });
  keys.insert_range(keys.begin(), std::views::keys(get_fixed_settings()));
  keys.insert_range(keys.begin(), std::views::keys(get_job_option_setters()));
  keys.insert_range(keys.begin(), std::views::keys(get_setters()));
  fail(key.at, "the setting '" + key.text + "' is unknown or not supported" + suggestion(key.text, keys));
}

using unit_table = std::map<std::string_view, std::int64_t>;

constexpr std::int64_t max_quantity = std::int64_t{1} << 42U;

/// Removes a count from the front of `text`.
std::optional<std::int64_t> take_count(std::string_view& text) {
  std::int64_t count = 0;
  const auto [end, problem] = std::from_chars(text.begin(), text.end(), count);
  text = {end, text.end()};
  return problem == std::errc() && count >= 0 ? std::optional(count) : std::nullopt;
}

std::string_view trim_spaces(std::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t")));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

/// A count and then one of the units, which are in upper case. A negative factor is a divisor of the count.
std::optional<std::int64_t> parse_quantity(std::string_view text, const unit_table& units) {
  text = trim_spaces(text);
  const std::optional<std::int64_t> count = take_count(text);
  std::string unit = ascii_upper(text);
  std::erase(unit, ' ');
  if (unit.size() > 2 && unit.ends_with('S')) unit.pop_back();
  const auto found = units.find(unit);
  if (!count || found == units.end()) return std::nullopt;
  const auto [factor, divisor] = found->second > 0 ? std::pair(found->second, std::int64_t{1})
                                                   : std::pair(std::int64_t{1}, -found->second);
  if (*count % divisor != 0 || *count / divisor > max_quantity / factor) return std::nullopt;
  return *count / divisor * factor;
}

/// Removes a fraction such as ".25" from the front of `text`, and returns it in thousandths. Digits beyond
/// the third stay, unless they are zeros.
std::int64_t take_thousandths(std::string_view& text) {
  if (!text.starts_with('.') && !text.starts_with(',')) return 0;
  text.remove_prefix(1);
  std::int64_t thousandths = 0;
  for (std::int64_t weight = 100; !text.empty() && text[0] >= '0' && text[0] <= (weight > 0 ? '9' : '0');
       weight /= 10) {
    thousandths += (text[0] - '0') * weight;
    text.remove_prefix(1);
  }
  return thousandths;
}

/// ISO 8601's PnDTnHnMn.nS, in upper case. Returns milliseconds.
std::optional<std::int64_t> parse_iso_duration(std::string_view text) {
  if (!text.starts_with('P')) return std::nullopt;
  text.remove_prefix(1);
  std::optional<std::int64_t> total;
  const auto take_component = [&](char designator, std::int64_t factor) {
    std::string_view rest = text;
    const std::optional<std::int64_t> count = take_count(rest);
    const std::int64_t milliseconds = designator == 'S' ? take_thousandths(rest) : 0;
    if (!count || !rest.starts_with(designator) || *count > max_quantity / factor) return;
    total = total.value_or(0) + *count * factor + milliseconds;
    text = rest.substr(1);
  };
  take_component('D', 86'400'000);
  if (text.starts_with('T')) {
    text.remove_prefix(1);
    take_component('H', 3'600'000);
    take_component('M', 60'000);
    take_component('S', 1000);
  }
  return text.empty() ? total : std::nullopt;
}

}  // namespace

void settings::set(const ast::option& given) {
  const std::string& key = given.key.text;
  check_setting_exists(given.key);
  if (const setter apply = find_setter(key)) {
    apply(*this, given.value);
  } else if (const auto fixed = get_fixed_settings().find(key); fixed == get_fixed_settings().end()) {
    ignored->add_key(key);
  } else if (ascii_upper(given.value.text) != ascii_upper(fixed->second.value)) {
    fail(given.value.at, fmt::format("the setting '{}' supports only '{}', not '{}': {}", key,
                                     fixed->second.value, given.value.text, fixed->second.reason));
  }
  written.insert_or_assign(key, given);
}

void settings::reset(const std::optional<ast::name>& key) {
  const settings previous = std::exchange(*this, {});
  ignored = previous.ignored;
  if (!key) return;
  check_setting_exists(*key);
  for (const auto& [name, given] : previous.written) {
    if (name != key->text) set(given);
  }
}

bool is_job_option(const std::string& key) { return get_job_option_setters().contains(key); }

bool boolean_of(const ast::name& value) { return choice_of(value, {"false", "true"}) == 1; }

std::int64_t integer_of(const ast::name& value, std::int64_t least) {
  const std::string_view text = value.text;
  std::int64_t number = 0;
  const auto [end, problem] = std::from_chars(text.begin(), text.end(), number);
  if (problem != std::errc() || end != text.end())
    fail(value.at, "'" + value.text + "' is not a whole number");
  if (number < least) fail(value.at, fmt::format("this must be at least {}", least));
  return number;
}

std::chrono::milliseconds duration_of(const ast::name& value) {
  static const unit_table units{{"NS", -1'000'000},
                                {"NANO", -1'000'000},
                                {"NANOSECOND", -1'000'000},
                                {"US", -1000},
                                {"MICRO", -1000},
                                {"MICROSECOND", -1000},
                                {"", 1},
                                {"MS", 1},
                                {"MILLI", 1},
                                {"MILLISECOND", 1},
                                {"S", 1000},
                                {"SEC", 1000},
                                {"SECOND", 1000},
                                {"M", 60'000},
                                {"MIN", 60'000},
                                {"MINUTE", 60'000},
                                {"H", 3'600'000},
                                {"HOUR", 3'600'000},
                                {"D", 86'400'000},
                                {"DAY", 86'400'000}};
  const std::optional<std::int64_t> count = parse_quantity(value.text, units).or_else([&] {
    return parse_iso_duration(ascii_upper(trim_spaces(value.text)));
  });
  if (!count) {
    fail(value.at,
         "expected a duration such as '500 ms', '10 s' or '1 h', in whole milliseconds, but found '" +
             value.text + "'");
  }
  return std::chrono::milliseconds(*count);
}

std::int64_t bytes_of(const ast::name& value) {
  static const unit_table units{{"", 1},          {"B", 1},          {"BYTE", 1},
                                {"K", 1 << 10},   {"KB", 1 << 10},   {"KIBIBYTE", 1 << 10},
                                {"M", 1 << 20},   {"MB", 1 << 20},   {"MEBIBYTE", 1 << 20},
                                {"G", 1 << 30},   {"GB", 1 << 30},   {"GIBIBYTE", 1 << 30},
                                {"T", 1LL << 40}, {"TB", 1LL << 40}, {"TEBIBYTE", 1LL << 40}};
  const std::optional<std::int64_t> count = parse_quantity(value.text, units);
  if (!count) fail(value.at, "expected a size such as '128 MB' but found '" + value.text + "'");
  return *count;
}

std::size_t choice_of(const ast::name& value, const std::vector<std::string>& words) {
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (ascii_upper(words[i]) == ascii_upper(value.text)) return i;
  }
  fail(value.at, fmt::format("'{}' is not one of '{}'{}", value.text, fmt::join(words, "', '"),
                             suggestion(value.text, words)));
}

}  // namespace weir::sql
