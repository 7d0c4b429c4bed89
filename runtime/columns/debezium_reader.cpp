#include "weir/runtime/columns/debezium_reader.hpp"

#include <array>
#include <deque>

#include <boost/container/small_vector.hpp>
#include <fmt/core.h>

#include "weir/runtime/columns/calendar.hpp"
#include "weir/runtime/columns/cell_converter.hpp"
#include "weir/runtime/columns/column_batch.hpp"
#include "weir/runtime/columns/fields.hpp"
#include "weir/runtime/columns/toast_placeholder.hpp"
#include "weir/runtime/formats/json.hpp"
#include "weir/runtime/formats/member_matching.hpp"
#include "weir/runtime/formats/values.hpp"

namespace weir::runtime {
namespace {

/// The members of a record that are read: those of an event, and then those of an envelope around one.
constexpr auto event_member_names =
    std::to_array<std::string_view>({"op", "before", "after", "source", "ts_ms", "schema", "payload"});
constexpr std::size_t payload_member_count = 5;

struct change_event {
  cell op;
  cell before;
  cell after;
  cell source;
  cell ts_ms;
  cell schema;
};

constexpr std::string_view keyless_remedy =
    "declare the table's PRIMARY KEY, or make the source send whole rows (in PostgreSQL: ALTER TABLE ... "
    "REPLICA "
    "IDENTITY FULL)";

/// The schema of the row images. Every event repeats it, so each thread keeps those that it parsed last.
const connect_schema& find_row_schema(const cell& envelope_schema) {
  static const connect_schema unknown;
  if (envelope_schema.kind != cell_kind::nested) return unknown;
  constexpr std::size_t max_cache_size = 32;
  thread_local std::deque<std::pair<std::string, connect_schema>> cache;
  for (const auto& [text, schema] : cache) {
    if (text == envelope_schema.text()) return schema;
  }
  if (cache.size() == max_cache_size) cache.pop_back();
  const connect_schema parsed = connect_schema::parse_json(envelope_schema);
  const connect_schema& after = parsed.find_field("after");
  return cache
      .emplace_front(envelope_schema.text(), after.parts.empty() ? parsed.find_field("before") : after)
      .second;
}

/// The `before` or the `after` of an event.
class row_image {
 public:
  row_image(const cell& image, std::span<const json_field> fields, const connect_schema& schema,
            const cell_style& style, decode_report* report)
      : object_(image), members_(fields.size()), schema_(schema) {
    match_members(object_.get_members(), fields, style.get_member_matching(), report,
                  {members_.data(), members_.size()});
  }

  bool has_member(std::size_t field) const { return members_[field] != nullptr; }
  cell get_value(std::size_t field) const { return has_member(field) ? members_[field]->value : cell(); }
  const connect_schema& get_schema(std::size_t field) const {
    return schema_.find_field(has_member(field) ? members_[field]->key : "");
  }
  bool has_placeholder(std::size_t field) const {
    const cell value = get_value(field);
    return value.size >= toast_placeholder.size() && is_toast_placeholder(value, get_schema(field));
  }
  bool has_real_value(std::size_t field) const {
    return !get_value(field).is_null() && !has_placeholder(field);
  }

 private:
  json_object object_;
  boost::container::small_vector<const json_member*, 32> members_;
  const connect_schema& schema_;
};

/// A selected column, and where its values come from.
struct event_column {
  std::string name;
  sql_type type;
  /// One of these three is set: an index among the fields of a row image, or among the cells of a record.
  std::optional<std::size_t> field_index{};
  std::optional<std::size_t> constant_index{};
  const debezium_metadata* metadata = nullptr;
  bool is_key = false;
};

/// What is the same for all events of a table.
struct event_layout {
  /// The table's physical columns, selected or not.
  std::vector<json_field> fields{};
  std::vector<std::size_t> non_key_fields{};
  std::vector<event_column> columns{};
  bool has_primary_key = false;
  cell_style style{};
};

/// Turns one event into its changes.
class event_converter {
 public:
  event_converter(const event_layout& layout, const change_event& event, std::span<const cell> record,
                  decode_report* report)
      : layout_(layout),
        event_(event),
        record_(record),
        report_(report),
        schema_(find_row_schema(event.schema)) {}

