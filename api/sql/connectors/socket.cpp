#include <numeric>

#include "weir/api/sql/connectors/delivery_options.hpp"
#include "weir/runtime/tcp/tcp.hpp"

namespace weir::sql {
namespace {

std::uint16_t port_of(const ast::name& written) {
  const std::int64_t port = integer_of(written, 1);
  if (port > std::numeric_limits<std::uint16_t>::max()) fail(written.at, "a port is at most 65535");
  return static_cast<std::uint16_t>(port);
}

class socket final : public connector {
 public:
  socket(const table& of, table_options& options, const settings& configured)
      : connector({.reads = true,
                   .writes = true,
                   .emits_changes = options.text("format") == "debezium-json",
                   .accepts_changes = options.text("format") == "debezium-json",
                   .has_metadata = options.text("format") == "debezium-json",
                   .is_unbounded = !options.get("until-closed", configured.batch, boolean_of)}),
        name_(of.title.text),
        layout_(of.stored_layout()) {
    if (const ast::name* host = options.require("hostname")) source_.server.host = host->text;
    if (const ast::name* port = options.require("port")) source_.server.port = port_of(*port);
    options.get("byte-delimiter", 0, choice_of, std::vector<std::string>{"10"});
    source_.until_closed = !can.is_unbounded;
    source_.names = runtime::option_names::for_sql();
    options.ignore_tuning_options(configured, {"scan.parallelism", "sink.parallelism"});
    source_.max_record_bytes = options.get("max-record-bytes", source_.max_record_bytes, bytes_of);
    const ast::name* format = options.require("format");
    if (format == nullptr) return;
    format_.emplace(*format, "", options, configured).check(layout_);
    for (const table_column& column : of.columns) {
      if (can.has_metadata && column.metadata && find_debezium_metadata(column) == nullptr) {
        fail(column.metadata->at, "Debezium's events have no metadata '" + column.metadata->text +
                                      "'; they have " + list_debezium_metadata());
      }
    }
    if (format_->is("raw") && !layout_.types[0].is_text())
      fail(format->at, "a raw line needs a column of text");
    source_.on_bad_record = read_bad_records(options, *format_);
  }

  stream_handle read(const read_request& request) const override {
    const runtime::input_format input = format_->make_requested_input(layout_, request);
    return request.add_source({runtime::operator_types::table_source, name_},
                              runtime::tcp_source_node(input, source_).reads, input.type);
  }

  void write(const stream_handle& rows) const override {
    positions all(layout_.names.size());
    std::iota(all.begin(), all.end(), 0);
    runtime::node sink = runtime::tcp_sink_node(format_->output(layout_, all), source_.server);
    sink.kind = {runtime::operator_types::table_sink, name_};
    rows.then(std::move(sink));
  }

 private:
  std::string name_;
  runtime::table_layout layout_;
  std::optional<payload_format> format_;
  runtime::tcp_source_options source_;
};

}  // namespace

std::shared_ptr<const connector> socket_connector(const table& of, table_options& options,
                                                  const settings& configured) {
  return std::make_shared<socket>(of, options, configured);
}

}  // namespace weir::sql
