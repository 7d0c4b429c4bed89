#include "weir/api/sql/connectors/kafka_columns.hpp"

#include "weir/runtime/columns/fields.hpp"
#include "weir/runtime/formats/json_scanner.hpp"
#include "weir/runtime/formats/values.hpp"

namespace weir::sql {
namespace {

using runtime::column;
using runtime::column_batch;
using runtime::decode_report;
using runtime::message_fault;
using runtime::payload_reader;

void read_headers(const kafka_message& message, column& to) {
  // A map has one value for each name, and the last counts.
  std::map<std::string_view, std::optional<std::string_view>> headers;
  for (const kafka_message::header_view& each : message.headers()) headers[each.name] = each.value;
  std::string fields;
  for (const auto& [name, value] : headers) {
    runtime::append_field(fields, name);
    value ? runtime::append_field(fields, *value) : runtime::append_nulls(fields);
  }
  to.push(fields);
}

void write_headers(const column& from, std::size_t row, kafka_metadata& to) {
  for (runtime::field_reader fields(from.text(row)); !fields.at_end();) {
    auto& header = to.headers.emplace_back(fields.next().text(), std::nullopt);
    if (const runtime::packed_field value = fields.next(); !value.is_null()) header.second = value.text();
  }
}

const std::vector<metadata_kind>& metadata_kinds() {
  using message = const kafka_message&;
  static const std::vector<metadata_kind> all{
      {"topic", sql_type::varchar(), [](message from, column& to) { to.push(from.topic); },
       [](const column& from, std::size_t row, kafka_metadata& to) { to.topic = from.text(row); }},
      {"partition",
       {type_kind::integer},
       [](message from, column& to) { to.push(std::int64_t{from.partition}); }},
      {"offset", {type_kind::bigint}, [](message from, column& to) { to.push(from.offset); }},
      {"headers", sql_type::map(sql_type::varchar(), sql_type::varbinary()), read_headers, write_headers},
      {"timestamp", sql_type::timestamp_ltz(3),
       [](message from, column& to) {
         const auto time = from.time();
         time ? to.push(std::int64_t{time->time_since_epoch().count()}) : to.push_null();
       },
       [](const column& from, std::size_t row, kafka_metadata& to) {
         to.time = kafka_time(std::chrono::milliseconds(from.integers[row]));
       }},
      {"timestamp-type", sql_type::varchar(), [](message from, column& to) {
         to.push(from.has_log_append_time() ? "LogAppendTime"
                 : from.time()              ? "CreateTime"
                                            : "NoTimestampType");
       }}};
  return all;
}

/// Decodes the keys, or the values, of some messages.
class part_reader {
 public:
  part_reader(const message_part& part, payload_reader::payload kafka_message::* member,
              bool reads_absent_as_null)
      : member_(member),
        reads_absent_as_null_(reads_absent_as_null),
        is_text_(part.held.types.front().is_text()),
        rows_(std::make_shared<column_batch>(select_columns(part.held, part.projection).types)) {
    if (part.format.is("raw")) return;
    text_.emplace(part.format.input(part.held, part.projection),
                  part.format.is("csv") ? payload_reader::line_breaks::end_records
                                        : payload_reader::line_breaks::are_spaces);
  }

  void read_into(std::span<const kafka_message> messages, column_batch& to,
                 std::vector<message_fault>& faults, decode_report& report) {
    payloads_.clear();
    for (const kafka_message& each : messages) payloads_.push_back(each.*member_);
    text_ ? text_->read(payloads_, to, faults, report) : read_raw(to, faults);
  }

  /// Keeps the rows, for `take` and `append_taken`.
  void read(std::span<const kafka_message> messages, std::vector<message_fault>& faults,
            decode_report& report) {
    rows_->clear();
    read_into(messages, *rows_, faults, report);
    for (column& each : rows_->columns) each.append_nulls(1);
    next_ = 0;
    taken_.clear();
  }

  /// Whether the message has a row that has not been passed. Messages are asked for in order.
  bool has_row(std::size_t message) {
    const std::vector<std::uint32_t>& origins = text_ ? text_->origins() : raw_origins_;
    while (next_ < origins.size() && origins[next_] < message) ++next_;
    return next_ < origins.size() && origins[next_] == message;
  }

  /// Takes that row, or else one of NULLs.
  void take(std::size_t message) {
    taken_.push_back(has_row(message) ? next_ : static_cast<std::uint32_t>(rows_->size()));
  }
  runtime::row_kind get_next_kind() const { return rows_->kind(next_); }
  void pass() { ++next_; }

  /// Returns the column after the last that it filled.
  column* append_taken(column* to) const {
    for (const column& each : rows_->columns) (to++)->append(each, taken_);
    return to;
  }

 private:
  void read_raw(column_batch& to, std::vector<message_fault>& faults) {
    raw_origins_.clear();
    for (std::uint32_t i = 0; i < payloads_.size(); ++i) {
      const payload_reader::payload& bytes = payloads_[i];
      if (!bytes && !reads_absent_as_null_) continue;
      try {
        if (bytes && is_text_) runtime::require_utf8(*bytes);
      } catch (const runtime::bad_syntax&) {
        faults.push_back({i, "it is not UTF-8; a column of BYTES takes any message"});
        continue;
      }
      for (column& only : to.columns) bytes ? only.push(*bytes) : only.push_null();
      to.times.push_back(runtime::min_time);
      raw_origins_.push_back(i);
    }
  }

