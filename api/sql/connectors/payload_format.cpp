#include "weir/api/sql/connectors/payload_format.hpp"

#include <algorithm>

#include "weir/api/sql/connectors/event_time_check.hpp"
#include "weir/api/sql/syntax/suggestion.hpp"
#include "weir/runtime/columns/column_batch.hpp"
#include "weir/runtime/core/characters.hpp"
#include "weir/runtime/formats/raw.hpp"

namespace weir::sql {
namespace {

using runtime::as_columns;
using runtime::batch;
using runtime::encoder;
using runtime::table_layout;

/// The bytes of one column, as they are.
class raw_encoder final : public encoder {
 public:
  explicit raw_encoder(std::size_t column) : column_(column) {}

  void begin(std::string& /*out*/) override { lines_.begin_file(); }

  void encode(const batch& rows, std::size_t first, std::size_t last, std::string& out) override {
    const runtime::column& values = as_columns(rows).columns[column_];
    for (; first < last; ++first) lines_.append_line(out, values.text(first), values.is_null(first));
  }

 private:
  std::size_t column_;
  runtime::raw_line_writer lines_;
};

void check_raw_options(table_options& options, const std::string& prefix) {
  const auto check_choice = [&](const std::string& key, std::initializer_list<std::string_view> words,
                                const char* expected) {
    const ast::name* value = options.find(prefix + key);
    if (value != nullptr && !std::ranges::contains(words, runtime::characters::ascii_upper(value->text)))
      fail(value->at, "the option '" + prefix + key + "' must be " + expected + ", not '" +
                          runtime::printable(value->text, 60) + "'");
  };
  check_choice("raw.charset", {"UTF-8", "UTF8"},
               "UTF-8 (for another charset, use a BYTES column with DECODE or ENCODE)");
  // It concerns only numeric columns, which the format rejects.
  check_choice("raw.endianness", {"BIG-ENDIAN", "LITTLE-ENDIAN"}, "big-endian or little-endian");
}

/// Shows another encoder only some of the columns.
class selecting_encoder final : public encoder {
 public:
  selecting_encoder(std::unique_ptr<encoder> inner, const table_layout& held, positions columns)
      : inner_(std::move(inner)), columns_(std::move(columns)), selected_(held.types) {}

  void set_notice_handler(const std::function<void(const std::string&)>& notify) override {
    inner_->set_notice_handler(notify);
  }

  void begin(std::string& out) override { inner_->begin(out); }

  void encode(const batch& rows, std::size_t first, std::size_t last, std::string& out) override {
    selected_.clear();
    selected_.times.resize(last - first);
    for (std::size_t i = 0; i < columns_.size(); ++i)
      selected_.columns[i].append(as_columns(rows).columns[columns_[i]],
                                  runtime::all_rows(last).subspan(first));
    inner_->encode(selected_, 0, last - first, out);
  }

 private:
  std::unique_ptr<encoder> inner_;
  positions columns_;
  runtime::column_batch selected_;
};

/// As Flink does, it writes an update as a deletion and a creation.
class debezium_encoder final : public encoder {
 public:
  explicit debezium_encoder(std::unique_ptr<encoder> json) : json_(std::move(json)) {}

  void encode(const batch& rows, std::size_t first, std::size_t last, std::string& out) override {
    std::string objects;
    json_->encode(rows, first, last, objects);
    for (std::string_view rest = objects; first < last; ++first) {
      const std::string_view object = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(object.size() + 1);
      const bool removes = retracts(rows, first);
      out.append(removes ? R"({"before":)" : R"({"before":null,"after":)").append(object);
      out.append(removes ? R"(,"after":null,"op":"d"})" : R"(,"op":"c"})").push_back('\n');
    }
  }

