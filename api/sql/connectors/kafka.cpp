#include <algorithm>

#include "weir/api/sql/connectors/delivery_options.hpp"
#include "weir/api/sql/connectors/event_time_check.hpp"
#include "weir/api/sql/connectors/kafka_columns.hpp"
#include "weir/api/sql/connectors/kafka_options.hpp"
#include "weir/runtime/relational/row_steps.hpp"

namespace weir::sql {
namespace {

std::optional<std::size_t> position_in(const positions& all, std::size_t column) {
  const auto found = std::ranges::find(all, column);
  return found == all.end() ? std::nullopt : std::optional<std::size_t>(found - all.begin());
}

bool has_changes(table_options& options) {
  return options.text("format") == "debezium-json" || options.text("value.format") == "debezium-json";
}

/// The raw format has no spelling for NULL, so that becomes an absent key or value, as in Flink.
runtime::message_output::row_predicate make_null_test(const message_part& part) {
  if (!part.format.is("raw")) return nullptr;
  return [column = part.columns.front()](const runtime::batch& rows, std::size_t row) {
    return runtime::as_columns(rows).columns[column].is_null(row);
  };
}

class kafka final : public connector {
 public:
  kafka(const table& of, table_options& options, const settings& configured, bool upserts)
      : connector({.reads = true,
                   .writes = true,
                   .emits_changes = has_changes(options),
                   .accepts_changes = upserts || has_changes(options),
                   .emits_upserts = upserts,
                   .has_metadata = true,
                   .is_unbounded = !has_bounded_scan(options),
                   .writes_before_images = has_changes(options)}),
        stored_{of.title, of.stored_columns()},
        batch_mode_(configured.batch),
        source_(read_source_options(options, configured, upserts)),
        sink_(read_sink_options(options, source_)) {
    functions_.zone = configured.zone;
    if (upserts && of.primary_key.empty()) fail(of.title.at, "an upsert-kafka table needs a PRIMARY KEY");
    if (upserts && can.emits_changes) fail(of.title.at, "an upsert-kafka table cannot hold Debezium events");
    if (!of.primary_key.empty() && !can.accepts_changes)
      fail(of.primary_key[0].at, "a topic of insertions cannot keep a PRIMARY KEY; use 'upsert-kafka'");
    for (const table_column& column : stored_.columns) {
      // The format fills its own metadata, as if it were a column of the value.
      const bool is_in_value = can.emits_changes && find_debezium_metadata(column) != nullptr;
      metadata_.push_back(column.metadata && !is_in_value ? &find_metadata(*column.metadata) : nullptr);
    }
    std::optional<message_part> key = read_key(of, options, configured);
    key_in_value_ =
        options.get("value.fields-include", 0, choice_of, std::vector<std::string>{"ALL", "EXCEPT_KEY"}) == 0;
    const ast::name* plain = options.find("format");
    const ast::name* format = plain != nullptr ? plain : options.require("value.format");
    if (format == nullptr) return;
    message_part value{{*format, plain != nullptr ? "" : "value.", options, configured}};
    for (std::size_t i = 0; i < metadata_.size(); ++i) {
      if (metadata_[i] == nullptr && (key_in_value_ || !key || !position_in(key->columns, i)))
        value.columns.push_back(i);
    }
    value.held = select_columns(stored_.stored_layout(), value.columns);
    value.format.check(value.held);
    source_.on_bad_record = read_bad_records(options, value.format);
    layout_ = {std::move(value), std::move(key), {}, upserts};
  }

  stream_handle read(const read_request& request) const override {
    if (batch_mode_ && !source_.end)
      fail(stored_.title.at, "in batch mode a Kafka table needs 'scan.bounded.mode'");
    message_layout layout = *layout_;
    // The requested columns in the order in which they are decoded.
    positions from_value;
    positions from_key;
    positions from_metadata;
    for (const std::size_t i : request.columns) {
      const auto in_key = layout.key ? position_in(layout.key->columns, i) : std::nullopt;
      if (metadata_[i] != nullptr) {
        layout.metadata.push_back(metadata_[i]);
        from_metadata.push_back(i);
      } else if (in_key && (layout.upserts || !key_in_value_)) {
        layout.key->projection.push_back(*in_key);
        from_key.push_back(i);
      } else {
        layout.value.projection.push_back(*position_in(layout.value.columns, i));
        layout.value.held.types[layout.value.projection.back()] =
            request.types[*position_in(request.columns, i)];
        from_value.push_back(i);
      }
    }
    positions decoded = from_value;
    for (const positions& more : {from_key, from_metadata})
      decoded.insert(decoded.end(), more.begin(), more.end());
    std::vector<expression_ptr> columns;
    for (const std::size_t i : request.columns) {
      const sql_type& declared = stored_.columns[i].type;
      columns.push_back(cast(i,
                             runtime::make_column(*position_in(decoded, i),
                                                  metadata_[i] != nullptr ? metadata_[i]->type : declared,
                                                  stored_.columns[i].title.text),
                             declared));
    }
    if (request.event_time)
      layout.check_rows = make_event_time_check(runtime::substitute_columns(request.event_time, columns));
    runtime::node made =
        refusing([&] { return runtime::kafka_source_node(column_messages(layout), source_); });
    const stream_handle rows = request.add_source({runtime::operator_types::table_source, stored_.title.text},
                                                  made.reads, made.outputs.front().type);
    return from_value == request.columns ? rows : rows.then(runtime::relational::project_node(columns));
  }