  void add_insert(column_batch& to) const {
    add_row(to, row_kind::insert, pack_after(read_image(event_.after, "after"), nullptr));
  }

  void add_delete(column_batch& to) const {
    const row_image before = read_image(event_.before, "before");
    add_row(to, is_key_only(before) ? key_only_remove : row_kind::remove, pack_before(before));
  }

  void add_update(column_batch& to) const {
    const row_image after = read_image(event_.after, "after");
    if (event_.before.is_null() && layout_.has_primary_key)
      return add_row(to, row_kind::update_after, pack_after(after, nullptr));
    const row_image before = read_image(event_.before, "before");
    const std::string old_row = pack_before(before);
    const std::string new_row = pack_after(after, &before);
    if (has_same_key(old_row, new_row)) {
      if (!is_key_only(before)) add_row(to, row_kind::update_before, old_row);
      add_row(to, row_kind::update_after, new_row);
    } else {
      add_row(to, is_key_only(before) ? key_only_remove : row_kind::remove, old_row);
      add_row(to, row_kind::insert, new_row);
    }
  }

 private:
  static void add_row(column_batch& to, row_kind kind, std::string_view fields) {
    to.push_packed(min_time, kind, fields);
  }

  row_image read_image(const cell& image, std::string_view name) const {
    if (!read_token(image)) {
      const std::string_view remedy =
          layout_.has_primary_key
              ? "make the source send the key (in PostgreSQL: REPLICA IDENTITY DEFAULT or FULL)"
              : keyless_remedy;
      throw bad_value(fmt::format("the Debezium event with op '{}' has no '{}'{}{}", event_.op.text(), name,
                                  name == "before" ? "; " : "", name == "before" ? remedy : ""));
    }
    return {image, layout_.fields, schema_, layout_.style, report_};
  }

  bool is_key_only(const row_image& before) const {
    return layout_.has_primary_key && !layout_.non_key_fields.empty() &&
           std::ranges::none_of(layout_.non_key_fields,
                                [&](std::size_t field) { return before.has_real_value(field); });
  }

  bool has_same_key(std::string_view old_row, std::string_view new_row) const {
    field_reader old_fields(old_row);
    field_reader new_fields(new_row);
    return std::ranges::all_of(layout_.columns, [&](const event_column& each) {
      return old_fields.next() == new_fields.next() || !each.is_key;
    });
  }

  std::string pack_before(const row_image& before) const {
    return pack_row("before", [&](const event_column& each, std::string& fields) {
      if (!before.has_placeholder(*each.field_index)) return append_member(before, each, fields);
      // The row is found by its key.
      const bool is_needed = each.is_key || !layout_.has_primary_key;
      is_needed || make_toast_placeholder(each.type) ? append_placeholder(each, fields)
                                                     : append_nulls(fields);
    });
  }

  /// `before` may be null.
  std::string pack_after(const row_image& after, const row_image* before) const {
    return pack_row("after", [&](const event_column& each, std::string& fields) {
      const std::size_t field = *each.field_index;
      if (layout_.style.requires_all && !after.has_member(field)) throw bad_value("the field is missing");
      if (!after.has_placeholder(field)) return append_member(after, each, fields);
      before != nullptr && before->has_real_value(field) ? append_member(*before, each, fields)
                                                         : append_placeholder(each, fields);
    });
  }