 private:
  std::unique_ptr<encoder> json_;
};

runtime::table_format read_format(const ast::name& format, table_options& options, const settings& configured,
                                  const std::string& prefix) {
  std::vector<std::string> known(runtime::table_format::names().begin(),
                                 runtime::table_format::names().end());
  known.emplace_back("raw");
  if (std::find(known.begin(), known.end(), format.text) == known.end()) {
    fail(format.at, "the format '" + format.text + "' is not supported" + suggestion(format.text, known));
  }
  options.ignore_tuning_options(configured, {prefix + "json.decode.json-parser.enabled"});
  runtime::table_format::option_map given;
  runtime::table_format made(format.text, given, configured.zone, prefix);
  for (const std::string& name : runtime::table_format::option_names(format.text)) {
    const ast::name* value = options.find(prefix + name);
    if (value == nullptr) continue;
    given[name] = value->text;
    try {
      made = runtime::table_format(format.text, given, configured.zone, prefix);
    } catch (const pipeline_error& problem) {
      fail(value->at, problem.what());
    }
  }
  return made;
}

void check_metadata_type(const table_column& column, const runtime::debezium_metadata& metadata) {
  const sql_type& type = column.type;
  if (metadata.is_timestamp && !type.is_timestamp() && !type.is(type_kind::bigint) && !type.is_text()) {
    fail(column.title.at, "the metadata '" + column.metadata->text +
                              "' needs a column of type TIMESTAMP_LTZ, TIMESTAMP, BIGINT or STRING, not " +
                              type.text());
  }
}

}  // namespace

table_layout select_columns(const table_layout& all, const positions& chosen) {
  table_layout selected;
  for (const std::size_t i : chosen) {
    selected.names.push_back(all.names[i]);
    selected.types.push_back(all.types[i]);
  }
  return selected;
}

table_layout with_types(table_layout all, const positions& chosen, const std::vector<sql_type>& types) {
  all.declared_types = all.types;
  for (std::size_t i = 0; i < chosen.size(); ++i) all.types[chosen[i]] = types[i];
  return all;
}

const runtime::debezium_metadata* find_debezium_metadata(const table_column& column) {
  if (!column.metadata) return nullptr;
  constexpr std::string_view value_prefix = "value.";
  std::string_view key = column.metadata->text;
  if (key.starts_with(value_prefix)) key.remove_prefix(value_prefix.size());
  const auto all = runtime::debezium_metadata::get_all();
  const auto found = std::ranges::find(all, key, &runtime::debezium_metadata::key);
  return found != all.end() ? &*found : nullptr;
}

std::string list_debezium_metadata() {
  std::string keys;
  for (const runtime::debezium_metadata& each : runtime::debezium_metadata::get_all())
    keys.append(keys.empty() ? "value." : ", value.").append(each.key);
  return keys;
}

bool retracts(const batch& rows, std::size_t row) { return is_retraction(as_columns(rows).kind(row)); }

payload_format::payload_format(const ast::name& format, const std::string& prefix, table_options& options,
                               const settings& configured)
    : name_(format) {
  if (is("raw")) {
    check_raw_options(options, prefix);
  } else {
    text_ = read_format(format, options, configured, prefix);
  }
  if (!has_changes()) return;
  schema_included_ = options.get(prefix + "debezium-json.schema-include", false, boolean_of);
  runtime::debezium_options& debezium = text_->get_debezium_options();
  for (const ast::name& column : options.get_table().primary_key) debezium.primary_key.insert(column.text);
  for (const table_column& column : options.get_table().columns) {
    const runtime::debezium_metadata* metadata = find_debezium_metadata(column);
    if (metadata == nullptr) continue;
    check_metadata_type(column, *metadata);
    debezium.metadata[column.title.text] = metadata;
    metadata_key_ = column.metadata;
  }
}

void payload_format::check(const table_layout& held) const {
  std::vector<sql_type> types;
  for (std::size_t i = 0; i < held.types.size(); ++i) {
    if (!held.from_input.contains(i)) types.push_back(held.types[i]);
  }
  if (types.empty()) fail(name_.at, "this format has no column to hold");
  if (is("raw") && (types.size() > 1 || !(types[0].is_text() || types[0].is_binary())))
    fail(name_.at, "the raw format holds exactly one column, of text or bytes");
}

runtime::input_format payload_format::input(const table_layout& held, const positions& projection,
                                            runtime::row_check check) const {
  if (text_) return text_->input(held, projection, std::move(check));
  const bool is_binary = std::ranges::any_of(held.types, &sql_type::is_binary);
  return runtime::raw_input(
      make_column_reader(held, projection, {.has_raw_bytes = is_binary}, std::move(check)));
}

runtime::input_format payload_format::make_requested_input(const table_layout& stored,
                                                           const read_request& request) const {
  return input(with_types(stored, request.columns, request.types), request.columns,
               make_event_time_check(request.event_time));
}

runtime::output_format payload_format::output(const table_layout& held, const positions& columns) const {
  if (!text_) return {".txt", [column = columns.front()] { return std::make_unique<raw_encoder>(column); }};
  if (metadata_key_)
    fail(metadata_key_->at,
         "the metadata '" + metadata_key_->text + "' cannot be written; declare it VIRTUAL");
  if (schema_included_) refuse(name_.at, "writing Debezium events with their schema");
  runtime::output_format plain = text_->output(held);
  const bool come_first = std::ranges::is_sorted(columns) && columns.back() + 1 == columns.size();
  if (come_first && !has_changes()) return plain;
  return {plain.extension,
          [text = plain, held, columns, changes = has_changes()]() -> std::unique_ptr<encoder> {
            auto selecting = std::make_unique<selecting_encoder>(text.make(), held, columns);
            if (changes) return std::make_unique<debezium_encoder>(std::move(selecting));
            return selecting;
          }};
}

}  // namespace weir::sql