  payload_reader::payload kafka_message::* member_;
  /// For the raw format.
  bool reads_absent_as_null_;
  bool is_text_;
  std::optional<payload_reader> text_;
  std::shared_ptr<column_batch> rows_;
  std::vector<payload_reader::payload> payloads_;
  std::vector<std::uint32_t> raw_origins_;
  std::uint32_t next_ = 0;
  std::vector<std::uint32_t> taken_;
};

class column_decoder {
 public:
  column_decoder(const message_layout& layout, const runtime::batch_type& type)
      : values_(layout.value, &kafka_message::value, !layout.upserts),
        metadata_(layout.metadata),
        upserts_(layout.upserts),
        check_rows_(layout.check_rows),
        single_(type.make()) {
    if (layout.key && !layout.key->projection.empty()) keys_.emplace(*layout.key, &kafka_message::key, false);
  }

  void operator()(std::span<const kafka_message> messages, runtime::batch& rows,
                  std::vector<message_fault>& faults, decode_report& report) {
    const decode_report::totals counts_before = report.counts;
    decode_messages(messages, runtime::as_columns(rows), faults, report);
    if (!find_check_fault(rows)) return;
    rows.clear();
    faults.clear();
    report.counts = counts_before;
    for (std::size_t i = 0; i < messages.size(); ++i)
      decode_and_check_message(messages, i, rows, faults, report);
  }

 private:
  std::optional<std::string> find_check_fault(const runtime::batch& rows) const {
    try {
      if (check_rows_) check_rows_(rows);
      return std::nullopt;
    } catch (const runtime::bad_value& fault) {
      return fault.what();
    }
  }

  void decode_and_check_message(std::span<const kafka_message> messages, std::size_t index,
                                runtime::batch& to, std::vector<message_fault>& faults,
                                decode_report& report) {
    const decode_report::totals counts_before = report.counts;
    std::vector<message_fault> found;
    single_->clear();
    decode_messages(messages.subspan(index, 1), runtime::as_columns(*single_), found, report);
    if (auto cause = find_check_fault(*single_)) found.push_back({0, std::move(*cause)});
    if (found.empty()) return to.append(*single_, runtime::all_rows(single_->size()), true);
    report.counts = counts_before;
    faults.emplace_back(std::move(found.front())).message = index;
  }

  void decode_messages(std::span<const kafka_message> messages, column_batch& to,
                       std::vector<message_fault>& faults, decode_report& report) {
    if (!keys_ && metadata_.empty() && !upserts_) return values_.read_into(messages, to, faults, report);
    std::map<std::size_t, message_fault> causes = read_parts(messages, report);
    std::vector<const kafka_message*> origins;
    for (std::size_t i = 0; i < messages.size(); ++i) {
      if (upserts_ && !messages[i].key)
        causes.try_emplace(i, i, "an upsert needs a key, and this message has none");
      if (causes.contains(i)) continue;
      const auto add_row = [&](runtime::row_kind kind) {
        values_.take(i);
        if (keys_) keys_->take(i);
        to.set_kind(origins.size(), kind);
        origins.push_back(&messages[i]);
      };
      if (upserts_ && !messages[i].value) add_row(runtime::row_kind::remove);
      for (; values_.has_row(i); values_.pass()) add_row(values_.get_next_kind());
    }
    to.times.append(origins.size(), [](std::size_t) { return runtime::min_time; });
    column* next = values_.append_taken(to.columns.data());
    if (keys_) next = keys_->append_taken(next);
    for (const metadata_kind* kind : metadata_) {
      for (const kafka_message* message : origins) kind->read(*message, *next);
      ++next;
    }
    for (auto& [message, fault] : causes) faults.push_back(std::move(fault));
  }

  /// Returns the first fault of each message that has any.
  std::map<std::size_t, message_fault> read_parts(std::span<const kafka_message> messages,
                                                  decode_report& report) {
    std::map<std::size_t, message_fault> causes;
    std::vector<message_fault> found;
    values_.read(messages, found, report);
    for (const message_fault& each : std::exchange(found, {})) causes.try_emplace(each.message, each);
    if (keys_) keys_->read(messages, found, report);
    for (const message_fault& each : found)
      causes.try_emplace(each.message, each.message, "in its key: " + each.cause);
    return causes;
  }

  part_reader values_;
  std::optional<part_reader> keys_;
  std::vector<const metadata_kind*> metadata_;
  bool upserts_;
  runtime::row_check check_rows_;
  std::shared_ptr<runtime::batch> single_;
};

}  // namespace

const metadata_kind& find_metadata(const ast::name& name) {
  std::string known;
  for (const metadata_kind& kind : metadata_kinds()) {
    if (kind.name == name.text) return kind;
    known.append(known.empty() ? "" : ", ").append(kind.name);
  }
  fail(name.at, "Kafka has no metadata '" + name.text + "'; it has " + known +
                    ", and with 'debezium-json' also " + list_debezium_metadata());
}

runtime::message_input column_messages(const message_layout& layout) {
  std::vector<sql_type> types = select_columns(layout.value.held, layout.value.projection).types;
  if (layout.key) types.append_range(select_columns(layout.key->held, layout.key->projection).types);
  for (const metadata_kind* kind : layout.metadata) types.push_back(kind->type);
  const runtime::batch_type type = column_batch::type(std::move(types));
  return {type, [layout, type] { return column_decoder(layout, type); }};
}

}  // namespace weir::sql