  std::string pack_row(std::string_view image_name, const auto& append_physical) const {
    std::string fields;
    for (const event_column& each : layout_.columns) {
      try {
        const std::size_t start = fields.size();
        if (each.field_index) {
          append_physical(each, fields);
        } else if (each.metadata != nullptr) {
          append_metadata(each, fields);
        } else {
          make_converter(each).append_packed(record_[*each.constant_index], each.type, nullptr, fields);
        }
        if (each.is_key && field_at(std::string_view(fields).substr(start), 0).is_null())
          throw bad_value("it is NULL or missing, but is part of the table's PRIMARY KEY");
      } catch (const bad_value& fault) {
        throw bad_value(fmt::format("field '{}' of '{}': {}", each.name, image_name, fault.what()));
      }
    }
    return fields;
  }

  cell_converter make_converter(const event_column& of) const { return {layout_.style, of.name, report_}; }

  void append_member(const row_image& image, const event_column& of, std::string& fields) const {
    make_converter(of).append_packed(image.get_value(*of.field_index), of.type,
                                     &image.get_schema(*of.field_index), fields);
  }

  void append_placeholder(const event_column& of, std::string& fields) const {
    const auto placeholder = make_toast_placeholder(of.type);
    if (layout_.has_primary_key && !of.is_key && placeholder) return append_field(fields, *placeholder);
    throw bad_value(fmt::format(
        "the event has Debezium's placeholder for an unchanged TOAST value, and not the value; {}",
        layout_.has_primary_key
            ? "make the source send whole rows (in PostgreSQL: ALTER TABLE ... REPLICA IDENTITY "
              "FULL), or read a column that is not in the key as STRING"
            : keyless_remedy));
  }

  cell find_metadata_value(const debezium_metadata& metadata, const json_object& source) const {
    if (metadata.found_in == debezium_metadata::location::schema) return event_.schema;
    if (metadata.found_in == debezium_metadata::location::payload)
      return metadata.member == "source" ? event_.source : event_.ts_ms;
    const cell value = source.find_value(metadata.member);
    return value.is_null() && !metadata.fallback_member.empty() ? source.find_value(metadata.fallback_member)
                                                                : value;
  }

  void append_metadata(const event_column& of, std::string& fields) const {
    const json_object source(of.metadata->found_in == debezium_metadata::location::source ? event_.source
                                                                                          : cell());
    const cell value = find_metadata_value(*of.metadata, source);
    if (value.is_null() || !of.metadata->is_timestamp || !of.type.is_timestamp())
      return make_converter(of).append_packed(value, of.type, nullptr, fields);
    const auto millis = read_integer<std::int64_t>(value);
    if (!millis || !calendar::millis_in_range(*millis))
      throw bad_value(value, "a count of milliseconds since 1970");
    date_time time = calendar::truncated(split_time(*millis, 1000), of.type.precision);
    if (of.type.is(type_kind::timestamp)) time = calendar::to_local(time, layout_.style.zone);
    of.type.stored_as() == storage::wide ? append_field(fields, calendar::to_nanos(time))
                                         : append_field(fields, calendar::to_millis(time));
  }

  const event_layout& layout_;
  const change_event& event_;
  std::span<const cell> record_;
  decode_report* report_;
  const connect_schema& schema_;
};

std::vector<input_column> list_event_inputs(const table_layout& table) {
  std::vector<input_column> inputs;
  for (const std::string_view name : event_member_names) inputs.push_back({std::string(name)});
  for (const auto& [index, from_input] : table.from_input)
    inputs.push_back({.name = table.names[index], .from_input = from_input});
  return inputs;
}

batch_type make_changelog_type(const table_layout& table, const std::vector<std::size_t>& selected) {
  std::vector<sql_type> types;
  for (const std::size_t index : selected) types.push_back(table.types[index]);
  return column_batch::type(std::move(types));
}

class debezium_reader final : public row_reader {
 public:
  debezium_reader(const table_layout& table, const std::vector<std::size_t>& selected, cell_style style,
                  const debezium_options& options)
      : row_reader(make_changelog_type(table, selected), list_event_inputs(table)),
        column_names_(table.names),
        layout_{.has_primary_key = !options.primary_key.empty(), .style = std::move(style)},
        skips_truncate_events_(options.skips_truncate_events) {
    names = layout_.style.names;
    std::vector<event_column> all;
    std::size_t next_constant = event_member_names.size();
    for (std::size_t i = 0; i < column_names_.size(); ++i) {
      const std::string& name = column_names_[i];
      event_column& added = all.emplace_back(name, table.types[i]);
      added.is_key = options.primary_key.contains(name);
      if (table.from_input.contains(i)) {
        added.constant_index = next_constant++;
      } else if (options.metadata.contains(name)) {
        added.metadata = options.metadata.at(name);
      } else {
        added.field_index = layout_.fields.size();
        if (!added.is_key) layout_.non_key_fields.push_back(layout_.fields.size());
        layout_.fields.push_back({name, std::ranges::contains(selected, i)});
      }
    }
    for (const std::size_t index : selected) layout_.columns.push_back(all[index]);
  }