  void write(const stream_handle& rows) const override {
    const message_part& value = layout_->value;
    runtime::message_output format{value.format.output(value.held, value.columns)};
    format.has_null_value = make_null_test(value);
    if (const auto& key = layout_->key) {
      format.key = key->format.output(key->held, key->columns);
      format.has_null_key = make_null_test(*key);
    }
    if (layout_->upserts) format.deletes = retracts;

    const metadata_kind* topic_metadata = &find_metadata({"topic", stored_.title.at});
    if (sink_.topic.empty() && !std::ranges::contains(metadata_, topic_metadata))
      fail(stored_.title.at,
           "to write to a list of topics or to a 'topic-pattern', the table needs a METADATA column from "
           "'topic' that is not VIRTUAL");

    std::vector<expression_ptr> columns;
    for (std::size_t i = 0; i < metadata_.size(); ++i) {
      const table_column& column = stored_.columns[i];
      columns.push_back(runtime::make_column(i, column.type));
      if (metadata_[i] == nullptr) continue;
      if (metadata_[i]->write == nullptr || (metadata_[i] == topic_metadata && !sink_.topic.empty()))
        fail(column.title.at,
             "the metadata '" + column.metadata->text + "' cannot be written; declare it VIRTUAL");
      columns.back() = cast(i, columns.back(), metadata_[i]->type);
      format.describe = [kinds = metadata_](const runtime::batch& from, std::size_t row, kafka_metadata& to) {
        describe(kinds, runtime::as_columns(from), row, to);
      };
    }
    const stream_handle written =
        format.describe ? rows.then(runtime::relational::project_node(columns)) : rows;
    runtime::node sink = refusing([&] { return runtime::kafka_sink_node(std::move(format), sink_); });
    sink.kind = {runtime::operator_types::table_sink, stored_.title.text};
    written.then(std::move(sink));
  }

 private:
  std::optional<message_part> read_key(const table& of, table_options& options,
                                       const settings& configured) const {
    std::vector<ast::name> names = of.primary_key;
    const ast::name* fields = can.emits_upserts ? nullptr : options.find("key.fields");
    const ast::name* format =
        can.emits_upserts || fields != nullptr ? options.require("key.format") : options.find("key.format");
    const std::string prefix = options.text("key.fields-prefix");
    if (format == nullptr) return std::nullopt;
    if (!can.emits_upserts) {
      if (fields == nullptr) fail(format->at, "'key.format' needs 'key.fields'");
      names.clear();
      for (const std::string& name : split_list(fields->text)) names.push_back({name, fields->at});
    }
    message_part key{{*format, "key.", options, configured}};
    if (key.format.has_changes()) fail(format->at, "a key cannot be a Debezium event");
    for (const ast::name& name : names) {
      key.columns.push_back(stored_.index_of(name));
      if (stored_.columns[key.columns.back()].metadata)
        fail(name.at, "a METADATA column cannot be part of the key");
      if (!name.text.starts_with(prefix))
        fail(name.at, "the key's field '" + name.text + "' lacks the prefix");
    }
    key.held = select_columns(stored_.stored_layout(), key.columns);
    for (std::string& name : key.held.names) name.erase(0, prefix.size());
    key.format.check(key.held);
    return key;
  }

  static void describe(const std::vector<const metadata_kind*>& kinds, const runtime::column_batch& from,
                       std::size_t row, kafka_metadata& to) {
    for (std::size_t i = 0; i < kinds.size(); ++i) {
      if (kinds[i] != nullptr && !from.columns[i].is_null(row)) kinds[i]->write(from.columns[i], row, to);
    }
  }

  expression_ptr cast(std::size_t column, const expression_ptr& value, const sql_type& to) const {
    return located(stored_.columns[column].title.at, [&] { return functions_.cast(value, to); });
  }

  /// Gives the table's place to a complaint about its options.
  runtime::node refusing(const std::function<runtime::node()>& make) const {
    try {
      return make();
    } catch (const pipeline_error& problem) {
      fail(stored_.title.at, problem.what());
    }
  }

  table stored_;
  bool batch_mode_;
  runtime::kafka_source_options source_;
  runtime::kafka_sink_options sink_;
  runtime::function_catalog functions_;
  /// For each stored column; null unless it is metadata.
  std::vector<const metadata_kind*> metadata_;
  bool key_in_value_ = true;
  /// None while an option is missing.
  std::optional<message_layout> layout_;
};

}  // namespace

std::shared_ptr<const connector> kafka_connector(const table& of, table_options& options,
                                                 const settings& configured) {
  return std::make_shared<kafka>(of, options, configured, options.text("connector") == "upsert-kafka");
}

}  // namespace weir::sql