  bool reads_whole_records() const override { return true; }

  void read_column(batch& /*to*/, std::size_t /*column*/, cell_column /*cells*/) const override {
    std::unreachable();
  }

  void read_record(batch& to, std::span<const cell> cells, decode_report* report) const override {
    const cell& schema = cells[payload_member_count];
    const cell& payload = cells[payload_member_count + 1];
    const bool is_envelope = cells[0].data == nullptr && payload.data != nullptr;
    // Kafka Connect may wrap a tombstone too.
    if (is_envelope && payload.is_null()) return;
    const json_object unwrapped(is_envelope ? payload : cell());
    const auto get_member = [&](std::size_t i) {
      return is_envelope ? unwrapped.find_value(event_member_names[i]) : cells[i];
    };
    const change_event event{get_member(0), get_member(1), get_member(2),
                             get_member(3), get_member(4), schema};

    const std::string_view op = event.op.text();
    const event_converter converter(layout_, event, cells, report);
    if (op == "c" || op == "r") return converter.add_insert(as_columns(to));
    if (op == "u") return converter.add_update(as_columns(to));
    if (op == "d") return converter.add_delete(as_columns(to));
    if (op == "t") return handle_truncate(report);
    // A logical decoding message changes no row.
    if (op == "m") return;
    if (event.op.is_null()) {
      throw bad_value(
          "the record has no 'op', so it is not a Debezium change event; read rows that "
          "ExtractNewRecordState has "
          "unwrapped with the format 'json'");
    }
    throw bad_value(
        fmt::format("a Debezium event's 'op' must be c, r, u, d, t or m, not '{}'", printable(op, 20)));
  }

 private:
  void handle_truncate(decode_report* report) const {
    if (!skips_truncate_events_) {
      throw fatal_value(fmt::format(
          "a Debezium truncate event (op 't') does not name the rows that it deletes; start a new job from a "
          "position after it, or set {} = 'true' to keep those rows",
          names.get_name("", "skip-truncate-events")));
    }
    if (report != nullptr) ++report->counts.skipped_record_count;
  }

  /// The fields of `layout_` refer to these.
  std::vector<std::string> column_names_;
  event_layout layout_;
  bool skips_truncate_events_;
};

}  // namespace

std::span<const debezium_metadata> debezium_metadata::get_all() {
  static constexpr auto all = std::to_array<debezium_metadata>({
      {"schema", location::schema},
      {"ingestion-timestamp", location::payload, "ts_ms", {}, true},
      {"source.timestamp", location::source, "ts_ms", {}, true},
      {"source.database", location::source, "db"},
      {"source.schema", location::source, "schema"},
      {"source.table", location::source, "table", "collection"},
      {"source.properties", location::payload, "source"},
  });
  return all;
}

input_format make_debezium_input(const table_layout& table, const std::vector<std::size_t>& selected,
                                 cell_style style, const debezium_options& options, row_check check) {
  const json_options json{.accepts_similar_names = style.accepts_similar_names, .skips_null_records = true};
  auto reader = std::make_shared<debezium_reader>(table, selected, std::move(style), options);
  reader->check_rows = std::move(check);
  return json_input(std::move(reader), json);
}

}  // namespace weir::runtime
